#include "conform/kernels.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "abi/target.hpp"
#include "common/child_process.hpp"
#include "common/compiler.hpp"
#include "common/installation.hpp"
#include "conform/trial.hpp"
#include "support/error.hpp"

namespace aqlet::conform {
namespace {

namespace fs = std::filesystem;

// The words of that unit's line.
std::vector<std::string> recipe(const fs::path& recipes, const std::string& unit) {
  std::ifstream in(recipes);
  for (std::string line; std::getline(in, line);) {
    std::istringstream words(line);
    if (line.starts_with(unit + " ")) return {std::istream_iterator<std::string>(words), {}};
  }
  throw Failure{fmt::format("{} has no line for '{}'", recipes.string(), unit)};
}

std::string first_lines(const fs::path& log) {
  std::ifstream in(log);
  std::string text, line;
  for (int count = 0; count < 3 && std::getline(in, line); ++count) text += (count ? " | " : "") + line;
  return text;
}

}  // namespace

KernelSource::KernelSource(std::optional<std::string> compiler, fs::path scratch)
    : installed_(cli::library_folder() / "aqlet/conform"),
      scratch_(std::move(scratch)),
      compiler_(std::move(compiler)) {
  if (!compiler_) {
    if (fs::exists(installed_ / "main-v5.hsaco")) return;
    throw make_error(Errc::bad_file,
                     "there are no prebuilt kernels in {folder}; install all of aqlet, or name a compiler with --cc",
                     {{"folder", installed_.native()}});
  }
  plugin_ = cli::Compiler(*compiler_).plugin;
}

fs::path KernelSource::find(const std::string& unit, Variant variant, const Target& device) const {
  if (variant == Variant::generic && abi::processor_of(device).generic.empty())
    throw Skip{device.processor + " has no generic target"};
  fs::path file = (compiler_ ? scratch_ : installed_) / fmt::format("{}-{}.hsaco", unit, to_string(variant));
  if (fs::exists(file)) return file;
  if (!compiler_) throw Skip{"these kernels were not built, for lack of the plugin"};
  compile(unit, variant, device, file);
  return file;
}

void KernelSource::compile(const std::string& unit, Variant variant, const Target& device,
                           const fs::path& result) const {
  const std::vector<std::string> words = recipe(installed_ / "recipes.txt", unit);
  const bool is_generic = variant == Variant::generic;
  const std::string processor = is_generic ? std::string(abi::processor_of(device).generic) : device.processor;
  const std::string_view version = is_generic ? "6" : to_string(variant).substr(1);
  std::vector<std::string> command = {*compiler_, "-w"};
  for (size_t i = 3; i < words.size(); ++i)
    command.push_back(fmt::format(fmt::runtime(words[i]), fmt::arg("gpu", processor), fmt::arg("version", version)));
  if (words.at(2) == "plugin") {
    if (plugin_.empty()) throw Skip{"there is no plugin for " + *compiler_};
    command.push_back("-fpass-plugin=" + plugin_.string());
  }

  // What the compiler cannot do at all is a skip. What it does wrong is a failure, which the log remembers.
  const fs::path log = fs::path(result).replace_extension(".log"), empty = scratch_ / "empty";
  if (!fs::exists(log)) {
    std::vector<std::string> probe = command;
    std::ofstream(empty).flush();
    probe.insert(probe.end(), {empty, "-S", "-o", scratch_ / "probe"});
    if (cli::run_to_end(probe, scratch_ / "log") != 0)
      throw Skip{"the compiler cannot build this variant: " + first_lines(scratch_ / "log")};
    command.insert(command.end(), {installed_ / words[1], "-o", result});
    if (cli::run_to_end(command, log) == 0) return;
  }
  throw Failure{"the compiler failed: " + first_lines(log)};
}

}  // namespace aqlet::conform
