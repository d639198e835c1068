#!/usr/bin/env python3
"""Compares the estimate of `whittle cost`, and its total, with the times that measure.py took.

For each kernel it takes the ratio of one variant to another, and prints the rank correlation (Spearman) of the
predicted ratios with the measured ones. Kernels for which both variants are one module are left out.
"""

from __future__ import annotations

import argparse
import functools
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GROUPS_COUNTED = 2


@functools.cache
def predict(whittle: Path, module: Path, gpu: str) -> tuple[float, float]:
    """The estimate and the total, on the first workgroups of the module's job."""
    job = (module.parent / "job.amber").read_text(encoding="utf-8")
    job = job.replace("FILE 0.spv", f"FILE {module.name}")
    job = re.sub(r"RUN job (\d+) (\d+)", lambda run: "RUN job " + " ".join(str(min(int(n), GROUPS_COUNTED)) for n in run.groups()), job)
    constants = [f"--spec={number}={value}" for number, value in re.findall(r"SPECIALIZE (\d+) AS \w+ (\S+)", job)]
    with tempfile.NamedTemporaryFile("w", dir=module.parent, suffix=".amber", encoding="utf-8") as script:
        script.write(re.sub(r" SPECIALIZE \d+ AS \w+ \S+", "", job))
        script.flush()
        report = json.loads(subprocess.check_output([whittle, "cost", module, "--json", "--script", script.name, *constants]))
    return report["estimate"][gpu]["cycles"], report["total"]


def ranks(values: list[float]) -> list[float]:
    ordered = sorted(values)
    return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="what prepare.py made")
    add("times", type=Path, help="what measure.py wrote")
    add("--variant", default="whittle")
    add("--base", default="spirv-opt")
    add("--only", default="", metavar="REGEX", help="takes the kernels whose FOLDER/NAME matches")
    add("--gpu", choices=["nvidia", "amd"], default="nvidia")
    add("--whittle", type=Path, default=Path(__file__).resolve().parents[2] / "build/release/bin/whittle")
    args = parser.parse_args()

    rows = [json.loads(line) for line in args.times.read_text(encoding="utf-8").splitlines()]
    timed = {(row["kernel"], row["form"], row["variant"]): row for row in rows if "median_ns" in row}
    ratios: list[tuple[float, float, float]] = []
    print(f"{'kernel':36}{'time':>10}{'estimate':>10}{'total':>10}")
    for (kernel, form, variant), row in timed.items():
        base = timed.get((kernel, form, args.base))
        if variant != args.variant or not base or base["module"] == row["module"] or not re.search(args.only, kernel):
            continue
        after, before = (predict(args.whittle, args.folder / each["module"], args.gpu) for each in (row, base))
        ratios.append((row["median_ns"] / base["median_ns"], after[0] / before[0], after[1] / before[1]))
        print(f"{kernel + ' ' + form:36}" + "".join(f"{ratio:10.3f}" for ratio in ratios[-1]))
    if len(ratios) < 3:
        parser.error(f"fewer than three kernels have different modules for {args.variant} and {args.base}")
    times, estimates, totals = (ranks(list(column)) for column in zip(*ratios))
    print(f"{f'rank correlation over {len(ratios)}':46}{statistics.correlation(times, estimates):10.2f}"
          f"{statistics.correlation(times, totals):10.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
