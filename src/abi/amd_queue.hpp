// The queue and signal records that ROCr, the firmware and device code share, as in ROCr's amd_hsa_queue.h and
// amd_hsa_signal.h. An hsa_queue_t* points to an AmdQueue, and an hsa_signal_t is the address of an AmdSignal.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aqlet::abi {

struct alignas(64) AmdSignal {
  static constexpr int64_t kUser = 1;

  int64_t kind;
  int64_t value;  // accessed atomically
  // Not zero if a change should also raise the interrupt `event_id`.
  uint64_t event_mailbox;
  uint32_t event_id;
  uint32_t reserved0;
  // Written before the value changes, by queues that have profiling on.
  uint64_t start_time;
  uint64_t end_time;
  uint64_t reserved1[2];
};

struct alignas(64) AmdQueue {
  static constexpr uint32_t kProfiling = 1 << 3, kUseScratchOnce = 1 << 4;

  uint32_t type;
  uint32_t features;
  uint64_t ring;
  uint64_t doorbell_signal;
  uint32_t slots;
  uint32_t reserved0;
  uint64_t id;
  uint32_t reserved1[4];
  uint64_t write_index;  // accessed atomically
  uint32_t lds_aperture_high;
  uint32_t private_aperture_high;
  uint32_t reserved2[14];
  uint64_t read_index;  // accessed atomically
  uint32_t read_index_offset;
  uint32_t scratch_ring_size;
  uint32_t scratch_descriptor[4];
  uint64_t scratch_address;
  uint64_t scratch_size;
  uint32_t scratch_per_lane;
  uint32_t properties;
  uint32_t reserved3[2];
  uint64_t inactive_signal;
  uint32_t reserved4[14];
};

static_assert(sizeof(AmdSignal) == 64 && sizeof(AmdQueue) == 256);
static_assert(offsetof(AmdQueue, write_index) == 56 && offsetof(AmdQueue, read_index) == 128 &&
              offsetof(AmdQueue, inactive_signal) == 192);

// Why the packet processor stopped a queue: the values that firmware stores in the queue's inactive signal.
enum class QueueStatus : uint32_t {
  bad_dimensions = 0x2,
  bad_lds_size = 0x4,
  bad_code = 0x8,
  bad_packet = 0x20,
  bad_group_size = 0x40,
  too_many_registers = 0x80,
  aperture_violation = 0x20000000,
  illegal_instruction = 0x40000000,
  trap = 0x80000000,
};

}  // namespace aqlet::abi
