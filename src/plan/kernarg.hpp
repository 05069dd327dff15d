// Packs the kernarg segment: every argument at the offset that the metadata gives, and zeros everywhere else.
//
// A block starts blank, and a launch adds its arguments and its geometry. A usual launch writes the same bytes each
// time, so a block that one has left serves the next of that kernel as it is.
//
// Hidden arguments are how code object v5 learns its geometry; v4 reads the packet instead. A compiler declares all of
// them whenever it cannot prove one unused, so a declaration is no reason to refuse a launch. Those for services that
// aqlet does not offer (heap, multigrid, device enqueue) stay null, as HIP leaves most of them.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "aqlet/plan.hpp"
#include "plan/arguments.hpp"
#include "plan/kernel_plan.hpp"
#include "plan/shape.hpp"
#include "support/access.hpp"
#include "support/bits.hpp"

namespace aqlet::plan {

// Fills plan.block_bytes.
inline void write_blank(const KernelPlan& plan, std::byte* block) {
  // Blocks are a few cache lines long, so a call to memset would cost more than the stores.
  const auto clear_line = [&](size_t offset) { std::memset(block + offset, 0, 64); };
  const size_t size = plan.block_bytes;
  clear_line(0), clear_line(size - 64);
  // Code object v5 has four lines of hidden arguments, so most of its blocks have five.
  if (size > 128) clear_line(64), clear_line(128), clear_line(size - 128);
  if (size > 320) std::memset(block + 192, 0, size - 320);
  store_unaligned(block + plan.offset_of(ArgKind::hidden_grid_dims), uint16_t{detail::UsualLaunch::kDimensions});
}

[[gnu::always_inline]] inline void store_value(std::byte* place, const ArgView& value, size_t size) {
  if (size == 8) [[likely]]
    store_unaligned(place, value.bits);
  else if (size == 4) [[likely]]
    store_unaligned(place, static_cast<uint32_t>(value.bits));
  else
    std::memcpy(place, size > 8 ? pointer_to(value.bits) : ArgView(value).data(), size);
}

// False, with some of them stored, if an argument needs a closer look.
[[gnu::always_inline]] inline bool write_rows(const KernelPlan& plan, const ArgSource& args, std::byte* block) {
  if (args.form != ArgSource::Form::list || args.count != plan.row_count) [[unlikely]]
    return false;
  // Copies in registers: the compiler must assume that every store to the block changes the originals.
  const ArgSource list = args;
  const detail::ArgRow* const rows = plan.rows.data();
  for (size_t i = 0; i < list.count; ++i) {
    const ArgView arg = list[i];
    if (!rows[i].takes(arg)) [[unlikely]]
      return false;
    store_value(block + rows[i].offset, arg, rows[i].size);
  }
  return true;
}

void write_geometry(const KernelPlan& plan, const Launch& launch, const Shape& shape, std::byte* block);

// The values of the hidden arguments for which depends_on_queue() holds.
struct QueueValues {
  uint64_t queue = 0, hostcall_buffer = 0, printf_buffer = 0;
  uint32_t private_aperture = 0, lds_aperture = 0;
};
void write_queue_values(const KernelPlan& plan, const QueueValues& values, std::byte* block);

inline const ArgSource& source_of(const Args& args) { return detail::Access::state(args); }

// Fills plan.block_bytes for any launch, apart from the queue's values, and adds __local blocks to the shape.
void pack(const KernelPlan& plan, const Launch& launch, const ArgSource& args, Shape& shape, std::byte* block,
          std::vector<LocalBlock>* locals = nullptr);

}  // namespace aqlet::plan
