"""Edits whose effects show only along the paths through a function."""

import re

import pytest
from harness import Program
from machine_code import (
    FIELD,
    HOPPER,
    LINKED_PROGRAM,
    NVCC,
    NVCC_CUBINS,
    Disassembly,
    Editor,
    after,
    line_of,
    sections,
    words,
)

pytestmark = pytest.mark.cpu

SPECIAL = Program(
    "special", steps=[f"{NVCC} -cubin -arch=sm_90a {{here}}/Inputs/Hopper.cu -o special"]
)
NESTED = Program("nested", steps=["{nvcc} -rdc=true {here}/Inputs/Nested.cu -o nested"])


@pytest.mark.programs(SPECIAL)
def test_a_jump_gets_the_table_that_it_loads_from(t):
    editor = Editor(t, SPECIAL, "--kernel", "^tables")
    # The jumps stay, and their loads change places.
    first, second = re.findall(r"c\[0x2\]\[R\d+(.*?)\]", editor.text)
    assert {first, second} == {"", "+0x8"}
    swapped = re.sub(
        r"(c\[0x2\]\[R\d+)(.*?)\]", lambda m: m[1] + ("]" if m[2] else "+0x8]"), editor.text
    )
    old = words(sections(editor.file)[".nv.constant2.tables"])
    assert words(sections(editor.edit(swapped))[".nv.constant2.tables"]) == old[2:] + old[:2]


@pytest.mark.programs(SPECIAL)
def test_setmaxnreg_bounds_the_registers_of_each_path(t):
    editor = Editor(t, SPECIAL, "--kernel", "^roles")
    path = editor.edit(after(after(editor.text, "0x111", "MOV R37, RZ"), "0x222", "MOV R229, RZ"))
    assert Disassembly(t, path).registers("roles") == Disassembly(t, editor.file).registers("roles")
    (problem,) = editor.insert(after(editor.text, "0x111", "MOV R38, RZ"), status=2).problems
    assert "R38 is out of range: setmaxnreg leaves a warp 40 registers" in problem


@pytest.mark.programs(SPECIAL)
def test_setmaxnreg_cannot_be_lowered_below_the_code_behind_it(t):
    editor = Editor(t, SPECIAL, "--kernel", "^roles")
    wide = Editor(t, editor.edit(after(editor.text, "0x222", "MOV R143, RZ")), "--kernel", "^roles")
    (problem,) = wide.insert(wide.text.replace(" 0xe8 ;", " 0x60 ;"), status=2).problems
    assert "R143 is out of range: setmaxnreg leaves a warp 96 registers" in problem


@pytest.mark.programs(SPECIAL)
def test_a_jump_must_keep_its_targets(t):
    editor = Editor(t, SPECIAL, "--kernel", "^tables")
    text = re.sub(r'\(\*".*?"\*\)', "", editor.text, count=1)
    assert "this jump needs its" in editor.insert(text, status=2).problems[0]


@pytest.mark.programs(NVCC_CUBINS["80"])
def test_the_base_of_a_return_address_stays_on_its_lepc(t):
    editor = Editor(t, NVCC_CUBINS["80"], "--kernel", "^mixed")
    text = re.sub(r"(\.L_pc\w+:\n)", r"\1MOV R40, RZ\n", editor.text)
    code = Disassembly(t, editor.edit(text)).code["mixed"]
    (counter,) = [16 * n for n, line in enumerate(code) if line.startswith("LEPC")]
    assert "MOV R40, RZ" in code and f"MOV R20, {counter:#x}" in code


@pytest.mark.programs(SPECIAL)
def test_a_product_with_registers_assembles_from_its_text(t):
    editor = Editor(t, SPECIAL, "--kernel", "^product")
    assert re.search(r"\]  HGMMA\S+ R\d+, R\d+, gdesc", editor.text)
    editor.edit(FIELD.sub("", editor.text))


@pytest.mark.programs(HOPPER)
def test_code_that_runs_on_or_cannot_return_gets_a_warning(t):
    editor = Editor(t, HOPPER, "--kernel", "^call")
    text = re.sub(r"(CALL.REL.NOINC `.*\n)", r"\1BREV R30, R30\n", editor.text)
    assert f"and so not to line {line_of(text, 'BREV')}" in editor.insert(text).problems[0]
    text = after(editor.text, "0x2224", "CALL.REL.NOINC `($call$_Z6secondj)")
    assert any(
        "a call needs a label behind it" in problem for problem in editor.insert(text).problems
    )

    editor = Editor(t, HOPPER, "--kernel", "^add")
    (problem,) = editor.insert(re.sub(r".*EXIT.*\n", "", editor.text)).problems
    assert problem.startswith(f"k.sass:{line_of(editor.text, 'STG')}: warning: the code can run on")

    text = re.sub(r".*EXIT.*\n", ".L_again: BRA `(.L_again)\nEXIT\n", editor.text)
    assert "no path leads from this line to an EXIT" in editor.insert(text).problems[0]
    editor = Editor(t, HOPPER, "--kernel", "^call")
    text = re.sub(r".*RET\.REL.*\n", "", editor.text, count=1)
    assert "the code can run on" in editor.insert(text).problems[0]


@pytest.mark.programs(LINKED_PROGRAM)
def test_a_function_that_the_linker_has_not_reckoned_with_cannot_be_called(t):
    editor = Editor(t, LINKED_PROGRAM, "--kernel", "^jump")
    text = editor.text.replace("`(_Z6choosejj)", "`(_Z5firstj)")
    assert "_Z5firstj cannot be named here" in editor.insert(text, status=2).problems[0]


@pytest.mark.programs(NVCC_CUBINS["80"], HOPPER)
@pytest.mark.parametrize(
    ("arch", "address"),
    [("80", "[R22.64]"), ("80", "[R22.64] ; desc[UR4]"), ("90a", "desc[UR4][R22.64]")],
)
def test_a_descriptor_must_be_loaded_before_it_is_taken(t, arch, address):
    editor = Editor(t, NVCC_CUBINS[arch], "--kernel", "^loop")
    text = editor.text.replace("    [B", f"LDG.E R20, {address}\n    [B", 1)
    assert "may not be loaded yet" in editor.insert(text, status=2).problems[0]


@pytest.mark.programs(HOPPER)
def test_any_one_field_can_be_removed_without_harm_to_the_others(t):
    editor = Editor(t, HOPPER, "--kernel", "^mixed")
    lines = editor.text.splitlines(keepends=True)
    for first in range(3):
        editor.edit(
            "".join(FIELD.sub("", line) if n % 3 == first else line for n, line in enumerate(lines))
        )


@pytest.mark.programs(NESTED)
def test_nvidias_device_runtime_is_left_alone(t):
    assert sorted(re.findall(r"^\.function (.*)", Editor(t, NESTED).text, re.MULTILINE)) == [
        "child",
        "parent",
    ]
