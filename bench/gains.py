"""Sets the gain that a finding estimates against the measured gain of its cure."""

from __future__ import annotations

import json
import statistics
from collections import defaultdict

from harness import Program, Run, Session
from table import print_table

TUTORIAL_SOURCE = "{here}/../examples/tutorial.cu"
TUTORIAL = Program("tutorial", steps=[f"{{cf}} -O2 {TUTORIAL_SOURCE} -o tutorial"])
# The cures are the tutorial's own commands.
CURED = Program(
    "cured",
    steps=[
        f"cp {TUTORIAL_SOURCE} .",
        "sh -c \"grep '^. sed' {here}/../docs/guide/tutorial.md | cut -c3- | sh\"",
        "{cf} -O2 tutorial.cu -o cured",
    ],
)
CURES = Program("cures", "Cures.cu", flags="-O3")
PROGRAMS = [TUTORIAL, CURED, CURES]


def _times(session: Session, program: Program, repeats: int) -> dict[str, float]:
    """Each kernel's median, in microseconds."""
    times = defaultdict(list)
    for _ in range(repeats):
        for row in session.view(session.run(program, CF_COLLECT="time"), "launch"):
            times[row["kernel"]].append(float(row["time_us"]))
    return {kernel: statistics.median(each) for kernel, each in times.items()}


def _first_finding(session: Session, run: Run, name: str) -> tuple[str, float]:
    """Its kind and its estimated speed-up."""
    only = "--kernel", rf"{name}(<false>)?\("
    text = session.counterflow("report", run.folder, "--format", "json", *only).stdout
    first = json.loads(text)["findings"][0]
    return first["kind"], first["estimated_speedup"] or 1.0


def report(session: Session, repeats: int) -> None:
    rows = []
    for faulty, cured, runs in (TUTORIAL, CURED, repeats), (CURES, CURES, 1):
        before, after = _times(session, faulty, runs), _times(session, cured, runs)
        run = session.counterflow(
            "run", "--collect", "memory,time,stalls", "--", session.path(faulty)
        )
        for kernel, micros in before.items():
            if "<true>" not in kernel:
                name = kernel.removeprefix("void ").split("(")[0].split("<")[0]
                kind, estimate = _first_finding(session, run, name)
                measured = micros / after[kernel.replace("<false>", "<true>")]
                saved = (1 - 1 / estimate) / (1 - 1 / measured)
                rows.append([name, kind, micros, measured, estimate, saved])
    print_table(["kernel", "first finding", "us", "measured", "estimated", "saving, ratio"], rows)
