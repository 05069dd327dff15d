#include "abi/layout_note.hpp"

#include <llvm/Support/DataExtractor.h>

#include <bit>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::abi {
namespace {

class NoteReader {
 public:
  NoteReader(std::string_view payload, uint64_t file_offset)
      : data_(llvm::StringRef(payload), true, sizeof(uint64_t)), file_offset_(file_offset) {}

  uint32_t word() { return checked(data_.getU32(cursor_)); }

  std::string name() {
    const uint32_t length = word();
    return checked(data_.getBytes(cursor_, align_up(length, 4))).take_front(length).str();
  }

  uint32_t alignment(bool may_be_zero) {
    const uint32_t value = word();
    if (!std::has_single_bit(value) && (value != 0 || !may_be_zero)) fail("an alignment is not a power of two");
    return value;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw make_error(Errc::bad_file,
                     "the LDS layout note is damaged at offset {offset}: {cause}; rebuild the code object",
                     {{"offset", file_offset_ + cursor_.tell()}, {"cause", cause}});
  }

 private:
  template <class T>
  T checked(T value) {
    if (llvm::errorToBool(cursor_.takeError())) fail("it ends in the middle of a record");
    return value;
  }

  llvm::DataExtractor data_;
  llvm::DataExtractor::Cursor cursor_{0};
  uint64_t file_offset_;
};

}  // namespace

std::vector<KernelLayout> decode_layout_note(std::string_view payload, uint64_t file_offset) {
  NoteReader in(payload, file_offset);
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
    kernel.layout.dynamic_align = in.alignment(true);
    for (uint32_t variables = in.word(); variables > 0; --variables) {
      LdsVariable& variable = kernel.layout.variables.emplace_back();
      variable.name = in.name();
      variable.offset = in.word();
      variable.size = in.word();
      variable.align = in.alignment(false);
      if (!fits(variable.offset, variable.size, kernel.layout.static_size))
        in.fail("a variable ends beyond its kernel's static size");
    }
  }
  return kernels;
}

}  // namespace aqlet::abi
