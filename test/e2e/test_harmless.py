"""In every collection, a program computes what its plain build does."""

import re
from collections import Counter, namedtuple
from pathlib import Path

import pytest
from harness import Program, expect_equal

HERE = Path(__file__).resolve().parent
COLLECTIONS = ("counts", "counts,trace", "warps", "memory", "memory,trace", "addresses,trace")
# With these flags the driver compiles the PTX at start-up, and no trial of ptxas comes before.
PTX_ONLY = "-gencode arch=compute_75,code=compute_75"

# Both builds use nvcc's form of the command line.
HARMLESS = Program("harmless", "Harmless.cu", flags="-O2 -arch={arch}")
HARMLESS_PTX = Program("harmless-ptx", "Harmless.cu", flags=f"-O2 {PTX_ONLY}")


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(HARMLESS, id="machine"),
        pytest.param(HARMLESS_PTX, id="ptx", marks=pytest.mark.gpu),
    ],
)
@pytest.mark.programs(HARMLESS)
def test_a_carried_product_has_the_same_bits_whoever_compiles_it(t, program):
    expected = t.run(HARMLESS, "carriedProducts", CF_COLLECT="off").stdout.splitlines()
    assert len(expected) == 3 * 512, "the number of results"
    for collect in ("off", *COLLECTIONS):
        results = t.run(program, "carriedProducts", CF_COLLECT=collect).stdout.splitlines()
        expect_equal(results, expected, f"with {collect}, the results")


@pytest.mark.programs(HARMLESS)
def test_a_shuffled_variable_needs_a_value_only_in_the_leader(t):
    assert t.run(HARMLESS, "leaderShuffle").launch_of("takeTickets").total("atom") == 4


def issues_and_splits(depths, stops_below, steps):
    """Counts them for a recursion's one branch, when lanes at the same call go in together."""
    going = {n for n in depths if n >= stops_below}
    total = Counter(issues=1, splits=0 < len(going) < len(depths))
    for step in steps if going else ():
        total += issues_and_splits({n - step for n in going}, stops_below, steps)
    return total


@pytest.mark.programs(HARMLESS)
def test_a_recursion_splits_in_each_frame(t):
    expected = {
        "chains": issues_and_splits(range(4), 1, [1]),
        "trees": issues_and_splits(range(8), 2, [1, 2]),
    }
    for collect in COLLECTIONS[2:]:
        found = {name: Counter() for name in expected}
        for row in t.view(t.run(HARMLESS, "recursion", CF_COLLECT=collect), "branch"):
            if "Pjj" not in row["function"]:
                figures = {column: int(row[column]) for column in ("issues", "splits")}
                found[row["kernel"].split("(")[0]] += figures
        expect_equal(found, expected, f"with {collect}, the branches")


@pytest.mark.programs(HARMLESS)
def test_a_call_through_a_pointer_of_another_type_works_and_is_marked(t):
    for collect in COLLECTIONS:
        run = t.run(HARMLESS, "pointerOfAnotherType", CF_COLLECT=collect)
        assert [launch.total("add.s32") for launch in run.launches] == [32, 32], collect
        assert sum("incomplete" in line for line in run.comments) == 2, f"{run.comments}"
        assert "cannot be watched" not in run.stderr, run.stderr


def trace_lengths(run):
    lengths = Counter()
    for launch in run.launches:
        lengths[launch.name] += launch.trace_path.read_bytes().count(b"\n")
    return lengths


Result = namedtuple("Result", "kernel masks bits sums rest")


def results_of(run):
    return [Result(*line.split()) for line in run.stdout.splitlines()]


def warp_instructions(t, run):
    issued = Counter()
    for row in t.view(run, "warps"):
        name = row["kernel"].split("(")[0]
        issued[f"_Z{len(name)}{name}Pjjj"] += int(row["warp_instructions"])
    return issued


