// How the generations of AMD GPU differ in behaviour. Code asks for a trait by name and compares no version numbers,
// because traits come and go: gfx90a packs its work-item IDs, gfx10 does not, and gfx11 does again.
//
// The sources are LLVM's subtarget features and, for the host's side, CLR's settings.
#pragma once

#include <cstdint>

namespace aqlet::abi {

enum Trait : uint32_t {
  // The state in which a wave starts.

  // The three work-item IDs share v0.
  kPackedIds = 1U << 0,
  // Firmware can load the first arguments into scalar registers.
  kKernargPreload = 1U << 1,
  // Hardware finds a wave's private memory, so no register carries the wave's offset in it.
  kArchitectedScratch = 1U << 2,
  // The work-group ID is in trap registers, where y and z have 16 bits each.
  kGroupIdsInTtmps = 1U << 3,
  // Waves share a pool of scalar registers, and the descriptor says how many each gets.
  kAllocatedSgprs = 1U << 4,
  // Accumulation registers are the part of a wave's vector registers that follows the descriptor's offset.
  kUnifiedAgprs = 1U << 5,
  // Accumulation registers are a file of their own, of which a wave has as many as it has vector registers.
  kSeparateAgprs = 1U << 6,
  // A descriptor chooses between a work-group processor and one of its two compute units.
  kWgpMode = 1U << 7,

  // Instructions.

  // An operand can name either half of a vector register.
  kHalfRegisters = 1U << 8,
  // The 16-bit operations that date from gfx8 clear the high half of their result.
  kClearsHighHalf = 1U << 9,
  // A wave64 runs as two halves, and ds_permute and ds_bpermute stay within each.
  kPermutesInHalves = 1U << 10,
  // A buffer descriptor selects its own kind of range check.
  kSelectableRangeCheck = 1U << 11,
  // It also selects the size of the elements that it interleaves.
  kSelectableInterleaving = 1U << 12,
  // Matrix instructions and dot products take 16-bit denormals for zero.
  kFlushesHalfFactors = 1U << 13,
  // A message gives back a wave's vector registers before its stores have finished.
  kReleasesVgprs = 1U << 14,
  // Hardware registers that s_getreg and s_setreg reach.
  kFlatScratchRegister = 1U << 15,
  kSchedulingModeRegister = 1U << 16,
  kDieIdRegister = 1U << 17,

  // The host's side.

  // ROCm synchronises a cooperative grid with GWS instructions. Elsewhere it uses atomics.
  kGridSyncByGws = 1U << 18,
  // Every dispatch must acquire at system scope, or it may read stale arguments.
  kNeedsSystemAcquire = 1U << 19,
  // The ways to make the host's writes to kernargs in device memory visible: the HDP flush register, if the driver
  // maps one, and reading the last byte back.
  kFlushesByHdp = 1U << 20,
  kFlushesByReadBack = 1U << 21,
  // HIP keeps kernargs in device memory unless it is told not to.
  kPrefersDeviceKernargs = 1U << 22,
};

// Where WMMA's matrices lie. Each half of a wave has all of A and B, or the halves split them.
enum class WmmaLayout : uint8_t { none, replicated, split };
// What the conversions mean by 8-bit floats: AMD's formats without a negative zero, or the Open Compute Project's.
enum class Fp8Format : uint8_t { none, fnuz, ocp };
// What counts vector memory operations: vmcnt, vmcnt with vscnt for stores, or a counter for each kind.
enum class WaitCounters : uint8_t { shared, stores_apart, by_kind };
// What an acquire at agent scope invalidates: one L1, by the scope bits of gfx942, GL0 and GL1, or by a scope field.
enum class CacheModel : uint8_t { l1, scope_bits, gl0_gl1, scope_field };
// Which list of AMD's says what instructions must be kept apart, because hardware does not see that they depend.
enum class Hazards : uint8_t { none, gcn, cdna1, cdna2, cdna3, cdna4, rdna3 };

struct Architecture {
  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }

  uint32_t traits;
  WmmaLayout wmma;
  Fp8Format fp8;
  WaitCounters wait_counters;
  CacheModel caches;
  Hazards hazards;
};

