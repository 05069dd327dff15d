// Output for people and for programs. Text from files passes through printable() or the JSON writer, never raw.
#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/device.hpp"
#include "aqlet/error.hpp"

namespace aqlet::cli {

using Json = nlohmann::ordered_json;
// Bytes that are not UTF-8 become U+FFFD, and control characters are escaped.
std::string to_text(const Json& json, int indent = -1);

// Demangled, and safe for a terminal.
std::string display_name(std::string_view name);
// As in "sim:gfx942 (aqlet software GPU, simulated)".
std::string display_device(const DeviceInfo& device);

// Prints `error[CODE]: message` for the error and its others, and returns the exit status for it.
int report(const Error& error);

class Table {
 public:
  // A heading that starts with '>' makes its column right-aligned.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  void print(std::string_view indent = "") const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

// One line on stderr, if that is a terminal, and only once the work has lasted a moment.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // `total` may be 0 for "not known".
  void show(uint64_t done, uint64_t total, std::string_view unit);
  void clear();

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool shown_ = false;
};

}  // namespace aqlet::cli
