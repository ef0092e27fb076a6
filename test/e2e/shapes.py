"""The programs whose counts are held against the oracle. The memory tests run them too."""

from pathlib import Path
from typing import NamedTuple

from harness import Program
from oracle.reference import reference

HERE = Path(__file__).resolve().parent


class Shape(NamedTuple):
    program: Program
    # Plain clang's build of the same source, with the oracle.
    plain: Program
    # The files, beyond the PTX, that a recording depends on.
    sources: list
    # Whether it has no recording: it is for an older GPU, or its PTX changes with the plugin.
    gpu_only: bool


SHAPES = {}


def add(name, source, level, arch=None, generate=None, settled=False, like_nvcc=False):
    case = "-".join(filter(None, [name, level, arch, like_nvcc and "nvcc"]))
    flags = f"-{level} -I{HERE}" + (f" --cuda-gpu-arch={arch}" if arch else "")
    flags += " --cf-defaults=nvcc" if like_nvcc else ""
    first = [f"{{python}} {HERE}/generate.py {generate} {source}"] if generate else []
    path = source if generate else HERE / source
    program = Program(
        case, steps=[*first, f"{{cf}} {flags} -c {path} -o main.o", f"{{cf}} main.o -o {case}"]
    )
    plain = reference(
        f"plain-{case}", path, f"-{level} -I{HERE}", arch or "{arch}", first, settled, like_nvcc
    )
    sources = [HERE / "Shapes.h"] + ([] if generate else [HERE / source])
    SHAPES[case] = Shape(program, plain, sources, gpu_only=bool(arch) or like_nvcc)


for seed, level in enumerate(["O0", "O2", "O3"]):
    add("control", "Control.cu", level)
    add("lowering", "Lowering.cu", level)
    add("calls", "Calls.cu", level)
    add("random", "Random.cu", level, generate=f"random {seed} 8")
add("inline", "Inline.cu", "O0", settled=True)
add("inline", "Inline.cu", "O2", settled=True)
add("loops", "Loops.cu", "O3", settled=True)
add("ways", "Ways.cu", "O2")
add("huge", "Huge.cu", "O2", generate="huge 0 1100")
add("control", "Control.cu", "O3", arch="sm_70")
add("lowering", "Lowering.cu", "O3", arch="sm_70")
add("ways", "Ways.cu", "O2", arch="sm_70")
add("huge", "Huge.cu", "O2", arch="sm_70", generate="huge 0 150")
add("loops", "Loops.cu", "O3", like_nvcc=True)
add("lowering", "Lowering.cu", "O3", like_nvcc=True)
add("calls", "Calls.cu", "O3", like_nvcc=True)
add("random", "Random.cu", "O3", generate="random 3 8", like_nvcc=True)
