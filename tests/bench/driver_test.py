#!/usr/bin/env python3
"""Tests bench/driver. Usage: driver_test.py PROGRAMS [unittest's arguments]"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench" / "driver"
PROGRAMS = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(BENCH))
import report  # noqa: E402
from measure import Result  # noqa: E402


def result(instructions: int = 100, vgprs: int = 32, scratch: int = 0, waves: int = 32, seconds: float = 1) -> Result:
    return Result({"Instructions": instructions, "VGPRs": vgprs, "Scratch size": scratch, "Subgroups per SIMD": waves},
                  seconds)


def pairs_with(*afters: Result) -> list[report.Pair]:
    return [report.Pair(f"p{i % 4}", f"s{i}", result(), after) for i, after in enumerate(afters)]


def missed(pairs: list[report.Pair]) -> list[int]:
    return [i for i, (is_met, _) in enumerate(report.targets(pairs)) if not is_met]


class Comparison(unittest.TestCase):
    def test_the_mean_is_geometric(self) -> None:
        self.assertAlmostEqual(report.mean_ratio(pairs_with(result(25), result(100)), report.INSTRUCTIONS), 0.5)

    def test_the_worst_comes_first(self) -> None:
        pairs = pairs_with(result(110, waves=64), result(90, waves=16), result(200), result(scratch=8))
        self.assertEqual([change.shader for change in report.hurt(pairs, report.INSTRUCTIONS)], ["p2/s2", "p0/s0"])
        self.assertEqual([change.shader for change in report.hurt(pairs, report.WAVES)], ["p1/s1"])
        self.assertEqual([change.shader for change in report.hurt(pairs, report.SCRATCH)], ["p3/s3"])

    def test_each_target_is_missed_by_itself(self) -> None:
        good = [result(96, seconds=0.7)] * 597
        self.assertEqual(missed(pairs_with(*good, result(vgprs=40, scratch=4), result(vgprs=40), result())), [])
        self.assertEqual(missed(pairs_with(*good[:500])), [0])
        self.assertEqual(missed(pairs_with(*good, result(waves=24))), [1])
        self.assertEqual(missed(pairs_with(*good, result(scratch=4), result(vgprs=40), result(vgprs=40))), [2])
        self.assertEqual(missed(pairs_with(*[result(98, seconds=0.7)] * 600)), [3])
        self.assertEqual(missed(pairs_with(*[result(96, seconds=0.9)] * 600)), [4])
        self.assertEqual(missed(pairs_with(*good, result(seconds=100))), [4])

    def test_a_figure_that_the_driver_lacks_meets_no_target(self) -> None:
        self.assertEqual(missed(pairs_with(*[Result(seconds=0.5)] * 600)), [1, 2, 3])


class WithCorpus(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.project = self.root / "corpus" / "game"
        self.project.mkdir(parents=True)

    def compare(self, programs: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, BENCH / "compare.py", self.project.parent, "--programs", programs,
                               "--cache", self.root / "cache", "--json", self.root / "lines", *arguments],
                              capture_output=True, text=True, check=False)

    def lines(self) -> dict[tuple[str, str], dict]:
        lines = map(json.loads, (self.root / "lines").read_text().splitlines())
        return {(line["shader"], line["variant"]): line for line in lines}


# A module is text, and has as many instructions as letters. The optimizer removes the letters of its flag.
MOCK_DRIVER = """
for count, request in enumerate(sys.stdin):
    command, path = request.rstrip().split(" ", 1)
    answer = {"name": "mock"}
    if command == "compile":
        text = Path(path).read_text()
        with Path(__file__).with_name("log").open("a") as log:
            print(text, file=log)
        if text == "crash" or (text == "frail" and count > 0):
            sys.exit(9)
        answer = {"statistics": {"Instructions": len(text)}, "seconds": 1, "has_loop": "o" in text}
    print("done", json.dumps(answer), flush=True)
"""
MOCK_OPTIMIZER = """
_, _, flag, source, _, output = sys.argv
if flag == "-fail":
    sys.exit("no such flag")
