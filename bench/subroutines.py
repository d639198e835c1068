#!/usr/bin/env python3
"""Times the ways to dispatch a subroutine against --bind, on a Vulkan device.

Usage: bench/subroutines.py WHITTLE [GROUPS]
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def shader(candidates: int) -> str:
    functions = "".join(
        f"subroutine(Step) uint f{i}(uint x) {{ return (x ^ (x >> {5 + i % 13})) * {2654435761 + 2 * i}u; }}\n"
        for i in range(candidates)
    )
    return f"""#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values {{ uint values[]; }};
subroutine uint Step(uint x);
subroutine uniform Step next;
{functions}
void main() {{
    uint x = values[gl_GlobalInvocationID.x];
    for (uint i = 0u; i < 1000u; ++i) x = next(x + i);
    values[gl_GlobalInvocationID.x] = x;
}}
"""


def main() -> None:
    whittle = str(Path(sys.argv[1]).resolve())
    groups = int(sys.argv[2]) if len(sys.argv) > 2 else 4096
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str) -> str:
            return subprocess.run([whittle, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

        for candidates in (2, 16, 256):
            Path(folder, "a.comp").write_text(shader(candidates))
            run("build", "a.comp", "--bind", "next=f0", "-o", "bound.spv")
            for mode in ("switch", "ladder", "spec"):
                run("build", "a.comp", f"--subroutines={mode}", "--subroutine-binding", "1", "-o", "a.spv")
                # f0 is the default of the constant, and the last rung of the ladder.
                selector = [] if mode == "spec" else ["--data", "1=0"]
                size = ["--groups", str(groups), "--words", str(groups * 256), "--runs", "2", "--samples", "50"]
                report = json.loads(run("bench", "a.spv", "bound.spv", "--json", *size, *selector))
                own, bound = (report["timing"][side]["median_ns"] / 1e6 for side in "ab")
                print(f"{candidates:3} {mode:6} {own:8.3f} ms, bound {bound:.3f} ms: {report['device']}, {report['driver']}", flush=True)


if __name__ == "__main__":
    main()