def generated(kind, seed, kernels, launches, name, flags):
    name = f"{kind}-{seed}-{name}"
    return Program(
        name,
        steps=[
            f"{{python}} {HERE}/generate_divergent.py {kind} {seed} {kernels} {launches} Main.cu",
            f"{{cf}} -O2 {flags} -I{HERE} -c Main.cu -o main.o",
            f"{{cf}} -O2 {flags} main.o -o {name}",
        ],
    )


def generated_cases():
    for kind in ("structured", "wild"):
        # The CPU has no plain build, but runs the untouched kernels when nothing is collected.
        few = generated(kind, 0, 4, 7, "few", "")
        yield pytest.param(kind, few, few, few, 4 * 7, id=f"{kind}-few", marks=pytest.mark.cpu)

    marks = [pytest.mark.gpu, pytest.mark.slow, pytest.mark.process_timeout(300)]
    for kind, seeds in (("structured", 5), ("wild", 2)):
        for seed in range(seeds):
            shape = kind, seed, 10, 40
            model = generated(*shape, "model", "--cf-cpu")
            # The back end moves products on clang's lines, and not on nvcc's.
            defaults = "--cf-defaults=clang" if seed % 2 else "--cf-defaults=nvcc"
            for code, target in (("machine", "-arch={arch}"), ("ptx", PTX_ONLY)):
                flags = f"{defaults} {target}"
                program = generated(*shape, code, flags)
                plain = generated(*shape, f"plain-{code}", f"--cf-plain {flags}")
                case = f"{kind}-{seed}-{code}"
                yield pytest.param(kind, program, plain, model, 10 * 40, id=case, marks=marks)


@pytest.mark.parametrize("kind, program, plain, model, launches", list(generated_cases()))
def test_generated_kernels_are_unchanged(t, kind, program, plain, model, launches):
    """On the CPU, lanes always rejoin at once. That shows where the plain build's lanes do too."""
    expected = results_of(t.run(plain, CF_COLLECT="off"))
    assert len(expected) == launches, "the number of launches"
    modelled = results_of(t.run(model, CF_COLLECT="off"))
    summed = [n for n in range(launches) if expected[n].sums == modelled[n].sums]
    loose = {a.kernel for a, b in zip(expected, modelled) if (a.masks, a.sums) != (b.masks, b.sums)}
    rejoined = [n for n in range(launches) if expected[n].kernel not in loose]
    if kind == "structured":
        assert len(rejoined) >= launches / 3, f"lanes do not rejoin in {loose}"
        t.note(f"the masks of {len(rejoined)} launches")
    compared = {
        "masks": rejoined if kind == "structured" else [],
        "bits": range(launches),
        "sums": summed,
        "rest": range(launches),
    }

    middle = t.run(
        program, CF_COLLECT="warps,trace", CF_TRACE_LAUNCHES=launches, MEKONG_PROFILINGMODE=2
    )
    issued = warp_instructions(t, middle)
    checks = {"the middle warp's lengths": (trace_lengths(middle), issued)}
    counts = None
    for collect in COLLECTIONS:
        run = t.run(program, CF_COLLECT=collect, CF_TRACE_LAUNCHES=launches)
        counts = counts or [launch.counts for launch in run.launches]
        results = results_of(run)
        for field, chosen in compared.items():
            checks[f"{field} with {collect}"] = [
                {n: getattr(lines[n], field) for n in chosen} for lines in (results, expected)
            ]
        checks[f"counts with {collect}"] = [launch.counts for launch in run.launches], counts
        checks[f"warnings with {collect}"] = re.findall(".*warning.*", run.stderr), []
        if "trace" in collect and kind == "structured":
            checks[f"lengths with {collect}"] = trace_lengths(run), issued

    faults = []
    for what, (actual, wanted) in checks.items():
        try:
            expect_equal(actual, wanted, f"the list of {what}")
        except AssertionError as fault:
            faults.append(str(fault))
    assert not faults, "\n".join(faults)