Path(output).write_text(Path(source).read_text().replace(flag[1:], ""))
"""


@unittest.skipIf(sys.platform == "win32", "the mocks are scripts")
class MockDriver(WithCorpus):
    def setUp(self) -> None:
        super().setUp()
        for name, code in {"whittle-bench-driver": MOCK_DRIVER, "whittle": MOCK_OPTIMIZER}.items():
            (self.root / name).write_text(f"#!{sys.executable}\nimport json, sys\nfrom pathlib import Path\n{code}")
            (self.root / name).chmod(0o755)

    def add(self, **modules: str) -> None:
        for name, text in modules.items():
            (self.project / f"{name}.spv").write_text(text)

    def test_a_crash_costs_one_shader(self) -> None:
        self.add(a="crash", b="crashx", c="abxx", d="oxxxxxxx")
        ran = self.compare(self.root, "-v", "less=-x")
        self.assertEqual(ran.returncode, 1)
        self.assertIn("left out: 1\n  game/a: the driver crashed (status 9)", ran.stdout)
        self.assertIn("FAILED in less: 1\n  game/b: the driver crashed", ran.stdout)
        self.assertRegex(ran.stdout, r"loop-free +1 +0\.5000.*\nall +2 +0\.2500")
        self.assertEqual(self.lines()["d", "less"]["statistics"], {"Instructions": 1})

    def test_a_crash_counts_only_in_a_new_process(self) -> None:
        self.add(a="a", b="frail")
        self.assertNotIn("crashed", self.compare(self.root, "-v", "same=-x").stdout)
        self.assertEqual(self.lines()["b", "input"]["statistics"], {"Instructions": 5})

    def test_only_what_changed_is_compiled_again(self) -> None:
        self.add(a="ax", b="bxy")
        self.assertEqual(self.compare(self.root, "-v", "one=-x").returncode, 0)
        ran = self.compare(self.root, "-v", "one=-x", "-v", "two=-y", "--base", "one", "--brief")
        self.assertEqual((self.root / "log").read_text().split(), ["ax", "a", "bxy", "by", "bx"])
        self.assertRegex(ran.stdout, r"two +2 +1\.4142")
        self.compare(self.root, "-v", "one=-x", "--fresh")
        self.assertEqual((self.root / "log").read_text().split()[5:], ["ax", "a", "bxy", "by"])

    def test_a_failed_build_is_reported(self) -> None:
        self.add(a="ax")
        ran = self.compare(self.root, "-v", "bad=-fail")
        self.assertEqual(ran.returncode, 1)
        self.assertIn("game/a: the build failed with status 1: no such flag", ran.stdout)

    def test_wrong_arguments_are_refused(self) -> None:
        self.add(a="ax")
        for arguments in (["-v", "x"], ["-v", "input=-x"], ["-v", "a=./none -O"], ["--base", "x"], ["--match", "a.none"]):
            self.assertEqual(self.compare(self.root, *arguments).returncode, 2, arguments)


class RealDriver(WithCorpus):
    def test_a_shader_has_statistics(self) -> None:
        head = "#version 450\nlayout(location = 0) in vec4 v;\nlayout(location = 0) out vec4 c;\n"
        for name, body in {"flat": "c = v;", "loop": "c = v; while (c.x < 9) c += sin(c) + 2;"}.items():
            (self.root / "a.frag").write_text(f"{head}void main() {{ {body} }}\n")
            subprocess.run([PROGRAMS / "whittle", "build", "-O0", self.root / "a.frag", "-o", self.project / f"{name}.spv"],
                           check=True)
        ran = self.compare(PROGRAMS)
        if ran.returncode == 3:
            self.assertRegex(ran.stderr, "lacks VK_KHR_pipeline_executable_properties|no Vulkan device")
            self.skipTest("no driver gives statistics")
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        flat, loop = self.lines()["flat", "whittle"], self.lines()["loop", "whittle"]
        self.assertEqual((flat["has_loop"], loop["has_loop"]), (False, True))
        self.assertNotEqual(flat["statistics"], loop["statistics"])


if __name__ == "__main__":
    unittest.main()
