#include "abi/note.hpp"

#include <llvm/Support/DataExtractor.h>

#include <utility>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::abi {
namespace {

constexpr std::string_view kCutShort = "it ends in the middle of a record";

}  // namespace

uint32_t NoteReader::word() {
  llvm::Error failure = llvm::Error::success();
  const uint32_t value =
      llvm::DataExtractor(llvm::StringRef(bytes_), true, sizeof(uint64_t)).getU32(&position_, &failure);
  if (llvm::errorToBool(std::move(failure))) fail(kCutShort);
  return value;
}

std::string_view NoteReader::name() {
  const uint32_t length = word();
  if (!fits(position_, align_up(length, 4), bytes_.size())) fail(kCutShort);
  return bytes_.substr(std::exchange(position_, position_ + align_up(length, 4)), length);
}

NoteReader NoteReader::record() {
  const uint64_t start = file_offset() + sizeof(uint32_t);
  return {title_, name(), start};
}

void NoteReader::fail(std::string_view cause) const {
  throw make_error(Errc::bad_file, "the {note} note is damaged at offset {offset}: {cause}; rebuild the code object",
                   {{"note", title_}, {"offset", file_offset()}, {"cause", cause}});
}

}  // namespace aqlet::abi
