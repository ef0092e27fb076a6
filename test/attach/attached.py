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
PATTERNS = by_nvcc("patterns", "rewrite/Inputs/Patterns.cu", "-O3 -std=c++17 -lineinfo")
SHARING = by_nvcc("sharing", "attach/Inputs/Sharing.cu", "-O3 -lineinfo")


def attached(t, *command, options=(), **settings):
    """Runs a command under `counterflow run`."""
    return t.run(*t.site.counterflow, "run", *options, "--", *command, **settings)


def instructions(t, run):
    """By kernel and offset, the warps and threads of each instruction that ran."""
    found = {}
    for row in t.view(run, "sass"):
        if int(row["warp_instructions"] or 0):
            key = row["kernel"], row["function"], int(row["offset"])
            found[key] = int(row["warp_instructions"]), int(row["thread_instructions"])
    return found
