"""Reads plain clang's PTX, and puts an atomic into each of its straight runs.

    plain_ptx.py plain.ptx counted.ptx

This is the oracle that Counterflow's counts are compared with, so it shares no code and no idea
with the product: it works on text, knows nothing of control flow, and counts every run.
"""

import re
import sys
from collections import ChainMap
from dataclasses import dataclass, field
from pathlib import Path

# Keep in step with Reference.cpp. The rows are the middle warp, the rest of its CTA, all others.
MAX_RUNS = 16384
ENDS_RUN = ("bra", "brx", "ret", "exit", "trap", "call")

HEADER = re.compile(r"\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*\{")
TOKEN = re.compile(r"\s*(?:([{}])|([\w$]+)\s*:(?!:)|\.loc\b[^\n]*|([^;]+);)")
INSTRUCTION = re.compile(r"(?:@!?(\S+)\s+)?(\S+)\s*(.*)", re.DOTALL)

CHOOSE_ROW = """
.reg .b64 %oracle_row;
{
.reg .b32 a, b, c, d;
.reg .pred cta, warp;
mov.u32 a, %ctaid.x; mov.u32 b, %nctaid.x; shr.u32 b, b, 1; setp.eq.u32 cta, a, b;
mov.u32 a, %ctaid.y; mov.u32 b, %nctaid.y; shr.u32 b, b, 1; setp.eq.and.u32 cta, a, b, cta;
mov.u32 a, %ctaid.z; mov.u32 b, %nctaid.z; shr.u32 b, b, 1; setp.eq.and.u32 cta, a, b, cta;
mov.u32 a, %tid.z; mov.u32 b, %ntid.y; mov.u32 c, %tid.y; mad.lo.u32 a, a, b, c;
mov.u32 d, %ntid.x; mov.u32 c, %tid.x; mad.lo.u32 a, a, d, c; shr.u32 a, a, 5;
mov.u32 c, %ntid.z; mul.lo.u32 b, b, c; mad.lo.u32 b, b, d, 31; shr.u32 b, b, 6;
setp.eq.u32 warp, a, b;
selp.u32 a, 0, 1, warp; selp.u32 a, a, 2, cta;
mov.u64 %oracle_row, oracle_counts;
mad.wide.u32 %oracle_row, a, ROW_BYTES, %oracle_row;
}
""".replace("ROW_BYTES", str(8 * MAX_RUNS))


@dataclass
class Instruction:
    guard: str
    opcode: str
    operands: str
    # The labels and jump tables that the braces around it let it see.
    names: ChainMap

    @property
    def kind(self):
        return self.opcode.split(".")[0]


@dataclass
class Function:
    is_kernel: bool
    text: str = ""
    instructions: list = field(default_factory=list)


def callee(call):
    """The function that a call names, or the register that holds its address."""
    return re.match(r"(?:\([^)]*\)\s*,\s*)?([%\w$]+)", call.operands)[1]


class Module:
    def __init__(self, path):
        self.text = re.sub(r"//[^\n]*", "", Path(path).read_text())
        self.functions = {}
        self.runs = []
        self._entries = []
        self._run_places = []
        for header in HEADER.finditer(self.text):
            function = self.functions[header[2]] = Function(header[1] == "entry")
            self._entries.append(header.end())
            function.text = self.text[header.start() : self._read_body(function, header.end())]

    def _read_body(self, function, offset):
        depth, label = 1, None
        run, in_call = None, False
        names = ChainMap()
        while depth:
            token = TOKEN.match(self.text, offset)
            offset = token.end()
            brace, new_label, statement = token.groups()
            if brace:
                depth += 1 if brace == "{" else -1
                names = names.new_child() if brace == "{" else names.parents
                in_call = False
            elif new_label:
                label, run = new_label, None
                names[label] = len(function.instructions)
            elif statement and statement.startswith(".branchtargets"):
                names[label] = re.findall(r"[\w$]+", statement)[1:]
            elif statement and not statement.startswith("."):
                instruction = Instruction(*INSTRUCTION.fullmatch(statement).groups(""), names)
                function.instructions.append(instruction)
                if run is None:
                    run = []
                    self.runs.append(run)
                    # Nothing may stand between a call and the loads of its result.
                    self._run_places.append(
                        self._end_of_scope(offset) if in_call else token.start(3)
                    )
                run.append(instruction.opcode)
                if instruction.kind in ENDS_RUN:
                    run, in_call = None, instruction.kind == "call"
        return offset

    def _end_of_scope(self, offset):
        while (token := TOKEN.match(self.text, offset))[1] != "}":
            offset = token.end()
        return token.end()

    def with_code(self, on_top, on_entry, in_run):
        """The module with text added at its top, on entry to each function, and in each run."""
        top = re.search(r"\.address_size.*\n", self.text).end()
        additions = [(top, on_top), *((place, on_entry) for place in self._entries)]
        additions += [(place, in_run(number)) for number, place in enumerate(self._run_places)]
        parts, done = [], 0
        for place, text in sorted(additions, key=lambda addition: addition[0]):
            parts += [self.text[done:place], text]
            done = place
        return "".join([*parts, self.text[done:]])


def count(run):
    assert run < MAX_RUNS
    return f"red.global.add.u64 [%oracle_row+{8 * run}], 1;\n"


if __name__ == "__main__":
    counts = f".visible .global .align 8 .u64 oracle_counts[{3 * MAX_RUNS}];\n"
    Path(sys.argv[2]).write_text(Module(sys.argv[1]).with_code(counts, CHOOSE_ROW, count))
