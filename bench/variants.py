"""The ways in which a benchmark program can be run."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import NamedTuple

from harness import Process, Session
from programs import PROBES, PROGRAMS

COUNTING = ("counts", "trace", "warps", "memory", "addresses")


class Variant(NamedTuple):
    build: str
    collect: str = ""
    launcher: tuple[str, ...] = ()

    @property
    def counts(self) -> bool:
        """Whether it writes rows in bbc.txt."""
        return self.build != "nvcc" and self.collect.startswith(COUNTING)


# It leaves the clocks alone, as the others do.
NSIGHT = ("ncu", "--section", "SourceCounters", "--clock-control", "none", "--log-file", "log")

PEERS = {
    "plain": Variant("plain"),
    "flux": Variant("flux"),
    "ncu": Variant("plain", launcher=NSIGHT),
    "nvcc": Variant("nvcc"),
    "nvcc:ncu": Variant("nvcc", launcher=NSIGHT),
    **{name: Variant(name, "probe") for name in PROBES},
}


def variant(name: str) -> Variant:
    """A peer's name, or else a value of CF_COLLECT: after `nvcc:`, for nvcc's build."""
    if name.endswith("ncu") and not shutil.which("ncu"):
        raise SystemExit("the variant ncu needs Nsight Compute's ncu on the PATH")
    build, _, collect = name.rpartition(":")
    return PEERS.get(name, Variant(build or "counterflow", collect))


def baseline(name: str) -> str:
    """The variant that this one is held against."""
    return "nvcc" if name.startswith("nvcc") else "plain"


def ratio(times: dict[str, float], name: str) -> float:
    """nvcc's own build is held against plain clang's."""
    return times[name] / times["plain" if name == "nvcc" else baseline(name)]


def is_slow(name: str) -> bool:
    """Whether it takes so long that noise does not matter."""
    return name.endswith(("flux", "ncu", "sass"))


def start(session: Session, kind: str, name: str, *arguments: object, **settings: int) -> Process:
    how = variant(name)
    program = PROGRAMS[kind, how.build]
    if how.collect in PROBES:
        probe = Path(__file__).parent / f"probes/{how.collect}.cu"
        attach = [*session.site.counterflow, "run", "--probe", str(probe)]
        return session.start(*attach, program, *arguments, **settings)
    if how.build == "nvcc" and how.collect:
        # Set this late, `sass` comes from CUPTI.
        attach = [*session.site.counterflow, "run", "env", f"CF_COLLECT={how.collect}"]
        return session.start(*attach, program, *arguments, **settings)
    return session.start(*how.launcher, program, *arguments, CF_COLLECT=how.collect, **settings)
