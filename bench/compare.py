#!/usr/bin/env python3
"""Compares whittle with spirv-opt -O on folders of SPIR-V modules. Both run in process, without validation."""

from __future__ import annotations

import argparse
import csv
import hashlib
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
from server import DEFAULT_PROGRAMS, Server, map_on  # noqa: E402

LARGE_BYTES = 100_000
CACHE_VERSION = 1
MOST_LISTED = 20
WHITTLE, PEER = "whittle-bench-worker", "whittle-bench-peer"


@dataclass(frozen=True)
class Run:
    seconds: float = 0
    instructions: int = 0
    peak: int = 0
    growth: int = 0
    fault: str = ""


@dataclass
class Module:
    folder: str
    path: Path
    size: int
    runs: dict[str, list[Run]] = field(default_factory=lambda: {WHITTLE: [], PEER: []})
    status: str = ""
    detail: str = ""
    counts: dict[str, int] = field(default_factory=dict)  # body instructions: input, O, Os, peer

    def fault(self, subject: str) -> str:
        return next((run.fault for run in self.runs[subject] if run.fault), "")


def start(args: argparse.Namespace, subject: str) -> Server:
    return Server([args.programs / subject], args.timeout)


def time_one(server: Server, path: Path) -> Run:
    answer = server.ask(f"time {path}")
    if answer.fault or answer.value.startswith("failed"):
        return Run(fault=answer.fault or answer.value)
    seconds, instructions, peak, growth = answer.value.split()
    return Run(float(seconds), int(instructions), int(peak), int(growth))


def peer_name(args: argparse.Namespace) -> str:
    (name,) = map_on([start(args, PEER)], lambda server, request: server.ask(request).value, ["name -"])
    return name


def find_modules(folders: list[Path]) -> list[Module]:
    modules = [Module(f.resolve().name, p, p.stat().st_size) for f in folders for p in sorted(f.rglob("*.spv"))]
    if not modules:
        sys.exit("error: the folders have no .spv files")
    return modules


def groups(modules: list[Module]) -> Iterator[tuple[str, list[Module]]]:
    for folder in dict.fromkeys(module.folder for module in modules):
        yield folder, [module for module in modules if module.folder == folder]
    if large := [module for module in modules if module.size > LARGE_BYTES]:
        yield "over 100 KB", large
    if modules:
        yield "all", modules


def print_table(header: list[str], rows: list[list[object]]) -> None:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    for line in lines:
        cells = [line[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(line[1:], widths[1:]))]
        print("| " + " | ".join(cells) + " |")


def print_list(title: str, entries: list[tuple[Path, str]]) -> None:
    if entries:
        print(f"\n{title}: {len(entries)}")
    for path, cause in entries[:MOST_LISTED]:
        print(f"  {path}: {cause[:200]}")


def ratio(a: float, b: float) -> float:
    return a / b if b else math.nan


def speed_row(name: str, modules: list[Module]) -> list[object]:
    megabytes = sum(module.size for module in modules) / 1e6
    times = {s: [median(run.seconds for run in module.runs[s]) for module in modules] for s in (WHITTLE, PEER)}
    row: list[object] = [name, len(modules), f"{megabytes:.1f}"]
    row += [f"{megabytes / sum(times[subject]):.2f}" for subject in times]
    row.append(f"{sum(times[PEER]) / sum(times[WHITTLE]):.1f}")
    row.append(f"{median(map(ratio, times[PEER], times[WHITTLE])):.1f}")
    row += [f"{max(run.peak for m in modules for run in m.runs[subject]) / 1e6:.1f}" for subject in times]
    return row


def speed(args: argparse.Namespace) -> int:
    modules = find_modules(args.folders)
    verdicts = list(map_on([start(args, WHITTLE)], lambda s, m: s.ask(f"valid {m.path}").value, modules))
    valid = [module for module, verdict in zip(modules, verdicts) if verdict == "yes"]
    order = list(dict.fromkeys(module.folder for module in valid))
    valid.sort(key=lambda module: (order.index(module.folder), module.size))
    servers = {subject: start(args, subject) for subject in (WHITTLE, PEER)}
    for _ in range(args.repeats):
        for subject, server in servers.items():
            for module, following in zip(valid, [*valid[1:], None]):
                if not module.fault(subject):
                    module.runs[subject].append(time_one(server, module.path))
                if following is None or following.folder != module.folder or module.fault(subject):
                    server.close()  # so that a folder's peak memory is its own

    both = [module for module in valid if not module.fault(WHITTLE) and not module.fault(PEER)]
    print(f"whittle -O against {peer_name(args)} -O: one thread, each module's median of {args.repeats}\n")
    header = ["", "modules", "MB", "whittle MB/s", "peer MB/s", "ratio", "median ratio", "whittle peak MB", "peer peak MB"]
    print_table(header, [speed_row(name, members) for name, members in groups(both)])
    print(f"\nleft out as not valid: {len(modules) - len(valid)}")
    for subject, title in (PEER, "left out, the peer failed"), (WHITTLE, "left out, WHITTLE FAILED"):
        print_list(title, [(module.path, module.fault(subject)) for module in valid if module.fault(subject)])
    return 0 if both and not any(module.fault(WHITTLE) for module in valid) else 1


