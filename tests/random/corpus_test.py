#!/usr/bin/env python3
"""Tests make_corpus.py, and the optimizer's promises on a sample of piglit. Usage: corpus_test.py BIN [TEST...]"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = sys.argv.pop(1)
SAMPLE = 300
FRAGMENT = "out vec4 colour;\nvoid main() { colour = vec4(VALUE); }\n"

sys.path.insert(0, str(ROOT / "tools"))
from cut_down import cut_down  # noqa: E402
from server import Server  # noqa: E402


def run(script: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, ROOT / script, *arguments, "--programs", PROGRAMS]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


class InScratch(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def convert(self, folder: Path, out: str, *options: str) -> list[str]:
        result = run("tools/make_corpus.py", folder, "--out", self.scratch / out, *options)
        self.assertEqual(result.returncode, 0, result.stdout)
        return sorted(path.name for path in (self.scratch / out).iterdir())


class Tools(InScratch):
    def write(self, name: str, text: str) -> None:
        path = self.scratch / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def test_converts_each_kind_and_drops_the_rejected_and_repeated(self) -> None:
        self.write("a/one.frag", "#version 330\n" + FRAGMENT.replace("VALUE", "1"))
        self.write("b/repeat.frag", "#version 330\n// the same module\n" + FRAGMENT.replace("VALUE", "1"))
        self.write("wrong.frag", "#version 330\n" + FRAGMENT)
        self.write(
            "two.shader_test",
            "[require]\nGLSL >= 4.0\n[vertex shader]\nvoid main() { gl_Position = vec4(1); }\n[fragment shader]\n"
            + FRAGMENT.replace("VALUE", "2")
            + "[test]\ndraw rect -1 -1 2 2\n",
        )
        self.write("value.inc", "#define VALUE 3\n")
        self.write(
            "three.slang",
            '#version 450\n#include "value.inc"\n#pragma parameter P "it\'s" 1 0 1\n#pragma stage vertex\n'
            "void main() { gl_Position = vec4(VALUE); }\n#pragma stage fragment\nlayout(location = 0) " + FRAGMENT,
        )
        expected = ["a_one.frag.spv", "three.frag.spv", "three.vert.spv", "two.frag.spv", "two.vert.spv"]
        self.assertEqual(self.convert(self.scratch / "in", "all"), expected)
        sample = self.convert(self.scratch / "in", "sample", "--sample", "3")
        self.assertEqual(len(sample), 3)
        self.assertEqual(self.convert(self.scratch / "in", "again", "--sample", "3"), sample)

    def test_a_folder_with_no_valid_module_does_not_pass(self) -> None:
        self.write("text.spv", "not a module")
        self.assertEqual(run("bench/compare.py", "verify", self.scratch / "in").returncode, 1)

    def test_glsl_and_assembly_are_cut_down_to_what_fails(self) -> None:
        source = "#version 450\n#define UNUSED 1\nvoid main() {\n    a = b + c;\n    if (d) { e = f(g, 1 / h); }\n}\n"
        short = cut_down(source, lambda text: text.startswith("#version") and "main() {" in text and "/ h" in text, 60)
        self.assertNotRegex(short, "UNUSED|a =|if")
        self.assertIn("/ h", short)
        lines = ["OpMemoryModel Logical GLSL450", "%1 = OpLabel", "%2 = OpLoad %t %p", "%3 = OpIAdd %t %2 %2",
                 "%4 = OpSDiv %t %3 %2", "OpStore %p %4", "%5 = OpNot %t %2", "OpStore %q %5", ""]
        needed = ["OpMemoryModel", "OpLabel", "OpSDiv", "OpStore %p"]
        short = cut_down("\n".join(lines), lambda text: all(part in text for part in needed), 60)
        self.assertNotRegex(short, "OpNot|OpIAdd|%q")
        self.assertIn("OpSDiv", short)

    def test_a_server_outlives_a_crash_and_a_hang(self) -> None:
        server = Server([sys.executable, "-uc", "import os, sys, time\nfor line in sys.stdin: exec(line)"], 60)
        self.addCleanup(server.close)
        crash = server.ask("print('step one'); os._exit(7)")
        self.assertEqual((crash.tagged("step"), crash.fault), (["one"], "crashed (status 7)"))
        server.seconds = 0.2
        self.assertEqual(server.ask("time.sleep(600)").fault, "took over 0.2 s")
        server.seconds = 60
        self.assertEqual(server.ask("print('done 5')").value, "5")


class Piglit(InScratch):
    def test_a_sample_comes_out_valid_with_its_interface(self) -> None:
        named = os.environ.get("WHITTLE_PIGLIT")
        folders = [Path(named)] if named else sorted(Path("/usr/lib").glob("*/piglit"))
        if not folders:
            self.skipTest("piglit is not installed, and WHITTLE_PIGLIT names no copy")
        self.assertEqual(len(self.convert(folders[0], "out", "--only", "glsl", "--sample", str(SAMPLE))), SAMPLE)
        result = run("bench/compare.py", "verify", self.scratch / "out")
        self.assertEqual(result.returncode, 0, result.stdout)


if __name__ == "__main__":
    unittest.main(verbosity=2)
