// Finds a program's own __global__ function among what HIP has loaded.
#include <algorithm>

#include "aqlet/hip.hpp"
#include "driver.hpp"
#include "loaded_objects.hpp"
#include "object/code_object.hpp"
#include "registration.hpp"
#include "runtime/module.hpp"
#include "support/access.hpp"
#include "support/error.hpp"
#include "support/link_map.hpp"

namespace aqlet::hip {
namespace {

using detail::Access;

struct Copy {
  CodeObject code;
  uint64_t bias;
};

// Identical code objects differ only in the file and the place that HIP has mapped them from.
std::optional<Copy> pick_copy(const Driver& driver, std::string_view name, const Registration& registration) {
  if (registration.code_objects.empty()) return std::nullopt;
  const CodeObject& code = registration.code_objects[registration.chosen];
  std::vector<LoadedObject> copies = loaded_objects(driver, name);
  std::erase_if(copies, [&](const LoadedObject& loaded) { return !is_copy_of(driver, loaded, code); });
  if (copies.size() == 1) return Copy{code, copies[0].bias};

  std::erase_if(copies, [&](const LoadedObject& loaded) {
    std::error_code gone;
    return !std::filesystem::equivalent(loaded.file, registration.file, gone);
  });
  std::sort(copies.begin(), copies.end(), [](auto& one, auto& other) { return one.file_offset < other.file_offset; });
  if (copies.empty()) return std::nullopt;
  const auto is_twin = [&](const CodeObject& other) { return is_copy_of(driver, copies[0], other); };
  const std::span<const CodeObject> all = registration.code_objects;
  const auto rank = static_cast<size_t>(std::ranges::count_if(all.first(registration.chosen), is_twin));
  if (rank >= copies.size() || std::cmp_greater(copies.size(), std::ranges::count_if(all, is_twin)))
    return std::nullopt;
  return Copy{code, copies[rank].bias};
}

Copy find_copy(const Driver& driver, const void* function, const std::string& name) {
  const std::vector<LoadedObject> candidates = loaded_objects(driver, name);
  // A lone candidate is HIP's, and HIP keeps its storage. So it need not be in the program's file: HIP may have taken
  // it from an archive, or compiled it from SPIR-V.
  if (candidates.size() == 1)
    return {File::borrow(candidates[0].storage, file_holding(function).native()).code_objects()[0], candidates[0].bias};
  if (std::optional<Copy> copy = pick_copy(driver, name, registration_of(function, name, driver.info().target)))
    return *copy;
  throw make_error(
      Errc::no_such_kernel,
      "{count} code objects on the GPU have a kernel '{kernel}', and {file} does not show which of them "
      "HIP uses for this function; rename the kernel, or load it with Device::load",
      {{"count", candidates.size()}, {"kernel", demangle(name)}, {"file", file_holding(function).native()}});
}

// HIP points managed variables at their memory inside its first launch, before it looks at the grid.
void set_up_managed_variables(const void* function, const CodeObject& code) {
  const std::span<const object::Variable> variables = Access::state(code)->variables();
  if (std::none_of(variables.begin(), variables.end(), [](auto& variable) { return variable.managed_pointer; })) return;
  void* no_arguments[1] = {};
  api().hipLaunchKernel(function, {0, 0, 0}, {0, 0, 0}, no_arguments, 0, nullptr);
}

}  // namespace

Kernel kernel(const Device& device, const void* function) {
  const Driver& driver = Driver::of(device);
  std::string name;
  std::optional<Copy> copy;
  on_device(driver.ordinal(), [&] {
    const Status status = load_function(function);
    const char* const registered = status == 0 ? api().hipKernelNameRefByPtr(function, nullptr) : nullptr;
    if (!registered)
      throw make_error(Errc::no_such_kernel, "HIP has no __global__ function at {address:x} for this GPU ({cause})",
                       {{"address", address_of(function)}, {"cause", api().hipGetErrorName(status)}});
    name = registered;
    copy = find_copy(driver, function, name);
    set_up_managed_variables(function, copy->code);
  });
  auto loaded = std::make_unique<HipCode>(driver.ordinal(), copy->code, nullptr, function, copy->bias);
  return Access::make<Module>(
             runtime::make_guarded<detail::ModuleState>(Access::state(device), File(copy->code), std::move(loaded)))
      .kernel(name);
}

}  // namespace aqlet::hip
