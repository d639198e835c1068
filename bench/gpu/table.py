#!/usr/bin/env python3
"""Prints the table of the JSON lines that measure.py wrote."""

from __future__ import annotations

import argparse
import json
import re
import statistics
from pathlib import Path
from typing import Any

Row = dict[str, Any]

BASELINES = UNOPTIMIZED, PEER = "O0", "spirv-opt"
SLOWER = 1.03
# As NVIDIA's driver and RADV name them.
REGISTERS = ("Register Count", "VGPRs")


def is_sound(row: Row) -> bool:
    return "error" not in row and row["bytes"] != "different"


def name_of(row: Row) -> str:
    return f"{row['kernel']} {row['form']}".strip()


def cell(row: Row | None, shows_registers: bool) -> str:
    if row is None or "ratio" not in row:
        return "-"
    registers = [f"/{row['statistics'][name]:.0f}" for name in REGISTERS if shows_registers and name in row["statistics"]]
    return f"{row['ratio']:.3f}" + {"same": "", "close": "~", "different": "!"}[row["bytes"]] + "".join(registers)


def print_table(rows: list[Row], shows_registers: bool = False) -> None:
    timed = [row for row in rows if "ratio" in row]
    variants = list(dict.fromkeys(row["variant"] for row in timed))
    cases: dict[str, dict[str, Row]] = {}
    for row in timed:
        cases.setdefault(name_of(row), {})[row["variant"]] = row

    lines = [["kernel", "us", "noise", *variants]]
    for name, case in cases.items():
        first = next(iter(case.values()))
        lines.append([name, f"{first['median_ns'] / first['ratio'] / 1000:.1f}", f"{first['noise']:.1%}",
                      *(cell(case.get(variant), shows_registers) for variant in variants)])
    if timed:
        columns = [[row["ratio"] for row in timed if row["variant"] == variant] for variant in variants]
        noises = list({row["kernel"]: row["noise"] for row in timed}.values())
        lines += [["mean", "", f"{statistics.mean(noises):.1%}", *(f"{statistics.geometric_mean(column):.3f}" for column in columns)],
                  ["worst", "", f"{max(noises):.1%}", *(f"{max(column):.3f}" for column in columns)],
                  [f"over {SLOWER}", "", "", *(str(sum(ratio > SLOWER for ratio in column)) for column in columns)]]
        widths = [max(map(len, column)) for column in zip(*lines)]
        for line in lines:
            print(" ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]))
        print(f"Times over the better of {' and '.join(BASELINES)}, on {timed[0]['device']} ({timed[0]['driver']}).")
        print("A ~ marks floats that are rounded differently, and a ! other bytes.")
    for row in rows:
        if not is_sound(row):
            cause = row.get("error") or f"{row['different_values']} values differ"
            print(f"{name_of(row)}, {row.get('variant', 'every variant')}: {cause}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="takes the kernels whose FOLDER/NAME matches")
    parser.add_argument("--registers", action="store_true", help="shows the driver's count after each ratio")
    args = parser.parse_args()
    rows = map(json.loads, args.results.read_text(encoding="utf-8").splitlines())
    print_table([row for row in rows if re.search(args.only, row["kernel"])], args.registers)


if __name__ == "__main__":
    main()
