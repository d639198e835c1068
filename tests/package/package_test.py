"""What is installed, used from other projects. Usage: package_test.py BUILD_FOLDER"""
import re
import time
import unittest

from installed import ROOT, Installed

SHADER = """#version 450
#include "{}"
layout(binding = 0) buffer B {{ uint word; }};
void main() {{ word = VALUE + EXTRA; }}
"""
PROJECT = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(p C)
find_package(whittle 0.1 REQUIRED)
enable_testing()
add_executable(show show.c)
add_subdirectory(shaders)
""",
    "shaders/CMakeLists.txt": """
whittle_add_shader(show SOURCE a.comp NAME one DEFINES "EXTRA=max(7u,200u>>1)" "$<$<BOOL:0>:VALUE=)>" CHECK PROVE)
whittle_add_shader(show SOURCE a.comp NAME two DEFINES "$<1:UNUSED;EXTRA=(200u + 0u)>" OPTIONS -Os --strip
    RECIPE "a b.recipe")
whittle_add_shader(show SOURCE "b ó.comp" NAME three DEFINES -DEXTRA=300u
    INCLUDE_DIRECTORIES "../my lib" "$<TARGET_PROPERTY:show,INCLUDE_DIRECTORIES>")
target_include_directories(show PRIVATE ../more)
""",
    "shaders/a.comp": SHADER.format("a.glsl"),
    "shaders/a b.recipe": "whittle-recipe 1\nlevel O\n",
    "shaders/a.glsl": "#define VALUE 1u\n",
    "shaders/b ó.comp": SHADER.format("b.glsl"),
    "my lib/b.glsl": '#include "głębiej.glsl"\n',
    "my lib/głębiej.glsl": "#define VALUE 2u\n",
    "more/later.glsl": "#define VALUE 9u\n",
    "show.c": """#include <stdio.h>
#include "one.h"
#include "two.h"
#include "three.h"
#define SHOW(code) \\
    for (size_t i = 3; i < sizeof code / 4; ++i) if (code[i - 3] == 0x4002B && code[i] >= 100) printf("%u ", code[i])
