#!/usr/bin/env python3
"""Turns folders of shaders into one flat folder of unoptimized SPIR-V modules.

Reads SPIR-V (.spv), stand-alone GLSL (.vert, .frag, ...), piglit's .shader_test files and libretro's .slang
files. What glslang rejects and byte-identical repeats are counted and dropped.
"""

from __future__ import annotations

import argparse
import hashlib
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from server import DEFAULT_PROGRAMS, Server

SECTIONS = {
    "vertex": "vert",
    "tessellation control": "tesc",
    "tessellation evaluation": "tese",
    "geometry": "geom",
    "fragment": "frag",
    "compute": "comp",
}
KINDS = {".spv": "spv", ".shader_test": "glsl", ".vk_shader_test": "glsl", ".slang": "slang"} | {
    f".{stage}": "glsl" for stage in SECTIONS.values()
}
COMPILE_SECONDS = 60
LONGEST_NAME = 180


@dataclass(frozen=True)
class Shader:
    suffix: str  # tells apart the shaders of one file
    stage: str
    source: bytes
    targets: str = "any"


def shader_test_stages(text: bytes) -> Iterator[Shader]:
    """Like piglit's runner, gives a section with no #version the one that [require] asks for."""
    version = b""
    if required := re.search(rb"^GLSL( ES)? *>= *(\d)\.(\d+)", text, re.M):
        number = required[2] + required[3].ljust(2, b"0")
        version = b"#version " + number + (b" es" if required[1] and number != b"100" else b"") + b"\n"
    parts = re.split(rb"^\[([a-z ]+)\][ \t\r]*$", text, flags=re.M)
    seen: Counter[str] = Counter()
    for title, body in zip(parts[1::2], parts[2::2]):
        if stage := SECTIONS.get(title.decode().removesuffix(" shader")):
            seen[stage] += 1
            count = f".{seen[stage]}" if seen[stage] > 1 else ""
            yield Shader(f"{count}.{stage}", stage, body if b"#version" in body else version + body)


def with_includes(path: Path, chain: tuple[Path, ...] = ()) -> Iterator[bytes]:
    """libretro pastes includes in as text, before any preprocessing."""
    for line in path.read_bytes().splitlines():
        if include := re.match(rb'\s*#\s*(?:include|pragma\s+include_optional)\s+"([^"]+)"', line):
            target = (path.parent / include[1].decode(errors="replace")).resolve()
            if target.is_file() and target not in chain:
                yield from with_includes(target, (*chain, target))
            elif b"include_optional" not in line:
                yield line
        else:
            yield line


def slang_stages(path: Path) -> Iterator[Shader]:
    """Lines before the first `#pragma stage` belong to both stages."""
    stages: dict[str, list[bytes]] = {"vert": [], "frag": []}
    active = list(stages)
    for line in with_includes(path):
        if stage := re.match(rb"\s*#pragma\s+stage\s+(vertex|fragment)", line):
            active = [SECTIONS[stage[1].decode()]]
        elif not re.match(rb"\s*#pragma\s+(parameter|name|format)\b", line):
            for name in active:
                stages[name].append(line)
    for name, lines in stages.items():
        yield Shader(f".{name}", name, b"\n".join(lines) + b"\n", "vulkan")


def shaders_in(path: Path) -> Iterator[Shader]:
    if path.suffix == ".slang":
        yield from slang_stages(path)
    elif path.suffix.endswith("shader_test"):
        yield from shader_test_stages(path.read_bytes())
    else:
        yield Shader(path.suffix, path.suffix[1:], path.read_bytes())


def compile_with(server: Server, source: Path, shader: Shader) -> tuple[str, bytes]:
    source.write_bytes(shader.source)
    answer = server.ask(f"{shader.stage} {shader.targets} {source}")
    if answer.fault:
        return "crashed or hung glslang", b""
    if answer.value == "rejected":
        return "rejected by glslang", b""
    return f"compiled for {answer.value}", source.with_suffix(".spv").read_bytes()


def find_inputs(folders: list[Path], kinds: list[str], shuffled: bool) -> list[tuple[str, Path]]:
    """Pairs of a flat name and a file. The shuffled order depends on the names alone."""
    inputs = sorted(
        ("_".join(path.relative_to(folder).parts), path)
        for folder in folders
        for path in folder.rglob("*")
        if KINDS.get(path.suffix) in kinds and path.is_file()
    )
    if shuffled:
        inputs.sort(key=lambda entry: hashlib.sha256(entry[0].encode(errors="replace")).digest())
    return inputs


def modules_of(
    inputs: list[tuple[str, Path]], compile_shader: Callable[[Shader], tuple[str, bytes]], counts: Counter[str]
) -> Iterator[tuple[str, bytes]]:
    sources: set[bytes] = set()
    for name, path in inputs:
        counts["files read"] += 1
        stem = name.removesuffix(path.suffix)
        if path.suffix == ".spv":
            yield stem, path.read_bytes()
            continue
        for shader in shaders_in(path):
            key = hashlib.sha256(shader.stage.encode() + shader.source).digest()
            if key in sources:
                counts["repeated sources"] += 1
                continue
            sources.add(key)
            outcome, module = compile_shader(shader)
            counts[outcome] += 1
            if module:
                yield stem + shader.suffix, module


def write_modules(modules: Iterator[tuple[str, bytes]], out: Path, limit: int | None, counts: Counter[str]) -> None:
    digests: set[str] = set()
    names: set[str] = set()
    for name, module in modules:
        digest = hashlib.sha256(module).hexdigest()
        if digest in digests:
            counts["repeated modules"] += 1
            continue
        digests.add(digest)
        name = re.sub(r"[^\w.+-]", "_", name, flags=re.A)
        if len(name) > LONGEST_NAME or name.lower() in names:
            name = f"{digest[:8]}_{name[-LONGEST_NAME:]}"
        names.add(name.lower())
        (out / f"{name}.spv").write_bytes(module)
        counts["modules written"] += 1
        counts["bytes written"] += len(module)
        if len(digests) == limit:
            return


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--out", required=True, type=Path, help="the folder to write to")
    parser.add_argument("--only", choices=sorted(set(KINDS.values())), help="read one kind of file")
    parser.add_argument("--sample", type=int, metavar="N", help="stop at N modules, the same on every run")
    parser.add_argument("--programs", type=Path, default=DEFAULT_PROGRAMS, help="the build's bin folder")
    args = parser.parse_args()
    for folder in args.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    if args.sample is not None and args.sample < 1:
        parser.error("--sample must be at least 1")

    counts: Counter[str] = Counter()
    inputs = find_inputs(args.folders, [args.only] if args.only else list(KINDS.values()), args.sample is not None)
    try:
        args.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            server = Server([args.programs / "whittle-corpus-compiler"], COMPILE_SECONDS)
            compile_shader = partial(compile_with, server, Path(scratch) / "shader")
            write_modules(modules_of(inputs, compile_shader, counts), args.out, args.sample, counts)
            server.close()
    except OSError as error:
        print(f"{error.filename}: error: {error.strerror}", file=sys.stderr)
        return 1
    for what, count in sorted(counts.items()):
        print(f"{count:>11,} {what}")
    if not counts["modules written"]:
        print("error: found no shader to convert", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
