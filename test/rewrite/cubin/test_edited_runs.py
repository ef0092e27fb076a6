"""Edited kernels compute what the edit says. Without a GPU, the edits must still go in."""

import re

import pytest
from harness import Program
from machine_code import FIELD, LINKED_PROGRAM, NVCC_PROGRAM, PROFILED_PROGRAM, Editor, after

each_program = pytest.mark.parametrize(
    "program", [NVCC_PROGRAM, LINKED_PROGRAM, PROFILED_PROGRAM], ids=lambda program: program.name
)

# As in Inputs/Edits.cu.
THREADS = range(64)
COUNT = 6
MASK = 2**32 - 1


def results(run):
    return {
        name: list(map(int, values)) for name, *values in map(str.split, run.stdout.splitlines())
    }


def add(constant):
    """R40 is in no kernel, and POPC has a result that must be waited for."""
    return [f"MOV R40, {2**constant - 1:#x}", "POPC R41, R40", "IMAD {0}, R41, 0x1, {0}"]


def loop(thread, added=0):
    value = 100 + thread
    for _ in range(COUNT + thread % 3):
        value = ((value * 3 & MASK) ^ 0x1111) + added & MASK
    return value


@each_program
def test_a_changed_opcode_and_additions_to_a_loop_a_call_and_a_switch(t, program):
    editor = Editor(t, program)
    text, count = re.subn(
        r"(\.function add\n.*?)FADD", r"\1FMUL", editor.text, count=1, flags=re.DOTALL
    )
    assert count == 1
    constants = ["0x1111", "0x2221", "0x2222", "0x2223", "0x2224", "0x3330", "0x3331", "0x3332"]
    for number, constant in enumerate(constants, 1):
        text = after(text, constant, *add(number))
    path = editor.edit(text)
    if not t.on_gpu:
        return

    def call(thread):
        def first(value):
            return (value ^ 0x2221) + 2 + 5

        def second(value):
            return ((value ^ 0x2222) + 3) * 7

        return ([first, second][thread % 2](first((100 + thread ^ 0x2223) + 4)) ^ 0x2224) + 5

    def jump(thread):
        value = (100 + thread ^ 0x3330) + 6
        return [(value ^ 0x3331) + 7, value * 0x3332 + 8, value + 0x3333][thread % 3]

    assert results(t.run(path)) == {
        "add": [thread * COUNT for thread in THREADS],
        "loop": [loop(thread, added=1) for thread in THREADS],
        "call": [call(thread) for thread in THREADS],
        "jump": [jump(thread) for thread in THREADS],
        "mixed": results(t.run(program))["mixed"],
    }


@each_program
def test_kernels_with_no_control_fields_compute_as_before(t, program):
    editor = Editor(t, program)
    path = editor.edit(FIELD.sub("", editor.text))
    assert path.read_bytes() != editor.file.read_bytes()
    if t.on_gpu:
        expected = results(t.run(program))
        assert expected["loop"] == [loop(thread) for thread in THREADS]
        assert results(t.run(path)) == expected


TUNE = Program("tune", steps=["{nvcc} -lineinfo {here}/../../../examples/tune.cu -o tune"])


@pytest.mark.alone
@pytest.mark.programs(TUNE)
def test_the_edit_of_the_tuning_guide(t):
    editor = Editor(t, TUNE)
    first, *later = re.finditer(
        r"^ +\[B.*?\] +LDG.E (R\d+), (.*?) ;.*\n", editor.text, re.MULTILINE
    )
    assert len(later) == 3
    text, moved = editor.text, ""
    for number, load in reversed(list(enumerate(later, 16))):
        use = rf"\[B.*?\] +FADD (R\d+), {load[1]}, {load[1]} ;"
        rest = re.sub(use, rf"FADD \1, R{number}, R{number} ;", text[load.end() :], count=1)
        text = text[: load.start()] + rest
        moved = f"LDG.E R{number}, {load[2]} ;\n{moved}"
    run = editor.insert(text[: first.end()] + moved + text[first.end() :])
    assert run.problems == [] and "21 registers" in run.stderr
    if t.on_gpu:
        lines = [t.run(program).stdout for program in (TUNE, run.path)]
        checksum = sum(2 * (index % 1000) * (index % 7) for index in range(1 << 24))
        assert [line.split(",")[0] for line in lines] == [f"checksum {checksum}"] * 2
        t.note(" before, and ".join(line.split(", ")[1].strip() for line in lines))


@pytest.mark.gpu
@pytest.mark.programs(PROFILED_PROGRAM)
@pytest.mark.parametrize("collect", ["counts,trace", "memory"])
def test_an_edited_kernel_runs_as_edited_and_is_not_counted(t, collect):
    editor = Editor(t, PROFILED_PROGRAM)
    run = t.run(editor.edit(after(editor.text, "0x1111", *add(1))), CF_COLLECT=collect)
    assert results(run)["loop"] == [loop(thread, added=1) for thread in THREADS]
    assert "its machine code was edited" in run.stderr
    assert run.launches_of("loop") == [] and len(run.launches_of("jump")) == 1
