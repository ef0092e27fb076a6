"""Each probe of examples/probes, in the compiler and in machine code."""

import collections
import json
import re

import pytest
from probed import EXAMPLES, PIECES, SOURCE, both_ways, column, line_of, results


def test_examples_are_short():
    lengths = {path.name: len(path.read_text().splitlines()) for path in EXAMPLES.glob("*.cu")}
    assert len(lengths) == 7 and max(lengths.values()) < 80, lengths


@both_ways(EXAMPLES / "instruction_count.cu")
def test_instruction_count(t, way):
    run, plain = way.run(t, CF_COLLECT="counts"), way.reference(t)
    assert results(run) == results(plain)
    expected = [(r["launch"], r["instructions"], r["kernel"]) for r in t.view(plain, "launch")]
    printed = re.findall(r"launch (\d+) ran (\d+) instructions: (\w+)", run.stdout)
    assert printed == expected, run.stdout + run.stderr
    assert t.view(run, "opcode") == t.view(plain, "opcode"), "the probe itself is not counted"


@both_ways(EXAMPLES / "instruction_count.cu")
def test_a_launch_that_is_not_selected_has_no_hooks(t, way):
    run = way.run(t, CF_LAUNCHES="3")
    (row,) = [row for row in t.view(way.reference(t), "launch") if row["launch"] == "3"]
    assert re.findall(r"launch (\d+) ran (\d+)", run.stdout) == [("3", row["instructions"])]


@both_ways(EXAMPLES / "opcode_histogram.cu")
def test_opcode_histogram(t, way):
    run, plain = way.run(t), way.reference(t)
    assert results(run) == results(plain)
    expected = {row["opcode"]: row["instructions"] for row in t.view(plain, "opcode")}
    assert dict(re.findall(r"opcode (\S+) +(\d+)", run.stdout)) == expected


@both_ways(EXAMPLES / "memory_trace.cu")
def test_memory_trace(t, way):
    run, plain = way.run(t), way.reference(t, CF_COLLECT="memory")
    assert results(run) == results(plain)
    rows = [line.split() for line in (run.folder / "memory_trace.txt").read_text().splitlines()]
    moved = collections.Counter()
    for _, _, what, _, width, place in rows:
        moved[what, place] += int(width)
    expected = collections.Counter()
    for row in t.view(plain, "memory"):
        if row["space"] == "global":
            expected[row["access"], f"{row['file']}:{row['line']}"] += int(row["bytes"])
    assert moved == expected
    start = int(re.search(r"result fill \w+ at (\w+)", run.stdout)[1], 16)
    filled = [row for row in rows if row[5].endswith(f":{line_of('filled')}")]
    offsets = {128 * int(row[0]) + int(row[1]): int(row[3], 16) - start for row in filled}
    assert offsets == {thread: 4 * thread for thread in range(1000)}


@both_ways(EXAMPLES / "first_nan.cu")
def test_first_nan(t, way):
    clean = way.run(t)
    assert results(clean) == results(way.reference(t))
    assert clean.stdout.endswith("no NaN was made\n")
    last = way.run(t, "spoil").stdout.splitlines()[-1]
    assert re.fullmatch(rf"first NaN: \S*{SOURCE.name}:{line_of('planted')}, by \w+ in spoil", last)


@both_ways(EXAMPLES / "first_nan.cu", PIECES)
@pytest.mark.parametrize("kind", ["half", "pair", "brain", "power"])
def test_first_nan_of_any_type(t, way, kind):
    last = way.run(t, kind).stdout.splitlines()[-1]
    assert f"{PIECES.name}:{line_of(kind, PIECES)}, " in last


@both_ways(EXAMPLES / "block_timeline.cu")
def test_block_timeline(t, way):
    run = way.run(t)
    assert results(run) == results(way.reference(t))
    events = json.loads((run.folder / "block_timeline.json").read_text())
    ctas = collections.Counter((event["name"], event["args"]["cta"]) for event in events)
    expected = {("wander", 0): 1}
    for cta in range(8):
        expected |= {("fill", cta): 1, ("blend", cta): 2}
    assert ctas == expected
    assert all(0 <= event["dur"] < 1e6 for event in events)
    ends = [event["ts"] + event["dur"] for event in events if event["name"] == "fill"]
    assert max(ends) <= min(event["ts"] for event in events if event["name"] == "wander")


@both_ways(EXAMPLES / "redundant_stores.cu")
@pytest.mark.parametrize("collect", ["probe", "counts"])
def test_redundant_stores(t, way, collect):
    run = way.run(t, CF_COLLECT=collect)
    assert results(run) == results(way.reference(t))
    filled, blended = line_of("filled"), line_of("blended")
    only = ["--kernel", "fill|blend"]
    assert column(t, run, "Stores", *only) == {filled: 1000, blended: 2000}
    # A quarter of the zeros stay, and the second blend changes nothing.
    assert column(t, run, "Redundant", *only) == {filled: 250, blended: 1000}
    text = t.counterflow("annotate", run.folder).stdout
    assert re.search(r"Stores +Redundant +line", text)
    assert re.search(rf"1,000 +250 +{filled} +X\[I\]", text)
    page = t.counterflow("html", run.folder, "-o", "-").stdout
    assert '"counters":["Stores","Redundant"]' in page and ",1000,250]" in page


@both_ways(EXAMPLES / "bit_flip.cu")
def test_bit_flip(t, way):
    plain = results(way.reference(t))
    assert results(way.run(t, FLIP_LAUNCH=9)) == plain
    # Thread 998 multiplies once, and the hash weighs its value by 31.
    run = way.run(t, FLIP_THREAD=998, FLIP_BIT=3)
    assert int(results(run)["fill"], 16) == (int(plain["fill"], 16) + 31 * 8) % 2**32
    (line,) = re.findall(r"flipped bit 3 of the \w+ at \S+:(\d+)", run.stdout)
    assert int(line) == line_of("filled")
