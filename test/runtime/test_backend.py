"""The GPU back end on the mock device, in each build of MockProgram.cpp."""

import itertools
import re
import signal

import pytest
from harness import Output, expect_equal

pytestmark = [pytest.mark.mock, pytest.mark.process_timeout(90)]

BUILDS = ["mock_program", "mock_program_thread", "mock_program_address"]
unsanitized = pytest.mark.parametrize("mock", ["mock_program"], indirect=True)


class MockRun(Output):
    def __init__(self, result):
        super().__init__(result.folder)
        pairs = [line.split() for line in result.stdout.splitlines()]
        self.statuses = [int(value) for name, value in pairs if name == "status"]
        self.figures = {name: int(value) for name, value in pairs}
        self.warnings = [line for line in result.stderr.splitlines() if ": counted " not in line]

    @property
    def steps(self):
        """For each row, the passes through blocks `a` and `b`."""
        return [launch.counts[1] + launch.counts[2] for launch in self.launches]

    @property
    def traced(self):
        return [launch.trace_path.exists() for launch in self.launches]


def expected_trace(steps):
    body = "add.s32\nadd.s32\nld.volatile.b32\n" * (steps // 3) + "add.s32\n" * (steps % 3)
    return f"mov.b32\n{body}ret\n"


@pytest.fixture(params=BUILDS)
def mock(request, t):
    """A function that runs one scenario of the mock program."""
    program = request.config.option.build.resolve() / "test" / "runtime" / request.param
    if not program.exists():
        pytest.skip(f"needs {program}")

    def run(scenario, number=0, **options):
        return MockRun(t.run(program, scenario, number, **options))

    return run


def gate(t, old, new, *options):
    """The status of `counterflow diff` on two runs."""
    words = ["diff", old.folder, new.folder, "--fail-above", "2%", *options]
    return t.counterflow(*words, status=None).status


def expect_warnings(run, *parts):
    assert len(run.warnings) == len(parts), run.warnings
    for part in parts:
        assert any(part in line for line in run.warnings), (part, run.warnings)


def test_only_large_launches_and_those_with_exits_get_the_collector(mock):
    run = mock("sizes")
    assert run.steps == [1, 2 * 64 * 1024, 3 * 2049, 4 * 70_000, 5]
    assert run.launches[3].counts == [70_000, 210_000, 70_000, 70_000]
    assert (run.figures["collectors"], run.figures["untouched"]) == (4, 0)
    assert {launch.microseconds for launch in run.launches} == {7}
    for steps, launch in enumerate(run.launches, 1):
        assert launch.trace_path.read_text() == expected_trace(steps)
    expect_warnings(run)


def row_steps(launches):
    return [64 * (300 if i % 2 else 3000) * (i % 5 + 1) for i in range(launches)]


def test_launches_in_a_row_publish_each_other(mock):
    run = mock("row", 5000)
    expect_equal(run.steps, row_steps(5000))
    assert {launch.microseconds for launch in run.launches} == {7}
    assert run.traced == [True] * 300 + [False] * 4700
    # Only a pause of the program's thread calls for more than the first and the last.
    assert 2 <= run.figures["collectors"] < 2500


def test_no_launch_waits_where_a_fault_could_come_from_elsewhere(mock):
    assert mock("rowBesideLibrary", 100).figures["collectors"] == 100
    assert mock("rowBesideStream", 100).figures["collectors"] == 100


def test_the_last_launch_of_a_row_is_published_with_no_further_call(mock):
    assert mock("rowThenSilence", 10, status=-signal.SIGKILL).steps == row_steps(10)


def test_a_row_survives_a_fault_of_a_twin_or_of_an_untouched_kernel(mock):
    for launches in (10, 11):
        run = mock("rowThenFault", launches)
        assert (run.statuses, run.steps) == ([700], row_steps(launches))


def test_sampling_sums_the_middle_cta_or_warp(mock):
    cta = mock("sizes", MEKONG_PROFILINGMODE=1, CF_COLLECT="counts")
    assert cta.steps == [1, 2 * 1024, 3, 4 * 70, 5]
    warp = mock("sizes", MEKONG_PROFILINGMODE=2)
    assert warp.steps == [1, 2 * 32, 3, 4 * 32, 5]


def test_off_touches_nothing(mock):
    run = mock("sizes", CF_COLLECT="off")
    assert (run.figures["untouched"], run.figures["allocations"]) == (5, 0)
    assert (run.files, run.warnings) == ([], [])


def run_threads(mock, each):
    run = mock("threads", each, CF_TRACE_LAUNCHES=100)
    rows = [[] for _ in range(8)]
    with (run.folder / "bbc.txt").open() as lines:
        for fields in (line.split(", ") for line in lines if line[0] != "#"):
            rows[int(fields[4]) - 1].append(int(fields[11]) + int(fields[12]))
    for threads, steps in enumerate(rows, 1):
        expected = [threads * (i % 5 + 1) * (1 if i % 7 else 3000) for i in range(each)]
        expect_equal(steps, expected, f"the rows of thread {threads}")
    assert sum(name.startswith("ptx_traces") for name in run.files) == 100
    expect_warnings(run, "CF_TRACE_LAUNCHES")
    return run


def test_many_threads_get_their_own_rows_in_order(mock):
    run_threads(mock, 5000)


# A sanitizer takes memory and time of its own.
@unsanitized
def test_a_million_launches_take_bounded_memory(mock):
    run = run_threads(mock, 125_000)
    assert run.figures["peak_kib"] < 160 * 1024
    assert run.figures["allocations"] < 100


def test_slots_behind_a_stuck_launch_are_used_again(mock):
    run = mock("stuckFirst", 100_000, CF_COLLECT="counts")
    expect_equal(run.steps, [2] + [1] * 100_000)
    # Without reuse, the slots would take 25 slabs.
    assert run.figures["allocations"] < 20


def test_a_full_pool_grows_rather_than_wait_for_ever(mock):
    assert mock("waitingSlots", CF_COLLECT="counts").steps == [1] * 500


def test_the_exit_gives_up_on_an_endless_kernel(mock):
    run = mock("endless", CF_EXIT_WAIT=1)
    assert (run.steps, len(run.comments)) == ([2], 1)
    assert run.launches[0].trace_path.read_text() == expected_trace(2)
    expect_warnings(run, "CF_EXIT_WAIT")


def test_traces_longer_than_the_buffer_are_whole(mock):
    for settings in ({}, {"CUDA_LAUNCH_BLOCKING": 1}):
        run = mock("longTraces", 1_200_000, **settings)
        for launch in run.launches[1:]:
            expect_equal(launch.trace_path.read_text(), expected_trace(1_200_000))
        assert len(run.files) == 6, run.files


def test_the_disk_limit_stops_traces_but_not_counts(mock):
    run = mock("longTraces", 5_000_000, CF_TRACE_LIMIT="1M")
    assert run.steps == [3, 6 * 5_000_000, 6 * 5_000_000]
    assert run.traced[1:] == [False, False]
    expect_warnings(run, "CF_TRACE_LIMIT")


def test_a_fault_is_marked_whether_or_not_the_program_sees_it(mock):
    for seen, steps, statuses in ((0, [3000], []), (1, [3000, 5], [700, 700])):
        run = mock("fault", seen, CF_EXIT_WAIT=100)
        assert (run.steps, run.statuses) == (steps, statuses)
        assert all(run.traced)
        faulted, never_ran = run.comments
        assert re.search("faulted.*the mock's error", faulted)
        assert "an earlier launch faulted" in never_ran


def test_a_blocking_launch_that_faults_is_marked(mock):
    run = mock("blockingFault", CUDA_LAUNCH_BLOCKING=1)
    assert (run.steps, run.statuses, len(run.comments)) == ([1], [700, 700], 1)
    expect_warnings(run, "launch 2 of simple faulted")


def test_a_launch_falls_back_to_the_leaner_twin_then_to_the_original(mock):
    run = mock("fallbacks")
    assert run.statuses == [0, 0, 0, 1]
    assert (run.steps, run.traced) == ([256, 512], [True, False])
    assert run.figures["steps"] == sum(run.steps) + 1024
    (comment,) = run.comments
    assert "registers" in comment


def test_attributes_reach_the_twins(mock):
    run = mock("sharedMemory")
    assert (run.statuses, run.steps, run.traced) == ([1, 0], [2], [True])


def test_kernels_without_twins_are_named_once_and_always_marked(mock):
    run = mock("strangers")
    assert (run.steps, len(run.comments), run.figures["steps"]) == ([1, 1], 4, 6)
    expect_warnings(run, "it is too odd", "foreign() runs untouched")
    expect_warnings(mock("strangers", CF_KERNELS="simple"))


def test_a_damaged_listing_is_an_error_and_the_kernel_runs(mock):
    run = mock("noListing")
    assert (run.steps, run.figures["steps"]) == ([], 1)
    assert "error: kernel simple cannot be counted" in run.warnings[0]


def test_with_no_memory_left_the_kernel_runs_untouched(mock):
    run = mock("noMemory")
    assert (run.statuses, run.steps, run.figures["steps"]) == ([0], [], 1)
    expect_warnings(run, "no memory left")


def test_each_replay_of_a_graph_is_counted_or_left_alone(mock):
    every = [3000 * steps for steps in (1, 2, 1, 2, 5, 6)]
    run = mock("graphs")
    assert (run.steps, run.figures["graphs"]) == (every, 0)
    run = mock("graphs", CF_LAUNCHES="1,4,5")
    assert run.steps == [3000, 6000, 15_000]
    assert (run.figures["steps"], run.figures["untouched"]) == (sum(every), 3)


def test_a_refused_replay_leaves_no_mark(mock):
    run = mock("refusedReplay")
    assert (run.statuses, run.steps, run.comments) == ([801, 0], [3000, 6000], [])
    expect_warnings(run)


def test_the_drivers_launches_are_counted_or_listed(mock):
    run = mock("driverLaunches", 2)
    assert (run.statuses, run.steps) == ([0] * 7, [1, 2, 3, 4, 5])
    assert (run.figures["steps"], run.figures["untouched"]) == (215, 2)
    assert ["untouched" in line for line in run.comments] == [True, True]
    expect_warnings(run, "foreign() runs untouched")


def test_the_gate_does_not_pass_over_more_untouched_launches(t, mock):
    few, many = (mock("driverLaunches", n) for n in (1, 2))
    assert (gate(t, few, few), gate(t, many, few), gate(t, few, many)) == (0, 0, 2)
    assert gate(t, few, many, "--allow-unseen") == 0


def test_the_drivers_attributes_reach_the_twins(mock):
    run = mock("driverAttributes")
    assert (run.statuses, run.steps) == ([0, 0, 1, 0], [1, 2, 3])
    expect_warnings(run)


def test_a_module_lists_only_the_programs_kernels(mock):
    run = mock("launchAllOfModule")
    assert (run.statuses, run.figures["steps"]) == ([0] * 6, 6)
    assert (run.steps, len(run.comments)) == ([1] * 4, 2)


def test_a_run_in_which_another_library_launched_is_not_complete(t, mock):
    idle, called = (mock("otherLibrary", n) for n in (1, 2))
    expect_warnings(idle)
    expect_warnings(called, "libcf_mock_other.so may have launched")
    assert (called.steps, called.figures["steps"]) == ([1], 101)
    assert (gate(t, idle, idle), gate(t, idle, called), gate(t, called, idle)) == (0, 2, 2)
    assert gate(t, idle, called, "--allow-unseen") == 0


def test_an_earlier_run_does_not_stand_for_one_whose_launches_were_unseen(t, mock):
    first = mock("otherLibrary", 1)
    assert gate(t, first, first) == 0
    second = mock("otherLibrary", 0, cwd=first.folder)
    expect_warnings(second, "may have launched", "no launch was counted")
    assert gate(t, first, second, "--allow-unseen") == 2


def test_launches_that_were_waited_for_survive_a_kill(mock):
    for way in range(3):
        run = mock("killedAfterWait", way, status=-signal.SIGKILL)
        assert run.steps == [n * (1 if n % 2 else 3000) for n in range(1, 11)]


# Sanitizers do not follow threads across fork.
@unsanitized
def test_children_leave_the_parents_files_alone(mock):
    run = mock("forks", CF_COLLECT="counts")
    assert (run.steps, len(run.files)) == ([1] * 20, 3)


def test_a_launch_during_exit_is_waited_for(mock):
    assert mock("duringExit").steps == [1, 9]


@pytest.mark.parametrize("mock", ["mock_program_failing_heap"], indirect=True)
def test_the_program_runs_on_wherever_the_heap_fails(t, mock):
    every = [1, 2, 9000, 12_000, 15_000, 12_000, 15_000]
    for number in itertools.count(1, 3):
        folder = t.folder()
        (folder / "counterflow.old" / "1").mkdir(parents=True)
        (folder / "bbc.txt").write_text(
            "# CUDA_Flux_Version=0.3\nearlier, 1, 1, 1, 1, 1, 1, 0, 1, 0, 1\n"
        )
        run = mock("failingHeap", number * (-1) ** number, cwd=folder)
        assert (run.statuses, run.figures["steps"]) == ([0] * 11, sum(every))
        if "counterflow: error: " in "".join(run.warnings):
            assert gate(t, run, run) == 2, (number, run.warnings)
        else:
            assert run.steps == every, number
        if run.figures["unused"] > 0:
            break
    assert number > 100
