#include "runtime/queue/suspects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

struct Service {
  ArgKind kind;
  std::string_view name;
};

constexpr Service kMissingServices[] = {{ArgKind::hidden_heap_v1, "device malloc"},
                                        {ArgKind::hidden_multigrid_sync_arg, "cooperative launch"},
                                        {ArgKind::hidden_default_queue, "device-side enqueue"}};

// Their hidden arguments are null, so a kernel that uses one faults near address 0, or waits for ever.
bool could_be_missing_service(const Error& error) {
  constexpr uint64_t kNearNull = 1 << 20;
  if (error.code() == Errc::unsupported_instruction) return error.text("instruction").find("gws") != std::string::npos;
  if (error.code() == Errc::timeout) return true;
  const bool is_fault = error.code() == Errc::memory_fault || error.code() == Errc::global_out_of_bounds;
  return is_fault && error.number("address").value_or(kNearNull) < kNearNull;
}

}  // namespace

Error name_suspects(const Error& error, std::span<const plan::KernelPlan* const> in_flight, const DeviceInfo& device) {
  constexpr size_t kMostNames = 8;
  // The software GPU has named the kernel already.
  const std::string_view culprit = error.text("kernel");
  std::vector<const plan::KernelPlan*> kernels;
  for (const plan::KernelPlan* kernel : in_flight)
    if ((culprit.empty() || culprit == kernel->info.name) && std::count(kernels.begin(), kernels.end(), kernel) == 0)
      kernels.push_back(kernel);

  Error result = error;
  if (culprit.empty() && !kernels.empty()) {
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min(kernels.size(), kMostNames); ++i) names.push_back(demangle(kernels[i]->info.name));
    if (kernels.size() > kMostNames) names.push_back(fmt::format("and {} more", kernels.size() - kMostNames));
    result = extend(result, "; in flight, oldest first: {kernels}",
                    {{"kernels", fmt::to_string(fmt::join(names, ", "))}, {"oldest_kernel", kernels[0]->info.name}});
  }

  if (!could_be_missing_service(error)) return result;
  const auto any_declares = [&](ArgKind kind) {
    return std::any_of(kernels.begin(), kernels.end(), [&](auto* kernel) { return kernel->declares(kind); });
  };
  if (!device.host_atomics && any_declares(ArgKind::hidden_hostcall_buffer))
    result = extend(result,
                    "; if the kernel calls printf or fails an assert, the likely cause is that {device} lacks the PCIe "
                    "atomics that those need, so compile with -mprintf-kind=buffered",
                    {{"device", device.name}});
  std::vector<std::string_view> services;
  for (const Service& service : kMissingServices)
    if (any_declares(service.kind)) services.push_back(service.name);
  if (services.empty()) return result;
  return extend(result, "; if the kernel uses {likely_cause}, which aqlet does not offer, that is the likely cause",
                {{"likely_cause", fmt::to_string(fmt::join(services, " or "))}});
}

}  // namespace aqlet::runtime
