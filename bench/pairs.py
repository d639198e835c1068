#!/usr/bin/env python3
"""Compares plain shaders through whittle with their tuned twins through a peer, and times what whittle changes.

`count` prints each pair's cost totals and checks the bytes. `prepare` writes modules in which an invocation does
the job many times, so that a GPU has enough work, and `time` times those on a device.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chart import chart

TARGET = ["--target-env", "vulkan1.1"]
ROUNDS = 128
# The rounds take turns on so many places, which stay in the caches: else memory would set every time.
PLACES = 2
MANY_TIMES = f"""
void main() {{
    // The count is not constant, or a driver might unroll this loop for one module and not for the other.
    for (uint round = 0u; round < {ROUNDS}u * gl_NumWorkGroups.y; round++) {{
        invocation = gl_GlobalInvocationID + uvec3(round % {PLACES}u * gl_NumWorkGroups.x * gl_WorkGroupSize.x, 0u, 0u);
        once();
    }}
}}
"""


@dataclass(frozen=True)
class Pair:
    plain: Path

    @property
    def name(self) -> str:
        return self.plain.name.removesuffix(".plain.comp")

    @property
    def tuned(self) -> Path:
        return self.plain.with_name(f"{self.name}.tuned.comp")

    @property
    def flags(self) -> list[str]:
        return re.findall(r"(?:// needs: |Needs )(--[a-z-]+)", self.plain.read_text())

    def check(self, whittle: object, built: Path, *flags: object) -> None:
        promises = [flag for flag in self.flags if flag == "--assume-in-bounds"]
        run(whittle, "check", self.plain, built, "--save", built.with_suffix(".amber"), *TARGET, *promises, *flags)


def job_of(source: Path) -> list[str]:
    found = re.search(r"^// job: (.*)", source.read_text(), re.MULTILINE)
    return ["--data", "2=" + found.group(1).replace(" ", "")] if found else []


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def report(*command: object) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(run(*command, "--json"))
    return result


def through_peer(args: argparse.Namespace, source: Path, output: Path, *flags: object) -> Path:
    run(args.whittle, "build", "-O0", source, "-o", output, *TARGET, *flags)
    optimized = output.with_suffix(".tmp")
    run(args.peer, "-O", output, "-o", optimized)
    if subprocess.run([args.whittle, "val", optimized], check=False).returncode == 0:
        optimized.replace(output)
    else:
        optimized.unlink()
        print(f"the peer's {source.name} is invalid, so the unoptimized module stands in for it", file=sys.stderr)
    return output


def count(args: argparse.Namespace, pairs: list[Pair]) -> int:
    print("| pair | plain, peer | plain, whittle | twin, peer | whittle ÷ twin |\n|---|--:|--:|--:|--:|")
    bars = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for pair in pairs:
            ours = folder / "ours.spv"
            run(args.whittle, "build", pair.plain, "-o", ours, *TARGET, *pair.flags)
            pair.check(args.whittle, ours)
            modules = [(through_peer(args, pair.plain, folder / "plain.spv"), pair.plain), (ours, pair.plain),
                       (through_peer(args, pair.tuned, folder / "twin.spv"), pair.tuned)]
            totals = [report(args.whittle, "cost", module, *job_of(source))["total"] for module, source in modules]
            print(f"| `{pair.name}` | " + " | ".join(f"{total:.0f}" for total in totals) + f" | {totals[1] / totals[2]:.2f} |", flush=True)
            bars[pair.name] = (totals[0], totals[2], totals[1])
    if args.picture:
        args.picture.write_text(chart(bars))
    return 0


def prepare(args: argparse.Namespace, pairs: list[Pair]) -> int:
    args.modules.mkdir(parents=True, exist_ok=True)
    for pair in pairs:
        text = pair.plain.read_text().replace("gl_GlobalInvocationID", "invocation").replace("void main()", "void once()")
        text = text.replace('#include "common.glsl"', '#include "common.glsl"\nuvec3 invocation;')
        source = args.modules / f"{pair.name}.comp"
        # What one round staged must have been read before the next stages again.
        source.write_text(text + (MANY_TIMES.replace("once();", "once(); barrier();") if "barrier()" in text else MANY_TIMES))
        include = f"-I{pair.plain.parent}"
        through_peer(args, source, source.with_suffix(".peer.spv"), include)
        run(args.whittle, "build", "-O0", source, "-o", source.with_suffix(".plain.spv"), include, *TARGET)
        run(args.whittle, "build", source, "-o", source.with_suffix(".ours.spv"), include, *TARGET, *pair.flags)
    return 0


def time(args: argparse.Namespace, _: list[Pair]) -> int:
    print("| pair | totals, peer ÷ whittle | times, peer ÷ whittle | times, unoptimized ÷ whittle | whittle, µs |\n|---|--:|--:|--:|--:|")
    device = ""
    for source in sorted(args.modules.glob("*.comp")):
        ours = source.with_suffix(".ours.spv")
        job = job_of(source)
        size = ["--groups", args.groups, "--words", args.groups * 64 * PLACES * args.words + 65536, "--runs", 1, "--samples", args.samples]
        try:
            ratio = report(args.whittle, "cost", source.with_suffix(".peer.spv"), "--against", ours, "--groups", 1, "--runs", 2, *job)["ratio"]
            timed = [report(args.whittle, "bench", source.with_suffix(f".{before}.spv"), ours, *size, *job) for before in ("peer", "plain")]
        except subprocess.CalledProcessError:
            print(f"| `{source.stem}` | no verdict | | | |")
            continue
        device = timed[0]["device"]
        speedups = " | ".join(f"{each['timing']['speedup']:.2f}" for each in timed)
        print(f"| `{source.stem}` | {ratio:.2f} | {speedups} | {timed[0]['timing']['b']['median_ns'] / 1000:.0f} |", flush=True)
    print(f"on {device}")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("step", choices=["count", "prepare", "time"])
    add("folders", nargs="*", type=Path, default=[Path(__file__).with_name("pairs")], help="of NAME.plain.comp and NAME.tuned.comp")
    add("--whittle", default=Path(__file__).parents[1] / "build/release/bin/whittle")
    add("--peer", default="spirv-opt")
    add("--modules", type=Path, default=Path("timed-pairs"), help="the folder that prepare writes and time reads")
    add("--picture", type=Path, help="where count also draws its table, as an SVG")
    add("--groups", type=int, default=4096)
    add("--words", type=int, default=4, help="of each buffer, for each time that the job is done")
    add("--samples", type=int, default=100)
    args = parser.parse_args()
    pairs = [Pair(path.resolve()) for folder in args.folders for path in sorted(folder.glob("*.plain.comp"))]
    return {"count": count, "prepare": prepare, "time": time}[args.step](args, pairs)


if __name__ == "__main__":
    sys.exit(main())
