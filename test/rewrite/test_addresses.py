"""Address traces, as the export for PPT-GPU shows them."""

import os
import re
import runpy
from collections import Counter
from pathlib import Path

import pytest
from figures import PATTERNS, accesses
from harness import expect_equal

pytestmark = pytest.mark.programs(PATTERNS)


class Export:
    def __init__(self, t, run, *options):
        self.folder = t.folder() / "export"
        self.run = t.counterflow(
            "export", run.folder, "--format", "ppt-gpu", "-o", self.folder, *options
        )
        self.config = runpy.run_path(str(self.folder / "app_config.py"))
        self.ids = {self.kernel(n)["kernel_name"]: n for n in self.config["app_kernels_id"]}

    def kernel(self, number):
        return self.config[f"kernel_{number}"]

    def requests(self, name, cta):
        path = self.folder / "memory_traces" / f"kernel_{self.ids[name]}_block_{cta}.mem"
        records = (record.split(" ") for record in path.read_text().split("\n=====\n"))
        return [(kind, [int(word, 16) for word in words]) for kind, *words in records]

    def trace(self, name):
        path = self.folder / "ptx_traces" / f"kernel_{self.ids[name]}.ptx"
        return [line.split(" ") for line in path.read_text().splitlines()]


def arrays_of(run):
    return [int(word, 16) for word in run.stdout.split()]


def by_warp(threads):
    return [threads[:32], threads[32:]]


def test_every_address_is_exported(t):
    run = t.run(PATTERNS, CF_COLLECT="addresses")
    source, target = arrays_of(run)
    export = Export(t, run)
    second = by_warp(range(64, 128))
    tiles = by_warp([64 * y + 16 + x for y in range(4) for x in range(16)])
    nine = [warp[:9] for warp in second]
    for name, loads, stores in (
        ("strided", [[32 * n for n in warp] for warp in second], second),
        ("reversed", [[127 - n for n in warp] for warp in second], second),
        ("broadcast", [[1] * 32] * 2, second),
        ("tiles", tiles, tiles),
        ("guarded", nine, nine),
        ("generic", [warp[:16] for warp in second], second),
        ("inlinePtx", [range(64 + 8, 64 + 16)], second),
        (
            "readOnly",
            [[a * n + b for n in warp] for a, b in ((1, 0), (2, 0), (8, 1028)) for warp in second],
            second,
        ),
        ("banksDense", [], second),
    ):
        expected = [("LDG", [source + 4 * n for n in warp]) for warp in loads]
        expected += [("STG", [target + 4 * n for n in warp]) for warp in stores]
        expect_equal(sorted(export.requests(name, 1)), sorted(expected), f"CTA 1 of {name}")

    stencil = [a[0] - source for kind, a in export.requests("stencil", 0) if kind == "LDG"]
    assert [at for at in stencil if at < 128] == [0, 4, 32, 36], "the first warp's order"
    written = next(a for kind, a in export.requests("locals", 0) if kind == "STL")
    expect_equal([at - written[0] for at in written], list(range(0, 128, 4)), "a local word")

    names = {"ld.global": "LDG", "st.global": "STG", "ld.local": "LDL", "st.local": "STL"}
    for name, figures in accesses(t, run).items():
        ctas = range(export.kernel(export.ids[name])["grid_size"])
        kinds = Counter(kind for cta in ctas for kind, _ in export.requests(name, cta))
        known = names | {"atom.global": "ATOM"}
        expected = {known[key]: own[0] for key, own in figures.items() if key in known}
        expect_equal(kinds, expected, f"the requests of {name}")


def test_instructions_are_respelled(t):
    run = t.run(PATTERNS, CF_COLLECT="addresses,trace")
    export = Export(t, run)
    tiles = export.kernel(export.ids["tiles"])
    assert (tiles["grid_size"], tiles["block_size"]) == (2, 64)
    assert (tiles["num_registers"] > 0) == t.on_gpu, tiles
    assert export.kernel(export.ids["generic"])["shared_mem_bytes"] == 256
    for name in ("stencil", "triangle"):
        own = run.launch_of(name).trace_path.read_text().splitlines()
        expect_equal([" ".join(line) for line in export.trace(name)], own, f"the trace of {name}")

    opcodes = {line[0] for line in export.trace("votesAndHalves")}
    assert {"shfl", "hfmul.b16", "hfadd.b16", "bar.sync"} <= opcodes, opcodes
    assert "add.f16x2 -> hfadd.b16 (1 line)" in export.run.stdout, export.run.stdout
    assert "ld.b32 -> ld.global.b32" in export.run.stdout, export.run.stdout
    copy = export.trace("asyncCopy")
    load = next(n for n, line in enumerate(copy) if line[0] == "ld.global")
    assert copy[load + 1][:2] == ["st.shared", str(load)], "the copy's second half"


