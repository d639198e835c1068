"""Reads a kernel, and the job that the comments at its top describe. README.md has their format."""

from __future__ import annotations

import re
import shlex
import struct
from dataclasses import dataclass, field
from pathlib import Path

Header = list[tuple[str, str]]

# One of a pair does too little to be timed, so each invocation does it many times. The rounds take turns on
# two places, which stay in the caches.
PAIR_ROUNDS = """
void main() {
    // gl_NumWorkGroups.y is 1. With constants, a driver could unroll this loop, and compute each place only once.
    for (uint round = 0u; round < 128u * gl_NumWorkGroups.y; round++) {
        invocation = gl_GlobalInvocationID + uvec3((round & gl_NumWorkGroups.y) * gl_NumWorkGroups.x * gl_WorkGroupSize.x, 0u, 0u);
        once();
    }
}
"""
PAIR_GROUPS = 1024
PAIR_PLACES_PER_GROUP = 2 * 64
PAIR_WORDS = PAIR_GROUPS * PAIR_PLACES_PER_GROUP * 4 + 65536


@dataclass
class Kernel:
    name: str
    path: Path
    source: str
    header: Header = field(default_factory=list)

    def get(self, key: str) -> str:
        return " ".join(value for own, value in self.header if own == key)

    @property
    def forms(self) -> dict[str, list[str]]:
        """The flags of each way to compile the source."""
        lines = [shlex.split(value) for key, value in self.header if key == "form"]
        return {name: flags for name, *flags in lines} or {"": []}

    def script(self, most_groups: int) -> str:
        """The job in AmberScript, with 0.spv as its shader."""
        declarations, bindings = [], []
        for key, value in self.header:
            if key in ("buffer", "uniform", "image", "texture"):
                name = f"binding{len(bindings)}"
                declaration, role = resource(key, name, value)
                declarations.append(declaration)
                bindings.append(f"  BIND BUFFER {name} AS {role} DESCRIPTOR_SET 0 BINDING {len(bindings)}")
        if self.get("push"):
            declarations.append(block("push", self.get("push")))
            bindings.append("  BIND BUFFER push AS push_constant")
        constants = "".join(f" SPECIALIZE {i} AS uint32 {word}" for i, word in enumerate(words(self.get("constants"))))
        x, y = [min(count(side), most_groups) for side in [*self.get("groups").split(), "1"][:2]]
        return "\n".join(["#!amber", "SHADER compute kernel SPIRV-BIN FILE 0.spv",
                          "SAMPLER smooth MAG_FILTER linear MIN_FILTER linear", *declarations,
                          "PIPELINE compute job", f"  ATTACH kernel{constants}", *bindings, "END", f"RUN job {x} {y} 1", ""])


def count(text: str) -> int:
    return int(text.rstrip("KM")) << {"K": 10, "M": 20}.get(text[-1], 0)


def words(text: str) -> list[int]:
    return [struct.unpack("I", struct.pack("f", float(number)))[0] if "." in number else int(number, 0) % 2**32
            for number in text.replace(",", " ").split()]


def block(name: str, text: str) -> str:
    return f"BUFFER {name} DATA_TYPE uint32 DATA {' '.join(map(str, words(text)))} END"


def contents(fields: list[str]) -> str:
    if not fields:
        return "FILL 0"
    kind, *values = fields
    first, second = values or ["0", "4294967295"]
    return {"random": f"RANDOM {first} {second}", "series": f"SERIES_FROM {first} INC_BY {second}"}[kind]


def resource(key: str, name: str, text: str) -> tuple[str, str]:
    """Its declaration, and its role in the pipeline."""
    if key == "uniform":
        # A block may declare more than the job fills.
        return block(name, text + " 0" * 64), "uniform"
    if key == "buffer":
        element, size, *rest = text.split()
        if element == "words":
            return block(name, " ".join([size, *rest])), "storage"
        return f"BUFFER {name} DATA_TYPE {element} SIZE {count(size)} {contents(rest)}", "storage"
    texel, width, height, *rest = text.split()
    return (f"IMAGE {name} FORMAT {texel} DIM_2D WIDTH {width} HEIGHT {height} {contents(rest)}",
            "storage_image" if key == "image" else "combined_image_sampler SAMPLER smooth")


def header_of(source: str) -> Header:
    return re.findall(r"^// ([a-z]+): (.*)", source.partition("#version")[0], re.MULTILINE)


def read_pair(path: Path) -> Kernel:
    """The plain shader of a pair, in the harness that bench/pairs/README.md describes."""
    text = path.read_text(encoding="utf-8")
    limits = re.findall(r"ASSUME\(gl_GlobalInvocationID.x < (\w+?)u\)", text)
    groups = min([PAIR_GROUPS, *(int(limit, 0) // PAIR_PLACES_PER_GROUP for limit in limits)])
    header = [("groups", str(groups)), ("buffer", f"uint32 {PAIR_WORDS} random"), ("buffer", f"uint32 {PAIR_WORDS}")]
    header += [("needs", flag) for flag in re.findall(r"(?:// needs: |Needs )(--[a-z-]+)", text)]
    for key, value in header_of(text):
        if key == "job":
            header.append(("uniform", value) if "uniform Job" in text else ("buffer", f"words {value}"))

    source = text.replace("gl_GlobalInvocationID", "invocation").replace("void main()", "void once()")
    source = source.replace('#include "common.glsl"', '#include "common.glsl"\nuvec3 invocation;')
    # What one round staged must have been read before the next stages again.
    source += PAIR_ROUNDS.replace("once();", "once(); barrier();") if "barrier()" in text else PAIR_ROUNDS
    return Kernel(f"{path.parent.name}/{path.name.removesuffix('.plain.comp')}", path, source, header)


def read_folder(folder: Path) -> list[Kernel]:
    kernels = []
    for path in sorted(folder.glob("*.comp")):
        if path.name.endswith(".plain.comp"):
            kernels.append(read_pair(path))
        elif not path.name.endswith(".tuned.comp"):
            source = path.read_text(encoding="utf-8")
            kernels.append(Kernel(f"{folder.name}/{path.stem}", path, source, header_of(source)))
    return kernels
