#include "kfd/settings.hpp"

#include "abi/target.hpp"
#include "kfd/program_code.hpp"
#include "kfd/supervisor.hpp"
#include "virtual_device/settings.hpp"

namespace aqlet::kfd {
namespace {

Settings read_settings() {
  const std::filesystem::path folder = virtual_device::folder().value_or("");
  const virtual_device::Settings asked = virtual_device::read_settings(folder);
  const ProgramCode code;
  const Target target = asked.target.empty() ? code.best_target() : Target::parse(asked.target);
  const std::vector<Error> mismatches = code.mismatches(target, asked.target.empty() ? "" : "leave out --target, or ");
  return {.folder = folder,
          .target = target,
          .processor = &abi::processor_of(target),
          .options = {.processor = target.id(),
                      .checks = asked.checks,
                      .deadline = std::chrono::nanoseconds(asked.deadline_nanoseconds),
                      .retire_only = asked.retire_only,
                      .fault = asked.fault,
                      .supervisor = &supervisor()},
          .gpus = asked.gpus,
          .minor_version = asked.minor_version,
          .trace = asked.trace,
          .no_atomics = asked.no_atomics,
          .partitions = asked.partitions,
          .keep_going = asked.keep_going,
          .kernels = asked.kernels,
          .skipped_kernels = asked.skipped_kernels,
          .rules = asked.rules,
          .terminal = asked.terminal,
          .mismatches = mismatches,
          .has_no_code = !mismatches.empty() && mismatches.size() == code.file_count()};
}

}  // namespace

const Settings& settings() {
  // Never destroyed: ROCm calls its driver during exit.
  static const Settings* const instance = new Settings(read_settings());
  return *instance;
}

}  // namespace aqlet::kfd
