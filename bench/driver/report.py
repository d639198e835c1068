"""Compares the driver's figures for two builds of a corpus, and prints the comparison."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from measure import Result

MOST_GROWN_SHARE = 0.005
MOST_INSTRUCTIONS = 0.97
MOST_COMPILE_TIME = 0.8
FEWEST_SHADERS = 501
FEWEST_PROJECTS = 4


@dataclass(frozen=True)
class Metric:
    name: str
    parts: tuple[str, ...] = ()  # the driver's statistics whose sum it is; none for the compile time
    more_is_better: bool = False

    def of(self, result: Result) -> float | None:
        if not self.parts:
            return result.seconds * 1000
        known = [result.statistics[part] for part in self.parts if part in result.statistics]
        return sum(known) if known else None


# The statistics have RADV's names.
INSTRUCTIONS = Metric("instructions", ("Instructions",))
CODE_SIZE = Metric("code size", ("Code size",))
VGPRS = Metric("VGPRs", ("VGPRs",))
SGPRS = Metric("SGPRs", ("SGPRs",))
SCRATCH = Metric("scratch", ("Scratch size",))
SPILLS = Metric("spills", ("Spilled VGPRs", "Spilled SGPRs"))
WAVES = Metric("waves", ("Subgroups per SIMD",), more_is_better=True)
COMPILE_TIME = Metric("compile ms")
METRICS = (INSTRUCTIONS, CODE_SIZE, VGPRS, SGPRS, SCRATCH, SPILLS, WAVES, COMPILE_TIME)


@dataclass(frozen=True)
class Pair:
    project: str
    name: str
    before: Result
    after: Result


@dataclass(frozen=True)
class Change:
    shader: str
    before: float
    after: float
    harm: float  # the factor by which it got worse


def changes(pairs: Sequence[Pair], metric: Metric) -> list[Change]:
    found = []
    for pair in pairs:
        before, after = metric.of(pair.before), metric.of(pair.after)
        if before is not None and after is not None:
            top, bottom = (before, after) if metric.more_is_better else (after, before)
            harm = 1 if top == bottom else top / bottom if bottom else math.inf
            found.append(Change(f"{pair.project}/{pair.name}", before, after, harm))
    return found


def hurt(pairs: Sequence[Pair], metric: Metric) -> list[Change]:
    """The worst comes first."""
    return sorted((change for change in changes(pairs, metric) if change.harm > 1), key=lambda change: -change.harm)


def mean_ratio(pairs: Sequence[Pair], metric: Metric) -> float:
    """The geometric mean, over the shaders for which neither figure is zero. NaN if there are none."""
    ratios = [change.after / change.before for change in changes(pairs, metric) if change.before and change.after]
    return geometric_mean(ratios) if ratios else math.nan


def grown(pairs: Sequence[Pair]) -> set[str]:
    """The shaders that need more registers or scratch memory."""
    return {change.shader for metric in (VGPRS, SGPRS, SCRATCH) for change in hurt(pairs, metric)}


def targets(pairs: Sequence[Pair]) -> list[tuple[bool, str]]:
    """Whether each is met, and its description. A figure that the driver does not give meets none."""
    projects = len({pair.project for pair in pairs})
    lost, more = len(hurt(pairs, WAVES)), len(grown(pairs))
    instructions = mean_ratio(pairs, INSTRUCTIONS)
    time = sum(pair.after.seconds for pair in pairs) / (sum(pair.before.seconds for pair in pairs) or math.nan)
    return [
        (len(pairs) >= FEWEST_SHADERS and projects >= FEWEST_PROJECTS,
         f"at least {FEWEST_SHADERS} shaders of {FEWEST_PROJECTS} projects: {len(pairs)} of {projects}"),
        (bool(changes(pairs, WAVES)) and lost == 0, f"none loses occupancy: {lost}"),
        (bool(changes(pairs, VGPRS)) and more < MOST_GROWN_SHARE * len(pairs),
         f"under {MOST_GROWN_SHARE:.1%} need more registers or scratch: {more}, or {more / len(pairs):.2%}"),
        (instructions <= MOST_INSTRUCTIONS, f"instructions are {MOST_INSTRUCTIONS} or less: {instructions:.4f}"),
        (time < MOST_COMPILE_TIME, f"the total compile time is under {MOST_COMPILE_TIME}: {time:.3f} "
                                   f"({mean_ratio(pairs, COMPILE_TIME):.3f} in the geometric mean)"),
    ]


def print_table(rows: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows)]
    print()
    for first, *others in rows:
        print(str(first).ljust(widths[0]), *(str(cell).rjust(width) for cell, width in zip(others, widths[1:])), sep="  ")


def shown(ratio: float) -> str:
    return "-" if math.isnan(ratio) else f"{ratio:.4f}"


def print_metrics(pairs: Sequence[Pair], metrics: Sequence[Metric]) -> None:
    rows: list[Sequence[object]] = [["", "sum before", "sum after", "mean ratio", "helped", "hurt", "by over 10%"]]
    for metric in metrics:
        if found := changes(pairs, metric):
            rows.append([metric.name, f"{sum(c.before for c in found):.0f}", f"{sum(c.after for c in found):.0f}",
                         shown(mean_ratio(pairs, metric)), sum(c.harm < 1 for c in found),
                         sum(c.harm > 1 for c in found), sum(c.harm > 1.1 for c in found)])
    print_table(rows)


def print_groups(groups: Sequence[tuple[str, Sequence[Pair]]]) -> None:
    means = (INSTRUCTIONS, CODE_SIZE, VGPRS, COMPILE_TIME)
    print_table([["", "shaders", *(metric.name for metric in means), "more registers or scratch", "fewer waves"],
                 *([name, len(pairs), *(shown(mean_ratio(pairs, metric)) for metric in means), len(grown(pairs)),
                    len(hurt(pairs, WAVES))] for name, pairs in groups)])


def print_comparison(pairs: Sequence[Pair], others: Sequence[Metric], most_listed: int) -> None:
    print_metrics(pairs, [*METRICS, *others])
    projects = dict.fromkeys(pair.project for pair in pairs)
    print_groups([*((project, [pair for pair in pairs if pair.project == project]) for project in projects),
                  ("loop-free", [pair for pair in pairs if not pair.before.has_loop]), ("all", pairs)])
    for metric in (WAVES, VGPRS, SGPRS, SCRATCH, SPILLS, INSTRUCTIONS, *others):
        if worst := hurt(pairs, metric)[:most_listed]:
            print_table([[f"worst in {metric.name}", "before", "after"],
                         *([change.shader, f"{change.before:g}", f"{change.after:g}"] for change in worst)])
    print()
    for is_met, description in targets(pairs):
        print("pass" if is_met else "MISS", description)
