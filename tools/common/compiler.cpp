#include "common/compiler.hpp"

#include <fmt/format.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "common/child_process.hpp"
#include "common/installation.hpp"
#include "common/private_folder.hpp"

namespace aqlet::cli {
namespace {

namespace fs = std::filesystem;

// From cmake/AqletLlvmMajors.cmake.
constexpr int kLlvmMajors[] = {AQLET_LLVM_MAJORS};
constexpr char kBanner[] = AQLET_CLANG_BANNER;

}  // namespace

std::map<int, fs::path> installed_plugins() {
  std::map<int, fs::path> plugins;
  for (const fs::path& file : fs::directory_iterator(library_folder())) {
    const std::string name = file.filename();
    llvm::StringRef number = name;
    if (int major = 0;
        number.consume_front("aqlet-lower-") && number.consume_back(".so") && !number.getAsInteger(10, major))
      plugins[major] = file;
  }
  return plugins;
}

std::vector<std::string> installed_compilers() {
  const char* const rocm = std::getenv("ROCM_PATH");
  const std::string rocm_programs = fs::path(rocm && *rocm ? rocm : "/opt/rocm") / "bin";
  std::vector<std::string> names = {"hipcc", "amdclang"}, found;
  for (const int major : kLlvmMajors) names.push_back(fmt::format("clang-{}", major));
  for (const std::string& name : names) {
    llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
    if (!path) path = llvm::sys::findProgramByName(name, {rocm_programs});
    if (path) found.push_back(*path);
  }
  return found;
}

Compiler::Compiler(const std::string& command) {
  const PrivateFolder scratch;
  run_to_end({command, "--version"}, scratch.path() / "banner");
  std::ifstream in(scratch.path() / "banner");
  const std::string banner(std::istreambuf_iterator<char>(in), {});
  llvm::SmallVector<llvm::StringRef> parts;
  if (!llvm::Regex(kBanner).match(banner, &parts) || parts[2].getAsInteger(10, major)) return;
  is_vendors = !parts[1].empty();
  if (!is_vendors) plugin = installed_plugins()[major];
}

std::string Compiler::advice() const {
  if (major == 0) return "it does not say that it is a clang, so it takes no plugin";
  const std::string llvm = fmt::format("{}LLVM {}", is_vendors ? "AMD's " : "", major);
  if (!plugin.empty()) return fmt::format("{}, takes -fpass-plugin={}", llvm, plugin.string());
  if (std::ranges::count(kLlvmMajors, major) == 0)
    return fmt::format("{}, takes no plugin; there is one for LLVM {}", llvm, fmt::join(kLlvmMajors, ", "));
  return fmt::format(
      "{}, needs a plugin that is built against its headers: in aqlet's source, `cmake -S src/lowering -B DIR "
      "-DLLVM_DIR=ITS_PREFIX/lib/cmake/llvm && cmake --build DIR` gives DIR/aqlet-lower-{}.so",
      llvm, major);
}

}  // namespace aqlet::cli
