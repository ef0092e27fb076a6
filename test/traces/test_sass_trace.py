"""`sass-trace` on a GPU, and the exports of one that was recorded there."""

import shutil
from pathlib import Path

import pytest
from attached import HOPPER, VARIED, attached, by_nvcc
from simulators import SHARED_BASE, check_against_views, read_accel_sim

HERE = Path(__file__).resolve().parent
TRACED = by_nvcc("traced", "traces/Inputs/Traced.cu", "-O3 -lineinfo")
PROGRAMS = [*VARIED, by_nvcc("traced-debug", "traces/Inputs/Traced.cu", "-G")]
TRACE = ["--collect", "sass-trace"]
on_gpu = [pytest.mark.gpu, pytest.mark.slow, pytest.mark.process_timeout(120)]


@pytest.fixture(
    params=[
        pytest.param("recorded", marks=pytest.mark.cpu),
        pytest.param("fresh", marks=[*on_gpu, pytest.mark.programs(TRACED)]),
    ]
)
def traced(t, request):
    """The output folder of Inputs/Traced.cu."""
    if request.param == "fresh":
        return attached(t, TRACED, options=TRACE).folder
    return Path(shutil.copytree(HERE / "Inputs/recorded", t.folder() / "run"))


def test_accel_sim_gets_every_warps_lanes_and_addresses(t, traced):
    (header, gather), (_, mixed) = read_accel_sim(check_against_views(t, traced))
    assert [header[key] for key in ("kernel name", "grid dim", "block dim", "binary version")] == [
        "gather",
        "(3,2,1)",
        "(20,2,1)",
        "80",
    ]
    assert list(gather) == [(f"{x},{y},0", w) for y in range(2) for x in range(3) for w in range(2)]
    bases = set()
    for number, lines in enumerate(gather.values()):
        cta, warp = divmod(number, 2)
        threads = [i for i in range(32 * warp, min(40, 32 * warp + 32)) if i % 3]
        mask = sum(1 << i % 32 for i in threads)
        assert lines[0].lanes == (0xFF if warp else 0xFFFFFFFF) and lines[-1][1:3] == (mask, "EXIT")
        *loads, store = [line for line in lines if line.addresses]
        loads.sort(key=lambda line: line.addresses[1] < line.addresses[0])
        places = [[i * i for i in threads], [100 - i for i in threads]]
        places.append([64 * cta + i for i in threads])
        for line, indices in zip([*loads, store], places, strict=True):
            assert (line.lanes, line.width) == (mask, 4)
            bases |= {(line.opcode[:3], a - 4 * i) for a, i in zip(line.addresses, indices)}
    assert sorted(kind for kind, _ in bases) == ["LDG", "STG"], "each array has one address"

    # Lanes 1, 2 and 3 of each four take so many steps, the odd ones in shared memory.
    generic = [line for line in mixed["0,0,0", 0] if line.opcode.startswith("LD.")]
    assert [line.lanes for line in generic] == [0xEEEEEEEE, 0xCCCCCCCC, 0x88888888]
    assert [a >= SHARED_BASE for a in generic[0].addresses] == [True, False, True] * 8


def test_ppt_gpu_gets_one_ctas_instructions(t, traced):
    folder, other = t.folder(), t.folder()
    said = t.counterflow("export", traced, "--format", "ppt-gpu", "-o", folder).stdout
    assert "REDG -> RED (1 line)" in said and "ULDC -> MOV" in said
    t.counterflow("export", traced, "--format", "accel-sim", "-o", other)
    for number, (_, warps) in enumerate(read_accel_sim(other), 1):
        text = (folder / f"sass_traces/kernel_{number}.sass").read_text()
        assert " \n" not in text and "RZ" not in text and "\n\n" not in text
        rows = [line.split(" ") for line in text.splitlines()]
        first = [str(w) for (cta, w), lines in warps.items() if cta == "0,0,0" for _ in lines]
        assert [row[0] for row in rows] == first
        assert not any(row[1].startswith(("LD.", "ST.", "U")) for row in rows)
    requests = (folder / "memory_traces/kernel_1_block_5.mem").read_text().split("\n=====\n")
    assert sorted(request[:3] for request in requests) == ["LDG"] * 4 + ["STG"] * 2


def test_an_export_replaces_only_an_earlier_one(t, traced):
    folder = t.folder()
    export = ["export", traced, "--format", "accel-sim", "-o", folder]
    t.counterflow(*export)
    (folder / "kernel-1.log").write_text("the user's own\n")
    t.counterflow(*export, "--kernel", "mixed")
    left = sorted(p.name for p in folder.iterdir())
    assert left == ["kernel-1.log", "kernel-2.traceg.xz", "kernelslist.g"]
    (folder / "kernelslist.g").write_text("kernel-2.traceg.xz\n")
    assert "not part of an earlier export" in t.counterflow(*export, status=2).stderr
    damaged = next((traced / "address_traces").glob("launch_1.*"))
    damaged.write_bytes(damaged.read_bytes()[:12])
    assert "but its run wrote" in t.counterflow(*export[:-1], t.folder(), status=2).stderr


@pytest.mark.parametrize(
    "program", [pytest.param(program, marks=on_gpu, id=program.name) for program in PROGRAMS]
)
def test_a_trace_has_what_was_counted(t, program):
    run = attached(t, program, options=TRACE)
    assert run.stdout == t.run(program).stdout
    assert "warning" not in run.stderr, run.stderr
    check_against_views(t, run.folder)


@pytest.mark.gpu
@pytest.mark.programs(HOPPER)
def test_a_neighbours_memory_is_shared_memory(t):
    for item in ("memory", "sass-trace"):
        run = attached(t, HOPPER, options=["--collect", item], CF_KERNELS="neighbours")
        # Each of two warps reads 32 words of one bank.
        assert [
            (row["space"], row["requests"], row["transactions"])
            for row in t.view(run, "memory")
            if row["access"] == "ld" and row["space"] != "const"
        ] == [("shared", "2", "64")]
    ((_, warps),) = read_accel_sim(check_against_views(t, run.folder))
    for lines in warps.values():
        (load,) = [line.addresses for line in lines if line.opcode.startswith("LD.")]
        assert SHARED_BASE <= load[0] < SHARED_BASE + (1 << 20)
        assert load == [load[0] + 128 * lane for lane in range(32)]


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.programs(TRACED)
def test_a_full_ring_drops_nothing_and_a_limit_is_told(t):
    plain = t.run(TRACED, "flood").stdout
    for item in ("sass-trace", "addresses"):
        run = attached(t, TRACED, "flood", options=["--collect", item])
        assert run.stdout == plain
        wanted = sum(int(row["sectors"]) for row in t.view(run, "memory", "--kernel", "flood"))
        assert [row["sectors"] for row in t.view(run, "cache", "--kernel", "flood")] == [
            str(wanted)
        ]
    cut = attached(t, TRACED, "flood", options=TRACE, CF_TRACE_LIMIT="100K")
    assert cut.stdout == plain and "raise CF_TRACE_LIMIT" in cut.stderr
    export = t.counterflow("export", cut.folder, "--format", "accel-sim", "-o", t.folder())
    assert "Wrote 2 launches" in export.stdout and "cut short" in export.stderr
