"""`counterflow run` on the mock driver, whose twins count nothing, and those twins' code."""

import re
import shlex
import struct
import sys

import pytest
from attached import BARE_NVCC, TESTS, attached
from harness import Program

sys.path.append(str(TESTS / "rewrite/cubin"))
from machine_code import Disassembly, sections

pytestmark = pytest.mark.cpu

SOURCE = TESTS / "attach/Inputs/Rewritten.cu"


def cubin(name, flags):
    return Program(name, steps=[f"{BARE_NVCC} -cubin {flags} {SOURCE} -o {name}"])


CUBINS = {arch: cubin(f"sm{arch}", f"-arch=sm_{arch} -lineinfo") for arch in (80, 90, 120)}
BARE = cubin("bare", "-arch=sm_90")
THREADS = 2 * 3 * 40
WARPS = 2 * 3 * 2


@pytest.fixture
def loader(pytestconfig):
    return pytestconfig.option.build.resolve() / "test/attach/mock_loader"


def until_exit(code):
    return code[: code.index("EXIT") + 1]


@pytest.mark.programs(CUBINS[90])
@pytest.mark.parametrize("way", ["imports", "dlsym", "entry-points"])
def test_a_kernel_is_counted_however_the_driver_is_reached(t, loader, way):
    run = attached(t, loader, way, CUBINS[90], "straight")
    assert run.stdout == "untouched 0\n"
    length = len(until_exit(Disassembly(t, t.path(CUBINS[90])).code["straight"]))
    (row,) = t.view(run, "kernel")
    columns = ["instructions", "sass_warp_instructions", "flops", "global_bytes"]
    expected = [THREADS * length, WARPS * length, 2 * THREADS, 8 * THREADS]
    assert [int(row[column]) for column in columns] == expected
    assert (row["code"], run.launches) == ("sass", [])


@pytest.mark.programs(CUBINS[90], BARE)
def test_every_view_shows_machine_code(t, loader):
    run = attached(t, loader, "imports", CUBINS[90], "straight", options=["--collect", "memory"])
    lines = SOURCE.read_text().splitlines()
    (busy,) = [row for row in t.view(run, "line") if row["flops"] != "0"]
    assert lines[int(busy["line"]) - 1].endswith("// straight")
    opcodes = {row["opcode"]: int(row["instructions"]) for row in t.view(run, "opcode")}
    assert opcodes["FFMA"] == THREADS
    assert sorted((r["access"], r["requests"]) for r in t.view(run, "memory")) == [
        ("ld", str(WARPS)),
        ("st", str(WARPS)),
    ]
    for view in ("launch", "function", "block", "mix", "warps", "sass", "sass-opcode"):
        assert t.view(run, view), view
    for words, part in (
        (["report"], "thread-level SASS instructions"),
        (["annotate"], "// straight"),
        (["annotate", "--sass"], "FFMA"),
        (["html", "-o", "-"], '"code":"SASS"'),
        (["diff", run.folder, run.folder], "Thread-level SASS instructions"),
        (["export", "--format", "callgrind", "-o", "-"], "Thread-level SASS"),
        (["export", "--format", "lcov", "-o", "-"], f"DA:{busy['line']},{THREADS}"),
        (["export", "--format", "perfetto", "-o", "-"], '"name":"straight"'),
    ):
        assert part in t.counterflow(*words, cwd=run.folder).stdout, words
    refusal = t.counterflow("export", run.folder, "--format", "ppt-gpu", "-o", "ppt", status=2)
    assert "--collect sass-trace" in refusal.stderr

    bare = t.counterflow("annotate", attached(t, loader, "imports", BARE, "straight").folder)
    assert "FFMA" in bare.stdout and "-lineinfo" in bare.stderr


def without_places(text):
    """Branches and return addresses move, and so does what the operand cache holds."""
    text = re.sub(r"`\(.*\)|\.reuse", "", text)
    return re.sub(r"^(MOV R\d+), 0x[0-9a-f]*0$", r"\1", text)


