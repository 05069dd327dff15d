// From the C structs to the C++ values.
#include <algorithm>

#include "capi/handles.hpp"

namespace aqlet::capi {

namespace {

size_t size_of_struct(const void* given, size_t first_size) {
  const size_t size = *static_cast<const size_t*>(required(given, "a struct"));
  if (size < first_size || size > 4096)
    throw make_error(Errc::invalid_argument,
                     "a struct has struct_size {size}, not {expected}; initialise it with AQLET_INIT",
                     {{"size", size}, {"expected", first_size}});
  return size;
}

}  // namespace

void read_struct(const void* given, size_t first_size, std::span<std::byte> known) {
  const std::span bytes(static_cast<const std::byte*>(given), size_of_struct(given, first_size));
  const size_t common = std::min(bytes.size(), known.size());
  if (std::ranges::any_of(bytes.subspan(common), [](std::byte byte) { return byte != std::byte{0}; }))
    throw make_error(Errc::unsupported,
                     "a struct of {size} bytes sets fields beyond the {known} that aqlet {version} knows; update aqlet",
                     {{"size", bytes.size()}, {"known", known.size()}, {"version", version()}});
  std::memcpy(known.data(), given, common);
}

void write_struct(void* given, size_t first_size, std::span<const std::byte> known) {
  const size_t size = size_of_struct(given, first_size);
  std::memset(given, 0, size);
  std::memcpy(given, known.data(), std::min(size, known.size()));
  std::memcpy(given, &size, sizeof size);
}

uint64_t below(uint64_t value, uint64_t count, const char* name) {
  if (value >= count)
    throw make_error(Errc::invalid_argument, "{name} is {value}, and must be below {count}",
                     {{"name", name}, {"value", value}, {"count", count}});
  return value;
}

Launch to_launch(const Input<aqlet_launch>& in) {
  const auto scope = [](uint32_t value) {
    return static_cast<Scope>(below(value, AQLET_SCOPE_SYSTEM + 1, "a launch's scope"));
  };
  below(in->flags, AQLET_LAUNCH_NO_BARRIER << 1, "a launch's flags");
  return {.groups = to_dim3(in->groups),
          .items = to_dim3(in->items),
          .block = to_dim3(in->block),
          .lds = lds_of(*in),
          .global_offset = {in->global_offset[0], in->global_offset[1], in->global_offset[2]},
          .stack = in->stack,
          .dimensions = static_cast<uint8_t>(in->dimensions ? below(in->dimensions, 4, "a launch's dimensions") : 3),
          .barrier = (in->flags & AQLET_LAUNCH_NO_BARRIER) == 0,
          .acquire = scope(in->acquire),
          .release = scope(in->release)};
}

Launch to_launch(const aqlet_launch* launch) {
  const Input in(launch);
  if (in->groups_parameter || in->items_parameter || in->lds_parameter)
    throw make_error(Errc::invalid_argument, "a launch names parameters, which only a recorder has");
  return to_launch(in);
}

QueueOptions to_queue_options(const aqlet_queue_options* options) {
  QueueOptions result;
  if (!options) return result;
  const Input in(options);
  if (in->slots) result.slots = in->slots;
  if (in->kernarg_bytes) result.kernarg_bytes = in->kernarg_bytes;
  if (in->timeout) result.timeout = to_timeout(in->timeout);
  if (below(in->flags, AQLET_QUEUE_HOST_KERNARGS + 1, "a queue's flags") != 0)
    result.device_kernargs = in->flags == AQLET_QUEUE_DEVICE_KERNARGS;
  return result;
}

}  // namespace aqlet::capi
