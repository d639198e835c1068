#!/usr/bin/env python3
"""Holds each pair of bench/pairs to its counts in the manual, and its optimized shader to the same bytes."""

import re
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))
from pairs import LITERAL, TARGET, Pair, job_of, report, run  # noqa: E402

WHITTLE = sys.argv.pop(1)


class Pairs(unittest.TestCase):
    def test_each_plain_shader_costs_what_the_manual_says(self):
        text = (ROOT / "docs/internals/measurements.md").read_text()
        stated = {name: (int(ours), int(twin))
                  for name, ours, twin in re.findall(r"^\| `(\w+)` \| \d+ \| (\d+) \| (\d+) \|", text, re.MULTILINE)}
        pairs = [Pair(path) for path in sorted((ROOT / "bench/pairs").glob("*.plain.comp"))]
        self.assertGreaterEqual(len(pairs), 15)
        for pair in pairs:
            with self.subTest(pair.name), tempfile.TemporaryDirectory() as folder:
                ours = Path(folder) / "ours.spv"
                run(WHITTLE, "build", pair.plain, "-o", ours, *TARGET, *LITERAL, *pair.flags)
                total = report(WHITTLE, "cost", ours, *job_of(pair.plain))["total"]
                self.assertEqual(round(total), stated[pair.name][0])
                self.assertLessEqual(total, 1.05 * stated[pair.name][1])
                pair.check(WHITTLE, ours, "--runs", 4)


if __name__ == "__main__":
    unittest.main()
