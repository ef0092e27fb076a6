"""Builds test programs, repeating only the steps whose inputs have changed."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import hashlib
import inspect
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = Path(__file__).resolve().parent / "include"
ATTACHED_LIBRARY = "lib/counterflow/libcounterflow_attach.so"


class Program:
    """Commands that build one program in a folder of its own.

    `Program("saxpy", "saxpy.cu", flags="-O2")` compiles and links sources with clang_cf++.
    For anything else give `steps`: commands, run without a shell, in which the placeholders
    of Toolchain.words and `{here}`, the declaring file's folder, are filled in. `gpu_steps`
    follow them unless the build is for the CPU. The executable is the file `name`.
    """

    def __init__(
        self,
        name: str,
        *sources: str,
        flags: str = "-O2",
        steps: Sequence[str] = (),
        gpu_steps: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.here = Path(inspect.stack(0)[1].filename).resolve().parent
        folders = self.here.relative_to(ROOT).parts
        self.key = "-".join([*folders, name]).removeprefix("test-")
        self.steps = list(steps)
        self.gpu_steps = list(gpu_steps)
        # Compiling apart from linking spares the compilation when only the runtime changed.
        objects = [shlex.quote(f"{Path(source).stem}.{n}.o") for n, source in enumerate(sources)]
        for source, obj in zip(sources, objects):
            path = source if source.startswith("./") else f"{{here}}/{source}"
            self.steps.append(f"{{cf}} {flags} -c {shlex.quote(path)} -o {obj}")
        if sources:
            self.steps.append(f"{{cf}} {flags} {' '.join(objects)} -o {name}")


class BuildError(Exception):
    """A step failed; the message holds its command and output."""


@contextlib.contextmanager
def file_lock(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Waits for a lock that all processes see. The lock ends with the process that holds it."""
    with path.open("a+") as file:
        fcntl.flock(file, mode)
        yield


@functools.cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def _with_includes(path: Path, seen: set[Path]) -> set[Path]:
    """Adds a file and, if it is C++, the project's headers that it includes."""
    if path.is_file() and path not in seen:
        seen.add(path)
        if path.suffix in (".cu", ".cuh", ".cpp", ".c", ".h", ".inc"):
            for name in re.findall(r'#\s*include\s+"([^"]+)"', path.read_text()):
                for folder in (path.parent, INCLUDE):
                    _with_includes((folder / name).resolve(), seen)
    return seen


class Toolchain:
    """The compilers of one build folder, set up for one target: "gpu" or "cpu"."""

    def __init__(self, build: Path, target: str, arch: str) -> None:
        settings = json.loads((build / "test" / "toolchain.json").read_text())
        self.build = build
        self.target = target
        self.arch = arch
        self.cuda = Path(settings["cuda"])
        self.clang = settings["clang"]
        self.cuda_include = settings["cuda_include"]
        self.programs = build / "test" / "programs" / target

    def words(self, names_arch: bool) -> dict[str, list[str]]:
        """What each placeholder of a step stands for."""
        common = [f"-I{INCLUDE}"] + ([] if names_arch else [f"--cuda-gpu-arch={self.arch}"])
        driver = [str(self.build / "bin" / "clang_cf++"), *common]
        libraries = next(p for p in (self.cuda / "lib64", self.cuda / "lib") if p.is_dir())
        quiet = ["-Wno-unknown-cuda-version", "-Qunused-arguments"]
        return {
            "cf": driver + (["--cf-cpu"] if self.target == "cpu" else []),
            "cf_gpu": driver,
            "clang": [self.clang, f"--cuda-path={self.cuda}", *quiet, *common],
            "cxx": [self.clang, f"-I{INCLUDE}", "-isystem", self.cuda_include, *quiet],
            "nvcc": [str(self.cuda / "bin" / "nvcc"), f"-I{INCLUDE}", f"-arch={self.arch}"],
            "cudart": [f"-L{libraries}", "-lcudart_static", "-ldl", "-lrt", "-lpthread"],
            "python": [sys.executable],
            "arch": [self.arch],
            "sm": [self.arch.removeprefix("sm_")],
            "cuda": [str(self.cuda)],
            "build": [str(self.build)],
        }

    def command(self, step: str, here: Path) -> list[str]:
        words = self.words("-arch=" in step) | {"here": [str(here)]}
        command = []
        for word in shlex.split(step):
            if word[0] + word[-1] == "{}" and word[1:-1] in words:
                command += words[word[1:-1]]
            else:
                command.append(re.sub(r"\{(\w+)\}", lambda m: words[m[1]][0], word))
        return command

    def _inputs(self, command: list[str]) -> Iterable[Path]:
        """Files outside the program's folder that a command reads."""
        files: set[Path] = set()
        for word in command[1:]:
            if (path := word.removeprefix("--cf-probe=")).startswith("/"):
                _with_includes(Path(path), files)
        if command[0].endswith("clang_cf++"):
            library = self.build / "lib" / "counterflow"
            files.add(Path(command[0]))
            if any(word.endswith(".cu") for word in command):
                files.update(library.glob("*.so"), library.glob("*.bc"), INCLUDE.glob("*"))
                files.discard(self.build / ATTACHED_LIBRARY)
                files.update(library.glob("include/**/*"))
            if "-c" not in command and "-S" not in command:
                files.update(library.glob("*.a"), library.glob("*.rsp"))
        return sorted(files)

    def make_all(self, programs: Sequence[Program]) -> dict[Program, str]:
        """Builds on all cores, and returns the error of each program that does not build.

        Processes take turns, so the first one builds and the others find the work done.
        """
        keys = [program.key for program in programs]
        clashes = {key for key in keys if keys.count(key) > 1}
        assert not clashes, f"programs of one folder share a name: {clashes}"
        errors = {}

        def make(program: Program) -> None:
            try:
                self._make(program)
            except BuildError as error:
                errors[program] = str(error)

        self.programs.mkdir(parents=True, exist_ok=True)
        cores = len(os.sched_getaffinity(0))
        with file_lock(self.programs / ".lock"), ThreadPoolExecutor(cores) as pool:
            list(pool.map(make, programs))
        return errors

    def _make(self, program: Program) -> None:
        """Runs the steps from the first one whose command or inputs differ from last time."""
        folder = self.programs / program.key
        folder.mkdir(parents=True, exist_ok=True)
        stamp = folder / ".steps"
        before = stamp.read_text().split() if stamp.exists() else []
        done: list[str] = []
        for step in program.steps + (program.gpu_steps if self.target == "gpu" else []):
            command = self.command(step, program.here)
            state = [done, command, [_digest(path) for path in self._inputs(command)]]
            key = hashlib.sha256(repr(state).encode()).hexdigest()
            if key not in before:
                stamp.write_text("\n".join(done))
                _run_step(command, folder, len(done))
                before = []
                stamp.write_text("\n".join([*done, key]))
            done.append(key)


def _run_step(command: list[str], folder: Path, number: int) -> None:
    """Keeps the step's messages in step<number>.log, where a test can read them."""
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise BuildError(f"$ {shlex.join(command)}\n{error}") from None
    (folder / f"step{number}.log").write_text(result.stdout)
    if result.returncode:
        raise BuildError(f"$ cd {folder}; {shlex.join(command)}\n{result.stdout[:6000]}")
