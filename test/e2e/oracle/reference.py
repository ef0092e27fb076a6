"""Builds a source with plain clang and with the oracle's atomics, and records what they give."""

import hashlib
import re
from collections import Counter
from pathlib import Path

from harness import Program

HERE = Path(__file__).resolve().parent
RECORDINGS = HERE.parent / "recordings"
SAMPLING_MODES = (0, 1, 2)


def reference(name, source, flags, ptx_arch="{arch}", first=(), settled=False, like_nvcc=False):
    """A program with plain.ptx and, for a GPU, the plain executable and counted.fatbin.

    `settled` is for loops that carry a product, whose rounding even --cf-plain fixes.
    With `like_nvcc`, the PTX is that of --cf-plain with nvcc's defaults.
    """
    clang = f"{{clang}} {flags} --cuda-gpu-arch={ptx_arch}"
    gpu_steps = ["{python} {here}/plain_ptx.py plain.ptx counted.ptx"]
    for image in ("plain", "counted"):
        # clang runs ptxas at the level that it was given itself.
        level = "-O0" if "-O0" in flags else "-O2" if "-O2" in flags else "-O3"
        gpu_steps += [
            f"{{cuda}}/bin/ptxas -m64 {level} -arch={{arch}} {image}.ptx -o {image}.cubin",
            f"{{cuda}}/bin/fatbinary -64 --create {image}.fatbin"
            f" --image3=kind=elf,sm={{sm}},file={image}.cubin",
        ]
    gpu_steps += [
        f"{clang} --cuda-host-only -Xclang -fcuda-include-gpubinary -Xclang plain.fatbin"
        f" -c {source} -o host.o",
        "{cxx} {here}/Reference.cpp host.o {cudart}"
        f" -Wl,--wrap=__cudaRegisterFatBinary,--wrap=cudaLaunchKernel -o {name}",
    ]
    if settled:
        plugin = "{build}/lib/counterflow/CounterflowPasses.so"
        clang += f" -fplugin={plugin} -fpass-plugin={plugin} -mllvm -cf-plain"
    if like_nvcc:
        clang = f"{{cf_gpu}} --cf-plain --cf-defaults=nvcc {flags}"
    steps = [*first, f"{clang} --cuda-device-only -S {source} -o plain.ptx"]
    return Program(name, steps=steps, gpu_steps=gpu_steps)


def count_with_oracle(t, program, module):
    """For each launch, the kernel's name and its opcode totals in each sampling mode."""
    run = t.run(program, ORACLE_IMAGE=t.path(program, "counted.fatbin"))
    launches = []
    for line in (run.folder / "oracle.txt").read_text().splitlines():
        name, *cells = line.split()
        totals = [Counter() for _ in SAMPLING_MODES]
        for row, number, count in (map(int, cell.split(":")) for cell in cells):
            for mode in SAMPLING_MODES[: 3 - row]:
                for opcode in module.runs[number]:
                    totals[mode][opcode] += count
        launches.append((name, totals))
    return launches


def _digest(text, length):
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def summary(totals):
    """Opcode totals in few characters: their sum, and a hash of them all."""
    return f"{sum(totals.values())}/{_digest(repr(sorted(totals.items())), 6)}"


def recording_header(module, sources):
    """Counts depend on the PTX and on the host code that launches it, but not on their layout."""
    text = re.sub(r"//.*|\s", "", module.text + "".join(path.read_text() for path in sources))
    return f"# Oracle totals and plain results from a GPU, for {_digest(text, 16)}"


def read_recording(name, header):
    """The recording's rows, unless it was made from other code."""
    path = RECORDINGS / f"{name}.txt"
    lines = path.read_text().splitlines() if path.exists() else []
    return [line.split() for line in lines[1:]] if lines[:1] == [header] else None
