// The inputs from which each fuzz target starts.
#pragma once

#include "harness/process.hpp"

namespace aqlet::test {

Words container_seeds();
Words elf_seeds();
// For a code object with the kernels "a" and "b".
Words metadata_seeds();
Words layout_note_seeds();
Words record_note_seeds();
Words name_seeds();
Words dwarf_seeds();
// NAME.json, alone or followed by a NUL and NAME.ttir.
Words triton_seeds();
Words npy_seeds();
Words arg_seeds();
Words printf_seeds();

// The code objects that triton_seeds() describe.
Words triton_code_objects();

}  // namespace aqlet::test
