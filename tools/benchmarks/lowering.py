"""Times aqlet-lower-lds against LLVM's amdgpu-lower-module-lds, and counts what lower-noalias does to argument loads.

The shapes of module:
  shared   every kernel owns one array and calls 3 of 100 helpers
  private  every kernel owns one array and has a helper of its own
  chain    like shared, and every kernel also calls a chain, as long as the kernel count, that ends in the first helper
  wide     one kernel with that many four-byte variables
  table    that many kernels call through one table of as many functions
  exits    one kernel with two arrays and that many divergent early exits
  sixteen  a tenth as many kernels, each with 16 arrays of uneven sizes

`ms` is the CPU time that opt's -time-passes gives the pass alone. `process_ms` and `process_mib` are the CPU time and
the peak memory of all of opt, which also reads the module. Each is the least of the runs, in which the two take turns.
"""

import os
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from common import BUILD, ROOT, Result, build, output_of

SHAPES = ("shared", "private", "chain", "wide", "table", "exits", "sixteen")
COUNTS = (1000, 3000, 10000)
PASSES = {"aqlet": "aqlet-lower-lds", "upstream": "amdgpu-lower-module-lds"}
# LLVM 19 takes minutes over this one.
TOO_SLOW_UPSTREAM = (19, "chain", 10000)
RUNS = 5
# A pass is not run again once its runs have taken this long.
SECONDS_PER_PASS = 5.0


def variable(name: str, words: int) -> str:
    return f"@{name} = internal addrspace(3) global [{words} x i32] poison, align 4\n"


def function(name: str, variables: Sequence[str], callees: Sequence[str], *, kernel: bool) -> str:
    header = f"amdgpu_kernel void @{name}(i32 %i)" if kernel else f"internal void @{name}(i32 %i) noinline"
    lines = [f"define {header} {{"]
    for used in variables:
        lines.append(f"  %{used} = getelementptr inbounds i32, ptr addrspace(3) @{used}, i32 %i")
        lines.append(f"  store i32 %i, ptr addrspace(3) %{used}, align 4")
    lines += [f"  call void @{callee}(i32 %i)" for callee in callees]
    return "\n".join(lines) + "\n  ret void\n}\n"


def table_module(count: int) -> Iterator[str]:
    yield variable("a", 64)
    for n in range(count):
        yield function(f"f{n}", ["a"], [], kernel=False)
        yield (f"define amdgpu_kernel void @k{n}(i32 %i) {{\n"
               "  %entry = getelementptr ptr, ptr addrspace(4) @table, i32 %i\n"
               "  %f = load ptr, ptr addrspace(4) %entry\n  call void %f(i32 %i)\n  ret void\n}\n")
    entries = ", ".join(f"ptr @f{n}" for n in range(count))
    yield f"@table = internal addrspace(4) constant [{count} x ptr] [{entries}]\n"


def exits_module(count: int) -> Iterator[str]:
    yield variable("a", 64) + variable("b", 64)
    yield ("define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n"
           "  store i32 0, ptr addrspace(3) @a\n  store i32 0, ptr addrspace(3) @b\n  br label %b0\n")
    for n in range(count):
        yield (f"b{n}:\n  %v{n} = load volatile i32, ptr addrspace(1) %p\n  %c{n} = icmp eq i32 %v{n}, %id\n"
               f"  br i1 %c{n}, label %b{count}, label %b{n + 1}\n")
    yield f"b{count}:\n  ret void\n}}\n"


def arrays_module(kernels: int, arrays: int, most_words: int) -> Iterator[str]:
    chance = random.Random(1)
    for kernel in range(kernels):
        names = [f"v{kernel}_{n}" for n in range(arrays)]
        yield from (variable(name, chance.randint(1, most_words)) for name in names)
        yield function(f"k{kernel}", names, [], kernel=True)


