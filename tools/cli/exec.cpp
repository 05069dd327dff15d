// aqlet exec: runs a program with the virtual KFD preloaded, and collects what its processes report.
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <system_error>
#include <utility>

#include "abi/target.hpp"
#include "cli/commands.hpp"
#include "cli/exec_findings.hpp"
#include "cli/output_file.hpp"
#include "common/child_process.hpp"
#include "common/installation.hpp"
#include "common/numbers.hpp"
#include "common/private_folder.hpp"
#include "common/terminal.hpp"
#include "support/error.hpp"
#include "support/link_map.hpp"
#include "testing/testing.hpp"
#include "virtual_device/settings.hpp"

namespace aqlet::cli {
namespace {

namespace fs = std::filesystem;

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

// An `aqlet exec` around this one has added the same.
void extend_variable(const char* name, char separator, const std::string& value) {
  const char* const present = std::getenv(name);
  if (present && llvm::is_contained(llvm::split(present, separator), value)) return;
  set_variable(name, present && *present ? present + (separator + value) : value);
}

// What LD_PRELOAD or HSA_TOOLS_LIB splits at, or reads as more than text; and the same for LD_LIBRARY_PATH.
constexpr const char *kNotInLibraries = " \t:\"\\$", *kNotInFolders = ":;$";

bool has_any(const fs::path& path, const char* characters) {
  return path.native().find_first_of(characters) != std::string::npos;
}

// `folder` is the private one.
void require_listable(const fs::path& folder, const char* awkward) {
  if (has_any(folder, awkward))
    throw make_error(Errc::io_error,
                     "the dynamic loader cannot be told of {folder}; set TMPDIR to a path with none of '{characters}'",
                     {{"folder", folder.native()}, {"characters", awkward}});
}

// An awkward path goes through a link.
fs::path listable_library(const char* name, const fs::path& folder) {
  fs::path library = library_folder() / name;
  if (!fs::exists(library))
    throw make_error(Errc::no_such_device, "{library} is missing; install all of aqlet",
                     {{"library", library.native()}});
  if (!has_any(library, kNotInLibraries)) return library;
  require_listable(folder, kNotInLibraries);
  fs::create_symlink(library, folder / name);
  return folder / name;
}

// A ROCm under ROCM_PATH may bring a newer C++ library, which it cannot load once the program has the system's. Only
// that library is put on the path: the others beside it could break unrelated child processes.
void offer_cxx_library(const fs::path& folder) {
  const char* const rocm = std::getenv("ROCM_PATH");
  if (!rocm || !*rocm) return;
  std::error_code absent;
  const fs::path theirs = fs::canonical(fs::path(rocm) / "lib/libstdc++.so.6", absent);
  const fs::path ours = file_holding(reinterpret_cast<void*>(&std::terminate));
  if (absent || strverscmp(theirs.filename().c_str(), ours.filename().c_str()) <= 0) return;
  require_listable(folder, kNotInFolders);
  fs::create_symlink(theirs, folder / "libstdc++.so.6");
  extend_variable("LD_LIBRARY_PATH", ':', folder);
}

void choose_driver(const std::string& list, virtual_device::Settings& settings) {
  using virtual_device::kNewestMinorVersion, virtual_device::kOldestMinorVersion;
  for (const llvm::StringRef word : llvm::split(list, ',')) {
    unsigned minor = 0;
    if (word == "no-atomics")
      settings.no_atomics = true;
    else if (word == "partitions")
      settings.partitions = true;
    else if (word.starts_with("1.") && llvm::to_integer(word.drop_front(2), minor, 10) &&
             minor >= kOldestMinorVersion && minor <= kNewestMinorVersion)
      settings.minor_version = minor;
    else
      bad_value(word, "--driver",
                fmt::format("a version from 1.{} to 1.{}, no-atomics or partitions", kOldestMinorVersion,
                            kNewestMinorVersion));
  }
}

virtual_device::Settings settings_from(const ExecOptions& options, const std::vector<Suppression>& suppressions) {
  const uint64_t gpus = parse_count(options.gpus, "--gpus");
  if (gpus < 1 || gpus > virtual_device::kMostGpus)
    bad_value(options.gpus, "--gpus", fmt::format("from 1 to {}", virtual_device::kMostGpus));
  virtual_device::Settings settings{
      .target = options.target ? abi::simulated_target(*options.target).id() : "",
      .gpus = static_cast<unsigned>(gpus),
      .checks = Checks(options.check).text(),
      .deadline_nanoseconds = options.timeout ? parse_duration(*options.timeout, "--timeout").count() : 0,
      .retire_only = options.retire_only,
      .fault = options.inject.value_or(""),
      .trace = options.trace.has_value(),
      .kernels = options.kernels,
      .skipped_kernels = options.skipped_kernels,
      .keep_going = options.keep_going,
      .terminal = virtual_device::standard_error()};
  for (const Suppression& suppression : suppressions) settings.rules.push_back(suppression.rule);
  if (options.driver) choose_driver(*options.driver, settings);
  // The software GPU refuses a fault that it does not know.
  if (options.inject) testing::open_with_fault("sim:" + std::string(abi::kDefaultSimulated), {}, settings.fault);
  return settings;
}

void set_environment(const virtual_device::Settings& settings, const fs::path& folder) {
  save_file(folder / virtual_device::kSettingsFile,
            nlohmann::json(settings).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  RunFindings::prepare(folder);
  if (Checks(settings.checks).has("launch-race") && !settings.retire_only)
    set_variable(virtual_device::kOwnQueuesVariable, "1");
  set_variable(virtual_device::kFolderVariable, folder);
  extend_variable("LD_PRELOAD", ':', listable_library(virtual_device::kPreloadLibrary, folder));
  extend_variable("HSA_TOOLS_LIB", ' ', listable_library(virtual_device::kLibrary, folder));
  // HIP 7 would map its pools into reserved addresses, which the virtual driver cannot do.
  set_variable("DEBUG_HIP_MEM_POOL_VMHEAP", "0");
  // ROCr's other way to share memory between processes goes through libdrm.
  set_variable("HSA_ENABLE_IPC_MODE_LEGACY", "1");
  offer_cxx_library(folder);
  const std::string own = settings.gpus == 1 ? "GPU of the program's target" : "GPUs of the program's target";
  notice(fmt::format("Device: {} simulated {} behind a virtual driver{}", settings.gpus,
                     settings.target.empty() ? own : settings.target,
                     settings.retire_only ? ", which retires kernels without running them" : ""));
}

void write_trace(const fs::path& events, const fs::path& destination) {
  OutputFile file(destination);
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream out(stream);
  out.object([&] {
    out.attribute("displayTimeUnit", "ns");
    out.attribute("otherData", llvm::json::Object{{"simulated", true}});
    out.attributeArray("traceEvents", [&] {
      std::ifstream in(events);
      // A process that was killed may have left half a line.
      for (std::string line; std::getline(in, line) && !in.eof();) {
        out.rawValue("\n" + line);
        if (text.size() > 1 << 20) file.write(std::exchange(text, {}));
      }
    });
  });
  file.write(text + "\n");
  file.commit();
}

void check_outputs(const ExecOptions& options) {
  std::vector<fs::path> outputs;
  for (const Text* path : {&options.trace, &options.report, &options.junit})
    if (*path) outputs.emplace_back(**path);
  OutputFile::check_all(outputs);
  std::vector<std::string> inputs = options.suppressions;
  if (options.command[0].find('/') != std::string::npos) inputs.push_back(options.command[0]);
  for (const fs::path& output : outputs) OutputFile::check_not_input(output, inputs);
}

int status_after_finding(const ExecOptions& options) {
  if (!options.error_exitcode) return 1;
  const uint64_t status = parse_count(*options.error_exitcode, "--error-exitcode");
  if (status > 255) bad_value(*options.error_exitcode, "--error-exitcode", "from 0 to 255");
  return static_cast<int>(status);
}

}  // namespace

int exec(const ExecOptions& options) {
  if (options.command.empty())
    throw make_error(Errc::invalid_argument, "name a program, as in: aqlet exec -- rocminfo");
  const int after_finding = status_after_finding(options);
  std::vector<Suppression> suppressions = built_in_suppressions();
  for (const std::string& path : options.suppressions)
    std::ranges::move(read_suppressions(path), std::back_inserter(suppressions));
  check_outputs(options);

  const PrivateFolder folder;
  set_environment(settings_from(options, suppressions), folder.path());
  const int status = run_to_end(options.command);
  const RunFindings run = RunFindings::collect(folder.path(), suppressions);
  if (options.summarises || run.exit_status() != 0) print_summary(run);
  if (options.report) save_file(*options.report, to_report(run));
  if (options.junit) save_file(*options.junit, to_junit(run, status));
  if (options.trace) write_trace(folder.path() / virtual_device::kTraceFile, *options.trace);

  if (const int worst = run.exit_status()) return worst == 1 ? after_finding : worst;
  const bool passes_unchecked = status == 0 && run.dispatches == 0;
  return passes_unchecked && (options.report || options.junit) ? 1 : status;
}

}  // namespace aqlet::cli
