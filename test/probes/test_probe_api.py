"""Where hooks run, what they can do, and what is said of a bad probe."""

import re
import struct
from itertools import accumulate

import pytest
from attached import HOPPER, attached
from harness import Program
from probed import BY_NVCC, EXAMPLES, HERE, PIECES, both_ways, column, line_of, results


def hash_of(values):
    total = 0
    for value in values:
        total = (31 * total + struct.unpack("I", struct.pack("f", value))[0]) % 2**32
    return f"{total:08x}"


@both_ways(HERE / "Inputs/Everywhere.cu")
def test_hooks_run_at_every_kind_of_site(t, way):
    run = way.run(t)
    assert results(run) == results(way.reference(t))

    def total(name):
        return sum(column(t, run, name).values())

    assert total("Starts") == total("Ends") == 3 * 1024 + 64
    assert column(t, run, "Waits") == {line_of("waited"): 64}
    assert column(t, run, "Calls") == column(t, run, "Returns") == {line_of("called"): 64}
    # Three lanes of four point into shared memory.
    assert column(t, run, "SharedBytes") == {line_of("generic"): 48 * 4}
    assert column(t, run, "Quotients") == {line_of("filled"): 250 * (2 + 4 + 6 + 8)}
    assert 0 < total("Taken") < total("Branches")
    assert run.stdout.endswith(f"{1024 * 32} records came once\n")
    assert "the hook never of" in run.stderr and run.stderr.count("matches nothing") == 1


@both_ways(HERE / "Inputs/Replacing.cu")
def test_a_hook_can_stand_for_an_instruction(t, way):
    run = way.run(t)
    assert "fill 4.50    -7%\n" in run.stdout
    assert results(run)["fill"] == hash_of([0] * 1000)
    assert results(run)["blend"] == hash_of([1.1] * 1000)


@both_ways(HERE / "Inputs/Replacing.cu")
@pytest.mark.parametrize("only", [{"CF_LAUNCHES": "4"}, {"CF_KERNELS": "wander"}], ids=str)
def test_nothing_is_replaced_in_other_launches(t, way, only):
    assert results(way.run(t, **only)) == results(way.reference(t))


@both_ways(HERE / "Inputs/Replacing.cu")
def test_a_kernel_that_is_not_selected_runs_no_hooks_after_one_that_is(t, way):
    run = way.run(t, CF_KERNELS="fill")
    assert results(run)["blend"] == hash_of([0.1] * 1000)


@both_ways(HERE / "Inputs/Values.cu", PIECES)
def test_inline_ptx_has_accesses_and_values(t, way):
    run = way.run(t)

    def by_mark(**values):
        return {line_of(mark, PIECES): value for mark, value in values.items()}

    def of_pieces(name):
        return column(t, run, name, "--kernel", "pieces")

    # The input holds 0, 1, 2 and so on, and half of the lanes have the guard.
    assert of_pieces("Bytes") == by_mark(offset=128, guarded=256, copied=256, swapped=128)
    assert of_pieces("Places") == by_mark(
        offset=4 * sum(range(2, 34)),
        guarded=16 * sum(range(16)),
        copied=16 * sum(range(16)),
        swapped=4 * sum(range(128, 160)),
    )
    assert of_pieces("probe_line") == by_mark(
        offset=sum(range(2, 34)), guarded=sum(range(64)), swapped=sum(range(128, 160))
    )
    # The hook doubles each word that the vector and the swap give.
    assert (
        f"sum {sum(range(2, 34)) + 2 * sum(range(64)) + 2 * sum(range(128, 160))}\n" in run.stdout
    )
    assert of_pieces("Lanes") == by_mark(offset=32, guarded=32, copied=32, swapped=32)


@both_ways(HERE / "Inputs/Values.cu", PIECES)
def test_host_code_sees_one_launch_at_a_time(t, way):
    run = way.run(t, "threads")
    seen = re.findall(r"launch \d+ has +(\d+) of (\d+) threads, (\d+) so far", run.stdout)
    assert len(seen) == 40 and all(own == grid for own, grid, _ in seen), run.stdout
    assert [int(total) for _, _, total in seen] == list(accumulate(int(n) for n, _, _ in seen))


