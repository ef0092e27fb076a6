"""Requests, sectors, wavefronts and warp issues, against reasoning and Nsight Compute."""

import csv
import json
from collections import Counter

import pytest
from figures import HAZARDS, HOPPER, PATTERNS, accesses, line_of
from harness import expect_equal
from probes import make_probes, write_probes
from shapes import SHAPES

# Four warps of floats, side by side: requests, bytes, sectors, and the fewest that would do.
DENSE = (4, 512, 16, 16)
VECTOR = (4, 2048, 64, 64)


def copying(load, store=DENSE):
    return {"ld.global": load, "st.global": store}


def through_banks(wavefronts, width=4):
    least = width
    return {
        "st.shared": (4, 128 * width, least, least),
        "ld.shared": (4, 128 * width, wavefronts, least),
        "st.global": (4, 128 * width, 4 * width, 4 * width),
    }


EXPECTED = {
    "dense": copying(DENSE),
    "shifted": copying((4, 512, 20, 16)),
    "pairs": copying((4, 512, 32, 16)),
    "strided": copying((4, 512, 128, 16)),
    "reversed": copying(DENSE),
    "broadcast": copying((4, 512, 4, 4)),
    "vector": copying(VECTOR, VECTOR),
    "bytes": copying((4, 128, 4, 4), (4, 128, 4, 4)),
    "ragged": copying((2, 160, 5, 5), (2, 160, 5, 5)),
    "guarded": copying((4, 144, 8, 8), (4, 144, 8, 8)),
    "tiles": copying(DENSE),
    "sameRows": copying((2, 160, 16, 5), (2, 160, 2, 2)),
    "stencil": copying((16, 2048, 4 * (4 + 5 + 4 + 5), 64)),
    "halves": copying((8, 4096, 256, 128), (8, 4096, 256, 128)),
    "readOnly": copying((12, 3072, 16 + 32 + 128, 16 + 16 + 64)),
    "banksDense": through_banks(4),
    "banksTwoWay": through_banks(8),
    "banksColumn": through_banks(128),
    "banksPadded": through_banks(4),
    "banksBroadcast": through_banks(4),
    "banksDouble": through_banks(8, width=8),
    "banksVector": through_banks(16, width=16),
    "atomics": {
        "st.shared": (2, 256, 2, 2),
        "atom.shared": (4, 512, 16, 4),
        "atom.global": (4, 512, 16, 16),
        "st.global": DENSE,
    },
    "spreadAtomics": {
        "st.shared": (4, 512, 4, 4),
        "atom.shared": (4, 512, 16, 4),
        "atom.global": (4, 512, 32, 16),
        "st.global": DENSE,
    },
    "constants": {"ld.const": (4, 512, 16, 4), "st.global": DENSE},
    "locals": {"st.local": DENSE, "ld.local": (4, 512, 32, 16), "st.global": DENSE},
    "generic": {"st.shared": (4, 512, 4, 4), "ld.shared": (4, 256, 4, 4)} | copying((4, 256, 8, 8)),
    "copyLoop": copying((12, 384, 384, 12), (12, 384, 384, 12)),
    "inlinePtx": copying((2, 64, 2, 2)),
    "asyncCopy": {"st.shared": (4, 2048, 16, 16), "ld.shared": (4, 2048, 16, 16)}
    | copying((2, 1024, 32, 32), VECTOR),
    "byValue": copying((20, 2560, 400, 80)),
}


@pytest.mark.programs(PATTERNS)
def test_figures_are_as_reasoned(t):
    for collect in ("memory", "addresses,trace"):
        found = accesses(t, t.run(PATTERNS, CF_COLLECT=collect))
        expect_equal({name: found[name] for name in EXPECTED}, EXPECTED, f"with {collect}")


@pytest.mark.programs(PATTERNS)
def test_samples_cover_the_middle(t):
    for mode, warps in ((1, 2), (2, 1)):
        found = accesses(t, t.run(PATTERNS, CF_COLLECT="memory", MEKONG_PROFILINGMODE=mode))
        assert found["strided"]["ld.global"] == (warps, 128 * warps, 32 * warps, 4 * warps)


def run_probes(t):
    probes, folder = make_probes(), t.folder()
    write_probes(folder, probes)
    return probes, t.run(PATTERNS, "probe", cwd=folder, CF_COLLECT="memory")


def measured_by_us(t, run, number):
    (found,) = accesses(t, run, "--launch", number).values()
    return {key: (figures[0], figures[2]) for key, figures in found.items()}


@pytest.mark.programs(PATTERNS)
def test_single_requests_follow_the_rules(t):
    probes, run = run_probes(t)
    for number, probe in enumerate(probes, 1):
        found = measured_by_us(t, run, number)
        access = {"l": "ld", "s": "st", "a": "atom"}[probe.kind]
        assert found[f"{access}.shared"] == (1, probe.wavefronts()), str(probe)
        if probe.kind == "s":
            assert found["ld.global"] == (1, probe.sectors()), str(probe)


