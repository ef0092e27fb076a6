"""Programs of other compilers run as they did, and each launch is seen."""

import re

import pytest
from attached import SHARING, TESTS, attached
from harness import Program

pytestmark = [pytest.mark.gpu, pytest.mark.programs(SHARING)]

OURS = Program("ours", "Inputs/Sharing.cu", flags="-O2 -std=c++17")


def launches(t, run, *options):
    """By kernel: its launches, and how many of them were counted."""
    rows = t.view(run, "kernel", *options)
    return {row["kernel"]: (int(row["launches"]), int(row["counted_launches"])) for row in rows}


@pytest.mark.parametrize("untouched", ["", "addUp", "doubleAll"])
def test_variables_are_shared_with_untouched_kernels(t, untouched):
    made = {"addUp": 2, "doubleAll": 2, "scale": 2, "speak": 1}
    pattern = "|".join(name for name in made if name != untouched)
    run = attached(t, SHARING, "variables", CF_KERNELS=pattern)
    assert run.stdout == "kept 7\n"
    assert launches(t, run) == {k: (n, 0 if k == untouched else n) for k, n in made.items()}


@pytest.mark.parametrize(("scenario", "count"), [("graph", 6), ("threads", 400), ("resets", 3)])
@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
def test_every_launch_is_counted(t, scenario, count, loading):
    run = attached(t, SHARING, scenario, CUDA_MODULE_LOADING=loading)
    assert launches(t, run) == {"addUp": (count, count)}, run.stderr


def test_constants_have_the_programs_addresses(t):
    run = attached(t, SHARING, "constants")
    assert launches(t, run) == {"keepAddress": (1, 1), "readThrough": (2, 2)}


def test_launches_in_a_row_keep_their_own_counts(t):
    run = attached(t, SHARING, "rows")
    threads = [8, 30 * 96, 5000 * 256, 700 * 64] * 20
    assert t.view(run, "kernel")[0]["flops"] == str(sum(threads) // 8 * sum(range(8)))
    each = [int(row["instructions"]) for row in t.view(run, "launch")]
    assert each == [each[0] * n // 8 for n in threads]


@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
def test_a_kernel_that_was_loaded_ahead_waits_for_no_other(t, loading):
    cache = t.folder()
    run = attached(t, SHARING, "waits", CUDA_MODULE_LOADING=loading, XDG_CACHE_HOME=cache)
    assert launches(t, run) == {"await": (1, 1), "release": (1, 1)}
    assert len(list((cache / "counterflow/rewrites").iterdir())) == 2, "no other is rewritten"


def test_an_untouched_kernel_that_waits_for_a_launch_gets_it(t):
    run = attached(t, SHARING, "blocks", CUDA_MODULE_LOADING="EAGER", CF_KERNELS="release")
    assert launches(t, run) == {"await": (1, 0), "release": (1, 0)}


def test_a_kernel_with_no_register_to_spare_is_watched(t):
    run = attached(t, SHARING, "crowd", options=["--collect", "memory"])
    loads = [r for r in t.view(run, "memory") if (r["space"], r["access"]) == ("global", "ld")]
    # Lanes are 160 bytes apart.
    assert loads and all(int(r["transactions"]) == 32 * int(r["requests"]) for r in loads)


def test_a_child_is_counted_too(t):
    assert launches(t, attached(t, SHARING, "forks")) == {"addUp": (2, 2)}


def test_a_launch_outlives_a_later_fault(t):
    assert launches(t, attached(t, SHARING, "faults")) == {"addUp": (3, 3), "stray": (1, 0)}


@pytest.mark.needs("mpirun")
def test_ranks_are_kept_apart(t):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2]
    run = attached(t, *mpirun, SHARING, "graph")
    assert [(row["rank"], row["launches"]) for row in t.view(run, "run")] == [
        ("0", "6"),
        ("1", "6"),
    ]


def busiest_line(t, run):
    rows = [row for row in t.view(run, "line") if row["file"].endswith("Sharing.cu")]
    row = max(rows, key=lambda row: int(row["instructions"] or 0))
    lines = (TESTS / "attach/Inputs/Sharing.cu").read_text().splitlines()
    return lines[int(row["line"]) - 1]


@pytest.mark.parametrize("program", [SHARING, OURS], ids=lambda program: program.name)
def test_machine_code_has_lines_and_times(t, program):
    options = ["--level", "sass", "--collect", "counts,time,sass"]
    run = attached(t, program, "graph", options=options)
    assert "run 3" not in run.stderr, "nothing is left for CUPTI's counts"
    (row,) = t.view(run, "kernel")
    assert (row["code"], row["counted_launches"], row["timed_launches"]) == ("sass", "6", "6")
    assert row["sass_thread_instructions"] == row["instructions"]
    assert busiest_line(t, run).endswith("// added")


def test_edited_code_replaces_the_programs(t):
    text = t.counterflow("cubin", "extract", SHARING, "--kernel", "speak").stdout
    edited, count = re.subn(r"(ISETP\.NE\.AND \w+, PT, \w+), 0x1,", r"\1, 0x3,", text)
    assert count == 1, text
    path = t.folder() / "speak.sass"
    path.write_text(edited)
    run = attached(t, SHARING, "variables", options=["--replace", path])
    assert run.stdout == "kept 9\n"
    assert launches(t, run)["speak"] == (1, 1)

    path.write_text(edited.replace("0x3,", "R999,"))
    refusal = attached(t, SHARING, "variables", options=["--replace", path], status=2)
    assert re.search(r"speak\.sass:\d+: error", refusal.stderr) and refusal.stdout == ""
