"""Bytes and FLOPs of instructions with guards, and of copies whose sizes the PTX does not hold."""

import math

import pytest
from harness import Program, expect_equal

WORK = [
    Program("work", "Work.cu"),
    Program("work-O0", "Work.cu", flags="-O0"),
    Program(
        "work-rdc",
        steps=[
            *(f"{{cf}} -O2 -rdc=true -DPART={n} -c {{here}}/Work.cu -o {n}.o" for n in (1, 2)),
            "{cf} -rdc=true 1.o 2.o -o work-rdc",
        ],
    ),
]
BULK = Program("bulk", "Bulk.cu")
COLLECTIONS = ["counts,trace", "counts", "warps", "memory", "addresses"]


def expected_work(ctas, threads):
    """By kernel: FLOPs, global bytes and shared bytes, of some threads of each CTA."""

    def below(limit):
        return sum(thread < limit for thread in threads)

    few, count = below(5), len(threads)
    one_cta = {
        "guards": (0, 8 * (few + below(9)), 2 * (2 * count - few - below(9))),
        "loops": (2 * sum(math.ceil(thread / 3) for thread in threads), 0, 0),
        "apart": (0, 8 * few, 0),
        "recursion": (0, 4 * 3 * count, 0),
        "copies": (0, sum(n % 17 + n % 5 for n in threads) + 8 * few, (16 + 8 + 4) * count),
        "vectors": (0, 8 * count, 0),
    }
    known = {name: tuple(ctas * n for n in figures) for name, figures in one_cta.items()}
    return known | {"leaves": (0, None, 0)}


def work_of(t, folder):
    columns = "flops", "global_bytes", "shared_bytes"
    return {
        row["kernel"]: tuple(int(row[key]) if row[key] else None for key in columns)
        for row in t.view(folder, "kernel")
    }


@pytest.mark.parametrize("program", WORK, ids=lambda program: program.name)
def test_only_what_ran_is_counted(t, program):
    whole = expected_work(3, range(64))
    for collect in COLLECTIONS:
        run = t.run(program, CF_COLLECT=collect)
        assert "warning" not in run.stderr, run.stderr
        expect_equal(work_of(t, run.folder), whole, f"the work with {collect}")
    for collect in "counts", "memory":
        for mode, threads in (1, range(64)), (2, range(32, 64)):
            sample = t.run(program, CF_COLLECT=collect, MEKONG_PROFILINGMODE=mode)
            expect_equal(work_of(t, sample.folder), expected_work(1, threads), f"mode {mode}")

    # Of the two stores in `leaves`, only the watched accesses have the guarded one.
    total = sum(figures[1] or 0 for figures in whole.values()) + 3 * (64 - 5)
    lines = t.view(run, "line")
    assert sum(int(row["global_bytes"] or 0) for row in lines) == total
    accesses = [row for row in t.view(run, "memory") if row["space"] == "global"]
    assert sum(int(row["bytes"]) for row in accesses) == total + 3 * 5 * 4
    summary = t.counterflow("report", run.folder).stdout
    assert "the global bytes of leaves are missing" in summary, summary
    # Without optimisation, variables are reached through generic pointers.
    generic = any(int(row["generic_bytes"]) for row in t.view(run, "kernel"))
    assert generic or program.name != "work-O0"
    expect_equal("global+generic" in summary, generic, "whether the heading names generic bytes")
    merged = t.folder()
    t.counterflow("merge", run.folder, "-o", merged)
    expect_equal(work_of(t, merged), whole, "the merged work")


def copied_bytes(t, run):
    rows = t.view(run, "opcode")
    return sum(int(row["bytes"]) for row in rows if row["opcode"].startswith("cp.async.bulk"))


@pytest.mark.programs(BULK)
@pytest.mark.gpu
def test_bulk_copies_count_their_sizes(t):
    for collect in COLLECTIONS:
        run = t.run(BULK, CF_COLLECT=collect)
        # Each CTA also fills its tile of 40 KiB.
        shared = 2 * (40 << 10) + 2 * 4096 + 2 * 2048
        assert work_of(t, run.folder) == {"bulk": (0, 4096 + 2 * 2048, shared)}, collect


# The size of each CUtensorMapDataType.
ELEMENT_BYTES = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4]
# The arguments of Bulk.cu, and the bytes that its copy then moves.
TENSOR_COPIES = [
    *((f"parameter {kind} 0 0 32 1 5 1", 160 * size) for kind, size in enumerate(ELEMENT_BYTES)),
    ("global 7 0 0 256 1", 1024),
    ("constant 0 0 0 16 1 256 1 3 1", 16 * 256 * 3),
    ("parameter 7 0 0 4 1 7 2 9 3 11 4 13 8", 4 * 4 * 4 * 3 * 3 * 2),
    ("parameter 7 0 300 8 1 1 1 1 2 1 1", 4 * 8 * 300),
    # Interleaved: 16 or 32 bytes for each pixel, whatever the box says of the channels.
    ("parameter 6 1 0 16 2 3 1 5 1", 16 * 8 * 5),
    ("parameter 7 2 0 8 3 3 2 7 2 2 1", 32 * 3 * 2 * 2),
    ("parameter 7 1 0 8 3 7 2 5 1 2 1 3 1", 16 * 3 * 4 * 5 * 3),
    ("parameter 6 1 20 16 1 1 1 1 1 1 1", 16 * 20),
]


@pytest.mark.parametrize(
    "words, expected",
    [pytest.param(words.split(), size, id=words) for words, size in TENSOR_COPIES],
)
@pytest.mark.programs(BULK)
@pytest.mark.gpu
def test_a_tensor_copy_counts_its_box(t, words, expected):
    for collect in "counts,trace", "memory":
        run = t.run(BULK, *words, CF_COLLECT=collect)
        assert int(run.stdout) == expected, "what the copy wrote"
        assert copied_bytes(t, run) == expected, f"the bytes with {collect}"
    loads = [row for row in t.view(run, "memory") if row["note"] and row["access"] == "ld"]
    assert [int(row["bytes"]) for row in loads] == [expected]


@pytest.mark.programs(BULK)
@pytest.mark.gpu
def test_copies_from_fixed_maps_count_their_boxes(t):
    box = 4 * 32 * 5
    for collect in "counts,trace", "counts", "memory":
        run = t.run(BULK, "fixed", 7, 0, 0, 32, 1, 5, 1, CF_COLLECT=collect)
        assert int(run.stdout) == 16 * box, "what the copies wrote"
        # Each CTA also fills its tile of 40 KiB, and reads it. Each thread makes one atomic.
        _, global_bytes, shared_bytes = work_of(t, run.folder)["fixed"]
        assert global_bytes == 15 * box + 4 * 128, collect
        assert shared_bytes == 16 * box + 4 * (40 << 10), collect
