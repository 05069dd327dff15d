"""Reading every kernel and argument of a 2,000-kernel code object, beside comgr."""

import statistics

from common import BUILD, Result, build, compile_kernel, result_of

READERS = {"aqlet": "aqlet-bench-load", "comgr": "aqlet-bench-load-comgr"}
ROUNDS = 21


def run() -> Result:
    build(*READERS.values())
    code_object = compile_kernel("many_kernels", "gfx90a", 5)
    rounds = [{name: result_of([BUILD / "bin" / program, code_object]) for name, program in READERS.items()} for _ in range(ROUNDS)]
    if any(turn["aqlet"]["checksum"] != turn["comgr"]["checksum"] for turn in rounds):
        raise SystemExit("error: the two readers disagree")
    figures = {f"{name}_{unit}": statistics.median(turn[name][unit] for turn in rounds) for unit in ("ms", "mib") for name in READERS}
    return {**figures, "file_bytes": code_object.stat().st_size}
