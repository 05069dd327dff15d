// Launches. One on aqlet's own queue goes straight from the C structs into the ring.
#include "capi/args.hpp"
#include "runtime/queue_core.hpp"

using namespace aqlet;
using namespace aqlet::capi;
using detail::Access;
using detail::LaunchMode;

namespace {

// A table, because a shift by a variable takes more instructions.
constexpr auto kBitsOfKinds = [] {
  std::array<uint64_t, AQLET_ARG_F64 + 1> bits{};
  for (size_t kind = 0; kind < bits.size(); ++kind) bits[kind] = detail::ArgType::bit_of(static_cast<ValueType>(kind));
  return bits;
}();

// The packer's rows, read from aqlet_arg. False for whatever to_view() might refuse. With OnlyWords, also for a value
// that would take a call to copy, around which the whole launch would have to save its registers.
template <bool OnlyWords>
[[gnu::always_inline]] inline bool write_rows(const detail::ArgRow* row, std::span<const aqlet_arg> args,
                                              std::byte* block) {
  using detail::ArgType;
  for (const aqlet_arg& arg : args) {
    const auto& [mask, size, low_bits, offset] = *row++;
    uint32_t kind = arg.type;
    const void* value = arg.value;
    if (!value) [[unlikely]]
      return false;
    if (kind > AQLET_ARG_F64) [[unlikely]] {
      const auto element = static_cast<ElementType>(kind >> 16);
      kind = kind_of(arg);
      if (element > ElementType::pointer || (mask & ArgType::bit_of(element)) != 0) return false;
      if (kind == AQLET_ARG_BUFFER) {
        const detail::ArgView view = detail::view_of(static_cast<const aqlet_buffer*>(value)->value);
        if (!row[-1].takes(view)) return false;
        store_unaligned(block + offset, view.bits);
        continue;
      }
      if (kind > AQLET_ARG_F64) return false;
    }
    if (arg.size != size || (mask & kBitsOfKinds[kind]) != 0) [[unlikely]]
      return false;
    const auto copy = [&]<class Word>(Word word) {
      store_unaligned(block + offset, word);
      return (word & low_bits) == 0;
    };
    if (size == 8) [[likely]] {
      if (!copy(load_unaligned<uint64_t>(value))) return false;
    } else if (size == 4) [[likely]] {
      if (!copy(load_unaligned<uint32_t>(value))) return false;
    } else {
      if (OnlyWords || low_bits != 0) return false;
      std::memcpy(block + offset, value, size);
    }
  }
  return true;
}

// Whether the launch is a UsualLaunch, and needs no check by to_launch().
[[gnu::always_inline]] inline bool is_usual(const aqlet_launch& in) {
  static_assert(offsetof(aqlet_launch, release) == offsetof(aqlet_launch, acquire) + 4);
  return (in.items[0] | in.items[1] | in.items[2] | in.global_offset[0] | in.global_offset[1] | in.global_offset[2] |
          address_of(in.groups_parameter) | address_of(in.items_parameter) | address_of(in.lds_parameter) |
          load_unaligned<uint64_t>(&in.acquire) |
          (in.stack | in.dimensions | (in.flags & ~uint32_t{AQLET_LAUNCH_ZERO_LDS | AQLET_LAUNCH_NO_BARRIER}))) == 0;
}

// The commonest launch has a copy of its own, in which the compiler knows what a C++ caller's would.
template <bool IsFlat>
[[gnu::always_inline]] inline bool from_seat(const Queue& queue, const detail::QuickKernel& kernel,
                                             const aqlet_launch& in, const aqlet_arg* args, LaunchMode mode) {
  const detail::UsualLaunch config = IsFlat ? detail::UsualLaunch{in.groups[0], in.block[0], {}, true}
                                            : detail::UsualLaunch{to_dim3(in.groups), to_dim3(in.block), lds_of(in),
                                                                  (in.flags & AQLET_LAUNCH_NO_BARRIER) == 0};
  const auto fill = [&](std::byte* block) __attribute__((always_inline)) {
    return write_rows<IsFlat>(kernel.rows, {args, kernel.row_count}, block);
  };
  return launch_from_seat(Access::state(queue)->quick, kernel, config, mode, fill);
}

[[gnu::always_inline]] inline bool is_usual(const aqlet_kernel* kernel, const aqlet_launch* launch,
                                            const aqlet_arg* args, size_t count) {
  return kernel && launch && args && launch->struct_size == sizeof *launch && is_usual(*launch) &&
         count == quick_state_of(kernel->value).row_count;
}

[[gnu::noinline]] bool launch_otherwise(const Queue& queue, const aqlet_kernel* kernel, const aqlet_launch* launch,
                                        const aqlet_arg* args, size_t count, LaunchMode mode) {
  if (is_usual(kernel, launch, args, count) &&
      from_seat<false>(queue, quick_state_of(kernel->value), *launch, args, mode))
    return true;
  return detail::launch_any(Access::state(queue)->quick, AQLET_VALUE(kernel), to_launch(launch), ArgList(args, count),
                            mode);
}

[[gnu::always_inline]] inline bool is_flat(const aqlet_launch& in) {
  return in.groups[1] == 1 && in.groups[2] == 1 && in.block[1] == 1 && in.block[2] == 1 &&
         (in.lds_bytes | in.flags) == 0;
}

[[gnu::always_inline]] inline bool launch_on(const Queue& queue, const aqlet_kernel* kernel, const aqlet_launch* launch,
                                             const aqlet_arg* args, size_t count, LaunchMode mode) {
  if (is_usual(kernel, launch, args, count) && is_flat(*launch) &&
      from_seat<true>(queue, quick_state_of(kernel->value), *launch, args, mode)) [[likely]]
    return true;
  return launch_otherwise(queue, kernel, launch, args, count, mode);
}

}  // namespace

aqlet_status aqlet_queue_launch(const aqlet_queue* queue, const aqlet_kernel* kernel, const aqlet_launch* launch,
                                const aqlet_arg* args, size_t arg_count) {
  return guard([&] { launch_on(AQLET_VALUE(queue), kernel, launch, args, arg_count, LaunchMode::ring); });
}

aqlet_status aqlet_queue_try_launch(const aqlet_queue* queue, const aqlet_kernel* kernel, const aqlet_launch* launch,
                                    const aqlet_arg* args, size_t arg_count, int* submitted) {
  return guard([&] {
    *AQLET_REQUIRED(submitted) = 0;
    *submitted = launch_on(AQLET_VALUE(queue), kernel, launch, args, arg_count, LaunchMode::no_wait);
  });
}

aqlet_status aqlet_batch_launch(aqlet_batch* batch, const aqlet_kernel* kernel, const aqlet_launch* launch,
                                const aqlet_arg* args, size_t arg_count) {
  return guard([&] {
    if (const Batch* const own = std::get_if<Batch>(&AQLET_VALUE(batch)))
      launch_on(Access::state(*own), kernel, launch, args, arg_count, LaunchMode::defer_doorbell);
    else
      std::get<hip::StreamBatch>(batch->value).launch(AQLET_VALUE(kernel), to_launch(launch), ArgList(args, arg_count));
  });
}

aqlet_status aqlet_hip_stream_launch(const aqlet_hip_stream* stream, const aqlet_kernel* kernel,
                                     const aqlet_launch* launch, const aqlet_arg* args, size_t arg_count) {
  return guard([&] { AQLET_VALUE(stream).launch(AQLET_VALUE(kernel), to_launch(launch), ArgList(args, arg_count)); });
}
