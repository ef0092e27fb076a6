"""Prints the calls in CUDA's headers that need a wrapper and have none.

unwrapped_calls.py INCLUDE_FOLDER WRAP_RSP DRIVER_WRAPPERS_CPP
"""

import re
import sys
from pathlib import Path

DECLARATION = re.compile(r"(?:CUDAAPI|CUDARTAPI)\s+(\w+)\s*\(([^;{]*)\)\s*;")
SUFFIXES = re.compile(r"(_v\d|_pt[sd][zs])+$")

NAMES_A_KERNEL = re.compile(
    r"CUfunction\b|CUkernel\b|cudaKernel_t|cudaFunction_t|\bfunc\b|KERNEL_NODE|KernelNodeParams"
)
WAITS = re.compile(r"cu(da)?(Ctx|Device|Thread|Stream|Event)(Synchronize|Query)$|cu(da)?Memcpy")

NEEDS_NONE = re.compile(
    r"""cu(da)?(
        # Facts of the untouched kernel, for which nothing is launched or set.
        (Func|Kernel)Get(Name|Module|Library|Param\w+) | FuncIsLoaded | LibraryGetKernel
        # A graph holds the program's own kernels; only its executable is changed.
        | GraphAddKernelNode | GraphKernelNode[GS]etParams
        # Only cuLaunchGrid reads these, and it runs the untouched kernel.
        | ParamSet\w+ | FuncSetBlockShape | FuncSetSharedSize
        # Copies that do not end in the host's memory need not wait for a launch.
        | Memcpy([AD]to[AD] | \w*(to[AD]|ToArray|ToSymbol|Peer)Async)
    )$""",
    re.VERBOSE,
)


def main():
    include, flags, table = map(Path, sys.argv[1:])
    wrapped = re.findall(r"--wrap=(\w+)", flags.read_text())
    wrapped += re.findall(r'CF_\w+\("(\w+)"', table.read_text())
    covered = {SUFFIXES.sub("", name) for name in wrapped}
    wanted = set()
    for header in ("cuda.h", "cuda_runtime_api.h"):
        text = re.sub(r"/\*.*?\*/", "", (include / header).read_text(), flags=re.DOTALL)
        for symbol, parameters in DECLARATION.findall(text):
            name = SUFFIXES.sub("", symbol)
            if NAMES_A_KERNEL.search(parameters) or WAITS.match(name):
                wanted.add(name)
    assert {"cuFuncSetAttribute", "cudaFuncSetAttribute", "cudaEventQuery"} <= wanted
    print(*sorted(n for n in wanted - covered if not NEEDS_NONE.match(n)), sep="\n", end="")


main()