def helpers_module(shape: str, count: int) -> Iterator[str]:
    helpers = count if shape == "private" else 100
    for n in range(helpers):
        yield variable(f"hv{n}", 16)
        yield function(f"h{n}", [f"hv{n}"], [], kernel=False)
    if shape == "chain":
        for n in range(count):
            yield function(f"c{n}", [], [f"c{n + 1}" if n + 1 < count else "h0"], kernel=False)
    chance = random.Random(1)
    for n in range(count):
        picks = [n] if shape == "private" else chance.sample(range(helpers), 3)
        callees = [f"h{pick}" for pick in picks] + (["c0"] if shape == "chain" else [])
        yield variable(f"kv{n}", 64)
        yield function(f"k{n}", [f"kv{n}"], callees, kernel=True)


def module(shape: str, count: int) -> str:
    special = {"wide": arrays_module(1, count, 1), "sixteen": arrays_module(count // 10, 16, 199),
               "table": table_module(count), "exits": exits_module(count)}
    return 'target triple = "amdgcn-amd-amdhsa"\n' + "".join(special.get(shape, helpers_module(shape, count)))


def plugin(major: int) -> Path:
    return BUILD / "lib" / f"aqlet-lower-{major}.so"


class Cost(NamedTuple):
    ms: float
    process_ms: float
    process_mib: float


def cost_of(major: int, name: str, source: Path) -> Cost:
    command = [f"opt-{major}", f"-load-pass-plugin={plugin(major)}", f"-passes={name}", "-time-passes",
               "-info-output-file=-", "-disable-verify", "-disable-output", str(source)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as opt:
        assert opt.stdout
        report = opt.stdout.read()
        _, status, used = os.wait4(opt.pid, 0)
    total = re.search(r"Pass execution timing report.*?Total Execution Time: ([\d.]+) seconds", report, re.DOTALL)
    if status != 0 or not total:
        raise SystemExit(f"error: opt-{major} printed no time for {name}")
    return Cost(float(total[1]) * 1000, (used.ru_utime + used.ru_stime) * 1000, used.ru_maxrss / 1024)


def time_module(major: int, shape: str, count: int) -> Result:
    peers = ["aqlet"] if (major, shape, count) == TOO_SLOW_UPSTREAM else list(PASSES)
    costs: dict[str, list[Cost]] = {peer: [] for peer in peers}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "module.ll"
        source.write_text(module(shape, count))
        for _ in range(RUNS):
            for peer, runs in costs.items():
                if sum(run.ms for run in runs) < SECONDS_PER_PASS * 1000:
                    runs.append(cost_of(major, PASSES[peer], source))
    row: Result = {"llvm": major, "shape": shape, "count": count}
    for peer, runs in costs.items():
        row |= {f"{peer}_{key}": round(min(values), 1) for key, values in zip(Cost._fields, zip(*runs, strict=True), strict=True)}
    if "upstream" in costs:
        # opt's clock gives tenths of a millisecond.
        row["ratio"] = round(row["aqlet_ms"] / max(row["upstream_ms"], 0.1), 3)
        row["process_ratio"] = round(row["aqlet_process_ms"] / row["upstream_process_ms"], 3)
    return row


def count_loads(major: int, source: str, options: str) -> Result:
    """The load instructions in the gfx90a code of the portable kernels, callees included."""
    kernels = ROOT / "kernels"
    code = output_of([f"clang-{major}", "-xhip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-O2", f"-I{kernels}",
                      "--offload-arch=gfx90a", f"-fpass-plugin={plugin(major)}", "-S", "-o", "-", kernels / source],
                     {"AQLET_LOWER": options})
    scalar, vector = (len(re.findall(rf"^\s+{kind}_load_", code, re.MULTILINE)) for kind in ("s", "(?:global|flat)"))
    return {"llvm": major, "source": source, "options": options, "scalar_loads": scalar, "vector_loads": vector}


def run() -> Result:
    build("aqlet-plugins")
    majors = sorted(int(path.stem.rpartition("-")[2]) for path in (BUILD / "lib").glob("aqlet-lower-*.so"))
    sources = ("portable/results.hip", "test/lowering/restricted.hip")
    return {
        "times": [time_module(major, shape, count) for major in majors for shape in SHAPES for count in COUNTS],
        "noalias": [count_loads(major, source, options)
                    for major in majors for source in sources for options in ("", "lower-noalias")],
    }
