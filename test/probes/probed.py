"""The two ways to run Inputs/Work.cu with a probe."""

import functools
from pathlib import Path

import pytest
from harness import Program

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "Inputs/Work.cu"
EXAMPLES = HERE.parents[1] / "examples/probes"

WORK = Program("work", "Inputs/Work.cu")
BY_NVCC = Program("nvcc", steps=[f"{{nvcc}} -O3 -lineinfo {SOURCE} -o nvcc"])


class Way:
    """Without a program of its own, the probe goes into nvcc's machine code."""

    def __init__(self, probe, program=None):
        self.probe, self.program = probe, program

    def run(self, t, *arguments, **settings):
        if self.program:
            return t.run(self.program, *arguments, **settings)
        command = [*t.site.counterflow, "run", "--probe", self.probe, "--", BY_NVCC]
        return t.run(*command, *arguments, **settings)

    def reference(self, t, **settings):
        """The built-in collections, of the same code with no probe."""
        if self.program:
            return t.run(WORK, **settings)
        return t.run(*t.site.counterflow, "run", "--", BY_NVCC, **settings)


@functools.cache
def both_ways(probe):
    """Gives a test the parameter `way`."""
    program = Program(probe.stem.lower(), "Inputs/Work.cu", flags=f"-O2 --cf-probe={probe}")
    machine = [pytest.mark.gpu, pytest.mark.programs(BY_NVCC), pytest.mark.process_timeout(180)]
    return pytest.mark.parametrize(
        "way",
        [
            pytest.param(Way(probe, program), marks=pytest.mark.programs(program, WORK), id="ir"),
            pytest.param(Way(probe), marks=machine, id="sass"),
        ],
    )


def line_of(mark):
    (found,) = [
        n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if f"// {mark}" in text
    ]
    return found


def results(run):
    """By kernel, the hash of its results."""
    return dict(line.split()[1:3] for line in run.stdout.splitlines() if line.startswith("result"))


def column(t, run, name, *options):
    """By line, a counter's sums that are not zero."""
    rows = t.view(run, "line", *options)
    return {int(row["line"]): int(row[name]) for row in rows if row[name] not in ("", "0")}
