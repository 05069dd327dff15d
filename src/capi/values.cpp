// From the C structs to the C++ values.
#include <algorithm>

#include "capi/handles.hpp"

namespace aqlet::capi {

void check_struct(const void* given, size_t known_size, bool is_input) {
  const auto* const bytes = static_cast<const char*>(required(given, "a struct"));
  const size_t size = *static_cast<const size_t*>(given);
  if (size < known_size || size > 4096)
    throw make_error(Errc::invalid_argument,
                     "a struct has struct_size {size}, not {expected}; initialise it with AQLET_INIT",
                     {{"size", size}, {"expected", known_size}});
  if (is_input && std::any_of(bytes + known_size, bytes + size, [](char byte) { return byte != 0; }))
    throw make_error(Errc::unsupported,
                     "a struct of {size} bytes sets fields beyond the {known} that aqlet {version} knows; update aqlet",
                     {{"size", size}, {"known", known_size}, {"version", version()}});
}

uint64_t below(uint64_t value, uint64_t count, const char* name) {
  if (value >= count)
    throw make_error(Errc::invalid_argument, "{name} is {value}, and must be below {count}",
                     {{"name", name}, {"value", value}, {"count", count}});
  return value;
}

Launch to_launch(const aqlet_launch* launch, bool in_recording) {
  const aqlet_launch& in = input(launch);
  if (!in_recording && (in.groups_parameter || in.items_parameter || in.lds_parameter))
    throw make_error(Errc::invalid_argument, "a launch names parameters, which only a recorder has");
  const auto dim3 = [](const uint64_t (&size)[3]) { return Dim3(size[0], size[1], size[2]); };
  const auto scope = [](uint32_t value) {
    return static_cast<Scope>(below(value, AQLET_SCOPE_SYSTEM + 1, "a launch's scope"));
  };
  below(in.flags, AQLET_LAUNCH_NO_BARRIER << 1, "a launch's flags");
  const bool has_lds = in.lds_bytes != 0 || (in.flags & AQLET_LAUNCH_ZERO_LDS) != 0;
  return {.groups = dim3(in.groups),
          .items = dim3(in.items),
          .block = dim3(in.block),
          .lds = has_lds ? DynamicLds(in.lds_bytes, in.lds_align) : DynamicLds(),
          .global_offset = {in.global_offset[0], in.global_offset[1], in.global_offset[2]},
          .stack = in.stack,
          .dimensions = static_cast<uint8_t>(in.dimensions ? below(in.dimensions, 4, "a launch's dimensions") : 3),
          .barrier = (in.flags & AQLET_LAUNCH_NO_BARRIER) == 0,
          .acquire = scope(in.acquire),
          .release = scope(in.release)};
}

QueueOptions to_queue_options(const aqlet_queue_options* options) {
  QueueOptions result;
  if (!options) return result;
  const aqlet_queue_options& in = input(options);
  if (in.slots) result.slots = in.slots;
  if (in.kernarg_bytes) result.kernarg_bytes = in.kernarg_bytes;
  if (in.timeout) result.timeout = to_timeout(in.timeout);
  result.device_kernargs = below(in.flags, AQLET_QUEUE_DEVICE_KERNARGS << 1, "a queue's flags") != 0;
  return result;
}

Arg to_arg(const aqlet_arg& arg) {
  static_assert(AQLET_ARG_LOCAL == static_cast<int>(ValueType::local) &&
                AQLET_ARG_F16 == static_cast<int>(ValueType::f16));
  if (arg.type == AQLET_ARG_LOCAL) return Arg::local(arg.size);
  required(arg.value, "an argument's value");
  if (arg.type == AQLET_ARG_BUFFER) return static_cast<const aqlet_buffer*>(arg.value)->value;
  if (arg.type > AQLET_ARG_LOCAL)
    throw make_error(Errc::argument_type, "an aqlet_arg has type {type}, which cannot be used here",
                     {{"type", arg.type}});
  return {static_cast<ValueType>(arg.type), arg.value, arg.size};
}

Args to_args(const aqlet_arg* args, size_t count) {
  if (count != 0) AQLET_REQUIRED(args);
  if (count == 1 && args->type == AQLET_ARG_PACKED)
    return Args::packed(required(args->value, "a packed block"), args->size);
  thread_local std::vector<Arg> storage;
  std::vector<Arg>& list = storage;
  list.clear();
  for (const aqlet_arg& arg : std::span(args, count)) list.push_back(to_arg(arg));
  return list;
}

}  // namespace aqlet::capi
