#!/usr/bin/env python3
"""Draws the README's picture: a dot for each measured ratio of times, with the mean and the worst of each row."""

from __future__ import annotations

import argparse
import html
import json
import math
import statistics
from pathlib import Path

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 24, 600, 44, 62
TICKS = (0.06, 0.125, 0.25, 0.5, 1, 1.5)
SLOWER = 1.03


def place(ratio: float) -> float:
    share = math.log(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + (RIGHT - LEFT) * share, 1)


def chart(title: str, rows: list[tuple[str, list[float]]]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 26}" width="{WIDTH}" font-family="sans-serif" font-size="12">',
             f'<rect width="{WIDTH}" height="{bottom + 26}" fill="white"/>',
             f'<text x="12" y="24" font-size="14" font-weight="bold">{html.escape(title)}</text>']
    for tick in TICKS[1:]:
        parts.append(f'<path d="M{place(tick)} {TOP}V{bottom}" stroke="{"#444" if tick == 1 else "#e4e4e4"}"/>'
                     f'<text x="{place(tick)}" y="{bottom + 16}" text-anchor="middle">{tick:g}</text>')
    for number, (label, ratios) in enumerate(rows):
        top = TOP + ROW * number
        parts.append(f'<text x="12" y="{top + 12}">{html.escape(label)} ({len(ratios)} cases)</text>'
                     f'<text x="{RIGHT + 16}" y="{top + 40}">mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}</text>')
        for i, ratio in enumerate(sorted(ratios)):
            colour = "#d1242f" if ratio > SLOWER else "#1f6feb"
            parts.append(f'<circle cx="{place(ratio)}" cy="{top + 24 + i * 3 % 7 * 4}" r="2.5" fill="{colour}" opacity="0.6"/>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    parser.add_argument("title")
    parser.add_argument("--row", nargs=3, action="append", required=True, metavar=("LABEL", "FILE", "VARIANT"),
                        help="takes each `ratio` of that `variant` from a file of JSON lines, as bench/gpu writes")
    args = parser.parse_args()
    rows = []
    for label, path, variant in args.row:
        lines = map(json.loads, Path(path).read_text(encoding="utf-8").splitlines())
        rows.append((label, [line["ratio"] for line in lines if line.get("variant") == variant and "ratio" in line]))
        if not rows[-1][1]:
            parser.error(f"{path} has no ratio for the variant {variant}")
    args.picture.write_text(chart(args.title, rows), encoding="utf-8")


if __name__ == "__main__":
    main()
