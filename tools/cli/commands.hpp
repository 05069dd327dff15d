// The subcommands, with their options as they were typed. Each returns its exit status or throws Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/device_name.hpp"
#include "aqlet/aqlet.hpp"
#include "cli/arg_spec.hpp"

namespace aqlet::cli {

using Text = std::optional<std::string>;

struct InspectOptions {
  std::vector<std::string> files;
  Text target, kernel, save;
  bool json = false, all = false, unsupported = false;
};
int inspect(const InspectOptions& options);

struct DiffOptions {
  std::string before, after;
  Text target, junit;
  std::vector<std::string> kernels, thresholds;
  bool json = false, markdown = false, all = false;
};
int show_differences(const DiffOptions& options);

struct LaunchOptions {
  std::string file, kernel;
  Text groups, items, block, lds, stack, global_offset, dimensions;
  std::vector<std::string> args;

  Launch launch() const;
  std::vector<ArgSpec> arg_specs() const;
};
// Buffers are null pointers here.
std::vector<Arg> placeholder_args(const std::vector<ArgSpec>& specs);
// The first simulated GPU that runs some code of the file.
std::optional<Target> simulated_target_for(const File& file);

struct PlanOptions : LaunchOptions {
  Text target;
  bool json = false;
};
int plan(const PlanOptions& options);

struct RunOptions : LaunchOptions {
  Text device, check, timeout;
  std::vector<std::string> saves;
};
int run(const RunOptions& options);

struct ExecOptions {
  std::string gpus = "1", check = DeviceOptions().checks.text();
  Text target = {}, trace = {}, timeout = {}, inject = {}, driver = {}, report = {}, junit = {}, error_exitcode = {};
  std::vector<std::string> suppressions = {}, kernels = {}, skipped_kernels = {};
  bool retire_only = false, keep_going = false;
  // Not an option: the command's own use of exec checks no program of the user's.
  bool summarises = true;
  std::vector<std::string> command = {};
};
int exec(const ExecOptions& options);

struct ConformOptions {
  std::string via = "aql", seed = "1", timeout = "30", repeat = "1", ladder = "first";
  Text device, inject, json, junit, shard, compiler, expected_failures, dump, max_failures;
  std::vector<std::string> filters;
  bool list = false, list_faults = false, hazardous = false;
  // Every option that was given, by its name and with its value if it takes one, for running the command again.
  std::vector<std::pair<std::string, Text>> given;
};
int check_conformance(const ConformOptions& options);

struct DoctorOptions {
  bool json = false;
};
int doctor(const DoctorOptions& options);

}  // namespace aqlet::cli
