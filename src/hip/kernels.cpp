// Finds a program's own __global__ function among what HIP has loaded.
#include "kernels.hpp"

#include <algorithm>

#include "cache.hpp"
#include "capture.hpp"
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

struct KernelCopy {
  CodeObject code;
  uint64_t bias;
};

// Identical code objects differ only in the file and the place that HIP has mapped them from.
std::optional<KernelCopy> pick_copy(const Driver& driver, std::string_view name, const Registration& registration) {
  if (registration.code_objects.empty()) return std::nullopt;
  const CodeObject& code = registration.code_objects[registration.chosen];
  std::vector<LoadedObject> copies = loaded_objects(driver, name);
  std::erase_if(copies, [&](const LoadedObject& loaded) { return !is_copy_of(driver, loaded, code); });
  if (copies.size() == 1) return KernelCopy{code, copies[0].bias};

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
  return KernelCopy{code, copies[rank].bias};
}

KernelCopy find_copy(const Driver& driver, const void* function, const std::string& name) {
  const std::vector<LoadedObject> candidates = loaded_objects(driver, name);
  // A lone candidate is HIP's, and HIP keeps its storage. So it need not be in the program's file: HIP may have taken
  // it from an archive, or compiled it from SPIR-V.
  if (candidates.size() == 1)
    return {File::borrow(candidates[0].storage, file_holding(function).native()).code_objects()[0], candidates[0].bias};
  if (std::optional<KernelCopy> copy = pick_copy(driver, name, registration_of(function, name, driver.info().target)))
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

Kernel kernel_in(const Device& device, const KernelCopy& copy, const void* host_function, std::string_view name) {
  auto loaded = std::make_unique<HipCode>(Driver::of(device).ordinal(), copy.code, nullptr, host_function, copy.bias);
  return Access::make<Module>(
             runtime::make_guarded<detail::ModuleState>(Access::state(device), File(copy.code), std::move(loaded)))
      .kernel(name);
}

Kernel look_up(const Device& device, const void* function) {
  const Driver& driver = Driver::of(device);
  std::string name;
  std::optional<KernelCopy> copy;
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
  return kernel_in(device, *copy, function, name);
}

struct Known {
  const void* device;
  // Another library may since have been loaded at the function's address.
  uint64_t unloads;
  std::optional<std::vector<detail::ArgType>> types;
  Kernel kernel;
};

Kernel remembered(const Device& device, const void* function, detail::StatedTypes types) {
  runtime::check_not_forked();
  const void* const state = Access::state(device).get();
  const uint64_t unloads = unload_count();
  const auto has_types = [&](const Known& known) {
    return known.types && types ? std::ranges::equal(*known.types, *types) : !known.types && !types;
  };
  // Before the lock, so that they are dropped after it.
  std::vector<Known> stale;
  auto& cache = Cache<std::vector<Known>>::instance();
  std::unique_lock lock(cache.mutex);
  if (const auto entry = cache.entries.find(function); entry != cache.entries.end())
    for (const Known& known : entry->second)
      if (known.device == state && known.unloads == unloads && has_types(known)) return known.kernel;
  lock.unlock();

  const Kernel found = types ? remembered(device, function, {}).with_types(*types) : look_up(device, function);
  cache.empty_at_exit();
  lock.lock();
  std::vector<Known>& all = cache.entries[function];
  if (!all.empty() && all.front().unloads != unloads) stale.swap(all);
  all.push_back(
      {state, unloads, types ? std::optional(std::vector(types->begin(), types->end())) : std::nullopt, found});
  return found;
}

}  // namespace

Kernel kernel(const Device& device, const void* function) { return remembered(device, function, {}); }

Kernel kernel_of_node(const Device& device, const void* function) {
  if (!segment_holding(function).empty()) return kernel(device, function);
  if (std::optional<Kernel> ours = captured_kernel(function)) return *ours;
  const char* const name = api().hipKernelNameRef(function);
  const std::vector<LoadedObject> candidates =
      name ? loaded_objects(Driver::of(device), name) : std::vector<LoadedObject>();
  if (candidates.size() != 1)
    throw make_error(
        Errc::no_such_kernel,
        "{count} code objects on the GPU have a kernel '{kernel}', and HIP does not say which one is meant; "
        "load only one of them",
        {{"count", candidates.size()}, {"kernel", demangle(name ? name : "")}});
  return kernel_in(device, {File::borrow(candidates[0].storage, "a HIP module").code_objects()[0], candidates[0].bias},
                   nullptr, name);
}

}  // namespace aqlet::hip

aqlet::Kernel aqlet::detail::hip_kernel(const Device& device, const void* function, std::span<const ArgType> types) {
  return hip::remembered(device, function, types);
}
