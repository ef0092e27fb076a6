"""Counts beyond 16 and 32 bits, and recursion that nearly fills the stack."""

import pytest
from harness import Program, expect_equal

LIMITS = Program("limits", "Limits.cu", flags="-O2 -mllvm -unroll-runtime=false")
NARROW = {
    "clang": Program("narrow", "Narrow.cu", flags="-O2"),
    "nvcc": Program("narrow-nvcc", "Narrow.cu", flags="-O3 --cf-defaults=nvcc"),
}


@pytest.mark.programs(LIMITS)
@pytest.mark.slow
@pytest.mark.process_timeout(240)
def test_counts_pass_32_bits(t):
    run = t.run(LIMITS, "loops", CF_COLLECT="counts")
    assert run.stdout == f"1 {2**32 + 7}\n"
    _, grid, countable, data_dependent = run.launches
    assert max(grid.counts) == 2**16 * (2**16 + 1)
    assert max(countable.counts) == 2**32 + 5
    assert max(data_dependent.counts) == 2**32 + 7


@pytest.mark.gpu
@pytest.mark.parametrize("program", NARROW.values(), ids=NARROW)
def test_narrow_counters_do_not_overflow(t, program):
    for collect in ("counts", "counts,trace"):
        run = t.run(program, CF_COLLECT=collect, CF_TRACE_LIMIT="1M")
        opcodes = ("brev", "popc", "clz", "bfind", "cnot")
        counted = [[launch.total(opcode) for opcode in opcodes] for launch in run.launches]
        expect_equal(counted, [list(map(int, line.split())) for line in run.stdout.splitlines()])
    assert counted[3][4] > 120 * 2**32


@pytest.mark.programs(LIMITS)
def test_recursion_that_fits_untouched_still_fits(t):
    # Host frames say nothing about a GPU's, where this function needs at least 16 bytes.
    frame = int(t.run(LIMITS, "frame", CF_COLLECT="off").stdout) if t.on_gpu else 16
    depth = (8192 - 128) // frame - 1
    results = f"{256 * depth} 8192\n"
    expect_equal(t.run(LIMITS, depth, CF_COLLECT="off").stdout, results)
    for collect in ("counts", "counts,trace"):
        run = t.run(LIMITS, depth, CF_COLLECT=collect)
        expect_equal(run.stdout, results)
        (launch,) = run.launches
        assert launch.total("call") == 256 * (depth + 1)
        assert launch.total("brev") == 256 * len(range(0, depth, 3))
