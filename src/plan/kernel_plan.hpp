// Everything about launching one kernel on one device that does not depend on the launch, worked out once.
// Any thread may use it. It borrows the KernelInfo.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "abi/processors.hpp"
#include "aqlet/detail/quick_state.hpp"
#include "aqlet/kernel_info.hpp"
#include "aqlet/plan.hpp"
#include "aqlet/target.hpp"
#include "plan/conversion.hpp"

namespace aqlet::plan {

// HIP never aligns a kernarg block to less, whatever cache line the device reports.
constexpr uint32_t kLeastKernargLine = detail::QuickQueue::kLine;

struct Limits {
  const abi::Processor* processor;
  uint32_t max_lds;
  // The GPU's cache line. Blocks never share one: a launch could cache it before the host has written the next block.
  uint32_t kernarg_line = kLeastKernargLine;
};
// Throws unsupported for an unknown processor.
Limits limits_of(const Target& device);

// One argument that the caller passes.
struct Parameter {
  const ArgInfo* info;
  ArgType type;
  // unwanted_bits(type).
  uint64_t unwanted;
  // Either may be empty.
  std::string name, type_text;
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
  // `declared` and `stated` are what the binary and the caller say of the parameters. Throws if the two disagree.
  KernelPlan(const KernelInfo& kernel_info, const Limits& device_limits, std::span<const DeclaredArg> declared = {},
             std::optional<std::span<const ArgType>> stated = {});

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
  // A launch may leave the block out.
  bool has_default_block;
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
  // The arguments that the caller passes: required_count of them, or all. The rest are Triton's unused scratch
  // pointers, which Triton's own launcher passes too.
  std::vector<Parameter> parameters;
  size_t required_count;
  // One for each required argument.
  std::vector<detail::ArgRow> rows;
  // Their number, or SIZE_MAX, which no launch matches, if arguments overlap.
  size_t row_count;
  // An argument's value matters, and not only its type.
  bool has_promises = false;

  // Whether it declares none of the hidden sizes of the grid, the block and dynamic LDS, or the first two whole and in
  // the order that compilers use.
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
  void add_arguments(std::span<const DeclaredArg> declared);
  void state_types(std::span<const ArgType> stated);
  void find_overlaps();
  void classify_geometry();
  void add_rows();

  std::array<uint32_t, 32> hidden_offsets{};
};

}  // namespace aqlet::plan
