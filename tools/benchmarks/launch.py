"""The host's cost of a launch, beside HIP and a hand-written HSA loop. docs/performance.md has the method."""

import math
import os
import re
import statistics
import tempfile
from pathlib import Path

from common import BUILD, Result, build, compile_kernel, output_of, result_of

AQLET = BUILD / "bin/aqlet"
PROGRAM = BUILD / "bin/aqlet-bench-launch"
EXECUTING: list[str | Path] = [AQLET, "exec", "--check", "none"]
RETIRING = [*EXECUTING, "--retire-only"]
PROCESSES = 5


def saxpy(target: str, version: int) -> Path:
    return compile_kernel("saxpy", target, version, bundled=True)


def entered(environment: dict[str, str]) -> list[str | Path]:
    """tools/rocm leaves this with a release that needs a newer C library."""
    enter = Path(environment.get("ROCM_PATH", "")) / "enter"
    return [enter] if enter.is_absolute() and enter.exists() else []


def times(on_gpu: bool, kernel: Path, environment: dict[str, str]) -> Result:
    """Each figure is the median of several processes, which differ in where their memory lies."""

    def one(mode: str, device: list[str | Path]) -> Result:
        return result_of([*([] if on_gpu else [*entered(environment), *device, "--"]), PROGRAM, mode, kernel], environment)

    runs = [{**one("time", RETIRING), **one("time-bridge", EXECUTING)} for _ in range(PROCESSES)]
    result = {key: statistics.median(run[key] for run in runs) if key.endswith("_ns") else value for key, value in runs[0].items()}
    result.update({key: max(run[key] for run in runs) for key in ("aqlet_allocations", "memory_growth_kib")})
    # From this many launches on, a recording on the stream costs the host less than launching each through HIP.
    result["bridge_break_even"] = math.ceil((result["bridge_ns"] - result["replay_ns"]) / (result["stream_launch_ns"] - result["replay_ns"]))
    return result


def instructions(mode: str, kernel: Path, environment: dict[str, str]) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        output_of([*entered(environment), *RETIRING, "--", "valgrind", "--tool=callgrind", "--instr-atstart=no", "--collect-atstart=no",
                   "--fair-sched=yes", f"--callgrind-out-file={folder}/dump", PROGRAM, mode, kernel], environment)
        counts = {}
        for dump in sorted(Path(folder).glob("dump.*")):
            text = dump.read_text(errors="replace")
            label, total = re.search(r"^desc: Trigger: .* (\w+)/(\d+)$", text, re.M), re.search(r"^totals: (\d+)", text, re.M)
            if label and total:
                counts[f"{label[1]}_instructions"] = round(int(total[1]) / int(label[2]))
    return counts


def on_virtual_device(rocm: str, version: int) -> Result:
    kernel, environment = saxpy("gfx90a", version), {"ROCM_PATH": rocm}
    return {**times(False, kernel, environment), **instructions("count-with-hip", kernel, environment)}


def other_releases() -> list[str]:
    given = os.environ.get("AQLET_TEST_ROCM")
    return [prefix for prefix in given.split(":") if prefix] if given is not None else [str(path) for path in sorted(BUILD.glob("rocm/*"))]


def run(on_gpu: bool) -> Result:
    build("aqlet-command", "aqlet-bench-launch")
    if on_gpu:
        gpus = result_of([AQLET, "doctor", "--json"])["gpus"]
        if not gpus:
            raise SystemExit("error: there is no GPU; `aqlet doctor` says why")
        # A HIP that loads v6 also loads v5, which is what its programs use.
        version = 5 if gpus[0]["code_object_version"] >= 6 else 4
        return times(True, saxpy(gpus[0]["target"].split(":")[0], version), {})
    result = on_virtual_device("", 4)
    result["aqlet_instructions_v5"] = instructions("count", saxpy("gfx90a", 5), {"ROCM_PATH": ""})["aqlet_instructions"]
    result["other_releases"] = [on_virtual_device(prefix, 5) for prefix in other_releases()]
    return result
