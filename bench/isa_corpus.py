#!/usr/bin/env python3
"""Counts the fragment and compute shaders of a corpus that `whittle isa` handles, and why not the rest."""

from __future__ import annotations

import argparse
import array
import collections
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

OP_ENTRY_POINT = 15
OP_FUNCTION = 54
FRAGMENT_AND_COMPUTE = (4, 5)


def is_wanted(path: Path) -> bool:
    data = path.read_bytes()
    words = array.array("I", data[: len(data) // 4 * 4])
    at = 5
    while at + 1 < len(words) and words[at] >> 16 != 0 and words[at] & 0xFFFF != OP_FUNCTION:
        if words[at] & 0xFFFF == OP_ENTRY_POINT and words[at + 1] in FRAGMENT_AND_COMPUTE:
            return True
        at += words[at] >> 16
    return False


def outcome(args: argparse.Namespace, path: Path) -> str:
    ran = subprocess.run([args.whittle, "isa", path, "--gpu", args.gpu, "--isel", args.isel], capture_output=True, text=True, check=False)
    if ran.returncode == 0:
        return "handled"
    if ran.returncode != 3:
        valid = subprocess.run([args.whittle, "val", path], capture_output=True, check=False).returncode == 0
        return f"FAILED with {ran.returncode}: {path}: {ran.stderr.strip()}" if valid else "invalid"
    cause = re.sub(r".*?error: ", "", ran.stderr.strip().splitlines()[0], count=1)
    return f"{path}: {cause}" if cause.startswith("LLVM") else cause


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--whittle", default=Path(__file__).parents[1] / "build/release/bin/whittle")
    parser.add_argument("--gpu", default="gfx1030")
    parser.add_argument("--isel", default="dag")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth shader")
    parser.add_argument("-j", type=int, default=2)
    args = parser.parse_args()
    paths = [path for folder in args.folders for path in sorted(folder.glob("*.spv")) if is_wanted(path)][:: args.every]
    with ThreadPoolExecutor(args.j) as pool:
        counts = collections.Counter(pool.map(lambda path: outcome(args, path), paths))
    valid = len(paths) - counts.pop("invalid", 0)
    for cause, count in counts.most_common():
        print(f"{count:6} {cause}")
    print(f"{counts['handled'] / valid:.1%} of {valid} valid shaders, for {args.gpu} through {args.isel}")
    return int(any(cause.startswith("FAILED") for cause in counts))


if __name__ == "__main__":
    sys.exit(main())