@pytest.mark.parametrize("collect", ["counts", "memory", "sass-trace"])
@pytest.mark.parametrize("program", CUBINS.values(), ids=lambda program: program.name)
def test_a_twin_is_its_kernel_with_hooks_between(t, loader, program, collect):
    # The mock writes no records.
    command = [loader, "imports", program, "winding"]
    run = attached(t, *command, options=["--collect", collect], CF_TRACE_LAUNCHES=0)
    assert run.stdout == "untouched 0\n" and "only counts" not in run.stderr, run.stderr
    old, new = Disassembly(t, t.path(program)), Disassembly(t, run.folder / "twin1.cubin")
    assert list(new.code) == ["winding"], "the twin's module holds nothing else"
    own = [without_places(text) for text in old.code["winding"] if text != "NOP"]
    rest = iter(map(without_places, new.code["winding"]))
    assert [text for text in own if text not in rest] == [], "what the twin lacks or reorders"

    code = new.code["winding"]
    exits = [16 * n for n, text in enumerate(code) if re.search(r"\bEXIT\b", text)]
    assert new.offsets("winding", "EXIT_INSTR_OFFSETS") == exits
    offsets = [
        int(n, 16) for text in code for n in re.findall(r"c\[0x0\]\[(\w+)\]", text) if n != "RZ"
    ]
    assert max(offsets) < 0x400, "its parameters end before that"
    highest = max(int(number) for text in code for number in re.findall(r"\bR(\d+)", text))
    assert highest + 3 <= new.registers("winding") <= (64 if collect == "sass-trace" else 32)
    if collect == "sass-trace":
        assert any("STG.E.64.STRONG.SYS" in text for text in code), "it writes to the ring"
        return
    # Up to its barrier, a twin publishes the launch before it, while no register holds anything.
    start = next(n for n, text in enumerate(code) if text.startswith("BAR"))
    added = [text for text in code[start:] if without_places(text) not in own]
    written = {m[1] for text in added if (m := re.match(r"\S+ (UR\d+),", text))}
    assert written and not written & set(re.findall(r"UR\d+", " ".join(own)))
    accesses = {m[0] for text in added if (m := re.search(r"\b(ST|LD[GSL]|ATOM|RED)\S*", text))}
    assert accesses <= {"RED.E.ADD.64.STRONG.GPU", "REDG.E.ADD.64.STRONG.GPU", "LDS"}
    table = sections(run.folder / "twin1.cubin")[".nv.constant4"]
    assert struct.pack("<Q", 0x1122334455667788) in table, "the program's own variable"


@pytest.mark.programs(CUBINS[90])
@pytest.mark.parametrize("collect", ["counts", "sass-trace"])
def test_the_hooks_forms_are_shipped(t, loader, collect):
    cache = t.folder()
    command = [loader, "imports", CUBINS[90], "straight"]
    settings = {"XDG_CACHE_HOME": cache, "CF_TRACE_LAUNCHES": 0}
    assert (
        attached(t, *command, options=["--collect", collect], **settings).stdout == "untouched 0\n"
    )
    assert [p.name for p in (cache / "counterflow").iterdir()] == ["rewrites"], "renew sm_90.forms"


@pytest.mark.programs(CUBINS[90])
def test_a_hook_with_all_predicates_fits_behind_any_instruction(t, loader):
    options = ["--probe", TESTS / "probes/Inputs/Telling.cu"]
    run = attached(t, loader, "imports", CUBINS[90], "winding", options=options)
    assert run.stdout == "untouched 0\n" and "probed 2 launches" in run.stderr, run.stderr


@pytest.mark.programs(CUBINS[90])
def test_what_is_not_rewritten_runs_untouched_and_is_named(t, loader):
    data = t.path(CUBINS[90]).read_bytes()
    code = sections(t.path(CUBINS[90]))[".text.winding"]
    odd = t.folder() / "odd.cubin"
    odd.write_bytes(data.replace(code, code[:16] + b"\xff" * 16 + code[32:]))
    run = attached(t, loader, "imports", odd, "winding", "nvjet_tst_64x8", "straight")
    assert run.stdout == "untouched 4\n"
    assert re.findall(r"not counted, since (.*)", run.stderr) == [
        "its code cannot be moved, since the instruction at 0x10 is one that nvdisasm does not "
        "know: winding",
        "NVIDIA's libraries are never rewritten: nvjet_tst_64x8",
    ]
    counted = {row["kernel"]: row["counted_launches"] for row in t.view(run, "kernel")}
    assert counted == {"straight": "2", "winding": "0", "nvjet_tst_64x8": "0"}


