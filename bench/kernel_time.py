"""Times each benchmark in each variant, and checks its results and counts."""

from __future__ import annotations

import json
import math
import re
import statistics
from collections.abc import Sequence
from typing import Any

from harness import Run, Session
from oracle.plain_ptx import Module
from programs import PROGRAMS
from table import print_table
from variants import baseline, is_slow, ratio, start, variant

KINDS = ("kernels", "library")
# The library's CTAs poll each other, and how often depends on their speed.
POLLING_TOLERANCE = 0.5


def _instructions_per_benchmark(run: Run, launches_each: int) -> list[float]:
    totals = [0.0]
    for launch in run.launches:
        if re.search(r"5bench8checksum", launch.name):
            totals.append(0)
        elif not re.search(r"5bench4fill", launch.name):
            totals[-1] += launch.total()
    return [total / launches_each for total in totals[:-1]]


def _measure(
    session: Session, kind: str, name: str, repeats: int, chosen: Sequence[str]
) -> list[dict[str, Any]]:
    run = start(session, kind, name, repeats, *chosen, CF_TRACE_LAUNCHES=10**6).wait()
    results = [json.loads(line) | {"kind": kind} for line in run.stdout.splitlines()]
    if name == "flux":
        runs = Module(session.path(PROGRAMS[kind, "flux"], "plain.ptx")).runs
        for result in results:
            result["instructions"] = sum(len(runs[n]) * count for n, count in result["blocks"])
    elif variant(name).counts and results:
        for result, total in zip(results, _instructions_per_benchmark(run, repeats + 1)):
            result["instructions"] = total
    for line in run.stderr.splitlines():
        if "warning" in line or "error" in line:
            print(f"{name}: {line}")
    return results


def _runs_once(name: str) -> bool:
    return name.endswith(("ncu", "sass"))


def _faults(benchmark: str, results: dict[str, dict[str, Any]]) -> list[str]:
    """The baseline counts every block on its own, so it is the judge of counts if it ran."""
    faults = []
    counted = [name for name in results if "instructions" in results[name]]
    judge = "flux" if "flux" in counted else next(iter(counted), "")
    for name, result in results.items():
        # Some kernels add to their results at each launch.
        comparable = variant(name).collect and not _runs_once(name)
        if comparable and result["checksum"] != results[baseline(name)]["checksum"]:
            faults.append(f"{benchmark}: the results with {name} are not those of {baseline(name)}")
        if name in counted:
            actual, expected = result["instructions"], results[judge]["instructions"]
            tolerance = POLLING_TOLERANCE if result["kind"] == "library" else 0
            if not actual or not math.isclose(actual, expected, rel_tol=tolerance):
                faults.append(f"{benchmark}: {name} counts {actual:.0f}, {judge} {expected:.0f}")
    return faults


def report(
    session: Session, names: Sequence[str], repeats: int, rounds: int, chosen: Sequence[str]
) -> list[str]:
    """Prints slowdowns against the untouched builds, and returns what was wrong."""
    results: dict[str, dict[str, dict[str, Any]]] = {}
    for round_number in range(rounds):
        for kind in KINDS:
            for name in names:
                if round_number and is_slow(name):
                    continue
                for result in _measure(
                    session, kind, name, 1 if _runs_once(name) else repeats, chosen
                ):
                    best = results.setdefault(result["name"], {}).setdefault(name, result)
                    best["microseconds"] = min(best["microseconds"], result["microseconds"])

    others = [name for name in names if name != "plain"]
    rows: list[list[Any]] = []
    for benchmark, by_variant in results.items():
        times = {name: result["microseconds"] for name, result in by_variant.items()}
        rows.append([benchmark, times["plain"], *(ratio(times, name) for name in others)])
    columns = list(zip(*rows))[2:]
    rows.append(["geometric mean", "", *map(statistics.geometric_mean, columns)])
    rows.append(["worst", "", *map(max, columns)])
    print_table(["kernel time", "plain, us", *others], rows)
    return [fault for item in results.items() for fault in _faults(*item)]
