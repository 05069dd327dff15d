#include "runtime/recording/transfers.hpp"

#include "runtime/memory.hpp"
#include "runtime/module.hpp"
#include "support/error.hpp"

#if __has_include("aqlet_transfer_kernels.hpp")
#include "aqlet_transfer_kernels.hpp"
#else
namespace aqlet::embedded {
static std::span<const std::byte> aqlet_transfer_kernels() { return {}; }
}  // namespace aqlet::embedded
#endif

namespace aqlet::detail {
namespace {

// As in kernels/runtime/transfers.cl.
constexpr uint64_t kBlock = 256, kChunk = 16;
// Enough to fill any GPU. Each work-item loops over the rest.
constexpr uint64_t kMostGroups = 16384;

Kernel transfer_kernel(const std::shared_ptr<DeviceState>& device, std::string_view name) {
  const std::lock_guard lock(device->transfers_mutex);
  if (auto loaded = device->transfers.lock()) return Access::make<Module>(std::move(loaded)).kernel(name);
  const std::span<const std::byte> bundle = embedded::aqlet_transfer_kernels();
  const Target& target = device->context->driver->info().target;
  const auto fits = [&](const CodeObject& code) { return code.target().processor == target.processor; };
  const std::optional<File> file =
      bundle.empty() ? std::nullopt : std::optional(File::borrow(bundle, "aqlet's transfers"));
  if (!file || std::ranges::none_of(file->code_objects(), fits))
    throw make_error(Errc::unsupported,
                     "this aqlet has no kernels for recorded copies and fills on {target}; build it where a clang and "
                     "an lld that know that GPU are installed, or use Queue::copy",
                     {{"target", target.processor}});
  const Module module = Access::make<Device>(device).load(*file);
  device->transfers = Access::state(module);
  return module.kernel(name);
}

std::optional<uint64_t> own_size_of(const Operand& end) {
  return end.length ? end.length : end.expression ? std::nullopt : end.extent;
}

uint64_t size_of(std::optional<uint64_t> size) {
  if (!size)
    throw make_error(Errc::invalid_argument,
                     "a copy or a fill at an offset or a bare pointer has no size; give one, or use Slice::first");
  return *size;
}

Operand as_end(const runtime::Context& copier, Operand end, Use use, uint64_t size) {
  end.use = use, end.length = size;
  const uint64_t address = end.value ? view_of(*end.value).bits : 0;
  if (end.value && address == 0 && size != 0)
    throw make_error(Errc::invalid_argument, "a copy or a fill of {size} bytes was given a null pointer",
                     {{"size", size}});
  for (const auto& allocation : runtime::allocations_named_in(std::as_bytes(std::span(&address, 1))))
    runtime::check_reach(copier, *allocation);
  return end;
}

// The last two arguments of each kernel are the size and the number of work-items.
Operation operation_of(Kernel kernel, std::vector<Operand> args, uint64_t size, uint64_t bytes_per_item) {
  const uint64_t groups = std::clamp<uint64_t>(ceil_div(size, kBlock * bytes_per_item), 1, kMostGroups);
  args.insert(args.end(), {{size}, {groups * kBlock}});
  return {std::move(kernel), {.groups = groups, .block = kBlock}, {}, std::move(args)};
}

}  // namespace

Operation copy_operation(const std::shared_ptr<DeviceState>& device, Operand destination, Operand source,
                         std::optional<uint64_t> size) {
  const std::optional<uint64_t> to = own_size_of(destination), from = own_size_of(source);
  if (!size && to && from) runtime::check_same_size(*to, *from);
  const uint64_t bytes = size_of(size ? size : to ? to : from);
  std::vector<Operand> ends = {as_end(*device->context, std::move(destination), Use::written, bytes),
                               as_end(*device->context, std::move(source), Use::read, bytes)};
  Operation operation = operation_of(transfer_kernel(device, "aqlet_copy"), std::move(ends), bytes, kChunk);
  operation.copied = bytes;
  return operation;
}

Operation fill_operation(const std::shared_ptr<DeviceState>& device, Operand destination,
                         std::span<const std::byte> pattern, std::optional<uint64_t> size) {
  const uint64_t bytes = size_of(size ? size : own_size_of(destination));
  runtime::check_pattern(pattern.size(), bytes);
  const Operand end = as_end(*device->context, std::move(destination), Use::written, bytes);
  if (kChunk % pattern.size() != 0) {
    const Memory copy = Access::make<Device>(device).upload(pattern);
    return operation_of(transfer_kernel(device, "aqlet_repeat"), {end, Access::state(reads(copy)), {pattern.size()}},
                        bytes, 1);
  }
  std::array<uint64_t, 2> chunk{};
  for (size_t at = 0; at < kChunk; ++at) std::as_writable_bytes(std::span(chunk))[at] = pattern[at % pattern.size()];
  return operation_of(transfer_kernel(device, "aqlet_fill"), {end, {chunk[0]}, {chunk[1]}}, bytes, kChunk);
}

}  // namespace aqlet::detail
