"""Which files lit runs, and the commands that their RUN lines can use."""

# lit defines `config` before it runs this file.
# ruff: noqa: F821
# mypy: ignore-errors

import os
import shlex
import shutil
import sys
from pathlib import Path

build = Path(config.build_dir)
source = Path(config.repository) / "test"
sys.path.append(str(source / "ci"))
from lit_format import NO_SKIPS, ShellTests  # noqa: E402

library = build / "lib" / "counterflow"

config.name = "Counterflow"
config.test_source_root = str(source)
config.test_exec_root = str(build / "test" / "lit")
config.suffixes = [".ll", ".cu", ".test"]
config.excludes = ["Inputs", "e2e", "harness", "gpu"]
config.test_format = ShellTests()

config.environment["PATH"] = os.pathsep.join(
    [
        str(build / "bin"),
        config.llvm_bin,
        f"{config.cuda_root}/bin",
        os.environ["PATH"],
        f"{config.repository}/.toolchain/cuda-tools/bin",
    ]
)
# Where nothing may be skipped every tool counts as there, so that `%if` hides nothing either.
for feature, *other_names in [
    ["nvdisasm"],
    ["cuobjdump"],
    ["callgrind_annotate"],
    ["ccache"],
    ["genhtml"],
    ["mpirun"],
    # As in report/Inputs/browser.py.
    ["chromium", "chromium-headless-shell", "chromium-browser", "google-chrome"],
]:
    found = (shutil.which(n, path=config.environment["PATH"]) for n in [feature, *other_names])
    if NO_SKIPS or any(found):
        config.available_features.add(feature)

clangxx = [config.clang, f"--cuda-path={config.cuda_root}", "-Wno-unknown-cuda-version"]
device = ["-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90"]

# A name that begins another comes after it. All are tried before lit's own %p and %s.
for name, words in [
    ("%clang_cf", [build / "bin" / "clang_cf++"]),
    ("%clangxx", clangxx),
    ("%clang_device", clangxx + device),
    ("%counterflow", [build / "bin" / "counterflow"]),
    ("%plugin", [library / "CounterflowPasses.so"]),
    # `%fails COMMAND`: it must exit with 2, and its message goes to standard output.
    ("%fails", ["bash", "-c", '"$@" 2>&1 >/dev/null; test $? = 2', "-"]),
    ("%pytest", [config.pytest, "-p", "no:cacheprovider"]),
    ("%python", [sys.executable]),
    ("%cuda_root", [config.cuda_root]),
    ("%cuda_include", [config.cuda_include]),
    ("%cf_lib", [library]),
    ("%cf_build", [build]),
    ("%cf_source", [config.repository]),
]:
    config.substitutions.append((name, shlex.join(map(str, words))))
