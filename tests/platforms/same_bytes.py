#!/usr/bin/env python3
"""Has another platform's libraries write what this machine's do.

Usage: same_bytes.py NATIVE_BIN some|all|kernels|FOLDER COMMAND...

COMMAND runs that platform's whittle-replay, or for `kernels` its whittle-replay-kernels. The inputs are the
optimizer's cases, the examples, and shaders that fold floats. `all` adds the benchmarks' kernels and more floats,
and a FOLDER gives its modules in place of all those.
"""
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests/passes/cases"
FUNCTIONS = """sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) atan(x,y) sinh(x) cosh(x) tanh(x) asinh(x) acosh(x) atanh(x)
    exp(x) exp2(x) log(x) log2(x) pow(x,y) sqrt(x) inversesqrt(x) radians(x) degrees(x) fma(x,y,z) x*y+z x/y mod(x,y)
    mix(x,y,z) smoothstep(x,y,z) roundEven(x) fract(x) min(x,y) float(int(x)) float(uint(x)) ldexp(x,int(y))
    length(vec3(x,y,z)) dot(vec2(x,y),vec2(z,x)) normalize(vec2(x,y)).x uintBitsToFloat(packHalf2x16(vec2(x,y)))
    float(double(x)*y+z) float(fma(double(x)/3,double(y),double(z))) float(sqrt(double(x)))""".split()
EDGES = [0, 1 << 31, 1, 0x007FFFFF, 0x3F800000, 0xBF800000, 0x3F7FFFFF, 0x40490FDB, 0x7F7FFFFF, 0x7F800000, 0xFF800000,
         0x7FC00000, 0x4F000000, 0x42B17218]


def float_shader(expression: str, count: int) -> str:
    """glslang does not fold through a variable, so the optimizer does."""
    chance = random.Random(expression)

    def number() -> str:
        ordinary = struct.unpack("<I", struct.pack("<f", chance.uniform(-1, 1) * 2 ** chance.randrange(-3, 8)))[0]
        return f"uintBitsToFloat({chance.choice([ordinary, ordinary, chance.getrandbits(32), chance.choice(EDGES)])}u)"

    names = sorted(set(re.findall(r"\b[xyz]\b", expression)))
    lines = ["".join(f"{name} = {number()}; " for name in names) + f"r[{i}] = {expression};" for i in range(count)]
    return "\n".join(["#version 450", "layout(binding = 0) buffer B { float r[]; };", "void main() {", "float x, y, z;",
                      *lines, "}"])


def write_sources(folder: Path, is_all: bool) -> None:
    for path in sorted(CASES.glob("*.cases")):
        for number, case in enumerate(re.split(r"^=== .*\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]):
            text = re.sub(r"^(--- |(options|tune for|force|passes|not on the executor): ).*\n", "", case, flags=re.MULTILINE)
            kind = "spvasm" if "OpLabel" in text else "comp"
            if "#version" not in text and "OpCapability" not in text:
                include = "#include <whittle/assume.glsl>\n" * ("ASSUME(" in text)
                text = (CASES / f"prelude.{kind}").read_text(encoding="utf-8") + include + text
            (folder / f"{path.stem}{number}.{kind}").write_text(text, encoding="utf-8")
    for number, expression in enumerate(FUNCTIONS):
        (folder / f"floats{number}.comp").write_text(float_shader(expression, 400 if is_all else 12))
    for name in ("blur.comp", "manual/mesh.vert", "manual/mesh.frag", "ubershader/combiner.frag"):
        shutil.copy(ROOT / "examples" / name, folder)
    for path in (ROOT / "bench/gpu/kernels").glob("*.comp") if is_all else []:
        shutil.copy(path, folder)


def make_jobs(native: Path, which: str, folder: Path) -> list[str]:
    if which in ("some", "all"):
        write_sources(folder, which == "all")
        subprocess.run([native / "whittle", "build", "-O0", "-w", "--target-env=vulkan1.1", "--out-dir", ".",
                        *sorted(path.name for path in folder.iterdir())], cwd=folder, check=True)
    else:
        for path in Path(which).rglob("*.spv"):
            shutil.copy(path, folder / "_".join(path.relative_to(which).parts).replace(" ", "_"))
    names = sorted(path.name for path in folder.glob("*.spv"))
    jobs = [f"optimize {name}" for name in names]
    has_constants = struct.pack("<I", 4 << 16 | 50)  # OpSpecConstant
    jobs += [f"specialize {name}" for name in names if has_constants in (folder / name).read_bytes()]
    pairs = ((name, name.replace(".vert", ".frag")) for name in names if ".vert" in name)
    return jobs + [f"link {vertex} {fragment}" for vertex, fragment in pairs if fragment in names]


def main(native: Path, which: str, command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as name:
        jobs = [] if which == "kernels" else make_jobs(native, which, Path(name))
        ours, theirs = (subprocess.run(each, cwd=name, input="\n".join(jobs), text=True, stdout=subprocess.PIPE,
                                       check=True).stdout.splitlines()
                        for each in ([native / ("whittle-replay" if jobs else "whittle-replay-kernels")], command))
    wrong = [(a, b) for a, b in zip(ours, theirs) if a != b or " failed " in a]
    for a, b in wrong:
        print(f"here:  {a}\nthere: {b}")
    print(f"{len(ours)} results here and {len(theirs)} there; {len(wrong)} differ or failed")
    return 0 if ours and len(ours) == len(theirs) and not wrong else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:]))