def count_peer(args: argparse.Namespace, modules: list[Module]) -> str:
    """The cache maps a module's hash to the peer's instructions, or to why it failed."""
    name = peer_name(args)
    stamp = {"version": CACHE_VERSION, "peer": name}
    known: dict[str, int | str] = {}
    if args.cache and args.cache.exists():
        stored = json.loads(args.cache.read_text())
        known = stored["modules"] if stamp.items() <= stored.items() else {}
    keys = [hashlib.sha256(module.path.read_bytes()).hexdigest() for module in modules]
    new = {key: module.path for key, module in zip(keys, modules) if key not in known}
    for key, run in zip(new, list(map_on([start(args, PEER) for _ in range(args.jobs)], time_one, new.values()))):
        known[key] = run.fault or run.instructions
    if args.cache and new:
        partial = args.cache.with_name(args.cache.name + ".new")
        partial.write_text(json.dumps(stamp | {"modules": known}))
        partial.replace(args.cache)
    for key, module in zip(keys, modules):
        result = known[key]
        if isinstance(result, int):
            module.counts["peer"] = result
        else:
            module.runs[PEER].append(Run(fault=result))
    return name


def verify_one(server: Server, module: Module) -> Module:
    answer = server.ask(f"verify {module.path}")
    module.status, _, module.detail = (f"failed {answer.fault}" if answer.fault else answer.value).partition(" ")
    if module.status == "ok":
        module.counts = dict(zip(("input", "O", "Os"), map(int, module.detail.split())))
        module.detail = ""
    return module


def size_row(name: str, modules: list[Module]) -> list[object]:
    totals = [sum(module.counts[key] for module in modules) for key in ("input", "O", "Os", "peer")]
    not_larger = sum(module.counts["Os"] <= module.counts["peer"] for module in modules) / len(modules)
    return [name, len(modules), *totals, f"{ratio(totals[2], totals[3]):.3f}", f"{math.floor(not_larger * 1e3) / 10}%"]


def verify(args: argparse.Namespace) -> int:
    modules = list(map_on([start(args, WHITTLE) for _ in range(args.jobs)], verify_one, find_modules(args.folders)))
    valid = [module for module in modules if module.status != "no"]
    statuses = {"no": "input not valid", "ok": "ok", "copied": "copied", "invalid": "output invalid"}
    statuses |= {"interface": "interface changed", "failed": "failed"}
    tallies = [(name, Counter(module.status for module in members)) for name, members in groups(modules)]
    print_table(["", *statuses.values()], [[name, *(tally[s] for s in statuses)] for name, tally in tallies])
    for status, title in list(statuses.items())[2:]:
        print_list(title, [(module.path, module.detail) for module in valid if module.status == status])

    if args.command == "size":
        print(f"\nInstructions in function bodies, against {count_peer(args, valid)} -O\n")
        both = [module for module in valid if module.status == "ok" and "peer" in module.counts]
        header = ["", "modules", "input", "-O", "-Os", "peer", "-Os / peer", "-Os not larger"]
        print_table(header, [size_row(name, members) for name, members in groups(both)])
        print_list("left out, the peer failed", [(m.path, m.fault(PEER)) for m in valid if m.fault(PEER)])
    if args.csv:
        with args.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, ["path", "bytes", "status", "input", "O", "Os", "peer", "detail"])
            writer.writeheader()
            for m in modules:
                writer.writerow({"path": m.path, "bytes": m.size, "status": m.status, "detail": m.detail, **m.counts})
    return 0 if valid and all(module.status == "ok" for module in valid) else 1


def scaling(args: argparse.Namespace) -> int:
    """Each run has a fresh process, and its memory is how far it raises that process's peak."""
    sums: list[list[float]] = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "module.spv"
        for size in args.size, 10 * args.size:
            measures: list[tuple[float, float, float]] = []
            for seed in range(args.count):
                command = [args.programs / "whittle-random-worker", "module", str(seed), str(size)]
                path.write_bytes(subprocess.check_output(command))
                runs = [run for _ in range(args.repeats) for run in map_on([start(args, WHITTLE)], time_one, [path])]
                if fault := next((run.fault for run in runs if run.fault), ""):
                    sys.exit(f"error: seed {seed} of size {size}: {fault}")
                seconds, growth = median(run.seconds for run in runs), median(run.growth for run in runs)
                measures.append((path.stat().st_size / 1e3, seconds * 1e3, growth / 1e6))
            sums.append([sum(column) / args.count for column in zip(*measures)])
    factors = [ratio(large, small) for small, large in zip(*sums)]
    names = [f"size {args.size}", f"size {10 * args.size}", "factor", "factor at 10 times the bytes"]
    rows = [*sums, factors, [factor * 10 / factors[0] for factor in factors]]
    print(f"whittle -O on random shaders: means over {args.count} seeds of medians of {args.repeats}\n")
    print_table(["", "KB", "ms", "memory MB"], [[name, *(f"{x:.2f}" for x in row)] for name, row in zip(names, rows)])
    return 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, run, summary in (
        ("verify", verify, "every valid module comes out valid, optimized, and with its interface"),
        ("size", verify, "verify, and count instructions against the peer"),
        ("speed", speed, "throughput and peak memory against the peer"),
        ("scaling", scaling, "time and memory on random shaders of one size and ten times that"),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        add = command.add_argument
        add("--programs", type=Path, default=DEFAULT_PROGRAMS, help="the build's bin folder")
        add("--timeout", type=float, default=120, metavar="SECONDS", help="for one module")
        if name == "scaling":
            add("--size", type=positive, default=400, help="statements in the smaller shaders")
            add("--count", type=positive, default=5, help="seeds")
        else:
            add("folders", nargs="+", type=Path, metavar="FOLDER")
        if run is verify:
            add("-j", "--jobs", type=positive, default=os.cpu_count() or 1)
            add("--csv", type=Path, metavar="FILE", help="write a row for each module")
        else:
            add("--repeats", type=positive, default=3)
        if name == "size":
            add("--cache", type=Path, metavar="FILE", help="keeps the peer's counts between runs")
    args = parser.parse_args()
    for folder in getattr(args, "folders", []):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    try:
        return int(args.run(args))
    except (OSError, json.JSONDecodeError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    sys.exit(main())
