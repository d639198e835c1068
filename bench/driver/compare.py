#!/usr/bin/env python3
"""Compares what a Vulkan driver's compiler makes of several builds of the same SPIR-V modules.

Exits with 1 if a build fails or the driver fails only on a build, and with 3 if no driver gives statistics.
"""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from measure import Measurer, Result, Variant, ask, forbid_driver_caches  # noqa: E402
from report import Metric, Pair, print_comparison, print_groups  # noqa: E402
from server import DEFAULT_PROGRAMS, Server, map_on  # noqa: E402

INPUT = Variant("input")


@dataclass
class Shader:
    project: str
    path: Path
    results: dict[str, Result]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="searched for .spv files; a file's folder is its project")
    parser.add_argument("-v", "--variant", action="append", metavar="NAME=[PROGRAM] FLAGS",
                        help="a build, by whittle unless another whittle or spirv-opt is named (default: whittle=-O)")
    parser.add_argument("--base", default=INPUT.name, metavar="NAME", help="the variant to compare the others with")
    parser.add_argument("--match", default="", metavar="TEXT", help="take only the files with this in their path")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth file")
    parser.add_argument("--statistic", action="append", default=[], metavar="NAME", help="also compare this one")
    parser.add_argument("--worst", type=int, default=10, metavar="N", help="how many shaders each list names")
    parser.add_argument("--brief", action="store_true", help="print only one row for each variant")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write a line for each shader and variant")
    parser.add_argument("--cache", type=Path, default=DEFAULT_PROGRAMS.parent / "driver-cache", metavar="DIR")
    parser.add_argument("--fresh", action="store_true", help="compile everything again, for times taken side by side")
    parser.add_argument("--device", default="", help="an index or a part of a name")
    parser.add_argument("--programs", type=Path, default=DEFAULT_PROGRAMS, metavar="DIR")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each build and compilation")
    parser.add_argument("-j", type=int, default=1, help="how many shaders to work on at a time")
    args = parser.parse_args()
    try:
        args.variants = [INPUT, *(Variant.parse(text, args.programs / "whittle") for text in args.variant or ["whittle=-O"])]
    except ValueError as error:
        parser.error(str(error))
    names = [variant.name for variant in args.variants]
    if len(set(names)) < len(names) or args.base not in names:
        parser.error(f"the variants ({', '.join(names)}) must have different names, and --base must be one of them")
    if min(args.every, args.j) < 1:
        parser.error("--every and -j must be 1 or more")
    if not (args.programs / "whittle-bench-driver").exists():
        parser.error(f"build whittle-bench-driver first: it is not in {args.programs}")
    found = (path.absolute() for folder in args.folders for path in sorted(folder.rglob("*.spv")))
    args.paths = [path for path in found if args.match in str(path)][:: args.every]
    if not args.paths:
        parser.error("there are no such .spv files in the folders")
    return args


def measure_all(args: argparse.Namespace, servers: list[Server], driver: str) -> list[Shader]:
    measurer = Measurer(args.cache, driver, args.timeout, args.fresh)

    def measure(server: Server, path: Path) -> Shader:
        results = {INPUT.name: measurer.measure(server, INPUT, path)}
        if not results[INPUT.name].fault:
            results |= {variant.name: measurer.measure(server, variant, path) for variant in args.variants[1:]}
        return Shader(path.parent.name, path, results)

    shaders = []
    for shader in map_on(servers, measure, args.paths):
        shaders.append(shader)
        if sys.stderr.isatty():
            print(f"{len(shaders)} of {len(args.paths)}", end="\r\033[K" if shader.path == args.paths[-1] else "\r",
                  file=sys.stderr)
    return shaders


def write_lines(path: Path, shaders: list[Shader], driver: str) -> None:
    lines = ({"driver": driver, "project": shader.project, "shader": shader.path.stem, "variant": name, **asdict(result)}
             for shader in shaders for name, result in shader.results.items())
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def pairs_of(shaders: list[Shader], base: str, name: str) -> list[Pair]:
    usable = (shader for shader in shaders if not shader.results[INPUT.name].fault)
    pairs = (Pair(shader.project, shader.path.stem, shader.results[base], shader.results[name]) for shader in usable)
    return [pair for pair in pairs if not pair.before.fault and not pair.after.fault]


def print_faults(shaders: list[Shader], name: str, most_listed: int) -> int:
    faults = [(shader, result.fault) for shader in shaders if (result := shader.results.get(name)) and result.fault]
    if faults:
        print(f"\n{'left out' if name == INPUT.name else 'FAILED in ' + name}: {len(faults)}")
    for shader, fault in faults[:most_listed]:
        print(f"  {shader.project}/{shader.path.stem}: {fault.splitlines()[0]}")
    return len(faults)


def main() -> int:
    args = parse_arguments()
    forbid_driver_caches()
    servers = [Server([args.programs / "whittle-bench-driver", args.device], args.timeout) for _ in range(args.j)]
    (identity,) = map_on(servers, ask, ["name -"])
    if "fault" in identity:
        print(f"error: {identity['fault']}", file=sys.stderr)
        return 3
    print(identity["name"], flush=True)
    shaders = measure_all(args, servers, identity["name"])
    if args.json:
        write_lines(args.json, shaders, identity["name"])

    groups = [(v.name, pairs_of(shaders, args.base, v.name)) for v in args.variants[1:] if v.name != args.base]
    for name, pairs in groups:
        if pairs and not args.brief:
            print(f"\n== {name} against {args.base}")
            print_comparison(pairs, [Metric(statistic, (statistic,)) for statistic in args.statistic], args.worst)
    if args.brief or len(groups) > 1:
        print(f"\n== each against {args.base}")
        print_groups(groups)
    left_out = print_faults(shaders, INPUT.name, 0 if args.brief else args.worst)
    failures = sum(print_faults(shaders, variant.name, len(shaders)) for variant in args.variants[1:])
    return int(failures > 0 or left_out == len(shaders))


if __name__ == "__main__":
    sys.exit(main())
