// What aqlet knows about each AMD GPU processor. Header-only and free of exceptions, so that the plugin shares it.
//
// The limits are those that LLVM 23 enforces, and the register figures reproduce the occupancy that it reports.
// The LDS granule is the unit of allocation, which counts for occupancy and never for bounds.
#pragma once

#include <cstdint>
#include <string_view>

#include "abi/architectures.hpp"

namespace aqlet::abi {

// The sizes that the processors of one design share. Registers and the private limit are for the default wave size.
struct Resources {
  uint32_t wave_size;
  uint32_t max_lds;
  uint32_t lds_granule;
  uint32_t lds_pool;  // per compute unit, or per work-group processor on RDNA
  uint32_t vgprs_per_simd;
  uint32_t vgpr_step;   // in which hardware allocates
  uint32_t vgpr_block;  // in which a descriptor counts
  uint32_t waves_per_simd;
  uint32_t max_private;
  uint32_t scratch_unit;  // in which a queue states the scratch bytes of a wave
  uint32_t l2_line;       // as KFD reports it; the longest known one where KFD asks the board
};

// clang-format off
//                                     wave max LDS granule   pool  VGPRs step block waves  private scratch L2 line
inline constexpr Resources kGcn       {64,  65536,   512,  65536,   256,   4,    4,  10,  131056,  1024,   64};
inline constexpr Resources kCdna2     {64,  65536,   512,  65536,   512,   8,    8,   8,  131056,  1024,  128};
inline constexpr Resources kCdna4     {64, 163840,  1280, 163840,   512,   8,    8,   8,  131056,  1024,  128};
inline constexpr Resources kRdna1     {32,  65536,   512, 131072,  1024,   8,    8,  20,  262112,  1024,  128};
inline constexpr Resources kRdna2     {32,  65536,  1024, 131072,  1024,  16,    8,  16,  262112,  1024,  128};
inline constexpr Resources kRdna3     {32,  65536,  1024, 131072,  1024,  16,    8,  16,  262136,   256,  128};
inline constexpr Resources kRdna3Large{32,  65536,  1024, 131072,  1536,  24,    8,  16,  262136,   256,  128};
inline constexpr Resources kRdna4     {32,  65536,  1024, 131072,  1536,  24,    8,  16, 2097144,   256,  256};
inline constexpr Resources kLargeLds  {32, 327680,  2048, 327680,  1024,  16,   16,  16, 2097144,   256,  256};
// clang-format on

constexpr uint32_t kMaxBlockSize = 1024;

struct Processor : Resources, Architecture {
  // What a target ID may turn on and off.
  enum Settings : uint8_t { kNone = 0, kXnack = 1, kSramEcc = 2, kBoth = 3 };

  std::string_view name;
  uint8_t mach;  // bits 0-7 of the ELF header's flags
  // For naming the processor to ROCm and LLVM. Behaviour depends on traits, never on these.
  uint8_t major, minor, stepping;
  Settings settings;
  // The generic target whose code this processor runs, if there is one.
  std::string_view generic;

  constexpr bool is_generic() const { return name == generic; }
  constexpr bool has_xnack() const { return (settings & kXnack) != 0; }
  constexpr bool has_sramecc() const { return (settings & kSramEcc) != 0; }

  // Wave64 on a wave32 processor halves what each lane can have.
  constexpr uint32_t per_lane(uint32_t amount, uint32_t wave) const { return wave > wave_size ? amount / 2 : amount; }

