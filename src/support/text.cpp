#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

namespace aqlet {

std::string lower_case(std::string_view text) { return llvm::StringRef(text).lower(); }
std::string_view trim(std::string_view text) { return llvm::StringRef(text).trim(); }

std::string printable(std::string_view text) {
  std::string safe;
  const llvm::StringRef bytes = text;
  for (const llvm::UTF8* at = bytes.bytes_begin(); at != bytes.bytes_end();) {
    const llvm::UTF8* next = at;
    llvm::UTF32 character = 0;
    if (llvm::convertUTF8Sequence(&next, bytes.bytes_end(), &character, llvm::strictConversion) == llvm::conversionOK &&
        llvm::sys::unicode::isPrintable(static_cast<int>(character))) {
      safe.append(at, next);
      at = next;
    } else {
      safe += "\\x" + llvm::utohexstr(*at++, true, 2);
    }
  }
  return safe;
}

}  // namespace aqlet
