// Reads the files and pipes that options name. Each function throws bad_file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::cli {

// Stops soon after `most` bytes, so that a wrong file costs no more memory than the right one.
std::string read_up_to(const std::filesystem::path& path, uint64_t most);

// UTF-8, or UTF-16 with a byte-order mark, as UTF-8. Throws limit_exceeded past `most` bytes, which `what` may have.
std::string read_text(const std::filesystem::path& path, uint64_t most, std::string_view what);

struct RuleLine {
  // From 1.
  size_t number;
  std::string text;
};

// Where a # starts a comment. Demangled names hold it, as in {lambda()#1}.
enum class Comments : uint8_t { anywhere, at_words };

// The lines of a list that people write, trimmed, without blank lines and the comments that # starts. The file has
// any line ends. Throws limit_exceeded for more than 1 MiB.
std::vector<RuleLine> read_rules(const std::filesystem::path& path, Comments comments = Comments::anywhere);

}  // namespace aqlet::cli
