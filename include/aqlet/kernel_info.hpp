// What a code object says about one kernel. Plain values: a copy of a KernelInfo keeps the text that it points to.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/arg_facts.hpp"
#include "aqlet/detail/storage.hpp"
#include "aqlet/export.h"

namespace aqlet {

// The metadata's `.value_kind`. The caller passes the kinds before hidden_none; aqlet fills in the others.
enum class ArgKind : uint8_t {
  by_value,
  global_buffer,
  dynamic_shared_pointer,
  image,
  sampler,
  pipe,
  queue,

  hidden_none = 32,
  hidden_block_count_x,
  hidden_block_count_y,
  hidden_block_count_z,
  hidden_group_size_x,
  hidden_group_size_y,
  hidden_group_size_z,
  hidden_remainder_x,
  hidden_remainder_y,
  hidden_remainder_z,
  hidden_global_offset_x,
  hidden_global_offset_y,
  hidden_global_offset_z,
  hidden_grid_dims,
  hidden_printf_buffer,
  hidden_hostcall_buffer,
  hidden_multigrid_sync_arg,
  hidden_heap_v1,
  hidden_default_queue,
  hidden_completion_action,
  hidden_dynamic_lds_size,
  hidden_private_base,
  hidden_shared_base,
  hidden_queue_ptr,
  // A trailing pointer that Triton appends and that this kernel does not use. It is null unless the caller passes it.
  hidden_triton_scratch,
  // A kind that is newer than this library. The kernel can be inspected but not launched.
  unknown = 255,
};

// The text is static and ends in a NUL.
AQLET_API std::string_view to_string(ArgKind kind) noexcept;

constexpr bool is_hidden(ArgKind kind) noexcept { return kind >= ArgKind::hidden_none; }

// True for the hidden arguments whose values come from the queue, and which a LaunchPlan therefore leaves zero.
constexpr bool depends_on_queue(ArgKind kind) noexcept {
  return kind == ArgKind::hidden_queue_ptr || kind == ArgKind::hidden_hostcall_buffer ||
         kind == ArgKind::hidden_printf_buffer || kind == ArgKind::hidden_private_base ||
         kind == ArgKind::hidden_shared_base;
}

// The type of a value, as far as a launch cares. `bytes` is any type, or one that is not known. C sees the numbers.
enum class ValueType : uint8_t {
  bytes,
  pointer,
  boolean,
  integer,
  f16,
  bf16,
  f32,
  f64,
  local,
  // 16 to 23 are for 8-bit floats: OCP's two, as on gfx950 and gfx12, and the two of gfx942.
  f8e4m3 = 16,
  f8e5m2,
  f8e4m3fnuz,
  f8e5m2fnuz,
};

struct ArgInfo {
  ArgKind kind = ArgKind::by_value;
  // As side files state it. declared_args() has what else is known.
  ValueType type = ValueType::bytes;
  uint32_t offset = 0;
  uint32_t size = 0;
  // For dynamic_shared_pointer.
  uint32_t pointee_align = 1;
  // A power of two that the compiler was promised divides the value.
  uint32_t divisibility = 1;
  // The compiler was promised a buffer of less than 2 GiB, and addresses it with 32-bit offsets.
  bool small_buffer = false;
  // Either may be empty.
  std::string_view name = {};
  std::string_view type_name = {};
  // Only in code that was built with the plugin.
  std::optional<ArgFacts> facts = {};
  // OpenCL's `.is_const`, which `type_name` leaves out.
  bool points_to_const = false;
};

struct LdsVariable {
  std::string name;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t align = 1;
};

// The record that aqlet's LLVM plugin leaves in a code object. Overlaid variables have overlapping ranges.
struct LdsLayout {
  // The end of the last static variable, before rounding for dynamic LDS.
  uint32_t static_size = 0;
  // 0 if the kernel reaches no dynamic LDS.
  uint32_t dynamic_align = 0;
  std::vector<LdsVariable> variables;
};

enum class KernelRole : uint8_t { normal, init, fini };

// A kernel's or a variable's name as a programmer would write it; `name` itself if that is not mangled.
AQLET_API std::string demangle(std::string_view name);

struct KernelInfo {
  std::string_view name = {};
  // The descriptor's symbol, normally name + ".kd".
  std::string_view symbol;
  KernelRole role = KernelRole::normal;

  std::vector<ArgInfo> args;
  // Covers every argument, also where hand-written metadata states less.
  uint32_t kernarg_size = 0;
  uint32_t kernarg_align = 1;

  // From the descriptor, which is what the hardware reads.
  uint32_t static_lds = 0;
  uint32_t private_size = 0;
  bool dynamic_stack = false;
  uint32_t wave_size = 64;
  // As allocated: rounded up, accumulation registers included.
  uint32_t vgprs = 0;
  uint32_t sgprs = 0;
  bool wgp_mode = false;

  uint32_t max_block_size = 1024;
  // All zero if any shape will do.
  std::array<uint32_t, 3> required_block{};
  // Zero for an axis with no stated bound.
  std::array<uint32_t, 3> max_groups{};
  // The grid must be a whole number of work-groups.
  bool uniform_groups = false;
  // Compiled for work-group clusters, which need another kind of packet.
  bool clustered = false;
  // Dynamic LDS that side files say the kernel needs. A launch that gives none gets this much.
  uint32_t required_lds = 0;

  std::optional<LdsLayout> lds_layout;

  // Where the descriptor lies in the code object's own address space.
  uint64_t descriptor_address = 0;
  // The kernel is Triton's, and came without the NAME.json that states its dynamic LDS. A launch must give a size.
  bool lacks_side_files = false;

  // As the compiler counted them, like `sgprs`. Where the two kinds share a file, vgpr_count includes the AGPRs.
  uint32_t vgpr_count = 0;
  uint32_t agpr_count = 0;
  uint32_t vgpr_spills = 0;
  uint32_t sgpr_spills = 0;

  detail::Storage storage;
};

}  // namespace aqlet
