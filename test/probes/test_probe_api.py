"""Where hooks run, what they can do, and what is said of a bad probe."""

import struct

import pytest
from probed import BY_NVCC, EXAMPLES, HERE, both_ways, column, line_of, results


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
