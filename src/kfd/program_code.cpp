#include "kfd/program_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "abi/device_name.hpp"
#include "abi/simulated.hpp"
#include "support/error.hpp"
#include "support/link_map.hpp"

namespace aqlet::kfd {
namespace {

// The virtual driver leaves XNACK off and SRAM ECC on unless it is told otherwise.
bool runs(const Target& device, const File& file) {
  return std::ranges::any_of(file.code_objects(), [&](const CodeObject& code) {
    const Target& needs = code.target();
    return device.runs(needs) && (needs.xnack != Feature::on || device.xnack == Feature::on) &&
           (needs.sramecc != Feature::off || device.sramecc == Feature::off);
  });
}

// The usual settings come first.
std::vector<Target> simulated_gpus() {
  std::vector<Target> gpus;
  for (const Feature sramecc : {Feature::any, Feature::off})
    for (const Feature xnack : {Feature::any, Feature::on})
      for (const abi::SimulatedBoard& board : abi::kSimulatedBoards) {
        Target& gpu = gpus.emplace_back(Target{std::string(board.processor)});
        gpu.xnack = xnack;
        gpu.sramecc = sramecc;
      }
  return gpus;
}

}  // namespace

// ROCm's libraries are large and have code for most GPUs, so they are read only for want of anything else.
ProgramCode::ProgramCode() {
  for (const std::filesystem::path& path : loaded_libraries())
    if (path.is_absolute() && (files_.empty() || !is_system_library(path))) add(path);
}

void ProgramCode::add(const std::filesystem::path& path) try {
  files_.push_back(File::open(path));
} catch (const Error&) {
  // Most have no device code.
  return;
}

Target ProgramCode::best_target() const {
  Target best = Target::parse(abi::kDefaultSimulated);
  const auto served_by = [&](const Target& gpu) {
    std::vector<bool> served;
    served.reserve(files_.size());
    for (const File& file : files_) served.push_back(runs(gpu, file));
    return served;
  };
  for (const Target& gpu : simulated_gpus())
    if (served_by(gpu) > served_by(best)) best = gpu;
  return best;
}

std::vector<Error> ProgramCode::mismatches(const Target& device, std::string_view other_remedy) const {
  std::vector<Error> errors;
  for (const File& file : files_) {
    if (runs(device, file)) continue;
    std::set<std::string> available;
    for (const CodeObject& code : file.code_objects()) available.insert(code.target().id());
    const bool has_other = std::ranges::any_of(simulated_gpus(), [&](const Target& gpu) { return runs(gpu, file); });
    errors.push_back(make_error(
        Errc::no_matching_target,
        fmt::format("{{program}} has no code for the simulated {{target}}, only for {{available}}; {}rebuild it with "
                    "--offload-arch={{target}}",
                    has_other ? other_remedy : ""),
        {{"program", file.name()},
         {"target", device.id()},
         {"available", fmt::to_string(fmt::join(available, ", "))}}));
  }
  return errors;
}

}  // namespace aqlet::kfd
