"""Other projects that build whittle for another platform. Usage: projects_test.py BUILD_FOLDER EMULATOR..."""
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD, EMULATOR = Path(sys.argv[1]), sys.argv[2:]
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
SHADER = "#version 450\nlayout(binding = 0) buffer B { uint word; };\nvoid main() { word = 7u; }\n"


class Projects(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="whittle test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command):
        ran = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(ran.returncode, 0, ran.stdout)
        return ran.stdout

    def test_fetch_content_builds_only_what_is_linked_and_compiles_shaders_on_the_host(self):
        (self.folder / "a.comp").write_text(SHADER)
        (self.folder / "main.c").write_text('#include <whittle/astc.h>\n#include "a.h"\n'
                                            "int main(void) { size_t size; return !whittle_astc_tables(&size) || a[0] != 0x07230203; }")
        (self.folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.21)
project(p C CXX)
include(FetchContent)
FetchContent_Declare(whittle SOURCE_DIR "{ROOT}")
FetchContent_MakeAvailable(whittle)
enable_testing()
add_executable(app main.c)
target_link_libraries(app whittle::astc)
whittle_add_shader(app SOURCE a.comp NAME a CHECK)
add_test(NAME app COMMAND app)
""")
        self.call("cmake", "-B", "build", "-G", "Ninja",
                  *(f"-D{name}={CACHE[name]}" for name in ("CMAKE_TOOLCHAIN_FILE", "WHITTLE_HOST_PROGRAM")))
        self.assertNotRegex(self.call("cmake", "--build", "build", "--verbose"), "vic/|passes/|/usr/include")
        self.assertIn("0 tests failed out of 2", self.call("ctest", "--test-dir", "build", "--output-on-failure"))

    @unittest.skipUnless(EMULATOR == ["wine"], "one platform is enough")
    def test_the_amalgamation_is_a_meson_subproject(self):
        self.call("cmake", "--build", BUILD, "--target", "whittle-amalgamation")
        (self.folder / "subprojects/whittle").mkdir(parents=True)
        self.call("tar", "xf", next(BUILD.glob("packages/*-amalgamation.tar.gz")), "-C", "subprojects/whittle")
        (self.folder / "a.comp").write_text(SHADER)
        self.call(CACHE["WHITTLE_HOST_PROGRAM"], "build", "-O0", "a.comp", "--header", "a", "-o", "a.h")
        (self.folder / "main.c").write_text('#include <whittle/optimize.h>\n#include "a.h"\n'
                                            "int main(void) { return whittle_optimize(a, sizeof a / 4, 0)->outcome; }")
        (self.folder / "meson.build").write_text("""project('p', 'c', 'cpp', default_options: 'cpp_std=c++17')
whittle = dependency('whittle', fallback: 'whittle')
test('app', executable('app', 'main.c', dependencies: whittle, link_args: '-static'))
""")
        (self.folder / "cross.ini").write_text("""[binaries]
c = 'x86_64-w64-mingw32-gcc-posix'
cpp = 'x86_64-w64-mingw32-g++-posix'
ar = 'x86_64-w64-mingw32-ar'
exe_wrapper = 'wine'
[host_machine]
system = 'windows'
cpu_family = 'x86_64'
cpu = 'x86_64'
endian = 'little'
""")
        self.call("meson", "setup", "build", "--cross-file", "cross.ini", "--buildtype", "plain")
        self.call("meson", "test", "-C", "build")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
