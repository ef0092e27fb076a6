"""first_nan.cu finds the cause in programs that know nothing of it."""

import importlib.util
import sys

import pytest
from probed import EXAMPLES, HERE

pytestmark = [pytest.mark.gpu, pytest.mark.slow, pytest.mark.process_timeout(280)]

SCRIPT = HERE / "Inputs/planted.py"
LINE = [text.endswith("# planted") for text in SCRIPT.read_text().splitlines()].index(True) + 1


@pytest.mark.parametrize(
    ("work", "cause"), [("torch", "log_kernel_cuda"), ("triton", f"planted.py:{LINE}, ")]
)
def test_a_planted_nan_is_found(t, work, cause):
    if not importlib.util.find_spec("triton"):
        pytest.skip("needs triton")
    probe = ["--probe", EXAMPLES / "first_nan.cu"]
    run = t.run(*t.site.counterflow, "run", *probe, "--", sys.executable, SCRIPT, work)
    first, last = run.stdout.splitlines()
    assert first == "has NaN: True" and cause in last, run.stderr
    assert "not counted" not in run.stderr
