#!/usr/bin/env python3
"""Tries each limit of docs/limits.md. With --cap, each try gets 2 GB and 10 seconds of a processor."""
import argparse
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

HEAD = "#version 450\nlayout(binding = 0) buffer B { uint w[]; };\n"
EMPTY = [0x00020011, 1, 0x0003000E, 0, 1, 0x0005000F, 5, 1, 0x6E69616D, 0, 0x00060010, 1, 17, 1, 1, 1, 0x00020013, 2,
         0x00030021, 3, 2, 0x00050036, 2, 1, 0, 3, 0x000200F8, 4, 0x000100FD, 0x00010038]


def module(bound):
    return struct.pack(f"<{5 + len(EMPTY)}I", 0x07230203, 0x10000, 0, bound, 0, *EMPTY)


def shader(body, functions=""):
    return {"a.comp": f"{HEAD}{functions}void main() {{ {body} }}\n"}


def includes(depth, times):
    files = {f"{i}.glsl": f'#include "{i + 1}.glsl"\n' * times for i in range(1, depth)}
    return {**files, f"{depth}.glsl": "\n", **shader("", '#include "1.glsl"\n')}


def nested_ifs(depth):
    return shader("if (w[0] > 1u) { w[1]++; " * depth + "}" * depth)


def png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">2I5B", side, side, 8, 6, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(bytes(64))) + chunk(b"IEND", b""))


def job(side, slots=""):
    return f'{{"version": 1, "output": {{"format": "rgba", "size": [{side}, {side}]}}, "slots": [{slots}]}}'


BUILD = "build a.comp -o out"
CALLS = "uint f0(uint x) { return x * x + 1u; }\n" + "".join(
    f"uint f{i}(uint x) {{ return f{i - 1}(f{i - 1}(x) ^ x); }}\n" for i in range(1, 61))
DOUBLING = "#define M0\n" + "".join(f"#define M{i} M{i - 1} M{i - 1}\n" for i in range(1, 61))
STRUCTS = "struct S0 { uint a; };\n" + "".join(f"struct S{i} {{ S{i - 1} a; }};\n" for i in range(1, 300))
# Name, files (a number is a size), command, and what a refusal says; None where the input is within the limit.
TRIES = [
    ("a file over 1 GiB", {"a.comp": 2**30 + 1}, BUILD, "larger than 1 GiB"),
    ("a stream without end", {}, "build /dev/zero -o out", "larger than 1 GiB"),
    ("GLSL over 64 MiB", shader(" " * 2**26), BUILD, "larger than 64 MiB"),
    ("the largest id bound", {"a.spv": module(0x3FFFFF)}, "build a.spv -o out", None),
    ("an id bound past it", {"a.spv": module(0x400000)}, "build a.spv -o out", "bound"),
    ("the same, unvalidated", {"a.spv": module(0xFFFFFFFF)}, "build --no-validate a.spv -o out", "bound"),
    ("1,023 nested branches", nested_ifs(1023), BUILD, None),
    ("600 arms of else if", shader(" else ".join(f"if (w[0] == {i}u) w[{i}] *= 3u;" for i in range(600))), BUILD, None),
    ("5,000 branches in a row", shader("".join(f"if (w[{i}] > 1u) w[{i + 1}]++;" for i in range(5000))), BUILD, None),
    ("a sum of 20,000 fields", shader("uint t = 0u;" + "".join(f"t += w[{i}] & 255u;" for i in range(20000)) + "w[0] = t;"),
     BUILD, None),
    ("1,100 nested branches", nested_ifs(1100), BUILD, "nest"),
    ("100,000 nested brackets", shader("w[0] = " + "(" * 10**5 + "1u" + ")" * 10**5 + ";"), BUILD, "a.comp:"),
    ("300 nested structs", shader("S299 s; S299 t = s; if (t == s) w[0] = 1u;", STRUCTS), BUILD, "Nesting"),
    ("includes 100 deep", includes(100, 1), BUILD, None),
    ("includes 101 deep", includes(101, 1), BUILD, "more than 100 deep"),
    ("a file that includes itself", {**includes(1, 1), "1.glsl": '#include "1.glsl"\n'}, BUILD, "include cycle"),
    ("includes that double 60 times", includes(60, 2), BUILD, "too much is included"),
    ("macros that double 16 times", shader("w[0] = 0u;", DOUBLING + "M16\n"), BUILD, None),
    ("macros that double 60 times", shader("M60", DOUBLING), BUILD, "more than 16 MiB"),
    ("a response file that names itself", {"r": "@r"}, "build @r", "more than 64 response files"),
    ("calls that double 60 times", shader("w[0] = f60(w[1]);", CALLS), BUILD, None),
    ("14 nested loops", shader("for (int k = 0; k < 4; k++) " * 14 + "w[0] = w[w[0] & 7u];"), BUILD, None),
    ("a loop of 2^31 rounds to unroll", shader("[[unroll]] for (uint k = 0u; k < 0x80000000u; k++) w[k & 7u] += k;",
                                               "#extension GL_EXT_control_flow_attributes : require\n"), BUILD, None),
    ("an ASTC image of 2^48 texels", {"a.astc": bytes.fromhex("13aba15c040401" + "ffffff" * 2 + "010000") + bytes(16)},
     "astc a.astc -o out.raw --on cpu", "texels"),
    ("a PNG of 20,000 squared", {"a.png": png(20000), "j": job(4, '{"file": "a.png"}')}, "vic j -o out --on cpu", "2^28"),
    ("a VIC surface of 16,385 squared", {"j": job(16385)}, "vic j -o out --on cpu", "16384"),
    ("JSON 100,000 deep", {"j": "[" * 10**5}, "vic j -o out --on cpu", "nested too deeply"),
    ("a script's buffer of 4 GiB", {"s": "#!amber\nBUFFER b DATA_TYPE uint32 SIZE 1073741824 FILL 0\n"}, "run s",
     "at most 1 GiB"),
    ("a script's image of 4 GiB", {"s": "#!amber\nIMAGE b FORMAT R32G32B32A32_SFLOAT DIM_2D WIDTH 16384 HEIGHT 16384\n"},
     "run s", "at most 1 GiB"),
]


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def holds(program, is_capped, name, files, command, refusal):
    with tempfile.TemporaryDirectory() as folder:
        for path, content in files.items():
            with open(Path(folder, path), "wb") as file:
                if isinstance(content, int):
                    file.truncate(content)
                else:
                    file.write(content.encode() if isinstance(content, str) else content)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        ran = subprocess.run([program, *command.split()], cwd=folder, capture_output=True, text=True, check=False,
                             preexec_fn=cap if is_capped else None)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        made = {path.name for path in Path(folder).iterdir()} - set(files)
    if refusal is None:
        is_right = (ran.returncode, ran.stderr, made) == (0, "", {"out"})
    else:
        is_right = ran.returncode == 1 and refusal in ran.stderr and not made
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{'ok' if is_right else f'WRONG, status {ran.returncode}'} {seconds:5.2f} s  {name}: "
          f"{ran.stderr.partition(chr(10))[0][:160] or 'built'}", flush=True)
    return is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--cap", action="store_true")
    arguments = parser.parse_args()
    return 0 if all([holds(arguments.program.resolve(), arguments.cap, *each) for each in TRIES]) else 1


if __name__ == "__main__":
    sys.exit(main())
