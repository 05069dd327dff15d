#include "abi/layout_note.hpp"

#include <bit>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::abi {
namespace {

uint32_t read_alignment(NoteReader& in, bool may_be_zero) {
  const uint32_t value = in.word();
  if (!std::has_single_bit(value) && (value != 0 || !may_be_zero)) in.fail("an alignment is not a power of two");
  return value;
}

}  // namespace

std::vector<KernelLayout> decode_layout_note(std::string_view payload, uint64_t file_offset) {
  NoteReader in("LDS layout", payload, file_offset);
  if (const uint32_t version = in.word(); version == 0 || version > kLayoutNoteVersion)
    throw make_error(Errc::bad_file,
                     "the LDS layout note at offset {offset} has version {version}, and this aqlet reads up to version "
                     "{newest}; update aqlet, or rebuild with its own plugin",
                     {{"offset", file_offset}, {"version", version}, {"newest", kLayoutNoteVersion}});

  // Counts are not trusted: the vectors grow only as records are really read.
  std::vector<KernelLayout> kernels;
  for (uint32_t count = in.word(); count > 0; --count) {
    KernelLayout& kernel = kernels.emplace_back();
    kernel.kernel = in.name();
    kernel.layout.static_size = in.word();
    kernel.layout.dynamic_align = read_alignment(in, true);
    for (uint32_t variables = in.word(); variables > 0; --variables) {
      LdsVariable& variable = kernel.layout.variables.emplace_back();
      variable.name = in.name();
      variable.offset = in.word();
      variable.size = in.word();
      variable.align = read_alignment(in, false);
      if (!fits(variable.offset, variable.size, kernel.layout.static_size))
        in.fail("a variable ends beyond its kernel's static size");
    }
  }
  return kernels;
}

}  // namespace aqlet::abi
