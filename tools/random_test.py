#!/usr/bin/env python3
"""Runs random shaders on a Vulkan device before and after optimization, and compares what they write.

Exit status: 0 all the same, 1 a seed failed, 2 wrong usage, 3 no device that can run them, or no verdict on any.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cut_down import cut_down
from server import DEFAULT_PROGRAMS, Server, map_on

# A shader is compiled once and runs for microseconds, so drivers' caches and lavapipe's threads only cost time.
DRIVER_SETTINGS = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0", "LP_NUM_THREADS": "0"}
# A fifth of a small trial is malloc's.
ALLOCATOR_SETTINGS = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=4096:glibc.malloc.trim_threshold=268435456"}
# One bug can fail thousands of seeds.
MOST_CUT_DOWN = 10


@dataclass(frozen=True)
class Trial:
    seed: int
    digest: str
    failures: list[str]
    driver_faults: list[str]  # in the unoptimized module
    undecided: list[str]  # why nothing was compared


class Worker(Server):
    def __init__(self, args: argparse.Namespace, folder: Path, device: str) -> None:
        folder.mkdir()
        self.folder = folder
        self.loads_pairs = device != "executor" and bool(args.mixed or args.mutate)
        command = [args.worker, "serve", device, args.mode, str(args.size), folder]
        if args.mixed or args.mutate:
            command += ["--mixed" if args.mixed else "--mutate", str(args.builds), *(args.mutate or [])]
        elif args.skip_each or args.specialize:
            command.append("--skip-each" if args.skip_each else "--specialize")
        elif args.optimizer is not None:
            command.append(args.optimizer.format(input=folder / "original.spv", output=folder / "other.spv"))
        super().__init__(command, args.timeout)

    def trial(self, seed: int, source: Path | None, keep: Path | None) -> Trial:
        request = f"{seed} {source}" if source else str(seed)
        answer = self.ask(request)
        failures = answer.tagged("failure")
        driver_faults = answer.tagged("driver")
        if answer.fault and self.loads_pairs and self.ask(f"alone {request}").fault:
            driver_faults.append(f"original: {answer.fault}")
        elif answer.fault:
            failures.append(f"{['starting', *answer.tagged('step')][-1]}: {answer.fault}")
        undecided = answer.tagged("undecided")
        if undecided and self.loads_pairs and not self.ask(f"alone {request}").tagged("undecided"):
            failures.append(f"{answer.tagged('step')[-1]}: {undecided.pop()}")
        if keep and (failures or driver_faults):
            # Files cost as much as a small trial, so only a second run writes them.
            for file in self.folder.iterdir():
                file.unlink()
            self.ask(f"keep {request}")
            kept = keep / str(seed)
            shutil.rmtree(kept, ignore_errors=True)
            shutil.copytree(self.folder, kept)
            (kept / "log.txt").write_text("\n".join([*answer.lines, answer.fault]), errors="replace")
        return Trial(seed, answer.value, failures, driver_faults, undecided)


def cut_down_seed(args: argparse.Namespace, worker: Worker, seed: int, scratch: Path) -> Path:
    """Writes the shortest source found that fails in the same module. On a device, the executor must pass it."""
    kept = args.keep / str(seed)
    original = next(kept.glob("source.*"), None)
    if original is None:
        return kept / "cut" / str(seed)
    source = scratch / f"{seed}{original.suffix}"
    executor = Worker(args, scratch / f"executor{seed}", "executor")

    def kind_of(trial: Trial) -> str:
        """The module, and the first words of what is wrong with it."""
        return " ".join((trial.failures + trial.driver_faults)[0].split()[:2])

    def fault_of(text: str) -> tuple[str, bool] | None:
        source.write_text(text)
        right = executor.trial(seed, source, None)
        if args.device == "executor":
            return (kind_of(right), True) if right.failures else None
        trial = None if right.failures else worker.trial(seed, source, None)
        if not trial or not trial.failures + trial.driver_faults:
            return None
        return kind_of(trial), trial.digest == right.digest

    text = original.read_text(errors="replace")
    if fault := fault_of(text):
        source.write_text(cut_down(text, lambda shorter: fault_of(shorter) == fault, args.cut_down))
        worker.trial(seed, source, kept / "cut")
    executor.close()
    return kept / "cut" / str(seed)


def run_trials(args: argparse.Namespace, seeds: Sequence[int], scratch: Path) -> int:
    workers = [Worker(args, scratch / str(i), args.device) for i in range(args.jobs)]
    device = workers[0].ask("device")
    if device.fault:
        print(f"error: {device.fault}", file=sys.stderr)
        return 3
    print(f"on {device.value}", flush=True)

    start = time.monotonic()
    digests: list[str] = []
    failed: list[int] = []
    miscompiled: list[int] = []
    undecided: Counter[str] = Counter()
    for trial in map_on(workers, lambda worker, seed: worker.trial(seed, args.source, args.keep), seeds):
        digests.append(f"{trial.seed} {trial.digest}\n")
        failed += [trial.seed] * bool(trial.failures)
        miscompiled += [trial.seed] * bool(trial.driver_faults)
        undecided.update(re.sub(r"\d+", "N", cause)[:100] for cause in trial.undecided)
        for failure in trial.driver_faults + trial.failures:
            print(f"seed {trial.seed}: {failure}", flush=True)
        if len(digests) % 1000 == 0:
            counts = f"{len(digests)} done, {len(failed)} failed, {sum(undecided.values())} without a verdict"
            print(counts, file=sys.stderr, flush=True)
    if args.digests:
        args.digests.write_text("".join(digests))
    total = hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
    seconds = time.monotonic() - start
    # A mixed shader is compared only with its original on the same device, so a fault there leaves no verdict.
    passed = len(seeds) - len(failed) - sum(undecided.values()) - len(miscompiled) * workers[0].loads_pairs
    digest = "" if args.mixed or args.mutate else f"; digest {total}"
    print(f"{passed} of {len(seeds)} shaders passed in {seconds:.0f} s{digest}")
    for cause, count in undecided.most_common(10):
        print(f"{count} had no verdict: {cause}")
    if miscompiled:
        print(f"the driver gets {len(miscompiled)} wrong before they are optimized")
    if failed or miscompiled:
        print(f"their sources and modules are in {args.keep}")
    if args.cut_down:
        first = list(dict.fromkeys(failed + miscompiled))[:MOST_CUT_DOWN]
        for folder in map_on(workers, lambda worker, seed: cut_down_seed(args, worker, seed, scratch), first):
            print(f"cut down in {folder}" if folder.exists() else f"{folder.parents[1]} cannot be cut down")
    return 1 if failed else 0 if passed else 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=1000, metavar="N")
    add("--seeds", type=int, nargs="+", metavar="SEED", help="these, in place of --first and --count")
    add("--size", type=int, help="about how many statements a shader has: 16, or 6 with --mixed")
    add("-j", "--jobs", type=int, default=os.cpu_count() or 1)
    add("--device", default="", help="an index, a part of a name, or 'executor' for whittle's own")
    add("--mode", choices=["auto", "full", "cautious"], default="auto", help="cautious avoids known driver bugs")
    add("--keep", type=Path, default=Path(tempfile.gettempdir()) / "whittle-failures", help="for failing seeds")
    add("--timeout", type=float, default=120, metavar="SECONDS", help="for one seed")
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--mixed", action="store_true", help="all stages and sizes of type, images, subgroups, pointers and more")
    kind("--mutate", type=Path, nargs="+", metavar="FOLDER", help="mutants of the .spv files in these folders")
    kind("--optimizer", metavar="COMMAND", help="test 'spirv-opt -O {input} -o {output}' instead; '' for none")
    kind("--skip-each", action="store_true", help="optimize with each pass skipped in turn")
    kind("--specialize", action="store_true", help="make variants of prepared ubershaders instead")
    add("--builds", type=int, default=1, metavar="N", help="how many ways to build each mixed shader or mutant")
    add("--digests", type=Path, metavar="FILE", help="write a hash of each original's output, to compare devices")
    add("--source", type=Path, metavar="FILE", help="run this edited shader on the seeds' inputs")
    add("--cut-down", type=float, default=30, metavar="SECONDS", help="for shortening a failing shader; 0 for none")
    add("--print", type=int, metavar="SEED", help="only print this seed's GLSL")
    add("--write", type=Path, metavar="FOLDER", help="only write the seeds' unoptimized modules")
    add("--programs", type=Path, default=DEFAULT_PROGRAMS, help="the build's bin folder")
    args = parser.parse_args()
    if args.size is None:
        args.size = 6 if args.mixed else 16
    if args.first < 0 or min(args.count, args.size, args.builds, args.jobs) < 1:
        parser.error("--first must be at least 0, and --count, --size, --builds and --jobs at least 1")
    if args.mutate and (args.print is not None or args.write):
        parser.error("--print and --write are for generated shaders, not for --mutate")
    args.worker = shutil.which("whittle-random-worker", path=args.programs)
    if args.worker is None:
        parser.error(f"whittle-random-worker is not in {args.programs}: build it, or give --programs")
    return args


def main() -> int:
    args = parse_arguments()
    seeds = args.seeds or range(args.first, args.first + args.count)
    shape = [str(args.size), *["--mixed"] * args.mixed]
    if args.print is not None:
        return subprocess.run([args.worker, "source", str(args.print), *shape], check=False).returncode
    if args.write:
        args.write.mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            module = subprocess.check_output([args.worker, "module", str(seed), *shape])
            (args.write / f"size{args.size}_seed{seed}.spv").write_bytes(module)
        return 0
    for name, value in (DRIVER_SETTINGS | ALLOCATOR_SETTINGS).items():
        os.environ.setdefault(name, value)
    with tempfile.TemporaryDirectory() as scratch:
        return run_trials(args, seeds, Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
