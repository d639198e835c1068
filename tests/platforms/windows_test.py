"""The program for Windows, as cpack packs it, under Wine. Usage: windows_test.py NATIVE_BIN BUILD_FOLDER"""
import os
import pty
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NATIVE, BUILD = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
SHADER = """#version 450
#include "{}"
layout(binding = 0) buffer B {{ uint word; }};
void main() {{ word = word * VALUE + 0x0A0D1A0Au; }}
"""
# These need signals, limits, terminals, pipes or file names of POSIX, or start the program hundreds of times.
LEFT_OUT = ["Program.*Killed*", "*.AWriteThatFailsHalfWay*", "*.WritesIntoAPipe*", "*.ShowsColour*", "Damage.*",
            "*.AddsToADescriptor*", "*.NoNameBecomesCode*"]


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.top = Path(tempfile.mkdtemp(prefix="whittle-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.top)
        subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.top], check=True, stdout=subprocess.DEVNULL)
        with zipfile.ZipFile(next(cls.top.glob("*.zip"))) as archive:
            archive.extractall(cls.top / "Program Files")
        cls.bin = next((cls.top / "Program Files").glob("*/bin"))
        # Wine's server lives as long as one of its programs does.
        keeper = subprocess.Popen(["wine", "cmd"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        cls.addClassCleanup(keeper.communicate, b"exit\n")
        # Wine's services inherit the pipes of whichever program starts them, and never close those.
        subprocess.run(["wine", "cmd", "/c", "exit"], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="żółw 漢字 ", dir=self.top))
        (self.folder / "głąb").mkdir()
        (self.folder / "głąb/ü.glsl").write_bytes(b"#define VALUE 3u\r\n")
        (self.folder / "é.comp").write_text(SHADER.format("głąb\\ü.glsl"), encoding="utf-8")

    def whittle(self, *arguments, name="whittle", status=0, given=b""):
        ran = subprocess.run(["wine", self.bin / f"{name}.exe", *arguments], cwd=self.folder, input=given, capture_output=True)
        self.assertEqual(ran.returncode, status, ran.stderr)
        return ran.stdout if status == 0 else ran.stderr.decode()

    def native(self, *arguments, given=b""):
        return subprocess.run([NATIVE / "whittle", *arguments], cwd=self.folder, input=given, check=True,
                              stdout=subprocess.PIPE).stdout

    def test_paths_have_drives_backslashes_and_any_letters(self):
        (self.folder / "b.comp").write_text(SHADER.format("Ü.GLSL"), encoding="utf-8")
        (self.folder / "c.comp").write_text(SHADER.format(on_drive(self.folder / "głąb/ü.glsl")), encoding="utf-8")
        self.whittle("build", on_drive(self.folder / "é.comp"), ".\\b.comp", "c.comp", "-I", on_drive(self.folder / "głąb"),
                     "--out-dir", "wyjście\\🙂", "-MD")
        out = self.folder / "wyjście/🙂"
        self.assertEqual(len({(out / f"{name}.comp.spv").read_bytes() for name in "ébc"}), 1)
        folder = f"Z:{self.folder}".replace(" ", "\\ ")
        self.assertIn(f" {folder}/głąb/ü.glsl", (out / "é.comp.spv.d").read_text(encoding="utf-8"))
        self.assertIn("brak-ż.comp: error: cannot read", self.whittle("build", "brak-ż.comp", status=1))

    def test_so_have_those_in_scripts_response_files_and_folders_of_textures(self):
        (self.folder / "głąb/ö.glsl").write_text("#version 450\nvoid main() {}\n")
        (self.folder / "głąb/ś.amber").write_text("#!amber\nSHADER compute s GLSL FILE ö.glsl\n", encoding="utf-8")
        self.whittle("run", "głąb\\ś.amber")
        (self.folder / "ą.txt").write_text('é.comp -o "ź ź.spv"', encoding="utf-8")
        self.whittle("@ą.txt", name="whittle-glslc")
        self.native("val", "ź ź.spv")
        # One block of 4x4 texels, which is a constant colour.
        (self.folder / "głąb/ń.astc").write_bytes(bytes.fromhex("13aba15c040401040000040000010000" "fcfd" + "ff" * 14))
        self.whittle("astc", "głąb", "-o", "ęś")
        self.assertEqual([file.name for file in (self.folder / "ęś").iterdir()], ["ń.png"])

    def test_pipes_keep_every_byte_and_the_optimizer_writes_the_same(self):
        for source in ("é.comp", ROOT / "examples/blur.comp"):
            module = self.native("build", "-O0", source, "-o", "-")
            self.assertEqual(self.whittle("-O", "-", "-o", "-", name="whittle-opt", given=module),
                             self.native("build", "-", "-o", "-", given=module))

    def test_a_file_is_replaced_whole_or_not_at_all(self):
        (self.folder / "out.spv").write_bytes(b"old")
        before = set(self.folder.iterdir())
        self.assertIn("error", self.whittle("build", "é.comp", "-Dword=", "-o", "out.spv", status=1))
        self.assertEqual((self.folder / "out.spv").read_bytes(), b"old")
        self.assertIn("would replace", self.whittle("build", "é.comp", "-o", ".\\É.COMP", status=1))
        self.whittle("-V", "é.comp", "-o", "out.spv", name="whittle-glslang")
        self.whittle("é.comp", "-o", "NUL", name="whittle-glslc")
        self.native("val", "out.spv")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_the_zip_has_the_licences_of_what_is_linked(self):
        self.assertIn("Apache", (self.bin / "../share/doc/whittle/licenses/spirv-tools").read_text())

    def test_only_a_console_gets_colour(self):
        self.assertNotIn("\033", self.whittle("build", "none.comp", status=1))
        ours, theirs = pty.openpty()
        subprocess.run(["wine", self.bin / "whittle.exe", "build", "ż.comp"], cwd=self.folder, stdin=theirs, stdout=theirs,
                       stderr=theirs, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""}, start_new_session=True)
        shown = os.read(ours, 65536).decode()
        os.close(ours)
        os.close(theirs)
        self.assertIn("ż.comp", shown)
        self.assertIn("[1;31m", shown)

    def test_the_commands_that_run_shaders(self):
        self.whittle("build", "é.comp", "--check", "--prove", "-o", "a.spv")
        for where in ("cpu", "vulkan"):
            self.whittle("run", ROOT / "examples/blur.amber", "--on", where)
        self.assertEqual(self.whittle("reflect", "a.spv"), self.native("reflect", "a.spv"))

    def test_this_machines_tests_of_the_command_line(self):
        for program in self.bin.glob("whittle*.exe"):
            (self.folder / program.stem).write_text(f"#!/bin/sh\nexec wine '{program}' \"$@\"\n")
            (self.folder / program.stem).chmod(0o755)
        ran = subprocess.run([NATIVE / "cli_test", "--gtest_brief=1", f"--gtest_filter=-{':'.join(LEFT_OUT)}"], text=True,
                             stdout=subprocess.PIPE, env={**os.environ, "WHITTLE_TESTED_PROGRAM": str(self.folder / "whittle")})
        self.assertEqual(ran.returncode, 0, ran.stdout)


if __name__ == "__main__":
    unittest.main()