@both_ways(EXAMPLES / "redundant_stores.cu")
def test_a_probe_alone_gives_no_counts_and_says_so(t, way):
    run = way.run(t, CF_COLLECT="probe")
    assert "probed 4 launches" in run.stderr and run.launches == []
    assert {(row["status"], row["instructions"]) for row in t.view(run, "launch")} == {
        ("probed", "")
    }
    shown = t.counterflow("report", run.folder)
    assert "CF_COLLECT=counts" in shown.stdout and "not counted" not in shown.stdout
    stores = {row["kernel"]: row["Stores"] for row in t.view(run, "kernel")}
    assert stores == {"fill": "1000", "blend": "2000", "wander": "128"}


@both_ways(HERE / "Inputs/Faulting.cu")
def test_a_probe_that_faults_is_named(t, way):
    run = way.run(t, status=3 if way.program else 2)
    assert "the cause is the probe" in run.stderr and "Faulting.cu" in run.stderr


@pytest.mark.gpu
@pytest.mark.programs(BY_NVCC)
def test_a_hook_can_read_and_write_registers(t):
    text = t.counterflow("cubin", "extract", BY_NVCC, "--kernel", "fill").stdout
    (stored,) = [line.split(", R")[-1].split()[0] for line in text.splitlines() if " STG" in line]
    probe = t.folder() / "registers.cu"
    probe.write_text(
        "#include <counterflow/probe.h>\nusing namespace cf::probe;\n"
        f"__device__ void negate(Site S) {{ S.setReg<{stored}>(S.reg<{stored}>() ^ 1U << 31); }}\n"
        'CF_HOOK(negate, before(Store).kernels("fill"));\n'
    )
    run = t.run(*t.site.counterflow, "run", "--probe", probe, BY_NVCC)
    assert results(run)["fill"] == hash_of([-(index % 4 * 1.5) for index in range(1000)])


@pytest.mark.gpu
@pytest.mark.programs(BY_NVCC)
@pytest.mark.process_timeout(180)
def test_a_hook_with_all_predicates_sees_every_result(t):
    command = [*t.site.counterflow, "run", "--probe", HERE / "Inputs/Telling.cu", BY_NVCC]
    run = t.run(*command, CF_KERNELS="fill")
    assert results(run) == results(t.run(BY_NVCC))
    # Thread 3 passes the test of its index, and 24 threads fail it.
    assert re.search(r"^ISETP\S* +\d+ 0 3 ", run.stdout, re.M), run.stdout
    assert column(t, run, "Holds") == {line_of("filled") - 1: 24}


@pytest.mark.gpu
@pytest.mark.programs(BY_NVCC)
@pytest.mark.process_timeout(180)
def test_a_probe_needs_no_cache(t):
    probe = ["--probe", EXAMPLES / "instruction_count.cu"]
    command = [*t.site.counterflow, "run", *probe, BY_NVCC]
    run = t.run(*command, XDG_CACHE_HOME="/dev/null/none", CF_LAUNCHES="1")
    assert run.stdout.startswith("launch 1 ran "), run.stderr


@pytest.mark.gpu
@pytest.mark.programs(BY_NVCC)
def test_nvrtc_can_compile_a_probe(t):
    command = [*t.site.counterflow, "run", "--probe", EXAMPLES / "first_nan.cu", BY_NVCC, "spoil"]
    assert f":{line_of('planted')}, by FMUL" in t.run(*command, CF_PROBE_COMPILER="nvrtc").stdout


SPACES = HERE / "Inputs/Spaces.cu"
CLUSTER = Program(
    "cluster",
    "../rewrite/Inputs/Hopper.cu",
    flags=f"-O2 --cuda-gpu-arch=sm_90a --cf-probe={SPACES}",
)


@pytest.mark.gpu
@pytest.mark.programs(CLUSTER, HOPPER)
@pytest.mark.process_timeout(180)
def test_a_hook_takes_a_neighbours_memory_as_shared(t):
    for run in (t.run(CLUSTER), attached(t, HOPPER, options=["--probe", SPACES])):
        rows = t.view(run, "kernel", "--kernel", "neighbours")
        assert [(row["SharedBytes"], row["GlobalBytes"]) for row in rows] == [(str(64 * 4), "0")]
