"""What the tests of the Python package share."""

import contextlib
import hashlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import aqlet
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CACHE = BUILD / "tests/cache"

only_in_full = pytest.mark.skipif(not os.environ.get("AQLET_TEST_FULL"), reason="slow, so only in tools/test --full")


def compile_kernels(source, target="gfx942", *flags):
    source = ROOT / source
    hip = ["-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-std=c++20", f"--offload-arch={target}"]
    opencl = ["--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-cl-std=CL2.0"]
    language = opencl if source.suffix == ".cl" else hip
    command = ["clang-22", "-nogpulib", "-O2", "-mcode-object-version=5", *language, *flags, str(source)]
    inputs = repr(command).encode() + source.read_bytes() + (ROOT / "kernels/device.h").read_bytes()
    result = CACHE / f"{hashlib.sha256(inputs).hexdigest()[:16]}.hsaco"
    if not result.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = result.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, "-o", partial], check=True)
        partial.rename(result)
    return result


@contextlib.contextmanager
def refused(code, match=None):
    with pytest.raises(aqlet.Error, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, "-B", *arguments], capture_output=True, text=True, timeout=600, **options)


def run_script(text, *arguments):
    return run_python("-c", textwrap.dedent(text), *arguments)
