"""Prints what a code object says of each kernel's LDS, reading it as docs/plugin.md describes the format.

    KERNEL: descriptor BYTES
    KERNEL: note STATIC, dynamic ALIGNMENT
    KERNEL: VARIABLE at OFFSET, size SIZE, align ALIGNMENT

It uses only the program headers, as a loader does.
"""

import io
import re
import struct
import subprocess
import sys

PT_NOTE = 4


def words(stream, count):
    return struct.unpack(f"<{count}I", stream.read(4 * count))


def padded(stream, size):
    return stream.read(size + -size % 4)[:size]


def name(stream):
    return padded(stream, *words(stream, 1)).decode()


def notes(image):
    (table,), (size, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
    for kind, _, offset, _, _, length in (struct.unpack_from("<IIQQQQ", image, table + i * size) for i in range(count)):
        stream = io.BytesIO(image[offset : offset + length])
        while kind == PT_NOTE and stream.tell() < length:
            owner_size, payload_size, note_type = words(stream, 3)
            yield padded(stream, owner_size), note_type, io.BytesIO(padded(stream, payload_size))


def main(path):
    metadata = subprocess.check_output(["llvm-readelf", "--notes", path], text=True)
    for size, kernel in re.findall(r"group_segment_fixed_size: (\d+).*?\n    \.name: +(\S+)", metadata, re.DOTALL):
        print(f"{kernel}: descriptor {size}")
    with open(path, "rb") as file:
        layouts = [payload for owner, kind, payload in notes(file.read()) if (owner, kind) == (b"AQLET\0", 1)]
    print(f"{len(layouts)} layout notes")
    for payload in layouts:
        version, kernels = words(payload, 2)
        assert version == 1
        for _ in range(kernels):
            kernel = name(payload)
            static, dynamic, variables = words(payload, 3)
            print(f"{kernel}: note {static}, dynamic {dynamic}")
            for _ in range(variables):
                print("{}: {} at {}, size {}, align {}".format(kernel, name(payload), *words(payload, 3)))
        assert not payload.read()


main(sys.argv[1])
