"""Programs that nvcc builds, and ways to run them under `counterflow run`."""

from pathlib import Path

from harness import Program

TESTS = Path(__file__).resolve().parents[1]


def by_nvcc(name, source, flags="-O3", generate=None, compiler="{nvcc}"):
    first = [f"{{python}} {TESTS}/e2e/generate.py {generate} {source}"] if generate else []
    path = source if generate else TESTS / source
    return Program(name, steps=[*first, f"{compiler} {flags} -I{TESTS}/e2e {path} -o {name}"])


# With no -arch, nvcc's cubin is for an old GPU, and the driver compiles the PTX.
BARE_NVCC = f"{{cuda}}/bin/nvcc -I{TESTS}/harness/include"
# For sources that use clang's extensions.
PLAIN = "{cf} --cf-plain"
PATTERNS = by_nvcc("patterns", "rewrite/Inputs/Patterns.cu", "-O2 -std=c++17", compiler=PLAIN)
SHARING = by_nvcc("sharing", "attach/Inputs/Sharing.cu", "-O3 -lineinfo")
HOPPER = by_nvcc(
    "hopper",
    "rewrite/Inputs/Hopper.cu",
    "-gencode=arch=compute_90a,code=sm_90a",
    compiler=BARE_NVCC,
)
# Both counted and traced.
VARIED = [
    by_nvcc("control", "e2e/Control.cu"),
    by_nvcc("calls", "e2e/Calls.cu"),
    by_nvcc("hazards", "rewrite/Inputs/Hazards.cu"),
    HOPPER,
]


def attached(t, *command, options=(), **settings):
    """Runs a command under `counterflow run`."""
    return t.run(*t.site.counterflow, "run", *options, "--", *command, **settings)
