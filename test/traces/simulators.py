"""Reads the exports for simulators, and checks them against a run's own views."""

import collections
import lzma
import re
from typing import NamedTuple

SHARED_BASE = 1 << 56


class Line(NamedTuple):
    offset: int
    lanes: int
    opcode: str
    width: int
    addresses: list


def parse_line(text):
    words = iter(text.split())
    offset, lanes = int(next(words), 16), int(next(words), 16)

    def registers(most):
        names = [next(words) for _ in range(int(next(words)))]
        assert len(names) <= most and all(re.fullmatch(r"R\d+", name) for name in names), text

    registers(1)
    opcode = next(words)
    registers(4)
    width, addresses = int(next(words)), []
    if width and (mode := next(words)) != "0":
        addresses = [int(next(words), 16)]
        stride = int(next(words)) if mode == "1" else None
        assert mode == "2" or re.fullmatch("1+0*", f"{lanes:b}"), text
        while len(addresses) < lanes.bit_count():
            addresses.append(addresses[-1] + (stride if mode == "1" else int(next(words))))
    assert len(list(words)) == 1, text
    return Line(offset, lanes, opcode, width, addresses)


def read_accel_sim(folder):
    """For each launch: its header, and the lines of each CTA and warp."""
    names = [
        n for n in (folder / "kernelslist.g").read_text().splitlines() if n.startswith("kernel")
    ]
    for name in names:
        text = lzma.decompress((folder / name).read_bytes()).decode()
        header = dict(re.findall(r"(?m)^-(.*?) = (.*)$", text))
        warps = {}
        for block in re.findall(r"(?s)#BEGIN_TB\n(.*?)#END_TB", text):
            cta = re.search(r"thread block = (.*)", block)[1]
            for warp, count, body in re.findall(r"warp = (\d+)\ninsts = (\d+)\n((?:.+\n)*)", block):
                warps[cta, int(warp)] = [parse_line(line) for line in body.splitlines()]
                assert len(warps[cta, int(warp)]) == int(count)
        yield header, warps


def check_against_views(t, profile):
    """The trace has the instructions of `sass`, and the global requests of `memory`."""
    folder = t.folder()
    t.counterflow("export", profile, "--format", "accel-sim", "-o", folder)
    symbols = {row["kernel"]: row["symbol"] for row in t.view(profile, "kernel")}
    issues, requests, sectors = (collections.Counter() for _ in range(3))
    for header, warps in read_accel_sim(folder):
        kernel = header["kernel name"]
        for line in (line for lines in warps.values() for line in lines):
            issues[kernel, line.offset] += 1
            is_global = re.match(r"(LDG|STG|ATOMG|ATOM|RED|LD|ST|LDGSTS)(\.|$)", line.opcode)
            touched = {a // 32 for a in line.addresses if is_global and a < SHARED_BASE}
            requests[kernel] += bool(touched)
            sectors[kernel] += len(touched)
    # A function with a section of its own is moved, by a multiple of 128 bytes.
    traced = collections.Counter((kernel, at % 128, n) for (kernel, at), n in issues.items())
    counted = collections.Counter(
        (symbols[row["kernel"]], int(row["offset"]) % 128, n)
        for row in t.view(profile, "sass")
        if (n := int(row["warp_instructions"] or 0))
    )
    assert traced == counted, (traced - counted, counted - traced)
    for ours, column in ((requests, "requests"), (sectors, "sectors")):
        theirs = collections.Counter()
        for row in t.view(profile, "memory"):
            if row["space"] == "global" and not row["note"]:
                theirs[symbols[row["kernel"]]] += int(row[column])
        assert +ours == +theirs, (column, ours, theirs)
    return folder
