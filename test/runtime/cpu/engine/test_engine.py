"""How kernels run on the CPU. What is not marked for the CPU alone holds on a GPU too."""

import re
from pathlib import Path

import pytest
from harness import Program, expect_equal

INPUTS = Path(__file__).parent / "Inputs"


def program(name, source, flags=""):
    return Program(name, f"Inputs/{source}.cu", flags=f"-std=c++17 {flags}")


EXECUTION = program("engine-execution", "Execution")
UNOPTIMISED = program("engine-execution-O0", "Execution", "-O0")
ARITHMETIC = program("engine-arithmetic", "Arithmetic")
ALGORITHMS = program("engine-algorithms", "Algorithms")
STRIPS = program("engine-strips", "Strips")
FAULTS = program("engine-faults", "Faults")

PRINTED = "a0 a1 a2 [ 2.50|ab  |c|10000000000|-3|%|  7] b0 b1 b2\n"


@pytest.mark.programs(EXECUTION)
def test_threads_cooperate_as_cuda_says(t):
    for cores in (1, 3):
        run = t.run(EXECUTION, CF_CPU_THREADS=str(cores))
        assert run.stdout == PRINTED
        assert run.launch_of("bounded").total("st.global") == 1000 - 1 - 40
        # Each thread shuffles two values of 32 bits and two of 64.
        assert run.launch_of("collectives").total("shfl") == 3 * 64 * 6


@pytest.mark.programs(UNOPTIMISED)
def test_so_they_do_without_optimisation(t):
    assert t.run(UNOPTIMISED, CF_COLLECT="counts").stdout == PRINTED


@pytest.mark.programs(STRIPS)
def test_strips_in_lockstep_do_what_single_threads_would(t):
    run = t.run(STRIPS, CF_COLLECT="counts")
    ticks = [int(line) for line in run.stdout.split()]
    assert len(ticks) == 30
    expect_equal([launch.total("brev") for launch in run.launches], ticks)


@pytest.mark.programs(STRIPS)
def test_threads_that_cannot_tell_themselves_apart_run_as_one(t):
    for mode, threads in enumerate([[3 * 256, 3 * 72], [256, 72], [32, 32]]):
        run = t.run(STRIPS, "duplicates", MEKONG_PROFILINGMODE=mode)
        expect_equal([launch.total("brev") for launch in run.launches], threads)
        assert t.on_gpu or run.stdout == "192\n24\n", run.stdout


@pytest.mark.programs(ARITHMETIC)
def test_arithmetic_gives_the_bits_of_a_gpu(t):
    printed = set(t.run(ARITHMETIC, CF_COLLECT="off").stdout.splitlines())
    expected = (INPUTS / "Arithmetic.txt").read_text().splitlines()
    assert [line for line in expected if line not in printed] == []
    assert len(printed) == len(expected)


@pytest.mark.programs(ALGORITHMS)
def test_thrust_transforms_reduces_scans_and_sorts(t):
    run = t.run(ALGORITHMS)
    assert run.stdout == "done\n"
    assert run.launches_of("Onesweep") and run.launches_of("DeviceScanKernel"), run.launches


def line_of(marker):
    lines = (INPUTS / "Faults.cu").read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))


@pytest.mark.programs(FAULTS)
@pytest.mark.cpu
def test_a_fault_names_its_kernel_thread_and_line(t):
    for kernel, error, cause in [
        ("wildRead", "IllegalAddress", "illegal read of address 0x40"),
        ("wildWrite", "IllegalAddress", "illegal write to address 0x44"),
        ("wildInStrip", "IllegalAddress", "illegal "),
        ("wildAtomic", "IllegalAddress", "illegal write to address 0x40"),
        ("wildShared", "IllegalAddress", "illegal write to shared address"),
        ("wildCall", "IllegalAddress", "illegal read of address 0x40"),
        ("wildCopy", "IllegalAddress", "illegal read of address 0x40"),
        ("wildFree", "IllegalAddress", "free of memory that is not allocated"),
        ("oddOffset", "MisalignedAddress", "misaligned address"),
        ("oddArgument", "MisalignedAddress", "misaligned address"),
        ("oddVector", "MisalignedAddress", "misaligned address"),
        ("trapping", "LaunchFailure", "trap"),
        ("asserting", "Assert", "assertion `!isCulprit() || *Out == 7` failed"),
        ("recursing", "IllegalAddress", "stack overflow"),
    ]:
        # The culprit is in the traced warp, which runs on fibers only while it is traced.
        for collect in ("counts", "counts,trace"):
            run = t.run(FAULTS, kernel, CF_COLLECT=collect)
            assert run.stdout == f"cudaError{error}\n"
            place = f"{kernel}(int*, int*), block (2,0,0), thread (5,1,0), at "
            what = f"Faults.cu:{line_of(kernel)}: {cause}"
            assert re.search(re.escape(place) + ".*" + re.escape(what), run.stderr), run.stderr
            assert [launch.name for launch in run.launches] == ["_Z8harmlessPiS_"]


@pytest.mark.programs(FAULTS)
@pytest.mark.cpu
@pytest.mark.process_timeout(20)
def test_a_deadlock_names_both_sides(t):
    for kernel, waits, other in [
        ("mismatched", "0, which 63 of 64", "waits for the lanes 0xffffffff of its warp"),
        ("spinning", "0, which 63 of 64", "spins on a value that nothing changes"),
        ("trying", "0, which 63 of 64", "spins on a value that nothing changes"),
        ("locked", "0, which 63 of 64", "spins on a value that nothing changes"),
        ("endless", "0, which 63 of 64", "spins on a value that nothing changes"),
        ("tooFew", "3, which 64 of 96", None),
    ]:
        run = t.run(FAULTS, kernel)
        assert run.stdout == "cudaErrorLaunchFailure\n"
        own = f"Faults.cu:{line_of(kernel)}: deadlock: it waits at barrier {waits} threads"
        assert own in run.stderr, run.stderr
        if other:
            assert "while thread (5,1,0)" in run.stderr, run.stderr
            assert f"Faults.cu:{line_of(kernel + ' other')} {other}" in run.stderr, run.stderr


@pytest.mark.programs(FAULTS)
@pytest.mark.cpu
def test_the_programs_own_handler_gets_the_hosts_faults(t):
    t.run(FAULTS, "host", status=42)


@pytest.mark.programs(FAULTS)
@pytest.mark.cpu
def test_start_up_leaves_the_first_arrays_zero(t):
    """PolyBench's GESUMMV adds to two arrays that it never clears."""
    t.run(FAULTS, "fresh")