int main(void) { SHOW(one); SHOW(two); SHOW(three); }
""",
}
OPTIMIZE = """#include <whittle/optimize.h>
#include <stdio.h>
int main(void) {
    static uint32_t words[65536];
    const whittle_optimized* made = whittle_optimize(words, fread(words, 4, 65536, stdin), NULL);
    fwrite(made->words, 4, made->word_count, stdout);
    whittle_optimized_destroy(made);
}
"""


class Package(Installed):
    def rebuilds_exactly(self, generator):
        self.enter(f"a project for {generator}", PROJECT)
        self.shell(f"cmake -B build -G '{generator}'")

        def after(name=None, text=None):
            if name:
                time.sleep(0.05)
                self.write(name, text)
            built = re.findall(r"Building the shader (\w+)", self.shell("cmake --build build"))
            return sorted(built), self.shell("build/show")

        self.assertEqual(after(), (["one", "three", "two"], "101 201 302 "))
        self.assertEqual(after(), ([], "101 201 302 "))
        self.assertEqual(after("shaders/a.glsl", "#define VALUE 3u\n"), (["one", "two"], "103 203 302 "))
        self.assertEqual(after("my lib/głębiej.glsl", "#define VALUE 4u\n"), (["three"], "103 203 304 "))
        self.assertEqual(after("more/later.glsl", "#define VALUE 5u\n"), ([], "103 203 304 "))
        self.assertEqual(after("my lib/b.glsl", '#include "later.glsl"\n'), (["three"], "103 203 305 "))
        self.assertEqual(after("more/later.glsl", "#define VALUE 6u\n"), (["three"], "103 203 306 "))
        self.assertEqual(after("shaders/a b.recipe", "whittle-recipe 1\nskip-pass sink_values\nlevel O\n"), (["two"], "103 203 306 "))
        self.assertEqual(after(), ([], "103 203 306 "))
        self.assertRegex(self.shell("ctest --test-dir build"), r"(?s)show\.one \.+ +Passed.*show\.one\.proof \.+ +Passed")
        self.write("shaders/a.glsl", "#define VALUE oops\n")
        self.assertIn("oops", self.shell("ctest --test-dir build --output-on-failure", statuses=(8,)))

    def test_an_edit_rebuilds_exactly_its_shaders_under_ninja(self):
        self.rebuilds_exactly("Ninja")

    def test_an_edit_rebuilds_exactly_its_shaders_under_make(self):
        self.needs("make")
        self.rebuilds_exactly("Unix Makefiles")

    def test_a_pipeline_is_linked_in_a_build_and_at_run_time(self) -> None:
        self.enter("pipeline", {
            "CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.21)
project(p C)
find_package(whittle REQUIRED)
enable_testing()
add_executable(again again.c)
target_link_libraries(again whittle::optimize)
whittle_add_pipeline(again SOURCES "{ROOT}/examples/manual/mesh.vert" "{ROOT}/examples/manual/mesh.frag" NAME mesh
    DEFINES UNUSED OPTIONS --strip CHECK)
""",
            "again.c": """#include <whittle/link.h>
#include "mesh.h"
int main(void) {
    const whittle_stage stages[] = {{mesh_vert, sizeof mesh_vert / 4, 0}, {mesh_frag, sizeof mesh_frag / 4, 0}};
    const whittle_linked* linked = whittle_link(stages, 2, 0);
    const int failed = linked->outcome != WHITTLE_OUTCOME_OPTIMIZED || linked->messages[0] != 0;
    whittle_linked_destroy(linked);
    return failed;
}
"""})
        self.assertIn("Linking the pipeline", self.shell("cmake -B build -G Ninja && cmake --build build && build/again"))
        self.assertNotIn("Linking the pipeline", self.shell("cmake --build build"))
        self.assertRegex(self.shell("ctest --test-dir build"), r"again\.mesh \.+ +Passed")

    def test_a_c_program_optimizes_without_the_khronos_libraries(self):
        self.needs("pkg-config", "ldd")
        self.enter("c", {
            "optimize.c": OPTIMIZE,
            "CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.21)
project(p C)
find_package(whittle-kernels REQUIRED)
find_package(whittle REQUIRED)
add_executable(by_cmake optimize.c)
target_link_libraries(by_cmake whittle::optimize whittle::subroutines whittle::coverage)
add_executable(astc "{ROOT}/tests/astc/embed.c")
target_link_libraries(astc whittle::astc)
add_executable(shared optimize.c)
target_link_libraries(shared whittle::shared)
"""})
        self.shell("cmake -B build -G Ninja && cmake --build build && build/astc")
        self.shell("cc -std=c99 -pedantic -Werror optimize.c $(pkg-config --cflags --libs whittle) -o by_pkg_config")
        self.shell("cc -shared -fPIC optimize.c $(pkg-config --cflags --libs whittle) -Wl,--no-undefined -o plugin.so")
        self.shell(f"whittle-glslc -O0 '{ROOT}/examples/blur.comp' && whittle-opt -O a.spv -o b.spv && ! cmp a.spv b.spv")
        for program in ("build/by_cmake", "build/shared", "./by_pkg_config"):
            self.shell(f"{program} <a.spv | cmp - b.spv")
            self.assertNotRegex(self.shell(f"ldd {program}"), "(?i)spirv|glslang|vulkan|llvm|fmt")

    def test_the_shared_libraries_export_their_c_functions_and_nothing_else(self):
        self.needs("nm")
        self.enter("exports")

        def defined(options, name):
            lines = self.shell(f"nm --defined-only {options} '{next(self.prefix.rglob(name))}'").splitlines()
            return {line.split()[-1] for line in lines if line.strip()}

        in_c = {name for name in defined("-g", "libwhittle.a") if name.startswith("whittle_")}
        self.assertIn("whittle_optimize", in_c)
        self.assertEqual(defined("-D", "libwhittle-c.so"), in_c)
        self.assertEqual({name.split("_")[0] for name in defined("-D", "libwhittle-shaderc.so")}, {"shaderc"})

    def test_meson_has_the_version_of_the_headers(self):
        self.enter("version")
        self.assertIn(f"version: '{self.shell('whittle --version').split()[1]}'", (ROOT / "meson.build").read_text())

    def test_the_program_loads_nothing_from_the_cache_of_the_set_up(self):
        self.needs("ldd")
        self.enter("libraries")
        self.assertNotRegex(self.shell("ldd $(command -v whittle) $(find ../moved -name libwhittle-shaderc.so)"), "khronos|not found")

    def test_the_manual_page_and_the_completions_have_the_options(self):
        self.enter("help")
        share = self.prefix / "share"
        self.assertIn(r"\-\-hoist", (share / "man/man1/whittle-glslc.1").read_text(encoding="utf-8"))

        def completed(*words):
            return self.shell(f". '{share}/bash-completion/completions/whittle'; COMP_WORDS=(whittle {' '.join(words)});"
                              f"COMP_CWORD={len(words)}; _whittle; echo ${{COMPREPLY[@]}}").split()

        self.assertEqual(completed("b"), ["build", "bench"])
        self.assertEqual(completed("build", "--ho"), ["--hoist", "--hoist-binding"])
        self.assertEqual(completed("isa", "--gp"), ["--gpu"])


if __name__ == "__main__":
    unittest.main()
