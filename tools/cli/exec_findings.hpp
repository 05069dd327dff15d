// What the processes of one `aqlet exec` have found, merged, and the forms in which it is reported. Plain values.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "common/json.hpp"
#include "virtual_device/rule.hpp"

namespace aqlet::cli {

struct Suppression {
  bool is_built_in() const { return line == 0; }

  virtual_device::Rule rule;
  // Where it was written, and how.
  std::string file = {};
  size_t line = 0;
  std::string text = {};
};
// For findings in well-known libraries that are true, and harmless by design.
std::vector<Suppression> built_in_suppressions();
// Throws bad_file, with the line.
std::vector<Suppression> read_suppressions(const std::filesystem::path& path);

struct RunFinding {
  Errc code;
  // As it goes into the report, and onto the terminal.
  Json entry;
  std::string text;
  uint64_t count = 0;
  std::set<std::string> programs = {};
  // A process has printed it where the command's own messages go.
  bool was_shown = false;
};

struct RunFindings {
  // Makes the files that the processes will write to. Throws io_error.
  static void prepare(const std::filesystem::path& folder);
  static RunFindings collect(const std::filesystem::path& folder, const std::vector<Suppression>& suppressions);

  // 0 if there is no finding.
  int exit_status() const;

  uint64_t dispatches = 0;
  std::set<std::string> targets;
  // In the order of their places in the source.
  std::vector<RunFinding> findings, suppressed;
  // Findings that were made and never arrived.
  uint64_t lost = 0;
  std::vector<Suppression> unused;
};

// On standard error.
void print_summary(const RunFindings& run);
std::string to_report(const RunFindings& run);
std::string to_junit(const RunFindings& run, int program_status);

}  // namespace aqlet::cli
