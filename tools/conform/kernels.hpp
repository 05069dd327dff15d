// Where the suite's code objects come from: prebuilt beside the library, or from the compiler under test.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "aqlet/target.hpp"
#include "conform/suite.hpp"

namespace aqlet::conform {

class KernelSource {
 public:
  // `scratch` takes what `compiler` makes. Throws bad_file if there are neither prebuilt kernels nor a compiler.
  KernelSource(std::optional<std::string> compiler, std::filesystem::path scratch);

  // Throws Skip, or Failure if the compiler fails. `variant` is not `any`.
  std::filesystem::path find(const std::string& unit, Variant variant, const Target& device) const;

 private:
  void compile(const std::string& unit, Variant variant, const Target& device,
               const std::filesystem::path& result) const;

  std::filesystem::path installed_, scratch_;
  std::optional<std::string> compiler_;
  // Empty if there is none for that compiler.
  std::filesystem::path plugin_;
};

}  // namespace aqlet::conform
