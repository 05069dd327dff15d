// A device that does nothing until a test tells it to, so that the test sees every packet and every doorbell.
#pragma once

#include <atomic>
#include <vector>

#include "abi/packet.hpp"
#include "runtime/context.hpp"

namespace aqlet::test {

// For the thread that makes it, and one queue. The runtime's own threads may only free things.
struct FakeGpu {
  // Frees up to `count` slots at once, as firmware may, without completing their packets.
  void fetch(size_t count = SIZE_MAX);
  // Completes what has been fetched.
  void complete();

  std::vector<abi::DispatchPacket> dispatches() const;

  // Whether a wait makes the device work.
  bool stalled = false;
  std::vector<uint64_t> doorbells;
  std::vector<abi::DispatchPacket> fetched;
  // The first 16 bytes of each dispatch's kernargs, as they are when it completes.
  std::vector<std::array<uint32_t, 4>> arguments;
  std::atomic<int> allocations = 0, loaded = 0;
  int flushes = 0;
  runtime::Health* health = nullptr;

  abi::AmdQueue record{};
  std::vector<abi::PacketSlot> ring;
  size_t completed = 0;
};

// `gpu` outlives the device.
Device open_fake(FakeGpu& gpu, const char* processor = "gfx90a", uint32_t cache_line = 64);

}  // namespace aqlet::test
