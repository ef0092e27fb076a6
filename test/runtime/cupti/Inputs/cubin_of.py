"""Writes the first cubin of a profile: the first zstd frame in it that holds an ELF file."""

import ctypes
import re
import sys
from pathlib import Path

zstd = ctypes.CDLL("libzstd.so.1")
data = Path(sys.argv[1]).read_bytes()
plain = ctypes.create_string_buffer(1 << 24)
for frame in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), data):
    rest = data[frame.start() :]
    length = zstd.ZSTD_findFrameCompressedSize(rest, ctypes.c_size_t(len(rest)))
    size = zstd.ZSTD_decompress(plain, ctypes.c_size_t(len(plain)), rest, ctypes.c_size_t(length))
    if size > 0 and plain.raw.startswith(b"\x7fELF"):
        Path(sys.argv[2]).write_bytes(plain.raw[:size])
        sys.exit()
sys.exit("the profile has no cubin")
