"""Times two builds of any programs against each other. See docs/measurements.md."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.dont_write_bytecode = True

# ruff: noqa: E402
from table import print_table

CLOCK = Path(__file__).resolve().parent.parent / "build" / "bench" / "libcf_kernel_clock.so"
VERDICT_WORDS = re.compile(r"pass|fail|mismatch|error", re.IGNORECASE)


class Run(NamedTuple):
    gpu_seconds: float
    elapsed_seconds: float
    # The exit status, and the words by which the program's own check speaks.
    verdict: str


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("commands", type=Path, help="a file with a program's name and arguments on each line")
    add("baseline", type=Path, help="the folder of the programs to compare with")
    add("ours", type=Path, help="the folder of the same programs, built by clang_cf++")
    add("--collect", default="", help="CF_COLLECT for ours; default: the default settings")
    add("--rounds", type=int, default=3, help="alternating runs of which the median is taken")
    add("--skip", default="^$", help="a pattern for mangled names of kernels to leave out")
    add("--timeout", type=float, default=300, help="seconds for each run")
    add("--clock", type=Path, default=CLOCK, help="the library built from KernelClock.cpp")
    return parser.parse_args()


def run_once(folder: Path, words: list[str], options: argparse.Namespace) -> Run:
    with tempfile.TemporaryDirectory(prefix="counterflow-bench-") as scratch:
        totals = Path(scratch, "totals")
        totals.touch()
        settings = {
            "CUDA_INJECTION64_PATH": str(options.clock.resolve()),
            "KERNEL_CLOCK_FILE": str(totals),
            "CF_COLLECT": options.collect if folder is options.ours else "off",
            "CF_OUTPUT": scratch,
            "CF_LOG": "off",
        }
        began = time.monotonic()
        ended = subprocess.run(
            [folder.resolve() / words[0], *words[1:]],
            env={**os.environ, **settings},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=options.timeout,
            check=False,
        )
        elapsed = time.monotonic() - began
        kernels = [line.split(maxsplit=2) for line in totals.read_text().splitlines()]
    spent = sum(int(taken) for _, taken, name in kernels if not re.search(options.skip, name))
    said = sorted(set(VERDICT_WORDS.findall((ended.stdout + ended.stderr).lower())))
    return Run(spent / 1e9, elapsed, " ".join([f"status {ended.returncode}", *said]))


def compare(words: list[str], options: argparse.Namespace) -> tuple[float, ...]:
    """The baseline's milliseconds on the GPU, and the ratios of GPU time and of elapsed time."""
    rounds = [
        [run_once(folder, words, options) for folder in (options.baseline, options.ours)]
        for _ in range(options.rounds)
    ]
    for theirs, ours in rounds:
        if theirs.verdict != ours.verdict:
            raise ValueError(f"ours gives '{ours.verdict}', and the baseline '{theirs.verdict}'")
        if not theirs.gpu_seconds or not ours.gpu_seconds:
            raise ValueError(f"no kernel was timed ({ours.verdict})")
    gpu = [statistics.median(run.gpu_seconds for run in runs) for runs in zip(*rounds)]
    elapsed = [statistics.median(run.elapsed_seconds for run in runs) for runs in zip(*rounds)]
    return gpu[0] * 1e3, gpu[1] / gpu[0], elapsed[1] / elapsed[0]


def main() -> int:
    options = parse_options()
    lines = options.commands.read_text(encoding="utf-8-sig").splitlines()
    results, faults = {}, []
    for words in filter(None, (shlex.split(line, comments=True) for line in lines)):
        try:
            results[shlex.join(words)] = compare(words, options)
        except (ValueError, OSError, subprocess.TimeoutExpired) as fault:
            faults.append(f"{shlex.join(words)}: {fault}")
    if results:
        ratios = list(zip(*results.values()))[1:]
        rows: list[list[object]] = [[command, *result] for command, result in results.items()]
        rows.append(["geometric mean", "", *map(statistics.geometric_mean, ratios)])
        rows.append(["worst", "", *map(max, ratios)])
        print_table(["program", "baseline, GPU ms", "GPU time", "elapsed"], rows)
    print("", *(faults or ["All verdicts agree."]), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
