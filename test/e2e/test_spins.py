"""Loops in inline PTX, against the tries that they count themselves, and against reasoning."""

import pytest
from harness import Program, expect_equal

SPINS = Program("spins", "Spins.cu")
COLLECTIONS = ["counts,trace", "counts", "warps", "memory", "addresses"]
# The instruction that each kernel runs once in each try.
TRIES = {
    "pipeline": "mbarrier.try_wait",
    "token": "mbarrier.test_wait",
    "lock": "atom.acquire",
    "turns": "ld.acquire",
}
THREADS = 3 * 96


@pytest.mark.parametrize("collect", COLLECTIONS)
@pytest.mark.programs(SPINS)
def test_every_try_is_counted(t, collect):
    run = t.run(SPINS, CF_COLLECT=collect)
    assert "warning" not in run.stderr, run.stderr
    tries = {name: int(n) for name, n in map(str.split, run.stdout.splitlines())}
    for name, opcode in TRIES.items():
        expect_equal(run.launch_of(name).total(opcode), tries[name], f"the tries of {name}")
    assert run.launch_of("lock").total("nanosleep") == tries["lock"] - THREADS
    assert run.launch_of("pipeline").total("cp.async.bulk") == 3 * 100
    assert run.launch_of("library").total("mbarrier.arrive") == 4 * THREADS
    assert run.launch_of("bytes").total("mbarrier.complete_tx") == 3 * THREADS
    kernels = {row["kernel"].split("(")[0]: row for row in t.view(run, "kernel")}
    if not collect.startswith("counts"):
        assert int(kernels["table"]["split_branches"]) == THREADS // 32
    t.note(str(tries))

    # Lane N makes N + 1 trips, and loads in every second one.
    guarded = run.launch_of("guarded")
    loads = sum((lane + 1) // 2 for lane in range(32))
    assert guarded.total("st.global") == sum(range(1, 33))
    assert guarded.total("ld.volatile") == loads
    assert int(kernels["guarded"]["global_bytes"]) == 8 * 32 + 4 * loads
    if "trace" in collect:
        word = [line.opcode[0] for line in guarded.trace if ".global" in line.opcode]
        assert "".join(word).lstrip("c") == "ssl" * 16
    if collect in ("memory", "addresses"):
        # In trip I, the lanes from I on load, four of them from each sector.
        sectors = sum(8 - trip // 4 for trip in range(1, 32, 2))
        rows = t.view(run, "memory", "--kernel", "guarded")
        found = {row["access"]: (int(row["requests"]), int(row["transactions"])) for row in rows}
        assert found == {"st": (1, 8), "ld": (16, sectors)}


@pytest.mark.programs(SPINS)
def test_a_trace_has_the_tries_of_its_warp(t):
    run = t.run(SPINS, MEKONG_PROFILINGMODE=2, CF_COLLECT="counts,trace")
    for name, opcode in TRIES.items():
        launch = run.launch_of(name)
        issues = sum(line.opcode.startswith(opcode) for line in launch.trace)
        assert 0 < issues <= launch.total(opcode) <= 32 * issues, name
