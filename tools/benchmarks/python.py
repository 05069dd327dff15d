"""The host's cost of a launch from Python, beside Triton's own launcher. docs/performance.md has the method."""

from pathlib import Path

from common import BUILD, ROOT, Result, build, compile_kernel, result_of
from launch import RETIRING, entered, first_gpu, other_releases


def run(on_gpu: bool) -> Result:
    build("aqlet-command", "python")
    program: list[str | Path] = [BUILD / "python/bin/python", "-BP", ROOT / "python/benchmark.py"]
    environment = {"TRITON_CACHE_DIR": str(BUILD / "benchmarks/triton-cache")}
    if on_gpu:
        return result_of([*program, compile_kernel("saxpy", first_gpu()["target"].split(":")[0], 5)], environment)
    releases = other_releases()
    if not releases:
        raise SystemExit("error: Triton's launcher needs ROCm 6 or later; unset AQLET_TEST_ROCM, or name one there")
    environment |= {"ROCM_PATH": releases[0], "TRITON_LIBHIP_PATH": f"{releases[0]}/lib/libamdhip64.so"}
    return result_of([*entered(environment), *RETIRING, "--", *program, compile_kernel("saxpy", "gfx90a", 5)], environment)
