"""Machine code goes out and back in, unchanged and with instructions added all over."""

import csv
import io
import re
import struct

import pytest
from harness import Program, expect_equal
from machine_code import (
    CLANG,
    DEBUG,
    FIELD,
    HOPPER,
    LINKED_PROGRAM,
    NVCC_CUBINS,
    NVCC_PROGRAM,
    PROFILED_PROGRAM,
    RELOCATABLE,
    Disassembly,
    Editor,
    after,
    sections,
    tool,
    words,
)

pytestmark = pytest.mark.cpu

CUBINS = [*NVCC_CUBINS.values(), *RELOCATABLE.values(), DEBUG, CLANG]
PROGRAMS = [NVCC_PROGRAM, LINKED_PROGRAM, PROFILED_PROGRAM]
# No compiler writes it, and it reads and writes nothing.
FILLER = "MOV RZ, 0x7654321"


def each(programs):
    return pytest.mark.parametrize("file", programs, ids=lambda program: program.name)


def with_fillers(text):
    """One goes before every third instruction, unless a label or a call is there."""
    lines, previous, count = [], "", 0
    for line in text.splitlines(keepends=True):
        if FIELD.match(line):
            count += 1
            if (
                count % 3 == 0
                and FIELD.match(previous)
                and not re.search("CALL|NOP", previous + line)
            ):
                lines.append(f"[B------:R-:W-:-:S02] {FILLER}\n")
        previous = previous if line.startswith("//") else line
        lines.append(line)
    return "".join(lines)


