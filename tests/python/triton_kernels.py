"""Kernels that several tests launch."""

import triton
import triton.language as tl


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr = 64):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < n) + tl.load(y + at, at < n), at < n)


@triton.jit(do_not_specialize=["source_stride", "out_stride", "n"])
def copy(source, source_stride, out, out_stride, n):
    at = tl.arange(0, 64)
    values = tl.load(source + at * source_stride, at < n)
    tl.store(out + at * out_stride, values, at < n)


@triton.jit
def put(out, value):
    tl.store(out, value)