def flood_loads(source, warp, rounds):
    states = range(32 * warp, 32 * warp + 32)
    for _ in range(rounds):
        states = [(state * 1664525 + 1013904223) % 2**32 for state in states]
        yield [source + 4 * (state >> 20) for state in states]


def test_nothing_is_dropped(t):
    """On a GPU, each launch fills the ring twice."""
    rounds = 500 if t.on_gpu else 150
    run = t.run(PATTERNS, "flood", rounds, CF_COLLECT="addresses")
    assert f"the addresses of {2 * 256 * (rounds + 1)} requests" in run.stderr, run.stderr
    export = Export(t, run, "--launch", 2)
    for cta in (0, 37, 63):
        loads = [a for kind, a in export.requests("flood", cta) if kind == "LDG"]
        assert len(loads) == 4 * rounds, "the number of loads"
        for warp in range(4 * cta, 4 * cta + 4):
            rest = iter(loads)
            assert all(load in rest for load in flood_loads(arrays_of(run)[0], warp, rounds)), warp


def refusal(t, run, target=None):
    target = target or t.folder()
    return t.counterflow("export", run.folder, "--format", "ppt-gpu", "-o", target, status=2).stderr


def test_limits_are_reported(t):
    run = t.run(PATTERNS, "flood", 20, CF_COLLECT="addresses", CF_TRACE_LAUNCHES=1)
    assert "raise CF_TRACE_LAUNCHES" in run.stderr, run.stderr
    export = Export(t, run)
    assert export.config["app_kernels_id"] == [1]
    assert "1 launch has no addresses" in export.run.stderr, export.run.stderr

    run = t.run(PATTERNS, "flood", 600, CF_COLLECT="addresses", CF_TRACE_LIMIT="2M")
    assert run.stderr.count("raise CF_TRACE_LIMIT") == 1, run.stderr
    assert sum(p.stat().st_size for p in run.folder.glob("address_traces/*")) <= 2 << 20
    expect_equal(accesses(t, run)["flood"]["ld.global"][0], 2 * 256 * 600, "the requests")
    assert "CF_TRACE_LIMIT" in refusal(t, run)
    assert "CF_COLLECT=addresses" in refusal(t, t.run(PATTERNS, CF_COLLECT="memory"))


def test_files_are_kept_and_checked(t):
    def run_dense(**settings):
        return t.run(PATTERNS, CF_COLLECT="addresses", CF_KERNELS="^dense", **settings)

    run = run_dense()
    run_dense(cwd=run.folder)
    run_dense(cwd=run.folder, CF_APPEND=1)
    merged = t.counterflow("merge", run.folder, run.folder / "counterflow.old/1", "-o", ".")
    export = Export(t, merged)
    assert export.config["app_kernels_id"] == [1, 2, 3]
    assert accesses(t, merged)["dense"]["ld.global"] == (12, 1536, 48, 48)

    t.counterflow("export", run.folder, "--format", "ppt-gpu", "-o", export.folder)
    assert len(list(export.folder.glob("memory_traces/*"))) == 4, "the files of 2 launches"
    assert "another folder" in refusal(t, run, target=run.folder)

    path = min(run.folder.glob("address_traces/*"))
    whole = path.read_bytes()
    for damaged, words in (
        (whole[:-3], "cut off"),
        (whole[:12], "but its run wrote"),
        (whole[:30] + bytes([whole[30] ^ 1]) + whole[31:], "damaged at byte 12"),
        (whole[:8] + b"\3" + whole[9:], "newer Counterflow"),
        (b"", "not a file of addresses"),
    ):
        path.write_bytes(damaged)
        assert words in (said := refusal(t, run)) and path.name in said, said
    path.unlink()
    assert path.name in refusal(t, run)


@pytest.mark.on_request
@pytest.mark.process_timeout(600)
def test_ppt_gpu_predicts(t):
    """Needs PPT_GPU_ROOT: a checkout that is ready to run with `python3 ppt.py`."""
    assert "PPT_GPU_ROOT" in os.environ, "PPT_GPU_ROOT is not set"
    chosen = "strided|generic|locals|atomics|asyncCopy|votesAndHalves"
    run = t.run(PATTERNS, CF_COLLECT="addresses", CF_KERNELS=chosen)
    export = Export(t, run)
    options = ["--app", f"{export.folder}/", "--ptx", "--config", "TITANV", "--granularity", 3]
    t.run("python3", "ppt.py", *options, cwd=Path(os.environ["PPT_GPU_ROOT"]))
    for name, figures in accesses(t, run).items():
        (path,) = export.folder.glob(f"kernel_{export.ids[name]}_*.out")
        for key, word in (("ld.global", "read"), ("st.global", "write")):
            found = re.search(rf"GMEM {word} requests: (\d+)", path.read_text())
            assert int(found[1]) == figures.get(key, [0])[0], f"{key} of {name}"
