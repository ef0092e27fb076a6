"""The optimiser of nvcc's command lines keeps a program's meaning, and its counts exact."""

import pytest
from harness import Program

LIKE_NVCC = Program("like-nvcc", "LikeNvcc.cu", flags="-arch={arch}")


@pytest.mark.programs(LIKE_NVCC)
@pytest.mark.parametrize("collect", ["off", "counts,trace", "memory"])
def test_kernels_compute_what_the_host_does(t, collect):
    # The program checks its results. It has 7 kinds of records, 10 loops and 6 other launches.
    run = t.run(LIKE_NVCC, CF_COLLECT=collect)
    assert collect == "off" or (len(run.launches), run.comments) == (23, [])


@pytest.mark.programs(LIKE_NVCC)
def test_unrolled_loops_count_each_trip(t):
    launches = [launch for launch in t.run(LIKE_NVCC).launches if "loops" in launch.name]
    found = [(one.total("bar.sync"), one.total("shfl"), one.total("atom")) for one in launches]
    assert found == [(64 * n, 32 * n, sum(range(32)) + 32 * n) for n in range(10)]
