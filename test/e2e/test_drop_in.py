"""What the driver adds for programs and build files that were written for nvcc."""

import pytest
from harness import Program

INPUTS = "../driver/Inputs"
FEATURES = Program("features", f"{INPUTS}/Features.cu", f"{INPUTS}/Elsewhere.cu", flags="-rdc=true")
HOPPER = Program("hopper", f"{INPUTS}/Hopper.cu", flags="-arch={arch}")
ASSEMBLY = Program("nvcc-assembly", f"{INPUTS}/Assembly.cu", flags="-arch={arch}")
SPACES = Program("nvcc-spaces", f"{INPUTS}/Spaces.cu", flags="-arch={arch} --extended-lambda")
ATOMICS = Program("nvcc-atomics", f"{INPUTS}/Atomics.cu", flags="-arch={arch}")
TEXTURES = Program("textures", f"{INPUTS}/Textures.cu")


@pytest.mark.programs(FEATURES)
def test_managed_variables_and_old_calls_work(t):
    run = t.run(FEATURES)
    # Lanes 0 to 30 each add once.
    assert run.launch_of("oldWarpCalls").total("atom") == 31
    assert run.launch_of("theRest").total("st.global.cs") == 1


@pytest.mark.programs(HOPPER)
@pytest.mark.gpu
def test_cluster_sizes_and_wide_atomics_work(t):
    run = t.run(HOPPER)
    # Thread 0 alone exchanges: twice with a comparison, and once without.
    assert run.launch_of("atomics").total("atom.add") == 32
    assert run.launch_of("atomics").total("atom.cas") == 2
    assert run.launch_of("clustered").total("ret") == 12


@pytest.mark.programs(TEXTURES)
@pytest.mark.gpu
def test_texture_references_work(t):
    run = t.run(TEXTURES)
    assert [launch.total("tex") for launch in run.launches] == [3, 3]


@pytest.mark.programs(ASSEMBLY)
def test_nvccs_dialect_of_assembly_keeps_its_meaning(t):
    # One thread rounds up once, by an operand that is text.
    assert t.run(ASSEMBLY).launch_of("dialect").total("cvt.rpi") == 1


@pytest.mark.programs(SPACES)
def test_execution_spaces_mean_what_they_do_to_nvcc(t):
    # Each of 4 threads adds to four shared variables, and to one in global memory.
    assert t.run(SPACES).launches[0].total("atom") == 20


@pytest.mark.programs(ATOMICS)
def test_nvccs_atomic_builtins_work(t):
    launch = t.run(ATOMICS).launch_of("update")
    # Each of 32 lanes has one fence of its own, and one for its seq_cst.
    assert launch.total("fence.sc") == 64
