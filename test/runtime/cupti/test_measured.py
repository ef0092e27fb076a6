"""`time`, `sass` and `stalls` on a GPU, against Nsight Compute and against reasoning."""

import csv
import io
from collections import Counter
from pathlib import Path

import pytest
from harness import Program, expect_equal

SOURCE = "Inputs/Measured.cu"
MEASURED = Program("measured", SOURCE)
# In this build, the kernels share one copy of `shrink`.
RELOCATABLE = Program("relocatable", SOURCE, flags="-O2 -rdc=true")
CALLEES = Program(
    "callees",
    steps=["{cf} -O3 -rdc=true {here}/Inputs/Callees.cu {here}/Inputs/Chase.cu -o callees"],
)

WARPS = 4096 * 256 // 32
# The warps of each kernel in one Work::launch.
LAUNCHED = {"halves": WARPS * 3 // 2, "wholes": WARPS, "chase": WARPS}
ORDER = ["halves", "wholes", "chase", "halves"]

pytestmark = [pytest.mark.gpu, pytest.mark.alone]


def line_of(word, source=SOURCE):
    lines = (Path(__file__).parent / source).read_text().splitlines()
    return str(next(n for n, text in enumerate(lines, 1) if text.endswith(f"// {word}")))


def name(kernel):
    return kernel.split("(")[0]


def started_warps(t, run):
    """Every warp runs its kernel's first instruction once."""
    return {
        name(row["kernel"]): int(row["warp_instructions"])
        for row in t.view(run, "sass")
        if row["offset"] == "0" and row["function"] == row["kernel"]
    }


def times(count):
    return {kernel: warps * count for kernel, warps in LAUNCHED.items()}


def nsight(t, program, metrics, *more, words=()):
    """A row for each launch of the untouched kernels."""
    options = ["--csv", "--page", "raw", "--print-units", "base", "--metrics", metrics, *more]
    text = t.run("ncu", *options, program, *words, CF_COLLECT="off").stdout
    return list(csv.DictReader(io.StringIO(text[text.index('"ID"') :])))[1:]


def number(text):
    return float(text.replace(",", ""))


def quiet(run):
    assert "warning" not in run.stderr and "error" not in run.stderr, run.stderr
    return run


@pytest.mark.parametrize("program", [MEASURED, RELOCATABLE], ids=lambda program: program.name)
@pytest.mark.needs("ncu")
def test_sass_equals_nsight_compute(t, program):
    columns = {
        "sass_warp_instructions": "smsp__inst_executed.sum",
        "sass_thread_instructions": "smsp__thread_inst_executed.sum",
    }
    expected = Counter()
    for row in nsight(t, program, ",".join(columns.values())):
        for ours, theirs in columns.items():
            expected[name(row["Kernel Name"]), ours] += int(number(row[theirs]))
    run = quiet(t.run(program, CF_COLLECT="sass"))
    kernels = t.view(run, "kernel")
    actual = {(name(row["kernel"]), key): int(row[key]) for row in kernels for key in columns}
    expect_equal(actual, dict(expected), "executed instructions")

    total = sum(int(row["sass_warp_instructions"]) for row in kernels)
    t.note(f"{total} warp instructions")
    assert sum(int(row["sass_warp_instructions"]) for row in t.view(run, "line")) == total
    sines = {
        name(row["kernel"]): (row["user_line"], int(row["warp_instructions"]), float(row["lanes"]))
        for row in t.view(run, "sass")
        if row["opcode"] == "MUFU.SIN"
    }
    line = line_of("SINE")
    assert sines == {
        "halves": (line, LAUNCHED["halves"] * 1000, 16),
        "wholes": (line, WARPS * 500, 32),
    }


@pytest.mark.programs(MEASURED)
@pytest.mark.needs("ncu")
def test_time_is_within_five_percent_of_nsight_compute(t):
    # By default, ncu would slow the clocks and empty the caches.
    as_it_runs = ["--clock-control", "none", "--cache-control", "none"]
    theirs = nsight(t, MEASURED, "gpu__time_duration.sum", *as_it_runs)
    expected = [number(row["gpu__time_duration.sum"]) / 1000 for row in theirs]
    assert min(expected) > 100, expected
    for collect in "time", "time,stalls":
        rows = t.view(quiet(t.run(MEASURED, CF_COLLECT=collect)), "launch")
        assert [name(row["kernel"]) for row in rows] == ORDER
        ratios = [float(row["time_us"]) / micros for row, micros in zip(rows, expected)]
        t.note(
            f"{collect}: " + " ".join(f"{r:.3f} of {e:.0f} us" for r, e in zip(ratios, expected))
        )
        assert all(abs(ratio - 1) < 0.05 for ratio in ratios), ratios


@pytest.mark.programs(MEASURED)
def test_run_joins_everything(t):
    run = t.counterflow("run", "--collect", "counts,time,stalls,sass", "--", t.path(MEASURED))
    assert quiet(run).stdout == "done\n"
    assert len(run.launches) == 4, "rows"
    assert len(t.view(run, "run")) == 1, "runs"
    for row in t.view(run, "launch"):
        assert int(row["instructions"]) > 0 and float(row["time_us"]) > 0, row
    assert started_warps(t, run) == LAUNCHED

    top = t.view(run, "stall", "--kernel", "chase")[0]
    assert (top["reason"], top["line"]) == ("long_scoreboard", line_of("CHASE"))
    samples = sum(int(row["stall_samples"]) for row in t.view(run, "kernel"))
    assert sum(int(row["stall_samples"]) for row in t.view(run, "line")) == samples


@pytest.mark.parametrize("collect", ["stalls", "counts,time,stalls"])
@pytest.mark.programs(CALLEES)
def test_stalls_reach_every_callee(t, collect):
    run = quiet(t.counterflow("run", "--collect", collect, "--", t.path(CALLEES)))
    samples = [(row["kernel"], int(row["stall_samples"])) for row in t.view(run, "kernel")]
    assert sorted(kernel for kernel, _ in samples) == ["direct", "nested", "pointer"]
    t.note(str(samples))
    line = line_of("CHASE", "Inputs/Chase.cu")
    for kernel, total in samples:
        only = "--kernel", kernel
        places = t.view(run, "sass", *only)
        inside = sum(int(row["stall_samples"]) for row in places if "chase" in row["function"])
        assert total > 1000 and inside > 0.95 * total, (kernel, inside, total)
        top = t.view(run, "stall", *only)[0]
        assert (top["reason"], top["line"]) == ("long_scoreboard", line), kernel
        summary = t.counterflow("report", run.folder, *only).stdout
        assert "long_scoreboard" in summary and "no_instruction" not in summary, summary
    # `nested` takes three times as many steps as `direct`.
    assert 2 < dict(samples)["nested"] / dict(samples)["direct"] < 4, samples


def samples_of(t, run):
    return {row["kernel"]: int(row["stall_samples"] or -1) for row in t.view(run, "kernel")}


@pytest.mark.programs(CALLEES)
def test_callees_are_sampled_after_another_context_ends(t):
    expected = samples_of(t, quiet(t.run(CALLEES, CF_COLLECT="stalls")))
    actual = samples_of(t, quiet(t.run(CALLEES, "contexts", CF_COLLECT="stalls")))
    assert all(0.8 < actual[kernel] / expected[kernel] < 1.2 for kernel in expected), actual


@pytest.mark.programs(CALLEES)
def test_a_kernel_whose_callees_were_not_sampled_has_no_total(t):
    samples = samples_of(t, t.run(CALLEES, "late", CF_COLLECT="stalls"))
    assert samples["direct"] == -1 and min(samples["nested"], samples["alone"]) > 1000, samples


@pytest.mark.programs(CALLEES)
def test_sass_counts_include_every_callee(t):
    run = quiet(t.run(CALLEES, CF_COLLECT="sass"))
    loads = {
        row["kernel"]: int(row["thread_instructions"])
        for row in t.view(run, "sass")
        if "chase" in row["function"] and row["opcode"].split(".")[0] in ("LD", "LDG")
    }
    steps = 2 * 32 * 128 * 5000
    assert loads == {"direct": steps, "nested": 3 * steps, "pointer": steps}
    expect_equal(sorted(row["kernel"] for row in t.view(run, "kernel")), sorted(loads))


@pytest.mark.programs(CALLEES)
def test_kernels_that_cannot_be_told_apart_have_no_totals(t):
    run = t.run(CALLEES, "graph", CF_COLLECT="stalls")
    missing = [row["kernel"] for row in t.view(run, "kernel") if not row["stall_samples"]]
    assert sorted(missing) == ["direct", "nested", "pointer"]
    assert "stall totals" in t.counterflow("report", run.folder).stdout


@pytest.mark.programs(CALLEES)
def test_kernels_that_wait_for_each_other_run_together(t):
    assert t.run(CALLEES, "together", CF_COLLECT="stalls").stdout == "1\n"


@pytest.mark.parametrize("scenario", ["graph", "threads", "reset", "paused"])
@pytest.mark.programs(MEASURED)
def test_every_launch_is_measured(t, scenario):
    """In each scenario, Work::launch is measured twice."""
    run = t.run(MEASURED, scenario, CF_COLLECT="sass")
    if "cannot count again after a reset" in run.stderr:
        assert started_warps(t, run) == LAUNCHED
        assert not any(row["sass_warp_instructions"] for row in t.view(run, "kernel"))
    else:
        expect_equal(started_warps(t, quiet(run)), times(2))

    run = quiet(t.run(MEASURED, scenario, CF_COLLECT="time,stalls"))
    timed = [row for row in t.view(run, "launch") if row["time_us"]]
    expect_equal(Counter(name(row["kernel"]) for row in timed), Counter(ORDER * 2))
    assert all(row["launch"] for row in timed), timed
    assert all(int(row["stall_samples"]) > 0 for row in t.view(run, "kernel"))


@pytest.mark.programs(MEASURED)
def test_settings_select_what_is_measured(t):
    run = quiet(t.run(MEASURED, CF_COLLECT="sass", CF_LAUNCHES="2,4"))
    assert started_warps(t, run) == {"wholes": WARPS, "halves": WARPS // 2}
    run = quiet(t.run(MEASURED, CF_COLLECT="sass", CF_KERNELS="halves"))
    assert started_warps(t, run) == {"halves": LAUNCHED["halves"]}

    run = quiet(t.run(MEASURED, CF_COLLECT="time,stalls", CF_LAUNCHES="3"))
    assert [row["launch"] for row in t.view(run, "launch") if row["time_us"]] == ["3"]
    sampled = [name(row["kernel"]) for row in t.view(run, "kernel") if row["stall_samples"]]
    assert sampled == ["chase"]
    # The graph launches `halves` twice.
    run = t.run(MEASURED, "graph", CF_COLLECT="stalls", CF_LAUNCHES="1-3")
    sampled = [name(row["kernel"]) for row in t.view(run, "kernel") if row["stall_samples"]]
    assert sorted(sampled) == ["chase", "wholes"]


@pytest.mark.programs(MEASURED)
def test_a_library_kernel_is_measured_too(t):
    run = t.counterflow("run", "--collect", "time,sass", "--", t.path(MEASURED), "library")
    if "no cuBLAS" in run.stdout:
        pytest.skip("needs cuBLAS")
    launches = t.view(run, "launch")
    expect_equal([row["launch"] for row in launches], list("123456789"))
    assert "gemm" in launches[4]["kernel"] and launches[4]["time_us"], launches[4]
    (gemm,) = t.view(run, "kernel", "--kernel", "gemm")
    assert float(gemm["time_us"]) > 0, gemm
    # One fused multiply-add for each of 1024^3 products, and a few to scale the result.
    opcodes = t.view(run, "sass-opcode", "--kernel", "gemm")
    threads = next(int(row["thread_instructions"]) for row in opcodes if row["opcode"] == "FFMA")
    assert 1 <= threads / 1024**3 < 1.1, threads


@pytest.mark.programs(MEASURED)
def test_a_fault_keeps_the_earlier_times(t):
    expected = t.run(MEASURED, "fault", CF_COLLECT="off").stdout
    for collect in "sass", "stalls", "time":
        run = t.run(MEASURED, "fault", CF_COLLECT=collect)
        expect_equal(run.stdout, expected)
        assert "a kernel faulted" in run.stderr, run.stderr
    timed = [name(row["kernel"]) for row in t.view(run, "launch") if row["time_us"]]
    assert timed[:4] == ORDER


@pytest.mark.programs(MEASURED)
@pytest.mark.needs("ncu")
def test_another_tool_may_hold_cupti(t):
    run = t.run(
        "ncu", "--launch-count", 1, "--metrics", "launch__grid_size", MEASURED, CF_COLLECT="time"
    )
    assert "another tool" in run.stdout + run.stderr and "done" in run.stdout, run.stderr
    assert [name(row["kernel"]) for row in t.view(run, "launch")] == ORDER
