#!/usr/bin/env python3
"""Times the kernels of the folder that prepare.py wrote, which is the one that this file was copied to."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, TextIO

from table import BASELINES, PEER, Row, is_sound, print_table

HERE = Path(__file__).resolve().parent
# Fresh pages are slow to get, so the C library keeps the large blocks that are freed.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


def rows_of(folder: str, result: dict[str, Any]) -> list[Row]:
    """One for each form and variant."""
    plan = json.loads(Path(folder, "kernel.json").read_text())
    if "error" in result:
        return [{"kernel": plan["name"], "form": "", "error": result["error"]}]
    modules = result["modules"]
    common = {"repeats": result["repeats"], "samples": result["samples"],
              "noise": abs(result["again"]["median_ns"] / modules[0].get("median_ns", 1) - 1)}
    rows = []
    for entry in plan["entries"]:
        row = {"kernel": plan["name"], **entry, **common}
        if "module" in entry:
            row.update(modules[entry["module"]], module=f"kernels/{plan['name']}/{entry['module']}.spv")
        rows.append(row)
    timed = [row for row in rows if "median_ns" in row]
    for row in timed:
        baselines = [other["median_ns"] for other in timed
                     if other["form"] == row["form"] and other["variant"] in BASELINES and is_sound(other)]
        if baselines:
            row["ratio"] = row["median_ns"] / min(baselines)
    return rows


class Judge:
    def __init__(self, args: argparse.Namespace, output: TextIO, programs: str) -> None:
        subprocess.run(["tar", "-xzf", HERE / "programs.tar.gz", "-C", programs], check=True)
        libraries = os.pathsep.join(filter(None, [programs, os.environ.get("LD_LIBRARY_PATH")]))
        self.environment = {**os.environ, **KEEP_MEMORY, "LD_LIBRARY_PATH": libraries}
        self.worker = f"{programs}/whittle-bench-gpu"
        self.args = args
        self.output = output
        self.deadline = time.monotonic() + args.limit
        self.device: dict[str, Any] = {}
        self.results: dict[str, list[Row]] = {}

    def record(self, folder: str, result: dict[str, Any]) -> None:
        self.results[folder] = [{**row, **self.device} for row in rows_of(folder, result)]
        self.output.writelines(json.dumps(row) + "\n" for row in self.results[folder])
        self.output.flush()

    def run_worker(self, folders: list[str], *flags: str) -> list[str]:
        """Returns the kernels that were under way if it crashed, or was ended for its silence."""
        command = [self.worker, *flags, *["--assume-in-bounds"] * self.args.assume_in_bounds,
                   self.args.device, str(self.args.seconds), str(self.args.timeout), *folders]
        busy: list[str] = []
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=self.environment) as worker:
            assert worker.stdout
            while True:
                watchdog = threading.Timer(min(self.args.patience, self.deadline - time.monotonic()), worker.kill)
                watchdog.start()
                line = worker.stdout.readline()
                watchdog.cancel()
                if not line.endswith("\n"):
                    break
                said = json.loads(line) if line.startswith("{") else {}
                if "device" in said:
                    self.device = said
                elif "began" in said:
                    busy.append(said["began"])
                elif "ended" in said:
                    busy.remove(said["ended"])
                elif "folder" in said:
                    self.record(said["folder"], said)
        if not busy and not all(folder in self.results for folder in folders) and time.monotonic() < self.deadline:
            sys.exit(f"whittle-bench-gpu ended with status {worker.returncode}")
        return busy

    def left(self, folders: list[str]) -> list[str]:
        return [folder for folder in folders if folder not in self.results and time.monotonic() < self.deadline]

    def run(self, folders: list[str]) -> None:
        # After a crash, the kernels that were under way wait until the others are done, and then run one by one.
        suspects: list[str] = []
        while trusted := [folder for folder in self.left(folders) if folder not in suspects]:
            busy = self.run_worker(trusted)
            if not any(folder in self.results for folder in busy):
                suspects += busy
        while waiting := self.left(suspects):
            for folder in self.left(self.run_worker(waiting, "--one-by-one")):
                self.record(folder, {"error": "the driver crashed or hung"})
        for folder in folders:
            if folder not in self.results:
                self.record(folder, {"error": "the time ran out"})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("output", type=Path, help="the file of JSON lines to write")
    add("--only", default="", metavar="REGEX", help="takes the kernels whose FOLDER/NAME matches")
    add("--device", default="", help="an index, or a part of a name")
    add("--assume-in-bounds", action="store_true", help="turns robust access off, as most programs do")
    add("--seconds", type=float, default=0.06, help="of samples for each kernel; 0 takes one, and does not repeat the job")
    add("--timeout", type=float, default=4, metavar="SECONDS", help="for one run on the device")
    add("--patience", type=float, default=30, metavar="SECONDS", help="after so long without progress, the driver is taken to hang")
    add("--limit", type=float, default=3600, metavar="SECONDS", help="for everything; what was timed until then is kept")
    args = parser.parse_args()

    start = time.monotonic()
    folders = [str(plan.parent) for plan in sorted(HERE.glob("kernels/*/*/kernel.json"))
               if re.search(args.only, plan.parent.relative_to(HERE / "kernels").as_posix())]
    if not folders:
        parser.error(f"{HERE} has no such kernels: run the copy of this file that prepare.py makes")
    with args.output.open("w", encoding="utf-8") as output, tempfile.TemporaryDirectory() as programs:
        judge = Judge(args, output, programs)
        judge.run(folders)
    rows = [row for folder in folders for row in judge.results[folder]]
    print_table(rows)
    print(f"It took {time.monotonic() - start:.1f} s.")
    return 0 if all(is_sound(row) or row.get("variant") == PEER for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
