"""`hardware` on a GPU, against reasoning and against Nsight Compute."""

import pytest
from harness import Program
from test_measured import MEASURED, name, nsight, number, quiet

TRAFFIC = Program("traffic", "Inputs/Traffic.cu")
GIB = 1 << 30

pytestmark = [pytest.mark.gpu, pytest.mark.alone]


def measure(t, program, *words, collect="hardware"):
    return t.counterflow("run", "--collect", collect, "--", t.path(program), *words)


def by_kernel(t, run, *options):
    return {name(row["kernel"]): row for row in t.view(run, "hardware", *options)}


def expect_work(rows, times):
    """L2 still holds the end of what was written."""
    assert int(rows["copy"]["dram_read_bytes"]) == pytest.approx(times * GIB, rel=0.03)
    assert int(rows["copy"]["dram_write_bytes"]) == pytest.approx(times * GIB, rel=0.06)
    assert float(rows["reread"]["l1_hit_percent"]) > 99
    assert float(rows["fromL2"]["l1_hit_percent"]) < 1
    for kernel in "reread", "fromL2":
        assert int(rows[kernel]["dram_read_bytes"]) < times * GIB / 200, rows[kernel]


@pytest.mark.programs(TRAFFIC)
@pytest.mark.needs("ncu")
def test_traffic_is_that_of_reasoning_and_of_nsight_compute(t):
    run = quiet(measure(t, TRAFFIC, "plain", collect="time,hardware"))
    rows = by_kernel(t, run)
    expect_work(rows, 2)
    expect_work(by_kernel(t, run, "--launch", "304-306"), 1)
    assert rows["nothing"]["measured_launches"] == "600"
    assert 50 < float(rows["copy"]["dram_percent"]) < 100
    work = t.view(run, "range")[0]
    assert int(work["dram_read_bytes"]) == pytest.approx(2 * GIB, rel=0.03)

    rates = {"l1_hit_percent": "l1tex__t_sector_hit_rate.pct"}
    rates["l2_hit_percent"] = "lts__t_sector_hit_rate.pct"
    options = "--launch-count", 3, "--clock-control", "none"
    for theirs in nsight(t, TRAFFIC, ",".join(rates.values()), *options, words=["plain"]):
        kernel = name(theirs["Kernel Name"])
        pairs = [(float(rows[kernel][key]), number(theirs[rates[key]])) for key in rates]
        t.note(f"{kernel}: {pairs}")
        # Too few of `reread`'s sectors reach L2 to stand out from CUPTI's own.
        assert all(abs(a - b) < 3 for a, b in pairs[: 1 if kernel == "reread" else 2]), kernel


@pytest.mark.programs(TRAFFIC)
def test_threads_take_turns_and_one_run_lacks_only_l2(t):
    run = quiet(t.run(TRAFFIC, "threads", CF_COLLECT="hardware"))
    rows = by_kernel(t, run)
    expect_work(rows, 2)
    assert rows["copy"]["l2_hit_percent"] == ""
    assert "L2's hit rate is missing" in t.counterflow("report", run.folder).stdout


@pytest.mark.programs(TRAFFIC)
def test_kernels_that_wait_for_each_other_are_left_out(t):
    run = t.run(TRAFFIC, "together", CF_COLLECT="hardware")
    assert run.stdout == "200\n"
    rows = by_kernel(t, run)
    assert rows["await"]["dram_read_bytes"] == rows["release"]["dram_read_bytes"] == ""
    expect_work(rows, 1)


@pytest.mark.parametrize("scenario", ["graph", "reset", "library", "fault"])
@pytest.mark.programs(MEASURED)
def test_the_program_runs_as_it_did(t, scenario):
    run = t.run(MEASURED, scenario, CF_COLLECT="hardware")
    assert run.stdout == t.run(MEASURED, scenario, CF_COLLECT="off").stdout
    rows = t.view(run, "kernel")
    if scenario in ("graph", "fault"):
        assert not any(row["dram_read_bytes"] for row in rows)
    else:
        assert all(row["dram_read_bytes"] for row in rows), run.stderr
        assert sum(int(row["launches"]) for row in rows) == (8 if scenario == "reset" else 9)