constexpr uint32_t kGcnTraits = kAllocatedSgprs | kClearsHighHalf;
constexpr uint32_t kCdna2Traits =
    kGcnTraits | kPackedIds | kKernargPreload | kUnifiedAgprs | kFlushesByHdp | kFlushesByReadBack;
constexpr uint32_t kCdna3Traits = kCdna2Traits | kArchitectedScratch | kDieIdRegister | kPrefersDeviceKernargs;
constexpr uint32_t kGfx10Traits =
    kWgpMode | kPermutesInHalves | kSelectableRangeCheck | kFlatScratchRegister | kGridSyncByGws;
constexpr uint32_t kFromGfx11 = kPackedIds | kArchitectedScratch | kHalfRegisters | kSelectableRangeCheck |
                                kSelectableInterleaving | kReleasesVgprs | kFlushesByHdp;
constexpr uint32_t kGfx11Traits = kFromGfx11 | kWgpMode | kPermutesInHalves;
constexpr uint32_t kFromGfx12 = kFromGfx11 | kGroupIdsInTtmps | kSchedulingModeRegister;

// gfx8 has the traits of gfx9.
// clang-format off
inline constexpr Architecture
  kGfx9  {kGcnTraits | kGridSyncByGws,
          WmmaLayout::none,       Fp8Format::none, WaitCounters::shared,       CacheModel::l1,
          Hazards::gcn},
  kGfx908{kGcnTraits | kSeparateAgprs | kGridSyncByGws | kFlushesByHdp,
          WmmaLayout::none,       Fp8Format::none, WaitCounters::shared,       CacheModel::l1,
          Hazards::cdna1},
  kGfx90a{kCdna2Traits | kFlushesHalfFactors | kGridSyncByGws,
          WmmaLayout::none,       Fp8Format::none, WaitCounters::shared,       CacheModel::l1,
          Hazards::cdna2},
  kGfx94 {kCdna3Traits,
          WmmaLayout::none,       Fp8Format::fnuz, WaitCounters::shared,       CacheModel::scope_bits,
          Hazards::cdna3},
  kGfx950{kCdna3Traits,
          WmmaLayout::none,       Fp8Format::ocp,  WaitCounters::shared,       CacheModel::scope_bits,
          Hazards::cdna4},
  kGfx94Generic{kCdna3Traits,
          WmmaLayout::none,       Fp8Format::none, WaitCounters::shared,       CacheModel::scope_bits,
          Hazards::cdna3},
  kGfx101{kGfx10Traits,
          WmmaLayout::none,       Fp8Format::none, WaitCounters::stores_apart, CacheModel::gl0_gl1,
          Hazards::none},
  kGfx103{kGfx10Traits | kFlushesByHdp,
          WmmaLayout::none,       Fp8Format::none, WaitCounters::stores_apart, CacheModel::gl0_gl1,
          Hazards::none},
  kGfx11 {kGfx11Traits,
          WmmaLayout::replicated, Fp8Format::none, WaitCounters::stores_apart, CacheModel::gl0_gl1,
          Hazards::rdna3},
  kGfx117{kGfx11Traits,
          WmmaLayout::split,      Fp8Format::ocp,  WaitCounters::stores_apart, CacheModel::gl0_gl1,
          Hazards::rdna3},
  kGfx12 {kFromGfx12 | kWgpMode | kNeedsSystemAcquire,
          WmmaLayout::split,      Fp8Format::ocp,  WaitCounters::by_kind,      CacheModel::scope_field,
          Hazards::rdna3},
  kGfx125{kFromGfx12 | kKernargPreload,
          WmmaLayout::split,      Fp8Format::ocp,  WaitCounters::by_kind,      CacheModel::scope_field,
          Hazards::none},
  kGfx13 {kFromGfx12 | kPermutesInHalves,
          WmmaLayout::none,       Fp8Format::ocp,  WaitCounters::by_kind,      CacheModel::scope_field,
          Hazards::none};
// clang-format on

}  // namespace aqlet::abi
