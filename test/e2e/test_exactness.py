"""Counts, listings, traces and results, against plain clang and the oracle.

On a GPU the oracle runs beside the product. On the CPU its totals come from recordings/.
"""

import re
from collections import Counter

import pytest
from harness import expect_equal
from oracle.plain_ptx import Module, callee
from oracle.reference import (
    SAMPLING_MODES,
    count_with_oracle,
    read_recording,
    recording_header,
    summary,
)
from oracle.replay import check_trace
from shapes import SHAPES

ENDS_BLOCK = ("bra", "brx", "ret", "exit")
# These kernels use approximate instructions, or have products that only ptxas fuses.
OTHER_BITS_ON_CPU = ("approximate", "productBesideExit")


def reachable(module, names):
    """The functions that direct calls lead to, and whether any call on the way is indirect."""
    found, pending, indirect = set(), list(names), False
    while pending:
        name = pending.pop()
        indirect |= name.startswith("%")
        if name in module.functions and name not in found:
            found.add(name)
            pending += [callee(i) for i in module.functions[name].instructions if i.kind == "call"]
    return found, indirect


def address_taken(module):
    text = re.sub(r"\bcall(\.uni)?\s[^;]*;|\.(func|entry)\s[^;{]*", "", module.text)
    words = set(re.findall(r"[\w$]+", text))
    return [name for name, f in module.functions.items() if name in words and not f.is_kernel]


def check_listing(module, kernel, blocks):
    listed = {}
    for label, opcodes in blocks:
        listed.setdefault(label.split(":")[0] if ":" in label else kernel, []).extend(opcodes)
        assert not any(opcode.split(".")[0] in ENDS_BLOCK for opcode in opcodes[:-1]), label
    expect_equal(next(iter(listed)), kernel, "the first function")
    for name, opcodes in listed.items():
        plain = [instruction.opcode for instruction in module.functions[name].instructions]
        expect_equal(opcodes, plain, f"the listing of {name}")
    least, indirect = reachable(module, [kernel])
    most, _ = reachable(module, [kernel, *(address_taken(module) if indirect else [])])
    assert least <= set(listed) <= most, f"{kernel} lists {sorted(listed)}"


def check_traces(module, traced, middle_warps):
    for launch, warp in zip(traced.launches, middle_warps):
        trace = launch.trace
        issued = Counter(line.opcode for line in trace)
        executed = warp.opcodes
        # Each issue serves at least one lane, and at most all of them.
        wrong = [o for o in issued | executed if not issued[o] <= executed[o] <= 32 * issued[o]]
        assert not wrong, f"{launch}: {[(o, issued[o], executed[o]) for o in wrong]}"
        if launch.threads == 1:
            expect_equal(issued, executed, f"the trace of {launch}")
            check_trace(module, launch.name, trace)


def check_ticks(opcode_totals, results):
    counted = [sum(n for o, n in totals.items() if ".inc." in o) for totals in opcode_totals]
    expect_equal(counted, [int(line.split()[1]) for line in results.splitlines()], "ticks")


def check_against_gpu(t, plain, module, runs):
    expected = t.run(plain).stdout.splitlines()
    oracle = count_with_oracle(t, plain, module)
    faults = []
    for title, run in runs.items():
        expect_equal(run.stdout.splitlines(), expected, f"the results with {title}")
        if len(run.launches) != len(oracle):
            faults.append(f"with {title}, rows are missing: {run.comments}")
            continue
        expect_equal([row.name for row in run.launches], [name for name, _ in oracle], "kernels")
        for launch, (_, totals) in zip(run.launches, oracle):
            try:
                expect_equal(launch.opcodes, totals[launch.mode], f"{title}: {launch}")
            except AssertionError as fault:
                faults.append(str(fault))
    assert not faults, "\n".join([f"{len(faults)} launches differ", *faults[:4]])


def check_against_recording(rows, runs):
    for title, run in runs.items():
        actual, expected = {}, {}
        assert len(run.launches) == len(rows), "the number of launches"
        for launch, line, row in zip(run.launches, run.stdout.splitlines(), rows):
            compared = 2 if row[0].startswith(OTHER_BITS_ON_CPU) else 3
            key = f"row {launch.number}"
            actual[key] = [*line.split()[:compared], summary(launch.opcodes)]
            expected[key] = [*row[:compared], row[3 + launch.mode]]
        expect_equal(actual, expected, f"with {title}, the run")


@pytest.mark.parametrize(
    "program, plain, sources",
    [
        pytest.param(program, plain, sources, id=case, marks=[pytest.mark.gpu] if gpu_only else [])
        for case, (program, plain, sources, gpu_only) in SHAPES.items()
    ],
)
def test_matches_the_oracle(t, program, plain, sources):
    module = Module(t.path(plain, "plain.ptx"))
    runs = {"traces": t.run(program)}
    for mode in SAMPLING_MODES:
        run = runs[f"mode {mode}"] = t.run(program, CF_COLLECT="counts", MEKONG_PROFILINGMODE=mode)
        assert {launch.mode for launch in run.launches} == {mode}, "the sampling modes"

    recording = read_recording(plain.name, recording_header(module, sources))
    if t.on_gpu:
        check_against_gpu(t, plain, module, runs)
    elif recording:
        check_against_recording(recording, runs)

    for run in (runs["traces"], runs["mode 0"]):
        check_ticks([launch.opcodes for launch in run.launches], run.stdout)
    for kernel, blocks in runs["traces"].kernels.items():
        check_listing(module, kernel, blocks)
    check_traces(module, runs["traces"], runs["mode 2"].launches)
    assert t.on_gpu or recording, (
        "the oracle's recording is of other PTX; see docs/internals/testing.md"
    )


@pytest.mark.parametrize(
    "plain, sources",
    [
        pytest.param(shape.plain, shape.sources, id=case)
        for case, shape in SHAPES.items()
        if not shape.gpu_only
    ],
)
@pytest.mark.gpu
def test_oracle_is_sound(t, plain, sources):
    """Checks the oracle without the product. With --keep, renews the recording."""
    module = Module(t.path(plain, "plain.ptx"))
    results = t.run(plain).stdout
    oracle = [totals for _, totals in count_with_oracle(t, plain, module)]
    check_ticks([totals[0] for totals in oracle], results)
    rows = [[*line.split(), *map(summary, o)] for line, o in zip(results.splitlines(), oracle)]
    header = recording_header(module, sources)
    t.keep(f"recordings/{plain.name}.txt", "\n".join([header, *map(" ".join, rows), ""]))
    if recording := read_recording(plain.name, header):
        expect_equal(rows, recording, "the recording")
    else:
        t.note("no recording of this PTX")
