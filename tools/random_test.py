#!/usr/bin/env python3
"""Runs random shaders on a Vulkan device before and after optimization, and compares what they write.

Exit status: 0 all the same, 1 a seed failed, 2 wrong usage, 3 no device that can run them.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from server import DEFAULT_PROGRAMS, Server, map_on

# A shader is compiled once and runs for microseconds, so drivers' caches and lavapipe's threads only cost time.
DRIVER_SETTINGS = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0", "LP_NUM_THREADS": "0"}


@dataclass(frozen=True)
class Trial:
    seed: int
    digest: str
    failures: list[str]


class Worker(Server):
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.source = args.source
        command = [args.worker, "serve", args.device, args.mode, str(args.size), folder]
        if args.optimizer is not None:
            command.append(args.optimizer.format(input=folder / "original.spv", output=folder / "other.spv"))
        super().__init__(command, args.timeout)

    def trial(self, seed: int, keep: Path) -> Trial:
        for file in self.folder.iterdir():
            file.unlink()
        answer = self.ask(f"{seed} {self.source}" if self.source else str(seed))
        failures = answer.tagged("failure")
        if answer.fault:
            failures.append(f"{['starting', *answer.tagged('step')][-1]}: {answer.fault}")
        if failures:
            kept = keep / str(seed)
            shutil.rmtree(kept, ignore_errors=True)
            shutil.copytree(self.folder, kept)
            (kept / "log.txt").write_text("\n".join([*answer.lines, answer.fault]), errors="replace")
        return Trial(seed, answer.value, failures)


def run_trials(args: argparse.Namespace, seeds: range, scratch: Path) -> int:
    workers = [Worker(args, scratch / str(i)) for i in range(args.jobs)]
    device = workers[0].ask("device")
    if device.fault:
        print(f"error: {device.fault}", file=sys.stderr)
        return 3
    print(f"on {device.value}", flush=True)

    start = time.monotonic()
    digests: list[str] = []
    failed = 0
    for trial in map_on(workers, lambda worker, seed: worker.trial(seed, args.keep), seeds):
        digests.append(f"{trial.seed} {trial.digest}\n")
        failed += bool(trial.failures)
        for failure in trial.failures:
            print(f"seed {trial.seed}: {failure}", flush=True)
        if len(digests) % 1000 == 0:
            print(f"{len(digests)} done, {failed} failed", file=sys.stderr, flush=True)
    if args.digests:
        args.digests.write_text("".join(digests))
    total = hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
    print(f"{len(seeds) - failed} of {len(seeds)} shaders passed in {time.monotonic() - start:.0f} s; digest {total}")
    if failed:
        print(f"the sources and modules of the others are in {args.keep}")
    return 1 if failed else 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=1000, metavar="N")
    add("--size", type=int, default=16, help="about how many statements a shader has")
    add("-j", "--jobs", type=int, default=os.cpu_count() or 1)
    add("--device", default="", help="an index, a part of a name, or 'executor' for whittle's own")
    add("--mode", choices=["auto", "full", "cautious"], default="auto", help="cautious avoids known driver bugs")
    add("--keep", type=Path, default=Path(tempfile.gettempdir()) / "whittle-failures", help="for failing seeds")
    add("--timeout", type=float, default=120, metavar="SECONDS", help="for one seed")
    add("--optimizer", metavar="COMMAND", help="test 'spirv-opt -O {input} -o {output}' instead; '' for none")
    add("--digests", type=Path, metavar="FILE", help="write a hash of each original's output, to compare devices")
    add("--source", type=Path, metavar="FILE", help="run this edited shader on the seeds' inputs")
    add("--print", type=int, metavar="SEED", help="only print this seed's GLSL")
    add("--write", type=Path, metavar="FOLDER", help="only write the seeds' unoptimized modules")
    add("--programs", type=Path, default=DEFAULT_PROGRAMS, help="the build's bin folder")
    args = parser.parse_args()
    if args.first < 0 or min(args.count, args.size, args.jobs) < 1:
        parser.error("--first must be at least 0, and --count, --size and --jobs at least 1")
    args.worker = shutil.which("whittle-random-worker", path=args.programs)
    if args.worker is None:
        parser.error(f"whittle-random-worker is not in {args.programs}: build it, or give --programs")
    return args


def main() -> int:
    args = parse_arguments()
    seeds = range(args.first, args.first + args.count)
    if args.print is not None:
        return subprocess.run([args.worker, "source", str(args.print), str(args.size)], check=False).returncode
    if args.write:
        args.write.mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            module = subprocess.check_output([args.worker, "module", str(seed), str(args.size)])
            (args.write / f"size{args.size}_seed{seed}.spv").write_bytes(module)
        return 0
    for name, value in DRIVER_SETTINGS.items():
        os.environ.setdefault(name, value)
    with tempfile.TemporaryDirectory() as scratch:
        return run_trials(args, seeds, Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
