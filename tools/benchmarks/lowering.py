"""Times aqlet-lower-lds against LLVM's amdgpu-lower-module-lds, and counts what lower-noalias does to argument loads.

The shapes of module:
  shared   every kernel owns one array and calls 3 of 100 helpers
  private  every kernel owns one array and has a helper of its own
  chain    like shared, and every kernel also calls a chain, as long as the kernel count, that ends in the first helper
  wide     one kernel with that many four-byte variables

A time is the CPU time that opt's -time-passes gives the pass alone: the least of the runs, in which the two take turns.
"""

import random
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import BUILD, ROOT, Result, build, output_of

MAJORS = (19, 22)
SHAPES = ("shared", "private", "chain", "wide")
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


def module(shape: str, count: int) -> Iterator[str]:
    yield 'target triple = "amdgcn-amd-amdhsa"\n'
    if shape == "wide":
        names = [f"v{n}" for n in range(count)]
        yield from (variable(name, 1) for name in names)
        yield function("k0", names, [], kernel=True)
        return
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


def plugin(major: int) -> Path:
    return BUILD / "lib" / f"aqlet-lower-{major}.so"


def pass_seconds(major: int, name: str, source: Path) -> float:
    report = output_of([f"opt-{major}", f"-load-pass-plugin={plugin(major)}", f"-passes={name}", "-time-passes",
                        "-info-output-file=-", "-disable-verify", "-disable-output", source])
    total = re.search(r"Pass execution timing report.*?Total Execution Time: ([\d.]+) seconds", report, re.DOTALL)
    if not total:
        raise SystemExit(f"error: opt-{major} printed no time for {name}")
    return float(total[1])


def time_module(major: int, shape: str, count: int) -> Result:
    peers = ["aqlet"] if (major, shape, count) == TOO_SLOW_UPSTREAM else list(PASSES)
    times: dict[str, list[float]] = {peer: [] for peer in peers}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "module.ll"
        source.write_text("".join(module(shape, count)))
        for _ in range(RUNS):
            for peer, seconds in times.items():
                if sum(seconds) < SECONDS_PER_PASS:
                    seconds.append(pass_seconds(major, PASSES[peer], source))
    row: Result = {"llvm": major, "shape": shape, "count": count}
    row |= {f"{peer}_ms": round(min(seconds) * 1000, 1) for peer, seconds in times.items()}
    if "upstream" in times:
        row["ratio"] = round(row["aqlet_ms"] / row["upstream_ms"], 3)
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
    build(*(f"aqlet-lower-{major}" for major in MAJORS))
    sources = ("portable/results.hip", "test/lowering/restricted.hip")
    return {
        "times": [time_module(major, shape, count) for major in MAJORS for shape in SHAPES for count in COUNTS],
        "noalias": [count_loads(major, source, options)
                    for major in MAJORS for source in sources for options in ("", "lower-noalias")],
    }
