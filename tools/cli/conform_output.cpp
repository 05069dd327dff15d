#include "cli/conform_output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "cli/output_file.hpp"
#include "common/terminal.hpp"
#include "conform/dump.hpp"
#include "support/error.hpp"
#include "virtual_device/settings.hpp"

namespace aqlet::cli {
namespace {

namespace fs = std::filesystem;
using namespace conform;

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("/:+-_.,").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

// The variables that choose ROCm and the GPU, or change what ROCr and HIP do. `aqlet exec` sets some of them again.
std::string rocm_variables(bool is_virtual) {
  constexpr std::string_view kStarts[] = {
      "ROCM_PATH=",        "HSA_", "ROCR_", "HIP_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES=", "HIP_FORCE_DEV_KERNARG=",
      "GPU_MAX_HW_QUEUES="};
  constexpr std::string_view kSetByExec[] = {"HSA_TOOLS_LIB=", "HSA_ENABLE_IPC_MODE_LEGACY=", "GPU_MAX_HW_QUEUES="};
  std::set<std::string> found;
  for (char** entry = environ; *entry; ++entry) {
    const std::string variable = *entry;
    const size_t value = variable.find('=') + 1;
    const bool is_name = variable.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") + 1 == value;
    const auto matches = [&](std::string_view start) { return variable.starts_with(start); };
    const bool is_execs = is_virtual && std::ranges::any_of(kSetByExec, matches);
    if (is_name && value < variable.size() && !is_execs && std::ranges::any_of(kStarts, matches))
      found.insert(variable.substr(0, value) + quoted(variable.substr(value)) + " ");
  }
  return fmt::to_string(fmt::join(found, ""));
}

std::string exec_command(const virtual_device::Settings& settings) {
  // The command has no device code of its own to choose a target by.
  const std::string target = settings.target.empty() ? std::string(abi::kDefaultSimulated) : settings.target;
  std::string line = fmt::format("aqlet exec --target {} --check {}", quoted(target), quoted(settings.checks));
  if (settings.gpus != 1) line += fmt::format(" --gpus {}", settings.gpus);
  if (!settings.fault.empty()) line += " --inject " + quoted(settings.fault);
  if (settings.deadline_nanoseconds != 0)
    line += fmt::format(" --timeout {}", static_cast<double>(settings.deadline_nanoseconds) / 1e9);
  if (settings.minor_version != virtual_device::kNewestMinorVersion || settings.no_atomics || settings.partitions)
    line += fmt::format(" --driver 1.{}{}{}", settings.minor_version, settings.no_atomics ? ",no-atomics" : "",
                        settings.partitions ? ",partitions" : "");
  return line + (settings.retire_only ? " --retire-only -- " : " -- ");
}

fs::path dump_folder(const std::string& root, const Result& result) {
  std::string name = result.which->name;
  std::ranges::replace(name, '/', '.');
  return fs::path(root) / name;
}

void make_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (!failure && access(folder.c_str(), W_OK) != 0) failure.assign(errno, std::generic_category());
  if (failure)
    throw make_error(Errc::io_error, "cannot write in {folder}: {cause}",
                     {{"folder", folder.native()}, {"cause", failure.message()}});
}

void print_summary(const Report& report) {
  const std::vector<Result> all = report.all();
  std::map<std::string, size_t> skips;
  size_t unproven = 0;
  for (const Result& result : all) {
    if (result.status == Status::skip) ++skips[printable(result.message)];
    unproven += report.proves_nothing(result);
  }
  for (const auto& [cause, failures] : group_failures(all))
    fmt::print("failed {}, from {}: likely cause: {}\n", failures.size(), failures.front()->which->name,
               printable(cause));
  for (const auto& [reason, skipped] : skips) fmt::print("skipped {}: {}\n", skipped, reason);
  if (unproven != 0) fmt::print("{} of the passes are about caches, and prove nothing on a simulated GPU.\n", unproven);
  const auto counts = [&](bool host_only) {
    return fmt::format("{} passed, {} failed, {} skipped", count(all, Status::pass, host_only),
                       count(all, Status::fail, host_only), count(all, Status::skip, host_only));
  };
  if (std::ranges::any_of(all, [](const Result& result) { return result.which->tests == Tests::host; }))
    fmt::print("Of the cases that test only the host, and are counted apart: {}\n", counts(true));
  fmt::print("{} on {}\n", counts(false), display_device(report.device.info));
  if (const std::string flaw = report.flaw(); !flaw.empty()) fmt::print("FAIL: {}\n", flaw);
}

}  // namespace

