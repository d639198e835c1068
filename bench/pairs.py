#!/usr/bin/env python3
"""Prints the cost totals of plain shaders through whittle and of their tuned twins through a peer, and checks the bytes."""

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

TARGET = ["--target-env", "vulkan1.1"]
LITERAL = ["--tune-for", "literal"]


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


def through_peer(args: argparse.Namespace, source: Path, output: Path) -> Path:
    run(args.whittle, "build", "-O0", source, "-o", output, *TARGET)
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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for pair in pairs:
            ours = folder / "ours.spv"
            run(args.whittle, "build", pair.plain, "-o", ours, *TARGET, *LITERAL, *pair.flags)
            pair.check(args.whittle, ours)
            modules = [(through_peer(args, pair.plain, folder / "plain.spv"), pair.plain), (ours, pair.plain),
                       (through_peer(args, pair.tuned, folder / "twin.spv"), pair.tuned)]
            totals = [report(args.whittle, "cost", module, *job_of(source))["total"] for module, source in modules]
            print(f"| `{pair.name}` | " + " | ".join(f"{total:.0f}" for total in totals) + f" | {totals[1] / totals[2]:.2f} |", flush=True)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", type=Path, default=[Path(__file__).with_name("pairs")], help="of NAME.plain.comp and NAME.tuned.comp")
    add("--whittle", default=Path(__file__).parents[1] / "build/release/bin/whittle")
    add("--peer", default="spirv-opt")
    args = parser.parse_args()
    pairs = [Pair(path.resolve()) for folder in args.folders for path in sorted(folder.glob("*.plain.comp"))]
    return count(args, pairs)


if __name__ == "__main__":
    sys.exit(main())
