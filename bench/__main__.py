"""Measures what Counterflow costs, beside plain clang and its peers. See docs/measurements.md."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "test"), str(ROOT / "test" / "e2e")]
sys.dont_write_bytecode = True

# ruff: noqa: E402
import compile_time
import gains
import kernel_time
import launch_time
from harness import Program, Session, archive
from harness.builder import Toolchain
from harness.device import DEFAULT_ARCHITECTURE, local_architecture
from harness.session import Site
from programs import programs_for
from variants import baseline

RUN_SCRIPT = """#!/bin/sh
exec python3 "$(dirname "$0")/bench" run {options} "$@"
"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("action", choices=["run", "build", "pack", "compile-time"])
    add("benchmarks", nargs="*", help="time only these kernels")
    add(
        "--variants",
        nargs="+",
        default=["off", "counts", "counts,trace", "warps", "memory", "flux"]
        + (["ncu"] if shutil.which("ncu") else []),
        help="values of CF_COLLECT, the probes ends and accesses, flux and ncu; after `nvcc:`, "
        "each but flux is for nvcc's build under `counterflow run`; default: %(default)s",
    )
    add(
        "--only",
        default="",
        choices=["kernels", "launches", "gains"],
        help="build, pack or run one part; gains only on request",
    )
    add("--repeats", type=int, default=9, help="launches of which the median is taken")
    add("--rounds", type=int, default=1, help="processes of which the fastest is taken")
    add("--arch", help=f"default: the local GPU's, else {DEFAULT_ARCHITECTURE}")
    add("--build", type=Path, default=ROOT / "build", help="Counterflow's build folder")
    add("-o", "--output", type=Path, help="the archive; default: BUILD/counterflow-bench.tar.xz")
    return parser.parse_intermixed_args()


def pack(toolchain: Toolchain, programs: list[Program], only: str, path: Path) -> None:
    folders = [ROOT / "bench", ROOT / "test" / "harness", ROOT / "test" / "e2e" / "oracle"]
    files = [(str(f.relative_to(ROOT)), f) for folder in folders for f in folder.glob("*.py")]
    files += [(str(f.relative_to(ROOT)), f) for f in ROOT.glob("bench/probes/*")]
    files += archive.command_files(toolchain.build)
    files += archive.program_files(toolchain, programs)
    script = RUN_SCRIPT.format(options=f"--only {only}" if only else "")
    archive.write_archive(path, "counterflow-bench", files, {"run": script})
    print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")


def measure(options: argparse.Namespace, site: Site, scratch: Path) -> int:
    session = Session(site, scratch, timeout=300)
    names = list(dict.fromkeys(["plain", *map(baseline, options.variants), *options.variants]))
    subprocess.run(
        "nvidia-smi --query-gpu=name,driver_version --format=csv,noheader", shell=True, check=False
    )
    faults = []
    try:
        if options.only == "gains":
            gains.report(session, options.repeats)
        if options.only in ("", "kernels"):
            faults += kernel_time.report(
                session, names, options.repeats, options.rounds, options.benchmarks
            )
        if options.only in ("", "launches") and not options.benchmarks:
            faults += launch_time.report(session, names, options.rounds)
    except AssertionError as error:
        last = session.processes[-1]
        faults.append(f"{last.title}: {error}\n{last.stdout[-300:]}\n{last.stderr}")
    print("", *(faults or ["All results and counts check out."]), sep="\n")
    return 1 if faults else 0


def main(scratch: Path) -> int:
    options = parse_options()
    gpu = local_architecture()
    if options.action == "run" and not gpu:
        raise SystemExit("there is no GPU here; `pack` makes an archive for a machine with one")
    if (ROOT / archive.PROGRAMS).is_dir():
        return measure(
            options, Site("gpu", ROOT / archive.PROGRAMS, archive.COUNTERFLOW, None), scratch
        )

    toolchain = Toolchain(
        options.build.resolve(), "gpu", options.arch or gpu or DEFAULT_ARCHITECTURE
    )
    if options.action == "compile-time":
        compile_time.report(toolchain, scratch)
        return 0
    programs = gains.PROGRAMS if options.only == "gains" else programs_for(options.only)
    if errors := toolchain.make_all(programs):
        raise SystemExit("\n".join(errors.values()))
    if options.action == "pack":
        path = options.output or toolchain.build / "counterflow-bench.tar.xz"
        pack(toolchain, programs, options.only, path)
    site = Site("gpu", toolchain.programs, [str(toolchain.build / "bin" / "counterflow")], None)
    return measure(options, site, scratch) if options.action == "run" else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="counterflow-bench-") as folder:
        sys.exit(main(Path(folder)))