std::vector<std::string> words_again(const ConformOptions& options, const std::string& device,
                                     const std::set<std::string_view>& left_out) {
  std::vector<std::string> words = {"conform", "--device", device};
  for (const auto& [name, value] : options.given) {
    if (name == "--device" || left_out.contains(name)) continue;
    words.push_back(name);
    if (value) words.push_back(*value);
  }
  return words;
}

std::string repeat_command(const ConformOptions& options, const Report& report) {
  const RunSettings& settings = report.settings;
  std::string line;
  if (settings.device.starts_with("gpu:")) {
    const std::optional<fs::path> folder = virtual_device::folder();
    line = rocm_variables(folder.has_value()) + (folder ? exec_command(virtual_device::read_settings(*folder)) : "");
  }
  line += "aqlet";
  for (const std::string& word : words_again(options, settings.device,
                                             {"--seed", "--filter", "--shard", "--expected-failures", "--json",
                                              "--junit", "--dump", "--max-failures", "--ladder"}))
    line += " " + quoted(word);
  return fmt::format("{} --seed {}", line, settings.seed);
}

ConformOutput::ConformOutput(const ConformOptions& options) : options_(options) {
  if (options.dump) make_folder(*options.dump);
  std::vector<fs::path> reports;
  for (const Text& path : {options.json, options.junit})
    if (path) reports.emplace_back(*path);
  OutputFile::check_all(reports);
}

void ConformOutput::tell(const Report& report, const Result& result) {
  const bool is_told = result.status == Status::fail || result.is_bad();
  if (is_told) {
    progress_.clear();
    const char* const verdict = !result.listed ? "FAIL" : result.is_bad() ? "UNEXPECTED PASS" : "expected failure";
    fmt::print("{} {}\n  {}\n", verdict, result.which->name, printable(describe_failure(result)));
    // The first failure with a cause stands for the others, unless it was expected.
    if (result.listed || told_causes_.insert(result.cause).second) {
      fmt::print("  rule: {} ({})\n", result.which->rule.text, result.which->rule.source);
      if (!result.hint.empty()) fmt::print("  note: {}\n", printable(result.hint));
      if (!result.cause.empty()) fmt::print("  likely cause: {}\n", printable(result.cause));
      fmt::print("  repeat: {}\n", printable(report.repeat_line(result)));
    }
    std::fflush(stdout);
  }
  if (result.status == Status::fail && options_.dump) dump(report, result);
  // A failure may be the last thing before the machine hangs.
  if (result.hung || std::chrono::steady_clock::now() - saved_at_ > std::chrono::milliseconds(is_told ? 100 : 1000))
    save_progress(report);
  if (!report.results.empty()) progress_.show(report.results.size(), report.cases.size(), "cases");
}

void ConformOutput::dump(const Report& report, const Result& result) const {
  const fs::path folder = dump_folder(*options_.dump, result);
  make_folder(folder);
  // A file from an earlier run would pass for one of this.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (is_dump_file(entry.path().filename())) fs::remove(entry);
  for (const auto& [name, bytes] : dump_files(report, result)) save_file(folder / name, bytes);
}

void ConformOutput::save(const Report& report, bool is_last) const {
  for (const auto& [path, write] : {std::pair{options_.json, &to_json}, {options_.junit, &to_junit}})
    if (path && (is_last || OutputFile::can_replace(*path))) save_file(*path, write(report));
}

void ConformOutput::save_progress(const Report& report) {
  save(report, false);
  saved_at_ = std::chrono::steady_clock::now();
}

void ConformOutput::finish(const Report& report) {
  const HeldSignals::Pause pause;
  progress_.clear();
  print_summary(report);
  if (options_.dump && count(report.all(), Status::fail) != 0)
    notice("Each failure has a folder in " + printable(*options_.dump));
  std::fflush(stdout);
  const HeldSignals::Pause after_a_closed_pipe;
  save(report, true);
}

}  // namespace aqlet::cli
