"""What users may type, and what they are told when it is wrong."""

import re

import pytest
from machine_code import (
    FIELD,
    HOPPER,
    NVCC_CUBINS,
    NVCC_PROGRAM,
    RELOCATABLE,
    Disassembly,
    Editor,
    after,
    line_of,
    sections,
    tool,
    words,
)

pytestmark = [pytest.mark.cpu, pytest.mark.programs(HOPPER)]

# None of these forms is in Edits.cu's `loop`, and several are in no seed.
NEW_FORMS = [
    "BREV R20, R7",
    "FLO.U32.SH R20, ~R7",
    "S2R R20, SR_LANEID",
    "S2R R20, SR_GEMASK",
    "MUFU.TANH R20, -|R7|",
    "FFMA.FTZ.RZ.SAT R20, -R7, 0.15625, |R21|",
    "FMUL.M4.RM R20, R7, c[0x0][0x20]",
    "DFMA.RP R20, R22, -2.5, R24",
    "HFMA2 R20, R7.H0_H0, -1.5, 0.25, R21",
    "F2I.S64.F64.CEIL R20, R22",
    "@!P3 ISETP.LE.U32.XOR P1, P2, R7, 0x7ff, !P4",
    "SHF.L.W.U32.HI R20, R7, R21, R22",
    "SHFL.UP P1, R20, R7, 0x3, RZ",
    "LDS.S16 R20, [R7+-0x6]",
    "ATOMS.MAX.S32 R20, [R7+0x8], R21",
    "LDL.LU.128 R20, [R22+0x10]",
    "VOTE.ALL R20, P1, !P2",
]


def loop(t, file=HOPPER):
    return Editor(t, file, "--kernel", "^loop")


def code_of(t, path, function="loop"):
    return Disassembly(t, path).code[function]


def behind_marker(code, count):
    start = next(n for n, text in enumerate(code) if "0x1111" in text) + 1
    return [text for text in code[start:] if text != "NOP"][:count]


