#!/usr/bin/env python3
"""Links each pair of NAME.vert.spv and NAME.frag.spv in some folders, and sums what that does.

  link    the locations of the varyings
  cpu     whether the pair draws the same bytes as its source, on the executor
  vulkan  whether it draws the same bytes as its stages built apart, on a device
  cost    the executed operations of each stage, built apart and linked
  driver  the driver's statistics for each stage with a made-up partner, built apart and linked

It prints each pair that fails, has no verdict or is dearer, and then the sums of each folder.
"""
import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

# A pair that has more of one of these is named. The others are only summed.
JUDGED = {"locations", "fragment operations", "operations of a draw", "vertex Instructions", "fragment Instructions"}
Figures = dict[str, tuple[float, float]]


class Missed(Exception):
    """Its arguments are the kind of miss, and whittle's message."""


def run(*command: object) -> subprocess.CompletedProcess[str]:
    ran = subprocess.run([str(each) for each in command], capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise Missed("no verdict" if ran.returncode == 3 else "failed", ran.stderr.strip().rpartition("\n")[2])
    if "VUID-" in ran.stdout + ran.stderr:
        raise Missed("refused by the validation layer", ", ".join(set(re.findall(r"VUID-[\w-]+", ran.stdout + ran.stderr))))
    return ran


def measure(whittle: str, step: str, pair: list[Path], flags: list[str]) -> Figures:
    if step == "link":
        with tempfile.TemporaryDirectory() as folder:
            said = run(whittle, "link", *pair, "--explain", "--out-dir", folder, *flags).stderr
        return {"locations": (int(a), int(b)) for a, b in re.findall(r"varyings: (\d+) -> (\d+)", said)}
    if step in ("cpu", "vulkan"):
        exact = [] if "--fast-math" in flags else ["--tolerance", "0"]
        run(whittle, "check", *pair, "--runs", 2, "--on", step, *exact, *["--apart"] * (step == "vulkan"), *flags)
        return {}
    report = json.loads(run(whittle, "cost", *pair, "--runs", 1, "--json", *["--driver"] * (step == "driver"), *flags).stdout)
    figures: Figures = {}
    for stage, apart in zip(("vertex", "fragment"), report["stages"]):
        linked = apart["against"]
        if step == "cost":
            figures[f"{stage} operations"] = apart["total"], linked["total"]
        for a, b in zip(apart.get("driver", {}).get("figures", []), linked.get("driver", {}).get("figures", [])):
            figures[f"{stage} {a['name']}"] = float(a["value"]), float(b["value"])
    if step == "cost":
        apart, linked = (sum(each["total"] * each["invocations"] for each in stages)
                         for stages in (report["stages"], [each["against"] for each in report["stages"]]))
        figures["operations of a draw"] = round(apart), round(linked)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("whittle")
    parser.add_argument("step", choices=["link", "cpu", "vulkan", "cost", "driver"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--flag", action="append", default=[], help="one more for whittle: --flag=--fast-math")
    options = parser.parse_args()
    for folder in options.folders:
        outcomes: Counter[str] = Counter()
        sums: dict[str, list[float]] = {}
        for vertex in sorted(folder.glob("*.vert.spv")):
            pair = [vertex, vertex.with_name(vertex.name.replace(".vert.", ".frag."))]
            try:
                figures = measure(options.whittle, options.step, pair, options.flag)
            except Missed as missed:
                outcomes[missed.args[0]] += 1
                print(f"{vertex.name}: {missed.args[0]}: {missed.args[1]}", flush=True)
                continue
            outcomes["done"] += 1
            for name, (a, b) in figures.items():
                sums[name] = [x + y for x, y in zip(sums.get(name, [0.0] * 4), (a, b, b < a, b > a))]
                if b > a and name in JUDGED:
                    print(f"{vertex.name}: dearer: {name} {a:g} -> {b:g}", flush=True)
        print(f"== {folder}: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
        for name, (a, b, fewer, more) in sums.items():
            if (fewer or more) and "hash" not in name.lower():
                print(f"   {name}: {a:.0f} -> {b:.0f}, with {fewer:.0f} fewer and {more:.0f} more")


if __name__ == "__main__":
    main()
