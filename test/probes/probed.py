"""The two ways to run a program of Inputs/ with a probe."""

import functools
from pathlib import Path

import pytest
from harness import Program

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "Inputs/Work.cu"
EXAMPLES = HERE.parents[1] / "examples/probes"

PIECES = HERE / "Inputs/Pieces.cu"


@functools.cache
def built(source):
    """With no probe, by clang_cf++ and by nvcc."""
    name = source.stem.lower()
    steps = [f"{{nvcc}} -O3 -lineinfo {source} -o {name}-nvcc"]
    return Program(name, f"Inputs/{source.name}"), Program(f"{name}-nvcc", steps=steps)


BY_NVCC = built(SOURCE)[1]


class Way:
    """Without a program of its own, the probe goes into nvcc's machine code."""

    def __init__(self, probe, source, program=None):
        self.probe, self.program = probe, program
        self.by_clang, self.by_nvcc = built(source)

    def run(self, t, *arguments, **settings):
        if self.program:
            return t.run(self.program, *arguments, **settings)
        command = [*t.site.counterflow, "run", "--probe", self.probe, "--", self.by_nvcc]
        return t.run(*command, *arguments, **settings)

    def reference(self, t, **settings):
        """The built-in collections, of the same code with no probe."""
        if self.program:
            return t.run(self.by_clang, **settings)
        return t.run(*t.site.counterflow, "run", "--", self.by_nvcc, **settings)


@functools.cache
def both_ways(probe, source=SOURCE):
    """Gives a test the parameter `way`."""
    name = f"{source.stem}-{probe.stem}".lower()
    program = Program(name, f"Inputs/{source.name}", flags=f"-O2 --cf-probe={probe}")
    by_clang, by_nvcc = built(source)
    compiled = pytest.mark.programs(program, *[by_clang] * (source == SOURCE))
    machine = [pytest.mark.gpu, pytest.mark.programs(by_nvcc), pytest.mark.process_timeout(180)]
    return pytest.mark.parametrize(
        "way",
        [
            pytest.param(Way(probe, source, program), marks=compiled, id="ir"),
            pytest.param(Way(probe, source), marks=machine, id="sass"),
        ],
    )


def line_of(mark, source=SOURCE):
    (found,) = [
        n for n, text in enumerate(source.read_text().splitlines(), 1) if f"// {mark}" in text
    ]
    return found


def results(run):
    """By kernel, the hash of its results."""
    return dict(line.split()[1:3] for line in run.stdout.splitlines() if line.startswith("result"))


def column(t, run, name, *options):
    """By line, a counter's sums that are not zero."""
    rows = t.view(run, "line", *options)
    return {int(row["line"]): int(row[name]) for row in rows if row[name] not in ("", "0")}
