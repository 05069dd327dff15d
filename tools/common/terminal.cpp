#include "common/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "abi/error_codes.hpp"
#include "support/error.hpp"

namespace aqlet::cli {

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

std::string display_name(std::string_view name) { return printable(demangle(name)); }

std::string display_device(const DeviceInfo& device) {
  const std::string target =
      device.name.starts_with("sim:") ? "" : ", " + device.target.id() + ", " + device.runtime_version;
  return printable(
      fmt::format("{} ({}{}{})", device.name, device.product, target, device.simulated ? ", simulated" : ""));
}

int report(const Error& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "error[%s]: %s\n", std::string(to_string(error.code())).c_str(), error.what());
  for (const Error& other : error.others()) report(other);
  return abi::exit_status(error.code());
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    heading.erase(0, right_aligned_.back());
  }
  rows_.push_back(std::move(headings));
}

void Table::print(std::string_view indent) const {
  std::vector<size_t> widths(right_aligned_.size());
  for (const auto& row : rows_)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  for (const auto& row : rows_) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      const bool is_last = column + 1 == row.size();
      line += right_aligned_[column] ? fmt::format("{:>{}}  ", row[column], widths[column])
                                     : fmt::format("{:<{}}  ", row[column], is_last ? 0 : widths[column]);
    }
    fmt::print("{}\n", std::string_view(line).substr(0, line.find_last_not_of(' ') + 1));
  }
}

void ProgressLine::show(uint64_t done, uint64_t total, std::string_view unit) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  if (elapsed.count() < 0.5 || !isatty(STDERR_FILENO)) return;
  constexpr uint64_t kWidth = 30;
  const uint64_t filled =
      total ? std::min(kWidth, static_cast<uint64_t>(static_cast<double>(done) * kWidth / total)) : 0;
  const std::string bar =
      total ? fmt::format("[{:<{}}] {} of {} {}", std::string(filled, '#'), kWidth, done, total, unit) : "running";
  fmt::print(stderr, "\r{}, {:.0f} s\x1b[K", bar, elapsed.count());
  shown_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace aqlet::cli
