"""The rewriter's figures, against CUPTI's and Nsight Compute's."""

import csv

import pytest
from attached import BARE_NVCC, PATTERNS, PLAIN, VARIED, attached, by_nvcc
from harness import expect_equal

pytestmark = [pytest.mark.gpu, pytest.mark.slow, pytest.mark.process_timeout(240)]

PROGRAMS = [
    *VARIED,
    by_nvcc("lowering", "e2e/Lowering.cu", compiler=PLAIN),
    by_nvcc("loops", "e2e/Loops.cu"),
    by_nvcc("ways", "e2e/Ways.cu"),
    by_nvcc("random", "Random.cu", generate="random 3 8"),
    by_nvcc("huge", "Huge.cu", generate="huge 0 150"),
    by_nvcc("control-debug", "e2e/Control.cu", "-G"),
    by_nvcc("control-jit", "e2e/Control.cu", compiler=BARE_NVCC),
    by_nvcc("calls-rdc", "e2e/Calls.cu", "-O3 -rdc=true"),
]
# In relocatable code, a function's address is that in the program's own module.
WITH_POINTERS = ("pointer", "makeShapes", "virtualCalls")


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_counts_are_those_of_cupti(t, program):
    plain = t.run(program).stdout.splitlines()
    runs = {
        item: attached(t, program, options=["--collect", item]) for item in ("counts", "memory")
    }
    for item, run in runs.items():
        expect_equal(run.stdout.splitlines(), plain, f"the results with {item}")
    kernels = t.view(runs["counts"], "kernel")
    left = [(row["kernel"], row["reason"]) for row in kernels if row["not_counted"]]
    if program.name == "calls-rdc":
        left = [entry for entry in left if not entry[0].startswith(WITH_POINTERS)]
    assert left == [], runs["counts"].stderr

    measured = attached(t, "env", "CF_COLLECT=sass", program)
    if "forbids this user" in measured.stderr:
        pytest.skip("CUPTI may not read the GPU's counters")
    counted = {row["kernel"] for row in kernels if not row["not_counted"]}
    # CUPTI does not say for which kernel a function of relocatable code ran.
    shared = program.name == "calls-rdc"
    rows = t.view(measured, "sass")
    yielding = {row["kernel"] for row in rows if row["opcode"] == "YIELD"}

    def comparable(rows):
        found = {}
        for row in rows:
            kernel, function, offset = row["kernel"], row["function"], int(row["offset"])
            if not int(row["warp_instructions"] or 0) or kernel not in counted:
                continue
            if shared and function not in (kernel, "fibonacci(unsigned int)"):
                continue
            # Its warps ask for registers until they get them.
            if kernel == "specialised" and offset < 0x80:
                continue
            # Lanes rejoin there as they happen to arrive.
            by_chance = kernel in yielding or row["opcode"] == "BSYNC"
            warps = None if by_chance else row["warp_instructions"]
            found[kernel, function, offset] = warps, row["thread_instructions"]
        return found

    assert comparable(rows), measured.stderr
    for item, run in runs.items():
        expect_equal(comparable(t.view(run, "sass")), comparable(rows), f"the counts with {item}")


METRICS = {
    ("global", "ld"): "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    ("global", "st"): "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    ("local", "ld"): "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    ("local", "st"): "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
    ("shared", "ld"): "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    ("shared", "st"): "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
    ("shared", "atom"): "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum",
}


@pytest.mark.programs(PATTERNS)
@pytest.mark.needs("ncu")
@pytest.mark.alone
def test_sectors_and_wavefronts_are_those_of_nsight_compute(t):
    ours = {}
    for row in t.view(attached(t, PATTERNS, options=["--collect", "memory"]), "memory"):
        if (row["space"], row["access"]) in METRICS:
            key = row["kernel"], row["space"], row["access"]
            ours[key] = ours.get(key, 0) + int(row["transactions"])
    options = ["--csv", "--page", "raw", "--cache-control", "none", "--clock-control", "none"]
    names = ",".join(METRICS.values())
    run = t.run("ncu", *options, "--print-units", "base", "--metrics", names, PATTERNS, status=None)
    if "ERR_NVGPUCTRPERM" in run.stdout:
        pytest.skip("ncu may not read the GPU's counters")
    rows = list(csv.DictReader(line for line in run.stdout.splitlines() if line.startswith('"')))
    theirs = {
        (row["Kernel Name"], *key): amount
        for row in rows[1:]
        for key, name in METRICS.items()
        if (amount := int(float(row[name].replace(",", ""))))
    }
    # The hardware counts cp.async apart. Four warps each write 512 bytes, in four wavefronts.
    theirs["asyncCopy", "shared", "st"] = 4 * 4
    assert len(theirs) > 50, run.stdout[-500:] + run.stderr
    expect_equal(ours, theirs, "against ncu, the figures")
