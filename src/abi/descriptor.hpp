// The kernel descriptor, as LLVM's AMDGPU user guide lays it out. A packet's kernel_object points to one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/processors.hpp"
#include "support/bits.hpp"

namespace aqlet::abi {

// The largest kernarg segment that aqlet accepts.
constexpr uint32_t kMaxKernargBytes = 256 << 10;

struct KernelDescriptor {
  uint32_t static_lds;
  uint32_t private_size;
  uint32_t kernarg_size;  // 0 means "not stated"
  uint32_t reserved0;
  int64_t entry_offset;
  uint8_t reserved1[20];
  uint32_t rsrc3;
  uint32_t rsrc1;
  uint32_t rsrc2;
  uint16_t properties;
  uint16_t kernarg_preload;
  uint32_t reserved2;

  constexpr uint32_t wave_size() const { return bit_field(properties, 10, 1) ? 32 : 64; }
  constexpr bool dynamic_stack() const { return bit_field(properties, 11, 1) != 0; }
  constexpr bool wgp_mode(const Processor& processor) const {
    return processor.has(kWgpMode) && bit_field(rsrc1, 29, 1) != 0;
  }
  // Registers per lane as allocated, with the accumulation registers of CDNA 2 and later.
  constexpr uint32_t vgprs(const Processor& processor) const {
    return (bit_field(rsrc1, 0, 6) + 1) * processor.per_lane(processor.vgpr_block, wave_size());
  }
  // With kUnifiedAgprs: how many of vgprs() come before a0.
  constexpr uint32_t accum_offset() const { return (bit_field(rsrc3, 0, 6) + 1) * 4; }
  // With kPermutesInHalves: further registers that the halves of a wave64 share.
  constexpr uint32_t shared_vgprs() const { return wave_size() == 64 ? bit_field(rsrc3, 0, 4) * 8 : 0; }
  // With kAllocatedSgprs. Assemblers count in eights or in sixteens, and hardware allocates sixteens.
  constexpr uint32_t sgprs() const { return align_up((uint64_t{bit_field(rsrc1, 6, 4)} + 1) * 8, 16); }
};

static_assert(sizeof(KernelDescriptor) == 64 && offsetof(KernelDescriptor, rsrc1) == 48);

}  // namespace aqlet::abi