  // `axis` is 0 for x. Where an ID has 16 bits, the limit is the one that ROCr states.
  constexpr uint32_t max_groups(unsigned axis) const {
    return axis != 0 && has(kGroupIdsInTtmps) ? UINT16_MAX : UINT32_MAX;
  }
};

inline constexpr Processor kProcessors[] = {
    {kGcn, kGfx9, "gfx801", 0x28, 8, 0, 1, Processor::kXnack, ""},
    {kGcn, kGfx9, "gfx802", 0x29, 8, 0, 2, Processor::kNone, ""},
    {kGcn, kGfx9, "gfx803", 0x2a, 8, 0, 3, Processor::kNone, ""},
    {kGcn, kGfx9, "gfx805", 0x3c, 8, 0, 5, Processor::kNone, ""},
    {kGcn, kGfx9, "gfx810", 0x2b, 8, 1, 0, Processor::kXnack, ""},
    {kGcn, kGfx9, "gfx900", 0x2c, 9, 0, 0, Processor::kXnack, "gfx9-generic"},
    {kGcn, kGfx9, "gfx902", 0x2d, 9, 0, 2, Processor::kXnack, "gfx9-generic"},
    {kGcn, kGfx9, "gfx904", 0x2e, 9, 0, 4, Processor::kXnack, "gfx9-generic"},
    {kGcn, kGfx9, "gfx906", 0x2f, 9, 0, 6, Processor::kBoth, "gfx9-generic"},
    {kGcn, kGfx908, "gfx908", 0x30, 9, 0, 8, Processor::kBoth, ""},
    {kGcn, kGfx9, "gfx909", 0x31, 9, 0, 9, Processor::kXnack, "gfx9-generic"},
    {kCdna2, kGfx90a, "gfx90a", 0x3f, 9, 0, 10, Processor::kBoth, ""},
    {kGcn, kGfx9, "gfx90c", 0x32, 9, 0, 12, Processor::kXnack, "gfx9-generic"},
    {kCdna2, kGfx94, "gfx940", 0x40, 9, 4, 0, Processor::kBoth, ""},
    {kCdna2, kGfx94, "gfx941", 0x4b, 9, 4, 1, Processor::kBoth, ""},
    {kCdna2, kGfx94, "gfx942", 0x4c, 9, 4, 2, Processor::kBoth, "gfx9-4-generic"},
    {kCdna4, kGfx950, "gfx950", 0x4f, 9, 5, 0, Processor::kBoth, "gfx9-4-generic"},
    {kRdna1, kGfx101, "gfx1010", 0x33, 10, 1, 0, Processor::kXnack, "gfx10-1-generic"},
    {kRdna1, kGfx101, "gfx1011", 0x34, 10, 1, 1, Processor::kXnack, "gfx10-1-generic"},
    {kRdna1, kGfx101, "gfx1012", 0x35, 10, 1, 2, Processor::kXnack, "gfx10-1-generic"},
    {kRdna1, kGfx101, "gfx1013", 0x42, 10, 1, 3, Processor::kXnack, "gfx10-1-generic"},
    {kRdna2, kGfx103, "gfx1030", 0x36, 10, 3, 0, Processor::kNone, "gfx10-3-generic"},
    {kRdna2, kGfx103, "gfx1031", 0x37, 10, 3, 1, Processor::kNone, "gfx10-3-generic"},
    {kRdna2, kGfx103, "gfx1032", 0x38, 10, 3, 2, Processor::kNone, "gfx10-3-generic"},
    {kRdna2, kGfx103, "gfx1033", 0x39, 10, 3, 3, Processor::kNone, "gfx10-3-generic"},
    {kRdna2, kGfx103, "gfx1034", 0x3e, 10, 3, 4, Processor::kNone, "gfx10-3-generic"},
    {kRdna2, kGfx103, "gfx1035", 0x3d, 10, 3, 5, Processor::kNone, "gfx10-3-generic"},
    {kRdna2, kGfx103, "gfx1036", 0x45, 10, 3, 6, Processor::kNone, "gfx10-3-generic"},
    {kRdna3Large, kGfx11, "gfx1100", 0x41, 11, 0, 0, Processor::kNone, "gfx11-generic"},
    {kRdna3Large, kGfx11, "gfx1101", 0x46, 11, 0, 1, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx11, "gfx1102", 0x47, 11, 0, 2, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx11, "gfx1103", 0x44, 11, 0, 3, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx11, "gfx1150", 0x43, 11, 5, 0, Processor::kNone, "gfx11-generic"},
    {kRdna3Large, kGfx11, "gfx1151", 0x4a, 11, 5, 1, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx11, "gfx1152", 0x55, 11, 5, 2, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx11, "gfx1153", 0x58, 11, 5, 3, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx11, "gfx1154", 0x57, 11, 5, 4, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx117, "gfx1170", 0x5d, 11, 7, 0, Processor::kNone, "gfx11-7-generic"},
    {kRdna3, kGfx117, "gfx1171", 0x5e, 11, 7, 1, Processor::kNone, "gfx11-7-generic"},
    {kRdna3, kGfx117, "gfx1172", 0x5c, 11, 7, 2, Processor::kNone, "gfx11-7-generic"},
    {kRdna4, kGfx12, "gfx1200", 0x48, 12, 0, 0, Processor::kNone, "gfx12-generic"},
    {kRdna4, kGfx12, "gfx1201", 0x4e, 12, 0, 1, Processor::kNone, "gfx12-generic"},
    {kLargeLds, kGfx125, "gfx1250", 0x49, 12, 5, 0, Processor::kSramEcc, "gfx12-5-generic"},
    {kLargeLds, kGfx125, "gfx1251", 0x5a, 12, 5, 1, Processor::kSramEcc, "gfx12-5-generic"},
    {kRdna4, kGfx13, "gfx1310", 0x50, 13, 1, 0, Processor::kNone, "gfx13-generic"},
    {kGcn, kGfx9, "gfx9-generic", 0x51, 9, 0, 0, Processor::kXnack, "gfx9-generic"},
    {kCdna2, kGfx94Generic, "gfx9-4-generic", 0x5f, 9, 4, 0, Processor::kBoth, "gfx9-4-generic"},
    {kRdna1, kGfx101, "gfx10-1-generic", 0x52, 10, 1, 0, Processor::kXnack, "gfx10-1-generic"},
    {kRdna2, kGfx103, "gfx10-3-generic", 0x53, 10, 3, 0, Processor::kNone, "gfx10-3-generic"},
    {kRdna3, kGfx11, "gfx11-generic", 0x54, 11, 0, 0, Processor::kNone, "gfx11-generic"},
    {kRdna3, kGfx117, "gfx11-7-generic", 0x62, 11, 7, 0, Processor::kNone, "gfx11-7-generic"},
    {kRdna4, kGfx12, "gfx12-generic", 0x59, 12, 0, 0, Processor::kNone, "gfx12-generic"},
    {kLargeLds, kGfx125, "gfx12-5-generic", 0x5b, 12, 5, 0, Processor::kNone, "gfx12-5-generic"},
    {kRdna4, kGfx13, "gfx13-generic", 0x63, 13, 1, 0, Processor::kNone, "gfx13-generic"},
};

// Null for an unknown processor.
constexpr const Processor* find_processor(std::string_view name) {
  for (const Processor& processor : kProcessors)
    if (processor.name == name) return &processor;
  return nullptr;
}

constexpr const Processor* find_processor_by_mach(uint32_t mach) {
  for (const Processor& processor : kProcessors)
    if (processor.mach == mach) return &processor;
  return nullptr;
}

}  // namespace aqlet::abi
