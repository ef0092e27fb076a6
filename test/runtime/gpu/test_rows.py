"""Launches in a row, each of which the next one publishes."""

import signal

import pytest
from harness import Program, expect_equal
from programs import messages, ticks

ROWS = Program("rows", "Rows.cu", flags="-O2")
FIVE = [10_000 * times for times in range(1, 6)]

pytestmark = [pytest.mark.gpu, pytest.mark.programs(ROWS)]


def test_each_launch_of_a_row_gets_its_own_counts(t):
    run = t.run(ROWS, "shapes")
    expect_equal(ticks(run), [int(line) for line in run.stdout.splitlines()])
    assert all(launch.trace for launch in run.launches[:300])


@pytest.mark.parametrize("how", ["trap", "load", "store", "misaligned"])
def test_a_launch_survives_a_fault_at_the_very_start_of_the_next(t, how):
    for ctas, collect in [(1, "counts"), (100, ""), (140, "counts"), (5000, ""), (5000, "counts")]:
        run = t.run(ROWS, "fault", f"{how[0]}{ctas}", CF_COLLECT=collect)
        assert run.stdout.startswith("cudaError"), run.stdout
        assert ticks(run) == 2 * FIVE, (ctas, run.comments)
        (mark,) = run.comments
        assert "fail" in mark and "faulted" in mark


def test_a_stream_can_be_destroyed_right_after_a_row(t):
    run = t.run(ROWS, "destroyStream")
    assert (run.stdout, ticks(run), messages(run)) == (f"{20 * sum(FIVE)}\n", 20 * FIVE, [])


def test_no_collector_gets_into_a_capture(t):
    run = t.run(ROWS, "capture")
    assert (run.stdout, ticks(run)) == ("0\n", FIVE)


def test_a_row_is_on_disk_when_an_event_behind_it_has_happened(t):
    assert ticks(t.run(ROWS, "killAfterEvent", status=-signal.SIGKILL)) == FIVE


@pytest.mark.alone
def test_a_time_ends_with_the_last_warp_and_not_with_the_next_launch(t):
    times = [launch.microseconds for launch in t.run(ROWS, "times", CF_COLLECT="counts").launches]
    assert all(100 <= time < 300 for time in times[2::2]), times
    assert all(time < 100 for time in times[3::2]), times
