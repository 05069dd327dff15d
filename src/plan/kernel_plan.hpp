// Everything about launching one kernel on one device that does not depend on the launch, worked out once.
// Immutable; it borrows the KernelInfo.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "abi/processors.hpp"
#include "aqlet/args.hpp"
#include "aqlet/kernel_info.hpp"
#include "aqlet/plan.hpp"
#include "aqlet/target.hpp"

namespace aqlet::plan {

// HIP never aligns a kernarg block to less, whatever cache line the device reports.
constexpr uint32_t kLeastKernargLine = 128;
constexpr uint64_t kBeyondAnyRing = uint64_t{1} << 40;

struct Limits {
  const abi::Processor* processor;
  uint32_t max_lds;
  // The GPU's cache line. Blocks never share one: a launch could cache it before the host has written the next block.
  uint32_t kernarg_line = kLeastKernargLine;
};
// Throws unsupported for an unknown processor.
Limits limits_of(const Target& device);

// Enough to accept and store the usual argument without looking at its ArgInfo.
struct QuickArg {
  uint32_t shape, shape_mask;
  // The bits that a divisibility promise needs to be zero.
  uint32_t low_bits;
  uint32_t offset;
};

// The smallest of several bounds on occupancy, and which one it was. The first wins a tie.
struct Bound {
  uint32_t value;
  OccupancyLimit cause;

  void tighten(uint32_t other, OccupancyLimit other_cause) {
    if (other < value) *this = {other, other_cause};
  }
};

struct KernelPlan {
  // Throws bad_file for an inconsistent object, and unsupported for a kernel that needs what aqlet does not offer.
  KernelPlan(const KernelInfo& kernel_info, const Limits& device_limits);

  // Where a hidden argument goes. One that is not declared goes to a spare word behind the segment, so that the launch
  // needs no branch for it.
  uint32_t offset_of(ArgKind kind) const { return hidden_offsets[hidden_index(kind)]; }
  bool declares(ArgKind kind) const { return offset_of(kind) < info.kernarg_size; }

  const KernelInfo& info;
  Limits limits;

  // The least of what the packet, the kernel and the registers of a compute unit allow.
  uint64_t max_block_size;
  // As in the packet: three 16-bit sizes. 0 if any shape will do.
  uint64_t required_block;
  std::array<uint64_t, 3> max_groups;
  uint64_t least_max_groups;

  uint32_t dynamic_base;
  // One more than the most dynamic LDS that fits, so 0 if even the static part does not.
  uint64_t dynamic_bound;
  // True if a launch that gives no dynamic LDS cannot simply have none.
  bool needs_dynamic_lds;

  uint32_t max_private;
  // With the default stack.
  uint64_t private_size;
  bool exceeds_private;

  // The packer needs this many writable bytes, a multiple of 64, at this alignment.
  uint32_t block_bytes, block_align;
  // block_bytes in whole lines of the GPU's cache.
  uint32_t padded_bytes;
  // padded_bytes, or kBeyondAnyRing for an alignment above a line, which forces the launch through make_room.
  uint64_t ring_bytes;
  // The arguments that the caller passes: required_count of them, or all. The rest are Triton's unused scratch
  // pointers, which Triton's own launcher passes too.
  std::vector<const ArgInfo*> explicit_args;
  size_t required_count;
  // One for each required argument, unless one of them is a struct or a __local block, or they are out of order.
  std::vector<QuickArg> quick_args;
  // The size of quick_args if that has them all, and otherwise SIZE_MAX, which no launch matches.
  size_t quick_count;
  // What detail::signature_of() gives for arguments that need no other check. By default nothing matches.
  uint64_t signature = 1, signature_mask = 0;

  // Whether it declares none of the hidden sizes of the grid and the block, or all in the order that compilers use.
  enum class Geometry : uint8_t { none, usual, scattered } geometry = Geometry::none;
  // Declares a hidden argument for which depends_on_queue() holds.
  bool needs_queue = false;
  // Some of the caller's arguments share bytes.
  bool has_overlaps = false;

  // How many of the kernel's waves a SIMD holds.
  Bound waves_per_simd;

 private:
  static constexpr size_t hidden_index(ArgKind kind) {
    return static_cast<size_t>(kind) - static_cast<size_t>(ArgKind::hidden_none);
  }
  void limit_block();
  void place_dynamic_lds();
  void add_arguments();
  void find_overlaps();
  void classify_geometry();
  void add_quick_args();
  void add_signature();

  std::array<uint32_t, 32> hidden_offsets{};
};

}  // namespace aqlet::plan
