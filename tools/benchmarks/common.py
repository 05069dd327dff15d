"""What the benchmark suites share: building, compiling kernels and running programs."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any
from collections.abc import Mapping, Sequence

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

Result = dict[str, Any]


def output_of(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> str:
    """Standard error is shown only if the program fails."""
    done = subprocess.run(command, env={**os.environ, **(environment or {})}, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{done.stderr}error: {command[0]} ended with status {done.returncode}")
    return done.stdout


def result_of(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> Result:
    result: Result = json.loads(output_of(command, environment))
    return result


def build(*targets: str) -> None:
    subprocess.run([ROOT / "tools/setup", *targets], check=True)


def compile_kernel(name: str, target: str, version: int, bundled: bool = False) -> Path:
    source = ROOT / "kernels/benchmarks" / f"{name}.hip"
    result = BUILD / "benchmarks" / f"{name}-{target}-v{version}.{'bundle' if bundled else 'hsaco'}"
    if not result.exists() or result.stat().st_mtime < source.stat().st_mtime:
        result.parent.mkdir(exist_ok=True)
        output_of(["clang-22", "-xhip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-O2",
                   "--gpu-bundle-output" if bundled else "--no-gpu-bundle-output",
                   f"--offload-arch={target}", f"-mcode-object-version={version}", source, "-o", result])
    return result
