"""Usage: notes.py frames|facts|lives FILE

Prints the plugin's notes in a code object, reading them as docs/plugin.md describes the formats. It finds them by the
program headers alone, as a loader does.

    frames   KERNEL: descriptor BYTES
             KERNEL: note STATIC, dynamic ALIGNMENT
             KERNEL: VARIABLE at OFFSET, size SIZE, align ALIGNMENT
    facts    KERNEL: OFFSET ELEMENT FLAG...
    lives    KERNEL: INSTRUCTION begins VARIABLE
"""

import io
import re
import struct
import subprocess
import sys

PT_NOTE = 4
LAYOUT, ARGUMENTS, LIFE = 1, 2, 3
ELEMENTS = "unknown bool i8 i16 i32 i64 f16 bf16 f32 f64 pointer".split()
FLAGS = "read write escape inferred".split()


def words(stream, count):
    return struct.unpack(f"<{count}I", stream.read(4 * count))


def padded(stream, size):
    return stream.read(size + -size % 4)[:size]


def name(stream):
    return padded(stream, *words(stream, 1)).decode()


def records(stream):
    while length := stream.read(4):
        yield io.BytesIO(padded(stream, int.from_bytes(length, "little")))


def notes(path, wanted):
    """The address and the bytes of what follows the version in each note of that type."""
    with open(path, "rb") as file:
        image = file.read()
    (table,), (size, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
    for header in range(table, table + count * size, size):
        kind, _, offset, address, _, length = struct.unpack_from("<IIQQQQ", image, header)
        stream = io.BytesIO(image[offset : offset + length])
        while kind == PT_NOTE and stream.tell() < length:
            owner_size, payload_size, note_type = words(stream, 3)
            owner, start = padded(stream, owner_size), stream.tell()
            payload = io.BytesIO(padded(stream, payload_size))
            if (owner, note_type) == (b"AQLET\0", wanted):
                assert words(payload, 1) == (1,)
                yield address + start + 4, payload


def layouts(path):
    for _, payload in notes(path, LAYOUT):
        for _ in range(*words(payload, 1)):
            kernel, (static, dynamic, count) = name(payload), words(payload, 3)
            yield kernel, static, dynamic, [(name(payload), *words(payload, 3)) for _ in range(count)]
        assert not payload.read()


def frames(path):
    metadata = subprocess.check_output(["llvm-readelf", "--notes", path], text=True)
    for size, kernel in re.findall(r"group_segment_fixed_size: (\d+).*?\n    \.name: +(\S+)", metadata, re.DOTALL):
        print(f"{kernel}: descriptor {size}")
    print(f"{len(list(notes(path, LAYOUT)))} layout notes")
    for kernel, static, dynamic, variables in layouts(path):
        print(f"{kernel}: note {static}, dynamic {dynamic}")
        for variable in variables:
            print("{}: {} at {}, size {}, align {}".format(kernel, *variable))


def facts(path):
    [(_, payload)] = notes(path, ARGUMENTS)
    for record in records(payload):
        kernel, (count,) = name(record), words(record, 1)
        arguments = [words(argument, 3) for argument in records(record)]
        assert len(arguments) == count
        for offset, element, flags in arguments:
            print(f"{kernel}:", offset, ELEMENTS[element], *(flag for bit, flag in enumerate(FLAGS) if flags >> bit & 1))


def lives(path):
    variables = {kernel: variables for kernel, _, _, variables in layouts(path)}
    code = subprocess.check_output(["llvm-objdump", "-d", path], text=True)
    marks = list(notes(path, LIFE))
    for address, payload in marks:
        [(distance, variable)] = (struct.unpack("<iI", record.read()) for record in records(payload))
        found = re.search(rf"^\t(.*?) +// {address + 4 + distance:012X}:", code, re.MULTILINE)
        kernel = re.findall(r"^[0-9a-f]+ <(.*)>:", code[: found.start()], re.MULTILINE)[-1]
        print(f"{kernel}: {found[1]} begins {variables[kernel][variable][0]}")
    print(f"{len(marks)} marks")


{"frames": frames, "facts": facts, "lives": lives}[sys.argv[1]](sys.argv[2])
