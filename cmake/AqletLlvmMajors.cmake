# The versions of LLVM that the plugin builds for, oldest first. src/lowering/versions.hpp has their differences.
set(AQLET_LLVM_MAJORS 19 20 21 22 23)
# The one that the library, the software GPU and the prebuilt kernels are made with.
set(AQLET_LLVM_REFERENCE 22)
# What `clang --version` says: the vendor, and the version. A vendor's LLVM differs from the release of that number, so
# it takes only a plugin that was built for it.
set(AQLET_CLANG_BANNER "(AMD )?clang version ([0-9]+)")
