"""Multiplies matrices with rocBLAS, and prints a verdict for each product. Run it under `aqlet exec`.

The elements are -1, 0 and 1, so every product is exact in every type. Arguments are names of types to keep to.
"""

import ctypes
import functools
import operator
import random
import struct
import sys

F16, F32, F64, I8, I32, BF16 = 150, 151, 152, 160, 162, 168
FORMATS = {F16: "e", F32: "f", F64: "d", I8: "b", I32: "i"}
# Of the factors, of the result and of the sums.
TYPES = {"f32": (F32, F32, F32), "f64": (F64, F64, F64), "f16": (F16, F16, F16), "f16+f32": (F16, F16, F32),
         "bf16+f32": (BF16, BF16, F32), "i8": (I8, I32, I32)}
OPERATIONS = {"N": 111, "T": 112}
SIZES = [(128, 128, 128), (67, 45, 92)]

hip, blas = ctypes.CDLL("libamdhip64.so.6"), ctypes.CDLL("librocblas.so.4")


def call(function, *arguments):
    if status := function(*arguments):
        raise RuntimeError(f"{function.__name__} returned {status}")


def encode(values, kind):
    if kind == BF16:
        return b"".join(struct.pack("<f", value)[2:] for value in values)
    return struct.pack(f"<{len(values)}{FORMATS[kind]}", *values)


def decode(data, kind):
    if kind == BF16:
        data, kind = b"".join(b"\0\0" + data[at:at + 2] for at in range(0, len(data), 2)), F32
    return [value for value, in struct.iter_unpack("<" + FORMATS[kind], data)]


def upload(data):
    address = ctypes.c_void_p()
    call(hip.hipMalloc, ctypes.byref(address), ctypes.c_size_t(len(data)))
    call(hip.hipMemcpyHtoD, address, data, ctypes.c_size_t(len(data)))
    return address


@functools.cache
def problem(m, n, k):
    """The rows of A, the columns of B, and C and A * B + C by columns."""
    generator = random.Random(m)
    a, b, c = ([generator.choices((-1, 0, 1), k=length) for _ in range(count)] for count, length in ((m, k), (n, k), (n, m)))
    return a, b, c, [sum(map(operator.mul, a[i], b[j])) + c[j][i] for j in range(n) for i in range(m)]


def is_right(handle, types, layout, m, n, k):
    factors, result, sums = types
    a, b, c, expected = problem(m, n, k)
    columns = [a if layout[0] == "T" else list(zip(*a, strict=True)), b if layout[1] == "N" else list(zip(*b, strict=True)), c]
    data = [encode([value for column in matrix for value in column], kind)
            for matrix, kind in zip(columns, (factors, factors, result), strict=True)]
    addresses = [upload(matrix) for matrix in data]
    one = encode([1], sums)
    call(blas.rocblas_gemm_ex, handle, *(OPERATIONS[letter] for letter in layout), m, n, k, one,
         addresses[0], factors, len(columns[0][0]), addresses[1], factors, len(columns[1][0]), one,
         addresses[2], result, m, addresses[2], result, m, sums, 0, 0, 0)
    product = ctypes.create_string_buffer(len(data[2]))
    call(hip.hipMemcpyDtoH, product, addresses[2], ctypes.c_size_t(len(product)))
    for address in addresses:
        call(hip.hipFree, address)
    return decode(product.raw, result) == expected


def main():
    handle = ctypes.c_void_p()
    call(blas.rocblas_create_handle, ctypes.byref(handle))
    for name in sys.argv[1:] or TYPES:
        for layout in ("NN", "NT", "TN"):
            for size in SIZES:
                verdict = "OK" if is_right(handle, TYPES[name], layout, *size) else "FAIL"
                print(f"{name} {layout} {'x'.join(map(str, size))}: {verdict}", flush=True)
    call(blas.rocblas_destroy_handle, handle)


main()
