#!/usr/bin/env python3
"""Tests bench/gpu on tiny jobs. Usage: gpu_bench_test.py BIN [TEST...]"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parents[2] / "bench/gpu"
PROGRAMS = sys.argv.pop(1)
KERNEL = """// groups: 2
// buffer: uint32 128 random 1 1000
// buffer: uint32 128
// push: 7
{header}
#version 450
#ifndef STEP
#define STEP 1
#endif
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source {{ uint src[]; }};
layout(binding = 1) buffer Target {{ uint dst[]; }};
layout(push_constant) uniform Push {{ uint factor; }};
void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}
"""
SCALES = "dst[i] = src[i] * factor + STEP;"
# Stands in for the timing program, and dies whenever it meets one kernel, as it would in a driver.
CRASHING_WORKER = """#!/bin/sh
for argument; do
    case $argument in *fatal) echo "{\\"began\\": \\"$argument\\"}"; kill -KILL $$ ;; esac
done
exec "$0.real" "$@"
"""


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


class Judge(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.own, self.out, self.results = (Path(scratch.name, name) for name in ("own", "out", "results.jsonl"))
        self.own.mkdir()

    def write(self, name: str, body: str, header: str = "") -> None:
        (self.own / f"{name}.comp").write_text(KERNEL.format(header=header, body=body))

    def prepare(self, *options: str) -> None:
        result = run(BENCH / "prepare.py", self.out, self.own, "--programs", PROGRAMS, "--most-groups", "2", *options)
        self.assertEqual(result.returncode, 0, result.stdout)

    def measure(self, status: int, *options: str) -> dict[str, dict[str, Any]]:
        """The rows, by kernel, form and variant."""
        result = run(self.out / "measure.py", self.results, "--seconds", "0", "--timeout", "600", "--patience", "600", *options)
        if "whittle-bench-gpu ended with status 3" in result.stdout:
            self.skipTest("no Vulkan device")
        self.assertEqual(result.returncode, status, result.stdout)
        self.printed = result.stdout
        rows = map(json.loads, self.results.read_text().splitlines())
        return {" ".join(filter(None, [row["kernel"], row["form"], row.get("variant")])): row for row in rows}

    def test_builds_every_kernel_and_runs_some(self) -> None:
        self.prepare()
        self.assertEqual(len(list(self.out.glob("kernels/kernels/*/job.amber"))), len(list(BENCH.glob("kernels/*.comp"))))
        rows = self.measure(0, "--only", "kernels/(fir_audio|bicubic)|/rgb565")
        for kernel in ("kernels/fir_audio", "kernels/bicubic", "pairs/rgb565"):
            self.assertEqual(min(rows[f"{kernel} O0"]["ratio"], rows[f"{kernel} spirv-opt"]["ratio"]), 1)
            self.assertIn(rows[f"{kernel} whittle"]["bytes"], ("same", "close"))
            self.assertIn(kernel, self.printed)

    def test_times_equal_modules_once_and_compares_each_form_with_itself(self) -> None:
        self.write("forms", SCALES, "// form: one -DSTEP=1\n// form: two -DSTEP=2")
        self.prepare("--only", "own/", "--variant", "twin=-O")
        rows = self.measure(0)
        self.assertEqual({row["bytes"] for row in rows.values()}, {"same"})
        self.assertEqual(len(rows), 8)
        for key in ("module", "median_ns"):
            self.assertEqual(rows["own/forms two twin"][key], rows["own/forms two whittle"][key])
        self.assertNotEqual(rows["own/forms one whittle"]["module"], rows["own/forms two whittle"]["module"])
        self.assertTrue((self.out / rows["own/forms two whittle"]["module"]).exists())

    def test_reports_other_bytes_and_idle_jobs(self) -> None:
        self.write("scales", SCALES)
        self.write("idle", "dst[i] = 0;")
        self.prepare("--only", "own/", "--variant", "wrong=-DSTEP=5")
        rows = self.measure(1)
        self.assertEqual(rows["own/scales wrong"]["different_values"], 128)
        self.assertEqual(rows["own/scales whittle"]["bytes"], "same")
        self.assertEqual(rows["own/idle"]["error"], "the job writes nothing")

    def test_keeps_the_other_results_after_a_crash(self) -> None:
        self.write("fatal", SCALES)
        self.write("scales", SCALES)
        self.prepare("--only", "own/")
        worker = self.own / "programs/whittle-bench-gpu"
        shutil.unpack_archive(self.out / "programs.tar.gz", worker.parent)
        worker.rename(worker.with_suffix(".real"))
        worker.write_text(CRASHING_WORKER)
        worker.chmod(0o755)
        shutil.make_archive(str(self.out / "programs"), "gztar", worker.parent)
        rows = self.measure(1)
        self.assertEqual(rows["own/fatal"]["error"], "the driver crashed or hung")
        self.assertEqual(rows["own/scales whittle"]["bytes"], "same")


if __name__ == "__main__":
    unittest.main(verbosity=2)
