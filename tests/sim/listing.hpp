// The instructions of a code object, with their places in the file, for tests that patch them.
#pragma once

#include <map>
#include <sstream>

#include "harness/process.hpp"

namespace aqlet::test {

constexpr uint32_t kNop = 0xbf80'0000;

struct Line {
  bool is(std::string_view prefix) const { return text.starts_with(prefix); }
  bool is_wait() const { return is("s_wait") && !is("s_wait_alu") && !is("s_waitcnt_depctr"); }
  bool is_branch() const { return is("s_branch") || is("s_cbranch") || is("s_setpc") || is("s_swappc"); }

  std::string text;
  // In the file.
  size_t offset = 0, size = 0;
  bool is_target = false;
};
using Function = std::vector<Line>;

inline std::map<std::string, Function> disassemble(const Path& code) {
  std::istringstream headers(output_of({"llvm-readelf-22", "--sections", code}));
  std::string word, address, offset;
  while (headers >> word && word != ".text") continue;
  headers >> word >> address >> offset;
  const uint64_t bias = std::stoull(address, nullptr, 16) - std::stoull(offset, nullptr, 16);

  std::map<std::string, Function> functions;
  Function* function = nullptr;
  bool is_target = false;
  std::istringstream listing(output_of({"llvm-objdump-22", "--disassemble", "--symbolize-operands", code}));
  for (std::string text; std::getline(listing, text);) {
    if (text.ends_with(">:")) {
      const std::string name = text.substr(text.find('<') + 1, text.size() - text.find('<') - 3);
      is_target = name.starts_with('L');
      if (!is_target) function = &functions[name];
    } else if (const size_t comment = text.find("// "); function && comment != text.npos) {
      const size_t at = std::stoull(text.substr(comment + 3), nullptr, 16) - bias;
      if (!function->empty()) function->back().size = at - function->back().offset;
      function->push_back(
          {text.substr(1, text.find_last_not_of(' ', comment - 1)), at, 4, std::exchange(is_target, false)});
    }
  }
  return functions;
}

inline std::string word_bytes(uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

}  // namespace aqlet::test
