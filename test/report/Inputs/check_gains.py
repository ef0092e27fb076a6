"""Reads the report of gains.cu. A kernel that wastes N-fold can gain at most N-fold."""

import json
import sys

findings = json.load(sys.stdin)["findings"]
first = {f["kernel"].removeprefix("void ").split("(")[0]: f for f in reversed(findings)}
for kernel, kind, waste in [
    ("banks<4>", "bank-conflict", 4),
    ("banks<32>", "bank-conflict", 32),
    ("lanes<2>", "divergent-branch", 2),
    ("lanes<8>", "divergent-branch", 8),
]:
    found = first[kernel]
    assert found["kind"] == kind and waste / 2.5 < found["estimated_speedup"] <= waste, found
    assert found["estimated_saving_us"] is None, "the run has no true time"
assert 1 <= first["minor"]["estimated_speedup"] < 1.1, first["minor"]
