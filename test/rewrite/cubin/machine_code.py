"""The programs that the tests of `counterflow cubin` edit, and an independent view of a cubin.

That view takes instructions, lines and the meaning of attributes from nvdisasm, and reads the rest
of the ELF file by itself.
"""

import os
import re
import shutil
import struct
from pathlib import Path

from harness import Program

ROOT = Path(__file__).resolve().parents[3]
SOURCE = "{here}/Inputs/Edits.cu"
NVCC = "{cuda}/bin/nvcc -I{here}/../../harness/include"


def cubin(name, command):
    return Program(name, steps=[f"{command} {SOURCE} -o {name}"])


def by_nvcc(arch, flags="-lineinfo"):
    name = re.sub(r"\W+", "-", f"nvcc {arch} {flags}")
    return cubin(name, f"{NVCC} -cubin -arch=sm_{arch} {flags}")


NVCC_CUBINS = {arch: by_nvcc(arch) for arch in ["75", "80", "89", "90a", "100a", "120"]}
HOPPER = NVCC_CUBINS["90a"]
RELOCATABLE = {arch: by_nvcc(arch, "-rdc=true -lineinfo") for arch in ["80", "90", "120"]}
DEBUG = by_nvcc("90", "-G")
CLANG = cubin("clang", "{clang} -O2 --cuda-device-only -c")

NVCC_PROGRAM = Program("nvcc-program", steps=[f"{{nvcc}} -lineinfo {SOURCE} -o nvcc-program"])
LINKED_PROGRAM = Program(
    "linked-program",
    steps=[f"{{nvcc}} -rdc=true -Xfatbin -compress-all {SOURCE} -o linked-program"],
)
PROFILED_PROGRAM = Program("profiled", steps=[f"{{cf_gpu}} -O2 {SOURCE} -o profiled"])

FIELD = re.compile(r"^\s*\[B.*?\]", re.MULTILINE)


def tool(name):
    own = [f"{ROOT}/.toolchain/{part}/bin" for part in ["cuda", "cuda-tools"]]
    folders = [os.environ["PATH"], "/usr/local/cuda/bin", *own]
    return shutil.which(name, path=os.pathsep.join(folders)) or name


class Editor:
    """Extracts a file's text, and inserts changed ones."""

    def __init__(self, t, file, *options):
        self.t = t
        self.file = t.path(file) if isinstance(file, Program) else file
        self.text = t.counterflow("cubin", "extract", self.file, *options).stdout

    def insert(self, text, *options, status=0):
        """Returns the run, with the path of the result as `path`."""
        folder = self.t.folder()
        (folder / "k.sass").write_bytes(text if isinstance(text, bytes) else text.encode())
        words = ["cubin", "insert", "k.sass", self.file, "-o", "out", *options]
        run = self.t.counterflow(*words, cwd=folder, status=status)
        run.path = folder / "out"
        run.problems = [line for line in run.stderr.splitlines() if line.startswith("k.sass:")]
        return run

    def edit(self, text):
        """Inserts a text that must give no warning."""
        run = self.insert(text)
        assert run.problems == []
        return run.path


def after(text, constant, *lines):
    """Adds lines behind each instruction with the constant. `{0}` is that one's result."""
    pattern = rf"^ +\[B.*?\] +\S+ (R\d+),.* {constant}\b.*\n"
    added = "".join(line + "\n" for line in lines)
    edited, count = re.subn(pattern, lambda m: m[0] + added.format(m[1]), text, flags=re.MULTILINE)
    assert count > 0, f"no instruction has {constant}"
    return edited


def line_of(text, part):
    return next(n for n, line in enumerate(text.splitlines(), 1) if part in line.split("//")[0])


def sections(path):
    data = path.read_bytes()
    (table,) = struct.unpack_from("<Q", data, 0x28)
    count, names = struct.unpack_from("<HH", data, 0x3C)
    headers = [struct.unpack_from("<IIQQQQ", data, table + 64 * n) for n in range(count)]
    found = {}
    for name, _, _, _, offset, size in headers:
        start = headers[names][4] + name
        found[data[start : data.index(0, start)].decode()] = data[offset : offset + size]
    return found


def words(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


class Disassembly:
    """`code` has each function's instructions, `lines` their source, and `attributes` its lists."""

    def __init__(self, t, path):
        self.code, self.lines, self.attributes, self.labels = {}, {}, {}, {}
        run = t.run(tool("nvdisasm"), "--print-line-info-inline", path)
        assert run.stderr == ""
        section = attribute = where = ""
        places = []
        for line in run.stdout.splitlines():
            line = " ".join(line.split())
            function = section.removeprefix(".text.")
            if line.startswith(".section "):
                section, where = line.split()[1].split(",")[0], ""
            elif line.startswith("//## "):
                places.append(line)
            elif "nvinfo : " in line:
                attribute = line.split("EIATTR_")[1]
            elif section.startswith(".text.") and re.fullmatch(r"\S+:", line):
                self.labels[line[:-1]] = 16 * len(self.code.get(function, []))
            elif section.startswith(".text.") and line.startswith("/*"):
                where, places = " ".join(places) or where, []
                self.code.setdefault(function, []).append(line.split("*/ ")[1].rstrip(" ;"))
                self.lines.setdefault(function, []).append(where)
            elif section.startswith(".nv.info") and ".word " in line:
                key = section.removeprefix(".nv.info").lstrip("."), attribute
                self.attributes.setdefault(key, []).append(line.split(".word ")[1])

    def registers(self, function):
        pairs = self.attributes["", "REGCOUNT"]
        return int(pairs[pairs.index(f"index@({function})") + 1], 16)

    def offsets(self, function, attribute):
        """The numbers in a list, with labels as their offsets."""
        values = self.attributes.get((function, attribute), [])
        return [self.labels[v[:-5]] if v.endswith("@srel") else int(v, 16) for v in values]
