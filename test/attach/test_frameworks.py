"""PyTorch, Triton, CuPy, Numba and JAX compute the same, and their kernels are counted."""

import importlib.util
import sys

import pytest
from attached import TESTS, attached

pytestmark = [pytest.mark.gpu, pytest.mark.slow, pytest.mark.process_timeout(280)]

SCRIPT = TESTS / "attach/Inputs/frameworks.py"
PACKAGES = {"eager": "torch", "graph": "torch", "compiled": "torch"}


@pytest.mark.parametrize("work", ["eager", "graph", "compiled", "triton", "cupy", "numba", "jax"])
def test_results_are_the_same_and_kernels_are_counted(t, work):
    if not importlib.util.find_spec(PACKAGES.get(work, work)):
        pytest.skip(f"needs {PACKAGES.get(work, work)}")
    plain = t.run(sys.executable, SCRIPT, work)
    run = attached(t, sys.executable, SCRIPT, work)
    assert run.stdout == plain.stdout != ""

    kernels = [row for row in t.view(run, "kernel") if "NVIDIA's" not in row["reason"]]
    counted = sum(int(row["counted_launches"]) for row in kernels)
    made = sum(int(row["launches"]) for row in kernels)
    t.note(f"{counted} of {made} launches of {len(kernels)} kernels")
    assert counted >= 0.98 * made > 0, run.stderr
    if work == "triton":
        products = [row["flops_tensor"] for row in kernels if row["kernel"].startswith("product")]
        assert products == [str(2 * 1024**3)] * 2
        (busiest, *_) = sorted(
            t.view(run, "line", "--kernel", "product"), key=lambda row: -int(row["flops"] or 0)
        )
        assert SCRIPT.read_text().splitlines()[int(busiest["line"]) - 1].endswith("# product")
