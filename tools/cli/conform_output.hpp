// What `aqlet conform` prints and writes while it runs. For the main thread only.
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "common/progress_line.hpp"
#include "conform/reports.hpp"

namespace aqlet::cli {

// The words of this run on another device, without the options in `left_out`.
std::vector<std::string> words_again(const ConformOptions& options, const std::string& device,
                                     const std::set<std::string_view>& left_out);
// For Report::repeat_command.
std::string repeat_command(const ConformOptions& options, const conform::Report& report);

class ConformOutput {
 public:
  // Throws before the run if a report or the dump could not be written.
  explicit ConformOutput(const ConformOptions& options);

  // For a result that is in `report` already.
  void tell(const conform::Report& report, const conform::Result& result);
  // Brings the reports up to date, where they are files that can be replaced.
  void save_progress(const conform::Report& report);
  // Also when a signal is about to end the command.
  void finish(const conform::Report& report);

 private:
  void save(const conform::Report& report, bool is_last) const;
  void dump(const conform::Report& report, const conform::Result& result) const;

  const ConformOptions& options_;
  ProgressLine progress_;
  std::set<std::string> told_causes_;
  std::chrono::steady_clock::time_point saved_at_;
};

}  // namespace aqlet::cli
