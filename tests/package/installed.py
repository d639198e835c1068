"""A test case with whittle installed, and then moved, in a folder outside the build."""
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1))


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.top = Path(tempfile.mkdtemp(prefix="whittle-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.top)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", cls.top / "first"], check=True, stdout=subprocess.DEVNULL)
        cls.prefix = (cls.top / "first").rename(cls.top / "moved")
        cls.environment = {
            **os.environ,
            "PATH": os.pathsep.join([str(cls.prefix / "bin"), os.environ["PATH"]]),
            "CMAKE_PREFIX_PATH": str(cls.prefix),
            "PKG_CONFIG_PATH": str(next(cls.prefix.rglob("pkgconfig"))),
        }

    def enter(self, name, files=None):
        self.folder = self.top / name
        self.folder.mkdir()
        for path, text in (files or {}).items():
            self.write(path, text)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def shell(self, command, statuses=(0,)):
        ran = subprocess.run(["bash", "-c", command], cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace", check=False)
        self.assertIn(ran.returncode, statuses, f"{command}\n{ran.stdout}")
        return ran.stdout

    def needs(self, *programs):
        for program in programs:
            if not shutil.which(program):
                self.skipTest(f"{program} is not installed")
