"""Totals by NVTX range. A launch of N threads in Inputs/Ranges.cu does N FLOPs."""

import importlib.util
import json
import sys
from pathlib import Path

import pytest
from harness import Program, expect_equal

RANGES = Program("ranges", "Inputs/Ranges.cu")
BY_NVCC = Program("ranges_nvcc", steps=["{nvcc} -O2 {here}/Inputs/Ranges.cu -o ranges_nvcc"])

# By path: calls, launches and FLOPs.
STEPS = {
    "step": (3, 12, 3 * (2 + 4 + 64 + 8)),
    "step/forward": (3, 3, 3 * 2),
    "step/backward": (3, 6, 3 * (4 + 64)),
    "": (0, 2, 1 + 16),
}


def totals(t, run, *options):
    return {
        row["path"]: (int(row["calls"] or 0), int(row["launches"]), int(row["flops"]))
        for row in t.view(run, "range", *options)
    }


def flops(t, run):
    return {path: figures[2] for path, figures in totals(t, run).items()}


@pytest.mark.programs(RANGES)
def test_a_range_includes_those_within_it(t):
    run = t.run(RANGES, "steps")
    expect_equal(list(totals(t, run).items()), list(STEPS.items()))
    assert run.stdout == t.run(RANGES, "steps", CF_COLLECT="off").stdout == "-2\n"
    rows = t.view(run, "range")
    assert all(int(row["global_bytes"]) == 8 * int(row["flops"]) for row in rows)
    whole = sum(int(row["instructions"]) for row in t.view(run, "kernel"))
    assert sum(int(row["instructions"]) for row in rows if row["depth"] in "01") == whole
    step = ["step/forward", "step/backward", "step/backward", "step"]
    expect_equal([row["range"] for row in t.view(run, "launch")], ["", *step * 3, ""])


@pytest.mark.programs(RANGES)
def test_a_range_selects_launches_for_any_view(t):
    run = t.run(RANGES, "steps", CF_COLLECT="memory")
    kernels = t.view(run, "kernel", "--range", "backward")
    figures = {row["kernel"]: (row["flops"], row["requests"]) for row in kernels}
    assert figures == {"add(float*)": ("12", "6"), "scale(float*)": ("192", "12")}
    assert totals(t, run, "--range", "^step$")["step"] == STEPS["step"]
    assert totals(t, run, "--launch", "2-3")["step"] == (1, 2, 6)
    failed = t.counterflow("report", run.folder, "--range", "idle", status=2)
    assert "no launch matches --range" in failed.stderr


@pytest.mark.programs(RANGES)
def test_names_of_every_kind(t):
    expected = {
        "'=cmd|'/c calc', \"x\" </script>": 1,
        "größe": 2,
        "aten::mm": 4 + 8,
        "(unnamed)": 16,
        "outer": 32,
        "outer/solver:sweep": 32,
        "solver:sweep": 64,
        "": 128,
    }
    expect_equal(flops(t, t.run(RANGES, "names")), expected)


@pytest.mark.programs(RANGES)
def test_a_pushed_range_is_one_threads_and_a_started_one_everyones(t):
    expected = {"worker": 1, "main": 2, "phase": 4, "phase/worker": 4, "": 8}
    expect_equal(flops(t, t.run(RANGES, "threads")), expected)


@pytest.mark.programs(RANGES)
def test_ranges_past_the_limit_count_for_the_deepest(t):
    run = t.run(RANGES, "neverPopped")
    assert "the oldest 64 of its NVTX ranges" in run.stderr
    rows = t.view(run, "range")
    assert [int(row["launches"]) for row in rows] == list(range(1000, 1000 - 64, -1))


@pytest.mark.programs(RANGES)
def test_started_ranges_leave_room_for_pushed_ones(t):
    run = t.run(RANGES, "overlapping")
    assert "the oldest 8 from nvtxRangeStart" in run.stderr
    assert t.view(run, "kernel", "--range", "decode")[0]["launches"] == "100"


@pytest.mark.programs(RANGES)
def test_the_top_rows_are_the_weightiest(t):
    rows = t.view(t.run(RANGES, "steps"), "range", "--top", 2)
    assert t.on_gpu or [row["path"] for row in rows] == ["step", "step/backward"]
    assert len(rows) == 2


@pytest.mark.programs(RANGES)
def test_a_graph_counts_where_it_is_launched(t):
    assert totals(t, t.run(RANGES, "graph")) == {"replay": (1, 2, 3)}


@pytest.mark.programs(RANGES)
def test_a_profile_without_ranges_says_so(t):
    failed = t.counterflow("report", t.run(RANGES, "none").folder, "--by", "range", status=2)
    assert "nvtxRangePush" in failed.stderr


@pytest.mark.programs(RANGES)
def test_ranges_outlast_run_and_merge(t):
    first = t.counterflow("run", "--", t.path(RANGES), "steps")
    merged = t.counterflow("merge", first.folder, t.run(RANGES, "steps").folder, "-o", ".")
    assert totals(t, merged) == {path: tuple(2 * n for n in STEPS[path]) for path in STEPS}


@pytest.mark.programs(RANGES)
def test_the_timeline_spans_each_ranges_launches(t):
    run = t.run(RANGES, "steps")
    target = run.folder / "timeline.json"
    t.counterflow("export", run.folder, "--format", "perfetto", "-o", target)
    slices = [e for e in json.loads(target.read_text())["traceEvents"] if e["ph"] == "X"]
    launches = [e for e in slices if "cat" not in e]
    for name, first, last in [("step", 1, 4), ("forward", 1, 1), ("backward", 2, 3)]:
        spans = [e for e in slices if e["name"] == name]
        assert [e["ts"] for e in spans] == [e["ts"] for e in launches[first:13:4]]
        ends = [e["ts"] + e["dur"] for e in launches[last:13:4]]
        assert [e["ts"] + e["dur"] for e in spans] == pytest.approx(ends, abs=0.002)


@pytest.mark.gpu
@pytest.mark.programs(BY_NVCC)
def test_another_compilers_program_has_ranges_and_times(t):
    run = t.counterflow("run", "--collect", "counts,time", "--", t.path(BY_NVCC), "steps")
    assert totals(t, run) == STEPS
    times = [float(row["time_us"]) for row in t.view(run, "launch")]
    assert float(t.view(run, "range")[0]["time_us"]) == pytest.approx(sum(times[1:-1]))


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.process_timeout(200)
def test_pytorchs_layers_and_backward_pass(t):
    if not importlib.util.find_spec("torch"):
        pytest.skip("needs torch")
    script = Path(__file__).parent / "Inputs/layers.py"
    run = t.counterflow("run", "--collect", "time", "--", sys.executable, script)
    rows = {row["path"]: row for row in t.view(run, "range")}
    assert {"step", "step/forward/0", "step/forward/1", "step/backward"} <= set(rows)
    assert rows["step"]["calls"] == rows["step/forward/1"]["launches"] == "2"
    assert "Gelu" in rows["step/forward/1"]["top_kernel"]
    (gradient,) = t.view(run, "kernel", "--range", "step/backward", "--kernel", "GeluBackward")
    assert gradient["launches"] == "2"
