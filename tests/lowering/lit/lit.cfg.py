"""The same tests run once for each LLVM. ctest passes its version and paths as parameters."""

import os
import shlex

import lit.formats

major = int(lit_config.params["major"])
plugin = shlex.quote(lit_config.params["plugin"])

config.name = f"aqlet-lower-{major}"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".hip", ".cl"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params["scratch"]
config.environment["PATH"] = lit_config.params["bin"] + os.pathsep + config.environment["PATH"]
# For %if and REQUIRES.
config.available_features.update(f"from-llvm{version}" for version in range(major + 1))

llc = "llc -mcpu=gfx90a -verify-machineinstrs"
opt = f"opt -load-pass-plugin={plugin} -S"
config.substitutions += [
    ("%plugin", plugin),
    ("%opt", opt),
    ("%lower", f"{opt} -passes=aqlet-lower-lds,aqlet-verify-lds"),
    ("%dag", llc),
    # LLVM 23's GlobalISel lacks half arguments and divergent calls, with or without the plugin.
    ("%gisel", f"{llc} -global-isel -global-isel-abort={int(major < 23)}"),
    ("%hip", "clang -xhip --offload-arch=gfx90a -nogpuinc -nogpulib -I%S/Inputs"),
    ("%device", "--cuda-device-only --no-gpu-bundle-output"),
    ("%opencl", "clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -cl-std=CL2.0 -nogpulib"),
    ("%link", "ld.lld -shared --no-undefined -plugin-opt=mcpu=gfx90a"),
    # Before 22, a wait for one direct copy from global memory is a wait for all.
    ("%global_waits", "COUNTED" if major >= 22 else "WHOLE"),
    *((f"%{note}", f"python3 %S/Inputs/notes.py {note}") for note in ("frames", "facts", "lives")),
]
config.recursiveExpansionLimit = 4