@pytest.mark.parametrize("file", [NVCC_CUBINS["75"], HOPPER], ids=["75", "90"])
def test_forms_that_the_kernel_lacks_read_back_as_written(t, file, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    editor = loop(t, file)
    text = after(editor.text, "0x1111", *NEW_FORMS)
    cold = editor.edit(text)
    found = [
        line.replace(".reuse", "")
        for line in code_of(t, cold)
        if line not in ["NOP", "@!PT LDS RZ, [RZ]"]
    ]
    assert behind_marker(found, len(NEW_FORMS)) == NEW_FORMS
    # The cache changes no bit, even when it is damaged.
    assert editor.edit(text).read_bytes() == cold.read_bytes()
    (cache,) = (tmp_path / "counterflow" / "forms").iterdir()
    cache.write_bytes(cache.read_bytes()[:-9])
    assert editor.edit(text).read_bytes() == cold.read_bytes()


@pytest.mark.parametrize("file", [NVCC_CUBINS["75"], HOPPER], ids=["75", "90"])
def test_a_lone_carry_is_the_first(t, file, tmp_path, monkeypatch):
    """nvdisasm prints it alike in both places. ptxas puts it into bits 81 to 83."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    editor = loop(t, file)
    edited = editor.edit(after(editor.text, "0x1111", "IADD3 R20, P5, R7, -0x8, RZ"))
    place = code_of(t, edited).index("IADD3 R20, P5, R7, -0x8, RZ")
    third = words(sections(edited)[".text.loop"])[4 * place + 2]
    assert (third >> 17 & 7, third >> 20 & 7) == (5, 7)


def test_names_and_other_spellings_mean_the_same(t):
    editor = loop(t)
    plain = [
        "MOV R20, c[0x0][0x214]",
        "@P1 IADD3 R21, R20, -0x10, RZ",
        "FADD R21, R21, 0.10000000149011611938",
    ]
    named = [
        ".name high = R20",
        ".name flag = P1",
        "MOV high, param0+4;",
        "here: @flag IADD3\tR21,high, -16 , RZ /* note */",
        "FADD R21, R21, 0.1 // note",
    ]
    labelled = [plain[0], "there:", *plain[1:]]
    results = [editor.edit(after(editor.text, "0x1111", *lines)) for lines in (labelled, named)]
    assert results[0].read_bytes() == results[1].read_bytes()
    assert behind_marker(code_of(t, results[1]), 3) == plain


def test_any_editor_may_have_saved_the_text(t):
    editor = loop(t)
    text = after(editor.text, "0x1111", "BREV {0}, {0}")
    expected = editor.edit(text).read_bytes()
    windows = text.replace("\n", "\r\n")
    for saved in [windows.encode("utf-8-sig"), windows.encode("utf-16"), text.rstrip().encode()]:
        assert editor.edit(saved).read_bytes() == expected


def test_the_register_count_and_barriers_follow(t):
    editor = loop(t)
    lines = ["LDS.128 R40, [RZ]", "BAR.SYNC.DEFER_BLOCKING 0x3", "S2R R20, SR_CTAID.Z"]
    path = editor.edit(after(editor.text, "0x1111", *lines))
    assert Disassembly(t, path).registers("loop") == 43 + 3
    info = (
        t.run(tool("cuobjdump"), "-elf", path).stdout.split("\n.nv.info.loop")[1].split("\n.nv")[0]
    )
    assert re.search(r"EIATTR_NUM_BARRIERS\s+Format:\s+\w+\s+Value:\s+0x4\b", info)
    assert "EIATTR_CTAIDZ_USED" in info

    # And back down.
    again = Editor(t, path, "--kernel", "^loop")
    shrunk = again.edit(again.text.replace("LDS.128 R40", "LDS.128 R24"))
    assert Disassembly(t, shrunk).registers("loop") == 27 + 3


def test_registers_cannot_outgrow_launch_bounds(t):
    editor = Editor(t, HOPPER, "--kernel", "^mixed")
    # 1,024 threads can have 64 each.
    editor.edit(editor.text.replace("    [B", "MOV R61, RZ\n    [B", 1))
    run = editor.insert(editor.text.replace("    [B", "MOV R62, RZ\n    [B", 1), status=2)
    assert "with 65 registers, mixed could not be launched with the 1024 threads" in run.problems[0]


def test_a_jump_table_can_get_other_targets(t):
    editor = Editor(t, HOPPER, "--kernel", "^jump")
    first, second, third = re.search(r'TARGETS (.*)"', editor.text)[1].split(",")
    old = sections(editor.file)[".nv.constant2.jump"]
    path = editor.edit(editor.text.replace(f"{first},{second},{third}", f"{third},{first},{first}"))
    assert sections(path)[".nv.constant2.jump"] == old[8:12] + old[:4] + old[:4]


@pytest.mark.programs(RELOCATABLE["90"])
def test_a_new_line_can_name_a_symbol(t):
    editor = loop(t, RELOCATABLE["90"])
    lines = ["MOV R20, 32@lo(Bias)", "MOV R21, 32@hi((Functions + 0x8))"]
    assert behind_marker(code_of(t, editor.edit(after(editor.text, "0x1111", *lines))), 2) == lines


@pytest.mark.programs(NVCC_CUBINS["80"])
def test_a_new_access_of_sm_80_takes_its_neighbours_descriptor(t):
    editor = loop(t, NVCC_CUBINS["80"])
    descriptor = re.search(r"LDG.* ; (desc\[UR\d+\])", editor.text)[1]
    path = editor.edit(after(editor.text, "0x1111", "LDG.E R20, [R22.64+0x44]"))
    assert f"LDG.E R20, [R22.64+0x44] ; {descriptor}" in Editor(t, path).text


def test_bits_that_no_text_gives_are_written_raw(t):
    data = bytearray(t.path(HOPPER).read_bytes())
    code = code_of(t, t.path(HOPPER))
    index = next(n for n, text in enumerate(code) if text.startswith("@") and "BRA" in text)
    # A branch does not show bit 100.
    data[data.index(sections(t.path(HOPPER))[".text.loop"]) + 16 * index + 12] ^= 0x10
    odd = t.folder() / "odd.cubin"
    odd.write_bytes(data)
    assert code_of(t, odd) == code

    assert f"loop+{16 * index:#06x}" in t.counterflow("cubin", "check", odd, status=1).stdout
    editor = Editor(t, odd, "--kernel", "^loop")
    assert re.search(
        r"^ +\.raw 0x\w{32} `\(\.L_\w+\) ; +// .* raw, since .*BRA", editor.text, re.MULTILINE
    )
    assert editor.insert(editor.text).path.read_bytes() == data
    # It keeps that bit, and its target, when code moves.
    moved = editor.edit(after(editor.text, "0x1111", "[B------:R-:W-:-:S01] NOP"))
    view = Disassembly(t, moved)
    old = Disassembly(t, odd)
    label = re.search(r"\.L_x_\d+", code[index])[0]
    assert (
        view.labels[re.search(r"\.L_x_\d+", view.code["loop"][index])[0]] == old.labels[label] + 16
    )
    assert sections(moved)[".text.loop"][16 * index + 12] & 0x10


@pytest.mark.parametrize("arch", NVCC_CUBINS.values(), ids=NVCC_CUBINS)
def test_all_control_fields_can_be_left_out(t, arch):
    editor = Editor(t, arch)
    path = editor.edit(FIELD.sub("", editor.text))
    old, new = (Disassembly(t, file).code["mixed"] for file in (editor.file, path))
    opcodes = [
        [re.match(r"(@\S+ )?\S+", line)[0] for line in code if line != "NOP"] for code in (old, new)
    ]
    assert opcodes[0] == opcodes[1]


def test_fields_are_kept_and_waits_go_between(t):
    editor = loop(t)
    path = editor.edit(after(editor.text, "0x1111", "POPC {0}, {0}"))

    def lines(text):
        found = re.findall(r"^ +(\[B.*?\])  (.*?) ;", text, re.MULTILINE)
        return [(field, re.sub(r"\.L_\w+", "", code)) for field, code in found]

    new = lines(loop(t, path).text)
    kept = [line for line in new if not re.match("NOP|POPC", line[1])]
    assert kept == [line for line in lines(editor.text) if line[1] != "NOP"]
    barrier = next(re.search(r":W(\d)", field)[1] for field, code in new if code.startswith("POPC"))
    # The next trip and the store both need its result.
    assert sum(code == "NOP" and barrier in field[2:8] for field, code in new) >= 1


@pytest.mark.parametrize(
    ("first", "second", "advice"),
    [
        ("[B------:R-:W-:-:S01] FADD R20, R7, R7", "FMUL R21, R20, R7", "use R20 .* 3 cycles more"),
        ("[B------:R-:W4:-:S02] POPC R20, R30", "MOV R21, R20", "use R20 .* wait for barrier 4"),
        ("[B------:R-:W-:-:S02] STS [R20], R21", "MOV R21, RZ", "overwrite R21 .* a read barrier"),
        (
            "[B------:R-:W-:-:S05] ISETP.EQ.AND P5, PT, R30, RZ, PT",
            "@P5 NOP",
            "use P5 .* 8 cycles more",
        ),
    ],
)
def test_a_hazard_between_written_fields_names_both_lines(t, first, second, advice):
    editor = loop(t)
    text = after(editor.text, "0x1111", first, f"[B------:R-:W-:Y:S15] {second}")
    earlier = line_of(text, first)
    run = editor.insert(text)
    expected = rf"k.sass:{earlier + 1}: warning: line {earlier + 1} may {advice}"
    (warning,) = [line for line in run.problems if re.match(expected, line)]
    assert f"before line {earlier} has" in warning
    assert first.replace("] ", "]  ") in loop(t, run.path).text


def test_bank_conflicts_are_listed(t):
    editor = loop(t)
    # The last takes R28 from the reuse cache.
    lines = ["FFMA R20, R22, R24, R26", "FFMA R23, R28, R31, R32", "FFMA R21, R28, R34, R36"]
    text = after(editor.text, "0x1111", *lines)
    run = editor.insert(text, "--bank-conflicts")
    assert run.problems == [
        f"k.sass:{line_of(text, 'R22, R24')}: note: R22, R24 and R26 are in one bank"
    ]
    assert "FFMA R23, R28.reuse, R31, R32" in code_of(t, run.path)
    listed = t.counterflow(
        "cubin", "check", run.path, "--kernel", "^loop", "--bank-conflicts"
    ).stdout
    assert "FFMA R20, R22, R24, R26 ; R22, R24 and R26 are in one bank" in listed


SYNTAX_ERRORS = {
    "MOV R300, R1": "no register R300",
    "MOV R1,, R2": "an operand is missing",
    "LDG.E R1, [R2": "']' is missing",
    "MOV R1, 0x1FFFFFFFFFFFFFFFF": "out of range",
    "MOV R1, R2; MOV R2, R1": "one instruction on each line",
    "[B------:R-:W7:-:S01] NOP": "a barrier is 0 to 5",
    "[B------:R-:W-:-:S16] NOP": "a stall is 0 to 15",
    "[B------:R-:W-:-:S13] NOP": "needs a Y",
    "[S04] NOP": "a control field looks like",
    "loop: NOP": "the label loop stands twice",
    ".name R3 = R4": "R3 cannot be a name",
    ".section x": "unknown directive .section",
    ".raw 0x12": "32 hexadecimal digits",
}
ENCODING_ERRORS = {
    "FROB R1, R2": "unknown opcode FROB",
    "FADD R1, R2": "no FADD with these modifiers and operands; the closest is like",
    "POPC R1, P0": "no POPC with these modifiers and operands",
    "MOV R1, 0x100000000": "0x100000000 is out of range for operand 2 of MOV",
    "MOV R1, 1.5": "1.5 is out of range",
    "MOV R1, UR63": "the last is UR62",
    "MOV R1, c[0x0][0x211]": "a multiple of 4",
    "LDS R1, [R2+0x800000]": "from -0x800000 to 0x7fffff",
    "DADD R2, R4, 0.1": "a double whose lower 32 bits are 0",
    "FADD R2, R4, 1e39": "1e39 is out of range",
    "FADD R2, R4, -0x0": "-0x0 is out of range",
    "LDG.E R2, [R4.64]": "names its descriptor, as in desc[UR4][R2.64]",
    "MOV R1, -R2": "operand 2 of MOV cannot have a minus",
    "LDS.64 R3, [R2]": "R3 stands for 2 registers",
    "BRA `(.L_nowhere)": "the label .L_nowhere is missing",
    "BRA 0x40": "BRA takes a label",
    ".raw 0xffffffffffffffffffffffffffffffff": "no instruction with these bits",
}
LATE_ERRORS = {
    "@UP0 FADD R4, R2, R3": "it would become @P0 FADD",
    "@UP1 IADD3 R0, PT, R0, 1, RZ": "it would become @P1 IADD3",
}
LINK_ERRORS = {"MOV R1, 32@lo(Nothing)": "Nothing is neither a label"}


@pytest.mark.parametrize("errors", [SYNTAX_ERRORS, ENCODING_ERRORS, LATE_ERRORS, LINK_ERRORS])
def test_each_error_has_its_line_and_cause_and_nothing_is_written(t, errors):
    editor = loop(t)
    text = after(editor.text, "0x1111", *errors)
    run = editor.insert(text, status=2)
    assert len(run.problems) == len(errors)
    for number, (problem, cause) in enumerate(
        zip(run.problems, errors.values()), line_of(text, "0x1111") + 1
    ):
        assert problem.startswith(f"k.sass:{number}: error: ") and cause in problem
    assert not run.path.exists()


@pytest.mark.programs(NVCC_PROGRAM, NVCC_CUBINS["80"])
def test_a_text_must_fit_its_file(t):
    editor = loop(t)
    for text, cause in [
        (editor.text.replace(".function loop", ".function hoop"), "the file has no function hoop"),
        (editor.text.replace("sm_90a", "sm_80"), "no function loop for sm_80"),
        (editor.text + editor.text, "this function stands on line"),
        ("NOP\n", "k.sass:1: error: a .function line must come first"),
        ("// nothing\n", "k.sass has no .function"),
        (editor.file.read_bytes(), "k.sass is no text"),
    ]:
        assert cause in editor.insert(text, status=2).stderr


def test_inputs_are_never_overwritten_and_damage_is_named(t):
    folder = t.folder()
    data = t.path(HOPPER).read_bytes()
    (folder / "a.cubin").write_bytes(data)
    (folder / "link").symlink_to("a.cubin")
    t.counterflow("cubin", "extract", "a.cubin", "--kernel", "^add", "-o", "a.sass", cwd=folder)
    for line in [
        ["extract", "a.cubin", "-o", "link"],
        ["insert", "a.sass", "link", "-o", "a.cubin"],
    ]:
        assert "is an input" in t.counterflow("cubin", *line, cwd=folder, status=2).stderr
    assert (folder / "a.cubin").read_bytes() == data

    (folder / "cut.cubin").write_bytes(data[: len(data) // 2])
    (folder / "libcublas.so.13").write_bytes(data)
    for name, cause in [("cut.cubin", "cut off"), ("libcublas.so.13", "closed libraries")]:
        run = t.counterflow("cubin", "insert", "a.sass", name, "-o", "out", cwd=folder, status=2)
        assert name in run.stderr and cause in run.stderr and not (folder / "out").exists()
