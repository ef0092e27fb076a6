"""Times tiny launches, and the start of a program."""

from __future__ import annotations

import json
import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

from harness import Run, Session
from table import print_table
from variants import is_slow, ratio, start, variant

LAUNCHES = 20_000
GRIDS = [(1, 32), (16, 256), (256, 256)]


class Timing(NamedTuple):
    """In microseconds."""

    before_first_launch: float
    first_launch: float
    launches: float
    exit: float
    run: Run


def _time(session: Session, name: str, count: int, ctas: int, threads: int) -> Timing:
    began = time.clock_gettime(time.CLOCK_MONOTONIC) * 1e6
    process = start(session, "launches", name, count, ctas, threads)
    process.popen.wait()
    ended = time.clock_gettime(time.CLOCK_MONOTONIC) * 1e6
    run = process.wait()
    at = json.loads(run.stdout)
    steps = [began, at["ready"], at["start"], at["idle"], ended]
    before, first, launches, leaving = (b - a for a, b in zip(steps, steps[1:]))
    return Timing(before, first, launches, leaving, run)


def report(session: Session, names: Sequence[str], rounds: int) -> list[str]:
    faults = []
    timings: dict[str, list[Timing]] = {name: [] for name in names}
    rows = []
    for ctas, threads in GRIDS:
        best = {}
        for name in names:
            count = 20 if name.endswith("ncu") else 1000 if is_slow(name) else LAUNCHES
            repeats = 1 if is_slow(name) else rounds
            tries = [_time(session, name, count, ctas, threads) for _ in range(repeats)]
            timings[name] += tries
            best[name] = min(timing.launches for timing in tries) / count
            if variant(name).counts:
                stores = [launch.total("st") for launch in tries[0].run.launches]
                if stores != [ctas * threads - 1] * (count + 1):
                    faults.append(f"{ctas} x {threads} launches: wrong rows with {name}")
        rows.append([f"{ctas} x {threads}", best["plain"], *(ratio(best, n) for n in names[1:])])
    print_table(["each launch", "plain, us", *names[1:]], rows)

    rows = []
    for title, field in [
        ("until CUDA is ready", "before_first_launch"),
        ("first launch", "first_launch"),
        ("exit, with what is left to write", "exit"),
    ]:
        medians = (statistics.median(getattr(t, field) for t in timings[n]) for n in names)
        rows.append([title, *(median / 1000 for median in medians)])
    print_table(["the same processes, ms", *names], rows)
    return faults
