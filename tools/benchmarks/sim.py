"""A tiled matrix multiply on the software GPU, beside PoCL and Oclgrind, and a product of halves beside a native loop."""

import subprocess

import growth
from common import BUILD, ROOT, Result, build, output_of, result_of


def run() -> Result:
    subprocess.run([ROOT / "tools/packages", "pocl-opencl-icd", "oclgrind"], check=True)
    build("aqlet-bench-sim")
    source = ROOT / "kernels/portable/matmul.cl"
    code_object = BUILD / "benchmarks/matmul-gfx90a.hsaco"
    code_object.parent.mkdir(exist_ok=True)
    libraries = next(line for line in output_of(["dpkg", "--listfiles", "rocm-device-libs"]).split() if line.endswith("/bitcode"))
    output_of(["clang-22", "-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-O2", "-mcode-object-version=4",
               f"--rocm-device-lib-path={libraries}", source, "-o", code_object])
    gemm = code_object.with_name("half-gemm-gfx942.hsaco")
    output_of(["clang-22", "-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-O3", "--offload-arch=gfx942",
               f"-I{ROOT / 'kernels'}", ROOT / "kernels/benchmarks/half_gemm.hip", "-o", gemm])
    return result_of([BUILD / "bin/aqlet-bench-sim", code_object, source, gemm]) | {"growth": growth.run()}