@pytest.mark.programs(CUBINS[90])
def test_a_chips_name_alone_does_not_close_a_kernel(t, loader):
    names = {"ampere_gemm_128x64": "2", "ampere_sgemm_128x64_nn": "0"}
    run = attached(t, loader, "imports", CUBINS[90], *names)
    assert {row["kernel"]: row["counted_launches"] for row in t.view(run, "kernel")} == names


def test_the_driver_is_not_found_before_it_is_loaded(t):
    script = "import ctypes; print(hasattr(ctypes.CDLL(None), 'cuInit'))"
    assert attached(t, sys.executable, "-c", script, status=2).stdout == "False\n"


def test_signals_reach_the_program(t):
    script = "trap 'echo stopped; exit 3' TERM; kill $PPID; for i in 1 2 3 4 5; do sleep 0.2; done"
    assert attached(t, "sh", "-c", script, status=2).stdout == "stopped\n"


@pytest.mark.programs(CUBINS[90])
def test_twins_are_kept_in_a_cache_of_bounded_size(t, loader):
    cache = t.folder()
    folder = cache / "counterflow/rewrites"
    folder.mkdir(parents=True)
    with (folder / "old").open("w") as sparse:
        sparse.truncate(1 << 30)
    command = [*t.site.counterflow, "run", loader, "imports", CUBINS[90], "straight"]
    racers = [t.start(*command, XDG_CACHE_HOME=cache) for _ in range(2)]
    assert [racer.wait().stdout for racer in racers] == ["untouched 0\n"] * 2
    (kept,) = folder.iterdir()
    assert kept.name != "old"
    whole, inode = kept.read_bytes(), kept.stat().st_ino
    t.run(*command, XDG_CACHE_HOME=cache)
    assert kept.stat().st_ino == inode, "it is not written again"
    kept.write_bytes(whole[:-9])
    assert t.run(*command, XDG_CACHE_HOME=cache).stdout == "untouched 0\n"
    assert kept.read_bytes() == whole


@pytest.mark.programs(CUBINS[90])
def test_processes_and_ranks_stay_together(t, loader):
    one = shlex.join(map(str, [loader, "imports", t.path(CUBINS[90]), "straight"]))
    earlier = attached(t, "sh", "-c", one)
    run = attached(t, "sh", "-c", f"{one}; {one} & {one}; wait", cwd=earlier.folder)
    assert [row["launches"] for row in t.view(run, "run")] == ["2"] * 3
    assert len(t.view(run.folder / "counterflow.old/1", "run")) == 1
    assert len([name for name in run.files if name.endswith(".prof")]) == 2

    attached(t, "sh", "-c", f"{one} & {one} & {one}; wait", cwd=run.folder, CF_APPEND="1")
    assert len(t.view(run, "run")) == 6

    ranks = f"export TORCHELASTIC_RUN_ID=a; RANK=0 {one}; RANK=1 {one}"
    assert [row["rank"] for row in t.view(attached(t, "sh", "-c", ranks), "run")] == ["0", "1"]


@pytest.mark.programs(CUBINS[90])
@pytest.mark.parametrize(("extra", "status"), [("nvjet_tst_64x8", 0), ("winding", 2)])
def test_only_a_closed_library_may_differ_between_runs(t, loader, extra, status):
    start = shlex.join(map(str, [loader, "imports", t.path(CUBINS[90])]))
    script = f'{start} $([ "$CF_COLLECT" = time ] && echo {extra}) straight nvjet_tst_64x8'
    run = attached(t, "sh", "-c", script, options=["--collect", "counts,time"], status=status)
    assert ("is not joined" in run.stderr) == bool(status), run.stderr


@pytest.mark.programs(CUBINS[90])
def test_edited_code_is_what_is_counted(t, loader):
    text = t.counterflow("cubin", "extract", CUBINS[90], "--kernel", "straight").stdout
    path = t.folder() / "straight.sass"
    path.write_text(re.sub(r"(?m)^(?=.* STG)", "FMUL R12, R1, R1 ;\n", text))
    run = attached(t, loader, "imports", CUBINS[90], "straight", options=["--replace", path])
    assert t.view(run, "kernel")[0]["flops"] == str(3 * THREADS)

    path.write_text(text.replace("straight", "other"))
    options = ["--replace", path]
    refusal = attached(t, loader, "imports", CUBINS[90], "straight", options=options, status=2)
    assert "loaded no machine code with a function of" in refusal.stderr
