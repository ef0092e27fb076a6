"""Checks that a trace is a path through plain PTX, with the dependencies that path implies.

This holds for a warp that never diverges. The trace does not say which way a branch went, so
the search tries each way, and a wrong one soon meets a line that does not fit.
"""

import re

from .plain_ptx import callee

# Inline PTX can name its registers freely. Other names are never written, so they do no harm.
NAME = re.compile(r"(?<![\w.%$])[%A-Za-z_$][\w$]*")
WRITES_NOTHING = ("bra", "brx", "call", "bar", "barrier", "nanosleep", "stackrestore")


def _registers(instruction):
    """The registers that it writes, and those that it reads."""
    first = re.match(r"\{[^}]*\}|[^,]*", instruction.operands)[0]
    silent = instruction.kind in WRITES_NOTHING and ".red" not in instruction.opcode
    written = "" if silent or first.startswith("[") else first
    read = f"{instruction.guard} {instruction.operands[len(written) :]}"
    return NAME.findall(written), NAME.findall(read)


def _continuations(module, frame):
    """A frame is a function, a place in it, its registers' last writers and the caller's frame."""
    function, place, writers, caller = frame
    instruction = function.instructions[place]
    following = (function, place + 1, writers, caller)
    if instruction.kind == "bra":
        ways = [(function, instruction.names[instruction.operands.strip()], writers, caller)]
    elif instruction.kind == "brx":
        table = instruction.names[instruction.operands.split(",")[1].strip()]
        ways = [(function, instruction.names[label], writers, caller) for label in set(table)]
    elif instruction.kind == "call":
        name = callee(instruction)
        targets = [f for n, f in module.functions.items() if n == name or name.startswith("%")]
        ways = [(f, 0, {}, following) for f in targets if not f.is_kernel] or [following]
    elif instruction.kind in ("ret", "exit"):
        ways = [caller if instruction.kind == "ret" else None]
    else:
        return [following]
    return ways + ([following] if instruction.guard else [])


def check_trace(module, kernel, trace):
    pending = [(0, (module.functions[kernel], 0, {}, None))]
    furthest = (-1, "")
    for _ in range(50 * len(trace) + 10_000):
        if not pending:
            break
        number, frame = pending.pop()
        if frame is None and number == len(trace):
            return
        if frame is None or number == len(trace):
            furthest = max(furthest, (number, "the end" if frame is None else "more lines"))
            continue
        function, place, writers, caller = frame
        instruction = function.instructions[place]
        written, read = _registers(instruction)
        sources = {writers[register] for register in read if register in writers}
        if (trace[number].opcode, set(trace[number].dependencies)) != (instruction.opcode, sources):
            furthest = max(furthest, (number, f"{sorted(sources)} for {instruction}"))
            continue
        frame = (function, place, writers | dict.fromkeys(written, number), caller)
        pending += [(number + 1, way) for way in _continuations(module, frame)]
    number, expected = furthest
    found = trace[max(number - 3, 0) : number + 1]
    raise AssertionError(f"trace of {kernel}, line {number}: expected {expected}, at {found}")
