"""How the time and the memory of the software GPU's checks grow with the bytes that a kernel touches."""

from common import BUILD, Result, build, compile_kernel, result_of

# MiB that are touched, and MiB that are allocated.
SIZES = {"touch_32_mib": (32, 32), "touch_320_mib": (320, 320), "touch_32_mib_of_16_gib": (32, 16384)}


def run() -> Result:
    build("aqlet-bench-growth")
    program = [BUILD / "bin/aqlet-bench-growth", compile_kernel("saxpy", "gfx90a", 5)]
    return {name: {checks: result_of([*program, checks, *map(str, sizes)]) for checks in ("bounds", "all")}
            for name, sizes in SIZES.items()}
