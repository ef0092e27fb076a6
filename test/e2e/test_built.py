"""What nvcc's options promise holds in every twin, also where the driver compiles the PTX."""

import pytest
from harness import Program

LIMITS = "-maxrregcount=32 -Xptxas -dlcm=cg"
BUILDS = [
    Program("built-ptx", "Built.cu", flags=f"-arch=compute_90 {LIMITS}"),
    Program("built-specific", "Built.cu", flags=f"-arch=sm_90a {LIMITS}"),
]
# A store, and how many each launch makes.
STORES = {
    "hungry": ("st.global", 80 * 1024),
    "overhear": ("st.global", 1),
    "storeTile": ("cp.async.bulk.tensor", 1),
}


@pytest.mark.parametrize("kernel", STORES)
@pytest.mark.parametrize("program", BUILDS, ids=lambda program: program.name)
@pytest.mark.gpu
def test_a_kernel_runs_as_it_was_built(t, program, kernel):
    opcode, count = STORES[kernel]
    for collect in "counts,trace", "counts", "memory":
        run = t.run(program, kernel, CF_COLLECT=collect)
        assert run.launch_of(kernel).total(opcode) == count
