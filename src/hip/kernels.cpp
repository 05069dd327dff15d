// Finds a program's own __global__ function among what HIP has loaded.
#include <array>

#include "aqlet/hip.hpp"
#include "driver.hpp"
#include "object/code_object.hpp"
#include "runtime/module.hpp"
#include "support/access.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace aqlet::hip {
namespace {

// Asking about the function also makes HIP load it, which it otherwise does at the first launch.
std::string name_of(int ordinal, const void* function) {
  std::string name;
  on_device(ordinal, [&] {
    // Room for hipFuncAttributes in any release.
    std::array<uint64_t, 64> attributes{};
    if (const Status status = api().hipFuncGetAttributes(attributes.data(), function))
      throw make_error(Errc::no_such_kernel, "HIP has no __global__ function at {address:x} for this GPU ({cause})",
                       {{"address", address_of(function)}, {"cause", api().hipGetErrorName(status)}});
    const char* const found = api().hipKernelNameRefByPtr(function, nullptr);
    name = found ? found : "";
  });
  return name;
}

// Only these can be different kernels under one name. Others obey the one-definition rule, and any copy will do.
bool has_internal_linkage(std::string_view name) {
  return name.starts_with("_ZL") || name.find("_GLOBAL__N_") != std::string_view::npos;
}

}  // namespace

Kernel kernel(const Device& device, const void* function) {
  const Driver& driver = Driver::of(device);
  const std::string name = name_of(driver.ordinal(), function);
  const File program = File::open(file_holding(function));

  std::vector<std::pair<CodeObject, uint64_t>> copies;
  for (const CodeObject& code : program.code_objects())
    if (device.info().target.runs(code.target()) && detail::Access::state(code)->find(name))
      if (const std::vector<uint64_t> biases = driver.loaded_copies(code); !biases.empty())
        copies.emplace_back(code, biases.front());
  if (copies.empty() || (copies.size() > 1 && has_internal_linkage(name)))
    throw make_error(
        Errc::no_such_kernel,
        copies.empty()
            ? "the kernel '{kernel}' that HIP has loaded is not in {file}; has the file changed since the program "
              "started?"
            : "{file} has {count} static kernels named '{kernel}', which cannot be told apart; rename this one",
        {{"kernel", demangle(name)}, {"file", program.name()}, {"count", copies.size()}});

  const auto& [code, bias] = copies.front();
  return detail::Access::make<Module>(runtime::make_guarded<detail::ModuleState>(
                                          detail::Access::state(device), File(code),
                                          std::make_unique<HipCode>(driver.ordinal(), code, nullptr, function, bias)))
      .kernel(name);
}

}  // namespace aqlet::hip
