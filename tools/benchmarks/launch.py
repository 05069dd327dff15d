"""The host's cost of a launch, beside HIP and a hand-written HSA loop. docs/performance.md has the method."""

import math
import os
import re
import shutil
import statistics
import tempfile
from pathlib import Path

from common import BUILD, ROOT, Result, build, compile_kernel, output_of, result_of

AQLET = BUILD / "bin/aqlet"
PROGRAM = BUILD / "bin/aqlet-bench-launch"
EXECUTING: list[str | Path] = [AQLET, "exec", "--check", "none"]
RETIRING = [*EXECUTING, "--retire-only"]
PROCESSES = 5
# Triton's samples exist for this GPU, and HIP too keeps its kernargs in host memory.
TRITON_TARGET = "gfx1100"


def kernels(target: str, version: int) -> list[Path]:
    return [compile_kernel(name, target, version, bundled=True) for name in ("saxpy", "function")]


def triton_kernel() -> Path:
    folder = BUILD / "benchmarks/triton"
    shutil.copytree(ROOT / "tests/harness/triton" / TRITON_TARGET, folder, dirs_exist_ok=True)
    output_of(["clang-22", "-xassembler", "--target=amdgcn-amd-amdhsa", f"-mcpu={TRITON_TARGET}", "-mcode-object-version=5",
               folder / "rms.amdgcn", "-o", folder / "rms.hsaco"])
    return folder / "rms.json"


def entered(environment: dict[str, str]) -> list[str | Path]:
    """tools/rocm leaves this with a release that needs a newer C library."""
    enter = Path(environment.get("ROCM_PATH", "")) / "enter"
    return [enter] if enter.is_absolute() and enter.exists() else []


def medians(runs: list[Result]) -> Result:
    """Each time is the median of several processes, which differ in where their memory lies."""
    return {key: statistics.median(run[key] for run in runs) if key.endswith("_ns") else value for key, value in runs[0].items()}


def times(on_gpu: bool, files: list[Path], environment: dict[str, str]) -> Result:
    def one(mode: str, device: list[str | Path]) -> Result:
        return result_of([*([] if on_gpu else [*entered(environment), *device, "--"]), PROGRAM, mode, *files], environment)

    runs = [{**one("time", RETIRING), **one("time-bridge", EXECUTING)} for _ in range(PROCESSES)]
    result = medians(runs)
    result.update({key: max(run[key] for run in runs) for key in ("aqlet_allocations", "memory_growth_kib")})
    # From this many launches on, a recording on the stream costs the host less than launching each through HIP.
    result["bridge_break_even"] = math.ceil((result["bridge_ns"] - result["replay_ns"]) / (result["stream_launch_ns"] - result["replay_ns"]))
    return result


def instructions(mode: str, files: list[Path], environment: dict[str, str], target: str = "gfx90a") -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        output_of([*entered(environment), *RETIRING, "--target", target, "--", "valgrind", "--tool=callgrind", "--instr-atstart=no", "--collect-atstart=no",
                   "--fair-sched=yes", f"--callgrind-out-file={folder}/dump", PROGRAM, mode, *files], environment)
        counts = {}
        for dump in sorted(Path(folder).glob("dump.*")):
            text = dump.read_text(errors="replace")
            label, total = re.search(r"^desc: Trigger: .* (\w+)/(\d+)$", text, re.M), re.search(r"^totals: (\d+)", text, re.M)
            if label and total:
                counts[f"{label[1]}_instructions"] = round(int(total[1]) / int(label[2]))
    return counts


def on_virtual_device(rocm: str, version: int) -> Result:
    files, environment = kernels("gfx90a", version), {"ROCM_PATH": rocm}
    result = {**times(False, files, environment), **instructions("count-with-hip", files, environment)}
    # The system's ROCm does not know Triton's GPU.
    if rocm:
        rms = triton_kernel()
        command = [*entered(environment), *RETIRING, "--target", TRITON_TARGET, "--", PROGRAM, "time-triton", rms]
        result |= medians([result_of(command, environment) for _ in range(PROCESSES)])
        result |= instructions("count-triton", [rms], environment, TRITON_TARGET)
    return result


def other_releases() -> list[str]:
    """The newest comes first."""
    given = os.environ.get("AQLET_TEST_ROCM")
    if given is not None:
        return [prefix for prefix in given.split(":") if prefix]
    output_of([ROOT / "tools/rocm", "7"])
    return [str(path.resolve()) for path in sorted(BUILD.glob("rocm/*"), reverse=True)]


def first_gpu() -> Result:
    gpus: list[Result] = result_of([AQLET, "doctor", "--json"])["gpus"]
    if not gpus:
        raise SystemExit("error: there is no GPU; `aqlet doctor` says why")
    return gpus[0]


def run(on_gpu: bool) -> Result:
    build("aqlet-command", "aqlet-bench-launch")
    if on_gpu:
        gpu = first_gpu()
        # A HIP that loads v6 also loads v5, which is what its programs use.
        version = 5 if gpu["code_object_version"] >= 6 else 4
        return times(True, kernels(gpu["target"].split(":")[0], version), {})
    result = on_virtual_device("", 4)
    result["aqlet_instructions_v5"] = instructions("count", kernels("gfx90a", 5), {"ROCM_PATH": ""})["aqlet_instructions"]
    result["other_releases"] = [on_virtual_device(prefix, 5) for prefix in other_releases()]
    return result