class Moved:
    """A cubin with fillers, and for each function the new offset of each old instruction."""

    def __init__(self, t, file):
        editor = Editor(t, file)
        self.paths = editor.file, editor.edit(with_fillers(editor.text))
        self.old, self.new = (Disassembly(t, path) for path in self.paths)
        self.places = {
            function: [16 * n for n, text in enumerate(code) if text != FILLER]
            for function, code in self.new.code.items()
        }

    def place(self, function, offset):
        return self.places[function][offset // 16]


@each(CUBINS + PROGRAMS)
def test_an_unedited_text_gives_the_same_file(t, file):
    editor = Editor(t, file)
    assert ".raw" not in editor.text
    run = editor.insert(re.sub("//.*", "", editor.text))
    assert run.path.read_bytes() == editor.file.read_bytes()
    assert run.stderr == "counterflow: note: no function has changed\n"


@each([NVCC_CUBINS["80"], HOPPER, RELOCATABLE["90"]])
def test_instructions_are_spelt_as_by_nvdisasm(t, file):
    def plain(text):
        # Names of places differ, and nvdisasm shows no NaN's bits and no relocated bank.
        text = re.sub(r"c\[0x2\](?=.*`)", "c", text)
        text = text.removesuffix(" `(__UFT_OFFSET)")
        text = re.sub(r"NAN\(\w+\)", "NAN ", text)
        text = re.sub(r"^(BRX R\d+|MOV R\d+,) .*", r"\1", text)
        return " ".join(re.sub(r"\.L_\w+", "label", text).split())

    editor = Editor(t, file)
    expected = Disassembly(t, editor.file).code
    for part in editor.text.split("\n.function ")[1:]:
        ours = [plain(text) for text in re.findall(r"^ +\[B.*?\]  (.*?) ;", part, re.MULTILINE)]
        expect_equal(ours, [plain(text) for text in expected.pop(part.split()[0])])
    assert expected == {}


@each(CUBINS)
def test_all_that_names_an_instruction_follows_it(t, file):
    moved = Moved(t, file)
    old, new = moved.old, moved.new
    checked = set()
    for function, code in old.code.items():
        assert FILLER in new.code[function] and len(new.code[function]) % 8 == 0
        for index, text in enumerate(code):
            if text == "NOP":
                continue
            at = moved.place(function, 16 * index)
            now = new.code[function][at // 16]
            assert new.lines[function][at // 16] == old.lines[function][index]
            for before, behind in zip(*(re.findall(r"\.L_x_\d+", both) for both in (text, now))):
                assert new.labels[behind] == moved.place(function, old.labels[before])
            if now.startswith("BRX") and " -0x" in now:
                assert int(now.split()[2], 16) == -at - 16
            elif re.sub(r"\.L_x_\d+", "", now) != re.sub(r"\.L_x_\d+", "", text):
                # Only an address of code may change.
                was = int(text.removeprefix(now.split(",")[0] + ", "), 16)
                assert now.startswith("MOV") and now.endswith(hex(moved.place(function, was)))
        for index, text in enumerate(new.code[function]):
            if text.startswith("CALL.REL") and "`($" in text:
                assert any(
                    move.endswith(f", {16 * index + 16:#x}") for move in new.code[function][:index]
                )

    for function, name in old.attributes:
        if name.endswith("_OFFSETS"):
            checked.add(name)
            expected = [moved.place(function, offset) for offset in old.offsets(function, name)]
            assert new.offsets(function, name) == expected
        elif name == "INDIRECT_BRANCH_TARGETS":
            checked.add(name)
            _, count, *targets = new.offsets(function, name)
            assert count == 3
            assert targets == [moved.place(function, o) for o in old.offsets(function, name)[2:]]
            banks = sections(moved.paths[1])
            bank = banks.get(f".nv.constant2.{function}") or banks[".nv.constant2.jump"]
            assert words(bank)[:3] == targets
    assert checked >= {"EXIT_INSTR_OFFSETS", "COOP_GROUP_INSTR_OFFSETS", "INDIRECT_BRANCH_TARGETS"}


@pytest.mark.programs(HOPPER)
def test_pointers_to_routines_and_call_frames_follow(t):
    moved = Moved(t, HOPPER)
    routines = [moved.new.labels[f"$call${name}"] for name in ["_Z5firstj", "_Z6secondj"]]
    assert routines[0] > moved.old.labels["$call$_Z5firstj"]
    table = sections(moved.paths[1])[".nv.constant2.call"]
    assert sorted(struct.unpack("<3Q", table)[1:]) == sorted(routines)

    dump = t.run(tool("cuobjdump"), "-elf", moved.paths[1]).stdout
    frames = re.findall(
        r"initial_location: +(\w+)\s+address_range: +(\w+)\s+function: +call\n", dump
    )
    starts = sorted(int(start, 16) for start, _ in frames)
    ends = sorted(int(start, 16) + int(length, 16) for start, length in frames)
    assert starts == [0, *sorted(routines)] and ends[:2] == starts[1:]


@each([RELOCATABLE["80"], RELOCATABLE["120"]])
def test_nvlink_keeps_an_edit(t, file):
    editor = Editor(t, file)
    edited = editor.edit(after(editor.text, "0x2221", "LOP3.LUT {0}, {0}, 0x4242, RZ, 0x3c, !PT"))
    edited = edited.rename(edited.with_suffix(".cubin"))
    arch = re.search(r"sm_\d+", editor.text)[0]
    run = t.run(tool("nvlink"), f"-arch={arch}", edited, "-o", "linked.cubin")
    code = Disassembly(t, run.folder / "linked.cubin").code["_Z5firstj"]
    assert sum("0x4242" in text for text in code) == 1


@each(PROGRAMS)
def test_a_program_takes_longer_code(t, file):
    editor = Editor(t, file, "--kernel", "^loop")
    before = editor.file.read_bytes()
    # Constants that differ do not compress, so the program must grow.
    constants = [hex(0x10000 + n * n * 7919 % 0xFFFFFFF) for n in range(3000)]
    lines = [f"LOP3.LUT {{0}}, {{0}}, {constant}, RZ, 0x3c, !PT" for constant in constants]
    path = editor.edit(after(editor.text, "0x1111", *lines))
    assert editor.file.read_bytes() == before and path.stat().st_mode & 0o100
    dump = t.run(tool("cuobjdump"), "--dump-sass", "--function", "loop", path).stdout
    assert re.findall(r"LOP3.LUT R\d+, R\d+, (0x\w{5,}), RZ, 0x3c", dump) == constants
    # It starts, registers its code, and then misses the GPU or runs.
    run = t.run(path, status=None, CF_COLLECT="off")
    assert (run.status, "cudaMalloc" in run.stderr) in [(0, False), (3, True)]


NAMESAKES = Program(
    "namesakes",
    steps=[
        *(
            f"{{nvcc}} -rdc=true -cubin -DKERNEL={name} {{here}}/Inputs/Namesake.cu -o {name}.cubin"
            for name in ["one", "two"]
        ),
        "{cuda}/bin/nvlink -arch={arch} one.cubin two.cubin -o namesakes",
    ],
)


@pytest.mark.programs(NAMESAKES)
def test_functions_of_one_name_are_told_apart(t):
    editor = Editor(t, NAMESAKES)
    assert editor.insert(editor.text).path.read_bytes() == editor.file.read_bytes()
    head, name, tail = re.split(r"(?m)^(\.function \S+\$2)$", editor.text, maxsplit=1)
    assert f"`({name.split()[1]})" in editor.text, "a call names the copy that it runs"
    tail = tail.replace("    [B", f"{FILLER}\n    [B", 1)
    edited = Editor(t, editor.edit(head + name + tail)).text
    assert edited.count(FILLER) == 1 and FILLER in edited.split(name)[1].split(".function")[0]


@pytest.mark.programs(PROFILED_PROGRAM)
def test_an_edited_kernel_loses_its_twins_and_the_others_keep_theirs(t):
    def uncounted(file, constant):
        editor = Editor(t, file)
        assert "__cf_" not in editor.text
        run = editor.insert(after(editor.text, constant, "NOP"))
        return run.path, re.findall(r"note: (\w+) runs as edited", run.stderr)

    once, kernels = uncounted(PROFILED_PROGRAM, "0x1111")
    assert kernels == ["loop"]
    # The listing now says so.
    assert uncounted(once, "0x1111")[1] == []
    assert uncounted(once, "0x3330")[1] == ["jump"]


@pytest.mark.programs(HOPPER)
def test_list_and_check_agree_with_nvdisasm(t):
    view = Disassembly(t, t.path(HOPPER))
    text = t.counterflow("cubin", "list", HOPPER, "--format", "csv").stdout
    rows = {row["symbol"]: row for row in csv.DictReader(io.StringIO(text))}
    for function, code in view.code.items():
        row = rows[function]
        assert (row["kind"], row["architecture"]) == ("kernel", "sm_90a")
        assert (int(row["instructions"]), int(row["registers"])) == (
            len(code),
            view.registers(function),
        )
        assert row["parameter_bytes"] == "12"
    assert (rows["Weights"]["kind"], rows["Weights"]["bytes"]) == ("constant", "16")
    assert (rows["Bias"]["kind"], rows["Bias"]["bytes"]) == ("global", "4")

    count = sum(map(len, view.code.values()))
    assert t.counterflow("cubin", "check", HOPPER).stdout.startswith(f"{count:,} of {count:,} ")


@each([HOPPER, PROFILED_PROGRAM])
def test_source_lines_are_comments(t, file):
    text = Editor(t, file, "--kernel", "^loop").text
    assert re.search(r"^// Edits.cu:\d+  Out\[threadIdx.x\] = Value;\n.*STG", text, re.MULTILINE)
    assert text.count(".function") == 1
