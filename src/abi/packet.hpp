// AQL packets, as the HSA runtime specification and ROCr's hsa.h lay them out.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/bits.hpp"

namespace aqlet::abi {

// An unused slot holds `invalid`, which is 1. A slot of zeros is a vendor packet.
enum class PacketType : uint8_t { vendor = 0, invalid = 1, dispatch = 2, barrier_and = 3, agent = 4, barrier_or = 5 };

enum class FenceScope : uint8_t { none = 0, agent = 1, system = 2 };

constexpr unsigned kBarrierBit = 8, kAcquireShift = 9, kReleaseShift = 11;

constexpr uint16_t make_header(PacketType type, bool barrier, FenceScope acquire, FenceScope release) {
  return static_cast<uint16_t>(static_cast<unsigned>(type) | unsigned{barrier} << kBarrierBit |
                               static_cast<unsigned>(acquire) << kAcquireShift |
                               static_cast<unsigned>(release) << kReleaseShift);
}
constexpr PacketType type_of(uint32_t header) { return static_cast<PacketType>(header & 0xff); }
constexpr bool has_barrier_bit(uint32_t header) { return bit_field(header, kBarrierBit, 1) != 0; }
constexpr FenceScope acquire_of(uint32_t header) { return FenceScope(bit_field(header, kAcquireShift, 2)); }
constexpr FenceScope release_of(uint32_t header) { return FenceScope(bit_field(header, kReleaseShift, 2)); }

struct DispatchPacket {
  uint16_t header;
  uint16_t setup;  // the number of dimensions
  uint16_t workgroup[3];
  uint16_t reserved0;
  uint32_t grid[3];  // in work-items
  uint32_t private_segment_size;
  uint32_t group_segment_size;
  uint64_t kernel_object;
  uint64_t kernarg_address;
  uint64_t reserved1;
  uint64_t completion_signal;
};

struct BarrierPacket {
  uint16_t header;
  uint16_t reserved0;
  uint32_t reserved1;
  uint64_t dependencies[5];
  uint64_t reserved2;
  uint64_t completion_signal;
};

// AMD's vendor packets. A PM4 packet, which ROCr sends to flush caches, has only the format and the signal in common.
enum class VendorFormat : uint8_t { pm4 = 1, barrier_value = 2 };
enum class SignalCondition : uint32_t { equal, not_equal, less, greater_or_equal };

struct VendorPacket {
  uint16_t header;
  VendorFormat format;
  uint8_t reserved0[5];
  uint64_t signal;
  int64_t value;
  int64_t mask;
  SignalCondition condition;
  uint32_t reserved1[5];
  uint64_t completion_signal;
};

// One slot of a ring. The first word is published last, with one release store.
struct alignas(64) PacketSlot {
  uint32_t header_and_setup;
  std::byte body[60];
};

static_assert(sizeof(DispatchPacket) == 64 && sizeof(BarrierPacket) == 64 && sizeof(VendorPacket) == 64);
static_assert(offsetof(DispatchPacket, kernel_object) == 32 && offsetof(VendorPacket, completion_signal) == 56);

}  // namespace aqlet::abi
