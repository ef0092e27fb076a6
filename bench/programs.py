"""How each benchmark program is built: by plain clang, clang_cf++ or nvcc, or with the baseline."""

from harness import Program

FLAGS = "-O3 -std=c++17 -isystem {cuda}/include/cccl"
# In probes/.
PROBES = ("ends", "accesses")
SOURCES = {"kernels": "Kernels.cu", "library": "Library.cu", "launches": "Launches.cu"}


def _steps(build: str, source: str, name: str) -> list[str]:
    path = f"{{here}}/{source}"
    if build == "plain":
        return [f"{{clang}} {FLAGS} {path} {{cudart}} -o {name}"]
    if build == "nvcc":
        return [f"{{nvcc}} -O3 -std=c++17 {path} -o {name}"]
    if build in ("counterflow", *PROBES):
        probe = f"--cf-probe={{here}}/probes/{build}.cu" if build in PROBES else ""
        return [f"{{cf}} {FLAGS} {probe} -c {path} -o main.o", f"{{cf}} main.o -o {name}"]
    clang = f"{{clang}} {FLAGS} -DFLUX_BASELINE {path}"
    return [
        f"{clang} --cuda-device-only -S -o plain.ptx",
        "{python} {here}/flux_baseline.py plain.ptx flux.ptx",
        "{cuda}/bin/ptxas -O3 -arch={arch} flux.ptx -o flux.cubin",
        "{cuda}/bin/fatbinary -64 --create flux.fatbin --image3=kind=elf,sm={sm},file=flux.cubin",
        f"{clang} --cuda-host-only -Xclang -fcuda-include-gpubinary -Xclang flux.fatbin"
        " -c -o main.o",
        f"{{cxx}} main.o {{cudart}} -o {name}",
    ]


PROGRAMS = {
    (kind, build): Program(f"{kind}-{build}", steps=_steps(build, source, f"{kind}-{build}"))
    for kind, source in SOURCES.items()
    for build in ("plain", "counterflow", "flux", "nvcc", *PROBES)
}


def programs_for(only: str) -> list[Program]:
    """The programs that time "kernels", those that time "launches", or with "" all."""
    return [
        program
        for (kind, _), program in PROGRAMS.items()
        if not only or (kind == "launches") == (only == "launches")
    ]