def hardware_metrics(spaces):
    """For `ld.global` and the like: the counters of its requests, and of their cost."""
    metrics = {}
    for access in ("ld", "st", "atom"):
        names = ["atom", "red"] if access == "atom" else [access]
        for space in ("global", "local") if access != "atom" else ("global",):
            metrics[f"{access}.{space}"] = [
                [f"l1tex__t_{what}_pipe_lsu_mem_{space}_op_{name}.sum" for name in names]
                for what in ("requests", "sectors")
            ]
        metrics[f"{access}.shared"] = [
            [f"smsp__inst_executed_op_shared_{access}.sum"],
            [f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{access}.sum"],
        ]
    return {key: lists for key, lists in metrics.items() if key.split(".")[1] in spaces}


def measured_by_ncu(t, spaces, *arguments, cwd=None):
    """For each launch of the untouched kernels: its name and figures."""
    metrics = hardware_metrics(spaces)
    names = ",".join(name for lists in metrics.values() for part in lists for name in part)
    options = ["--csv", "--page", "raw", "--cache-control", "none", "--clock-control", "none"]
    command = ["ncu", *options, "--print-units", "base", "--metrics", names, PATTERNS, *arguments]
    run = t.run(*command, cwd=cwd, status=None, CF_COLLECT="off")
    if "ERR_NVGPUCTRPERM" in run.stdout:
        pytest.skip("ncu may not read the GPU's counters")
    t.keep(f"ncu-{len(arguments)}.csv", run.stdout)
    rows = list(csv.DictReader(line for line in run.stdout.splitlines() if line.startswith('"')))
    assert rows, run.stdout[-500:] + run.stderr
    for row in rows[1:]:
        totals = {
            key: tuple(
                sum(int(float(row[name].replace(",", ""))) for name in part) for part in lists
            )
            for key, lists in metrics.items()
        }
        yield row["Kernel Name"], {key: pair for key, pair in totals.items() if pair[0]}


# These kernels' machine code has other accesses than their PTX; see docs/reference/memory.md.
UNLIKE_HARDWARE = ("generic", "asyncCopy", "byValue")
# The chip serves the 8 lanes that meet in each global word one by one, and also counts the store
# of the warps whose lanes are all predicated off.
ATOMICS_IN_HARDWARE = {"atom.global": (4, 8 * 16), "st.shared": (4, 2)}


@pytest.mark.programs(PATTERNS)
@pytest.mark.gpu
@pytest.mark.needs("ncu")
@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.process_timeout(300)
def test_kernels_match_nsight_compute(t):
    found = accesses(t, t.run(PATTERNS, CF_COLLECT="memory"))
    hardware = dict(measured_by_ncu(t, ("global", "local", "shared")))
    compared = [name for name in EXPECTED if name not in UNLIKE_HARDWARE]
    ours = {
        name: {key: (f[0], f[2]) for key, f in found[name].items() if key != "ld.const"}
        for name in compared
    }
    ours["atomics"] |= ATOMICS_IN_HARDWARE
    expect_equal(ours, {name: hardware[name] for name in compared}, "against ncu, the figures")


@pytest.mark.programs(PATTERNS)
@pytest.mark.gpu
@pytest.mark.needs("ncu")
@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.process_timeout(300)
def test_single_requests_match_nsight_compute(t):
    probes, run = run_probes(t)
    hardware = list(measured_by_ncu(t, ("global", "shared"), "probe", cwd=run.folder))
    assert len(hardware) == len(probes), "the number of launches"
    ours = {str(probe): measured_by_us(t, run, n) for n, probe in enumerate(probes, 1)}
    expect_equal(ours, {str(p): figures for p, (_, figures) in zip(probes, hardware)}, "probes")


@pytest.mark.programs(PATTERNS)
def test_divergence_is_as_reasoned(t):
    run = t.run(PATTERNS, CF_COLLECT="warps")
    issues = {"oddAndEven": [], "byWarp": [], "triangle": [], "ragged": []}
    for row in t.view(run, "warps"):
        issues.get(row["kernel"], []).append((int(row["issues"]), int(row["threads"])))
    # The busiest block of each is its loop.
    assert max(issues["oddAndEven"]) == (400, 400 * 16)
    assert max(issues["byWarp"]) == (200, 200 * 32)
    assert max(issues["triangle"]) == (4 * 32, 4 * sum(range(1, 33)))
    assert issues["ragged"] == [(2, 40)]

    splits = Counter()
    for row in t.view(run, "branch"):
        splits[row["kernel"]] += int(row["splits"])
    assert [splits[name] for name in issues] == [4, 0, 4 * 31, 0], "the splits"
    refusal = t.counterflow("report", run.folder, "--by", "memory", status=2).stderr
    assert "CF_COLLECT=memory" in refusal, refusal


@pytest.mark.programs(PATTERNS)
def test_the_worst_lines_are_named(t):
    run = t.run(PATTERNS, CF_COLLECT="memory")
    for kernel, kind, marker in (
        ("strided", "uncoalesced-load", "uncoalesced"),
        ("banksColumn", "bank-conflict", "conflict"),
        ("oddAndEven", "divergent-branch", "divergent"),
        ("dense|shifted|banksPadded|byWarp", None, None),
    ):
        report = t.counterflow("report", run.folder, "--kernel", kernel, "--format", "json").stdout
        kinds = ("uncoalesced-load", "uncoalesced-store", "bank-conflict", "divergent-branch")
        found = {f["kind"]: f["line"] for f in json.loads(report)["findings"] if f["kind"] in kinds}
        expect_equal(found, {kind: line_of(marker)} if kind else {}, f"the findings of {kernel}")

    rows = t.view(run, "memory")
    waste = [int(row["transactions"]) - int(row["ideal"]) for row in rows]
    expect_equal(waste, sorted(waste, reverse=True), "the order of rows")
    assert all(int(r["sectors"]) == 0 for r in rows if r["space"] == "shared"), rows


@pytest.mark.programs(HAZARDS)
@pytest.mark.gpu
def test_watching_changes_nothing(t):
    plain = t.run(HAZARDS, CF_COLLECT="off").stdout
    counts = [launch.counts for launch in t.run(HAZARDS, CF_COLLECT="counts").launches]
    for collect in ("warps", "memory", "addresses"):
        run = t.run(HAZARDS, CF_COLLECT=collect)
        expect_equal(run.stdout.splitlines(), plain.splitlines(), f"the results with {collect}")
        expect_equal([launch.counts for launch in run.launches], counts, f"counts with {collect}")
        assert "warning" not in run.stderr, run.stderr

    found = accesses(t, run)
    assert found["variables"]["ld.const"] == (8, 1024, 4 * 32 + 4 * 2, 8)
    assert found["matrices"]["ld.shared"] == (4, 4 * 16 * 16, 4 * 16, 4 * 2)
    assert found["textured"]["ld.global"] == (4, None, None, None)
    notes = [row["kernel"] for row in t.view(run, "memory") if row["note"] == "no addresses"]
    assert sorted(notes) == ["matrices", "textured"], "the kernels with such accesses"


@pytest.mark.programs(HOPPER)
@pytest.mark.gpu
def test_clusters_and_warpgroups_that_share_out_registers_are_watched(t):
    for collect in ("counts", "trace", "warps", "memory", "addresses,trace"):
        run = t.run(HOPPER, CF_COLLECT=collect)
        assert len(run.launches) == 2 and "warning" not in run.stderr, run.stderr
    found = accesses(t, run)
    column = (2, 256, 64, 2)
    expected = {"st.shared": column, "ld.shared": column, "st.global": (2, 256, 8, 8)}
    expect_equal(found["neighbours"], expected)
    expect_equal(found["specialised"]["ld.shared"][1], 256 * 4 * 160 * 4, "the bytes that it read")


def bytes_by_opcode(opcodes):
    total = 0
    for opcode, count in opcodes.items():
        name, *modifiers = opcode.split(".")
        if name in ("ld", "ldu", "st", "atom", "red") and "param" not in modifiers:
            length = next((int(m[1]) for m in modifiers if m in ("v2", "v4")), 1)
            bits = 32 if modifiers[-1].endswith("x2") else int(modifiers[-1].lstrip("bfsu"))
            total += count * length * bits // 8
    return total


def shapes(*cases, marks=()):
    return [pytest.param(SHAPES[case].program, id=case, marks=marks) for case in cases]


SLOW_ON_GPU = [pytest.mark.gpu, pytest.mark.slow, pytest.mark.process_timeout(240)]


@pytest.mark.parametrize(
    "program",
    shapes("control-O3", "lowering-O0", "lowering-O3", "calls-O0", "calls-O2", "random-O2")
    + shapes("inline-O2")
    + shapes("huge-O2", "ways-O2", "lowering-O3-sm_70", marks=SLOW_ON_GPU),
)
def test_every_access_is_seen(t, program):
    """The counting twin has been held against the oracle, and shares no hook with this one."""
    counted, watched = t.run(program), t.run(program, CF_COLLECT="memory,trace")
    expect_equal(watched.stdout.splitlines(), counted.stdout.splitlines(), "the results")
    assert "warning" not in watched.stderr, watched.stderr
    expect_equal(
        [r.counts for r in watched.launches], [r.counts for r in counted.launches], "counts"
    )
    for ours, theirs in zip(watched.launches, counted.launches):
        if ours.threads == 1:
            expect_equal(ours.trace, theirs.trace, f"the trace of {ours}")

    rows = t.view(watched, "memory")
    assert [row for row in rows if row["note"]] == [], "the accesses with no addresses"
    expected = sum(bytes_by_opcode(launch.opcodes) for launch in counted.launches)
    assert sum(int(row["bytes"]) for row in rows) == expected, "the bytes of all accesses"
