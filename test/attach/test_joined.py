"""Accesses that conflict one by one, and not as ptxas joins them."""

import json

import pytest
from attached import attached
from harness import Program

PROGRAM = Program("joined", "Inputs/Rewritten.cu")


@pytest.mark.programs(PROGRAM)
def test_only_a_conflict_that_the_hardware_has_is_a_finding(t):
    for level in ("ptx", "sass") if t.on_gpu else ("ptx",):
        run = attached(t, PROGRAM, options=["--collect", "memory", "--level", level])
        report = json.loads(t.counterflow("report", run.folder, "--format", "json").stdout)
        kernels = [f["kernel"] for f in report["findings"] if f["kind"] == "bank-conflict"]
        assert kernels == ["strided"], level
