"""Usage: launch_with_hip.py HIP_LIBRARY CODE_OBJECT KERNEL SHAPE INPUT OUTPUT

Launches a portable kernel through stock HIP, with nothing of aqlet's runtime. SHAPE is the groups, the block and
the dynamic LDS, as seven numbers with commas.
"""

import ctypes
import sys
from pathlib import Path

library, code_object, name, shape, source, destination = sys.argv[1:]
hip = ctypes.CDLL(library)


def call(function, *arguments):
    status = getattr(hip, function)(*arguments)
    if status != 0:
        sys.exit(f"{function} returned {status}")


data = Path(source).read_bytes()
size = ctypes.c_size_t(len(data))
module, kernel, out, in_ = (ctypes.c_void_p() for _ in range(4))
call("hipInit", 0)
call("hipModuleLoad", ctypes.byref(module), code_object.encode())
call("hipModuleGetFunction", ctypes.byref(kernel), module, name.encode())
for buffer, contents in ((out, bytes(len(data))), (in_, data)):
    call("hipHostMalloc", ctypes.byref(buffer), size, 0)
    ctypes.memmove(buffer, contents, len(data))

count = ctypes.c_uint32(len(data) // 4)
arguments = (ctypes.c_void_p * 3)(*map(ctypes.addressof, (out, in_, count)))
call("hipModuleLaunchKernel", kernel, *map(int, shape.split(",")), None, arguments, None)
call("hipDeviceSynchronize")
Path(destination).write_bytes(ctypes.string_at(out, len(data)))
