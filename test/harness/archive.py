"""Packs built programs and their tests for a machine that has a driver, Python and pytest."""

from __future__ import annotations

import io
import json
import lzma
import re
import subprocess
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .builder import ATTACHED_LIBRARY, ROOT, Program, Toolchain

MANIFEST = "manifest.json"
PROGRAMS = "programs"
COUNTERFLOW = ["env", f"LD_LIBRARY_PATH={ROOT / 'lib'}", str(ROOT / "bin" / "counterflow")]
SIZE_LIMIT = 60_000_000
INTERMEDIATES = (".o", ".a", ".cubin", ".bc")
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")

# The script names the plugin itself, since pytest would not look for test/conftest.py if an
# argument such as `--keep FOLDER` led elsewhere.
RUN_SCRIPT = """#!/bin/sh
# Runs the tests. The arguments are pytest's, and relative paths start from this folder.
cd "$(dirname "$0")" || exit
export PYTHONPATH="$PWD/test${PYTHONPATH:+:$PYTHONPATH}"
pytest='python3 -m pytest'
python3 -c 'import pytest' 2>/dev/null || pytest=pytest
exec $pytest -c pytest.ini -p harness.plugin -p no:cacheprovider -v \\
  -o truncation_limit_lines=40 -o truncation_limit_chars=4000 "$@"
"""


class Manifest(NamedTuple):
    """What an archive's programs were built for, and the tests that they serve, by pytest's ids."""

    target: str
    tests: Sequence[str]


def read_manifest() -> Manifest | None:
    """The manifest of the archive that this file was unpacked from, or None in a checkout."""
    path = ROOT / MANIFEST
    return Manifest(**json.loads(path.read_text())) if path.exists() else None


def write_archive(
    path: Path, top: str, files: Iterable[tuple[str, Path]], texts: dict[str, str]
) -> None:
    """Writes a .tar.xz of files and of texts; a text that starts with #! is executable."""
    # Each program holds the same static runtimes. A window that spans many programs finds the
    # repeats, and then a fast preset is enough.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 3, "dict_size": 128 << 20}]
    with (
        lzma.open(path, "wb", filters=filters) as stream,
        tarfile.open(fileobj=stream, mode="w", dereference=True) as tar,
    ):
        for name, file in files:
            tar.add(file, f"{top}/{name}")
        for name, text in texts.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size = len(text.encode())
            entry.mode = 0o755 if text.startswith("#!") else 0o644
            tar.addfile(entry, io.BytesIO(text.encode()))


def command_files(build: Path) -> Iterator[tuple[str, Path]]:
    """The counterflow command, with the libraries that a compute node may lack."""
    command = build / "bin" / "counterflow"
    if command.exists():
        yield "bin/counterflow", command
        yield ATTACHED_LIBRARY, build / ATTACHED_LIBRARY
        for header in sorted(build.glob("lib/counterflow/include/counterflow/probe*.h")):
            yield str(header.relative_to(build)), header
        linked = subprocess.run(["ldd", command], capture_output=True, text=True, check=False)
        for name, path in re.findall(r"(\S+) => (/\S+)", linked.stdout):
            if not SYSTEM_LIBRARY.match(name):
                yield f"lib/{name}", Path(path)


def program_files(toolchain: Toolchain, programs: Sequence[Program]) -> Iterator[tuple[str, Path]]:
    for program in programs:
        for file in sorted((toolchain.programs / program.key).rglob("*")):
            if file.is_file() and file.suffix not in INTERMEDIATES:
                yield f"{PROGRAMS}/{file.relative_to(toolchain.programs)}", file


def pack(
    path: Path, toolchain: Toolchain, tests: Sequence[str], programs: Sequence[Program]
) -> None:
    files = [("pytest.ini", ROOT / "pytest.ini"), *command_files(toolchain.build)]
    for file in sorted([*(ROOT / "test").rglob("*"), *ROOT.glob("examples/probes/*")]):
        name = str(file.relative_to(ROOT))
        if file.is_file() and "__pycache__" not in file.parts and name != "test/conftest.py":
            files.append((name, file))
    files += program_files(toolchain, programs)
    manifest = Manifest(toolchain.target, tests)._asdict()
    texts = {MANIFEST: json.dumps(manifest, indent=1), "run": RUN_SCRIPT}
    write_archive(path, "counterflow-tests", files, texts)
