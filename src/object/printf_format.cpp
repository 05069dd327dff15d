#include "object/printf_format.hpp"

#include <llvm/ADT/StringRef.h>

namespace aqlet::object {
namespace {

// LLVM escapes these in an OpenCL format, and leaves a backslash as it is.
std::string unescaped(llvm::StringRef text) {
  constexpr std::pair<std::string_view, char> kEscapes[] = {{"\\a", '\a'}, {"\\b", '\b'}, {"\\f", '\f'}, {"\\n", '\n'},
                                                            {"\\r", '\r'}, {"\\v", '\v'}, {"\\72", ':'}};
  std::string plain;
  while (!text.empty()) {
    const auto* const escape =
        std::find_if(std::begin(kEscapes), std::end(kEscapes), [&](auto& row) { return text.starts_with(row.first); });
    const bool is_escape = escape != std::end(kEscapes);
    plain += is_escape ? escape->second : text.front();
    text = text.drop_front(is_escape ? escape->first.size() : 1);
  }
  return plain;
}

}  // namespace

// OpenCL's entry is "ID:COUNT:SIZE:...:TEXT", with IDs from 1. HIP's is "0:0:HASH,TEXT".
std::optional<PrintfFormat> parse_printf_format(std::string_view entry) {
  llvm::StringRef rest = entry;
  const auto number = [&](auto& value, unsigned radix, llvm::StringRef separator) {
    return !rest.consumeInteger(radix, value) && rest.consume_front(separator);
  };
  PrintfFormat format;
  uint32_t count = 0;
  if (!number(format.id, 10, ":") || !number(count, 10, ":")) return std::nullopt;
  for (; count > 0; --count)
    if (!number(format.argument_sizes.emplace_back(), 10, ":")) return std::nullopt;
  if (format.id != 0) {
    format.text = unescaped(rest);
    return format;
  }
  format.language = PrintfFormat::Language::hip;
  if (!number(format.id, 16, ",")) return std::nullopt;
  format.text = rest;
  return format;
}

}  // namespace aqlet::object
