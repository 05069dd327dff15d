// What one case has sent to the device and read back. Hardware has no simulator to ask, so this is all that a failure
// can draw on. Thread-safe: the case writes it, and the watchdog reads it when the case hangs.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "abi/packet.hpp"
#include "aqlet/aqlet.hpp"
#include "common/json.hpp"
#include "conform/failure.hpp"

namespace aqlet::conform {

using Words = std::vector<uint32_t>;

struct SentPacket {
  PacketId id;
  // Nothing through HIP.
  std::optional<abi::PacketSlot> bytes = {};
  // Empty for a barrier packet.
  std::string kernel = {};
  std::vector<std::byte> kernargs = {};
  // The completion signal's value before the doorbell.
  int64_t signal_before = 0;
};

class Journal {
 public:
  // `on_change` is told of each new phase and packet, on the case's thread, so that a crash can be placed too.
  explicit Journal(std::function<void(const Journal&)> on_change) : on_change_(std::move(on_change)) {}

  // `phase` completes "while", as in "loading the code object".
  void enter(std::string phase);
  void set_code(std::string path);
  void add_queue(const Queue& queue);
  size_t number_of(const Queue& queue) const;
  // The journal keeps no queue alive afterwards.
  std::vector<Queue> take_queues();
  PacketId add_packet(SentPacket packet);
  std::optional<PacketId> last_packet() const;
  // `live` is set for host memory, which can be read even when the device hangs.
  size_t add_output(std::optional<HostBuffer<uint32_t>> live);
  void set_output(size_t number, Words words);

  // {"message", "expected", "actual", "cause", "hint", "where"}, and with `evidence` what write_dump() needs.
  cli::Json describe(const Failure& failure, bool evidence) const;
  // The same for a case that is still running after `limit`.
  cli::Json describe_hang(std::chrono::nanoseconds limit, bool evidence) const;
  // The same for a case whose process ends now.
  cli::Json describe_death(bool evidence) const;

 private:
  struct Watched {
    std::optional<Queue> queue;
    uint64_t slots;
  };
  struct Output {
    std::optional<HostBuffer<uint32_t>> live;
    std::optional<Words> words;
  };

  const SentPacket* find(PacketId id) const;
  cli::Json evidence_of(const SentPacket* packet, bool with_outputs) const;

  const std::function<void(const Journal&)> on_change_;
  mutable std::recursive_mutex mutex_;
  std::string phase_ = "starting the case", code_;
  std::vector<Watched> queues_;
  std::vector<SentPacket> packets_;
  std::vector<Output> outputs_;
};

// As in "it did not finish within 2000 ms".
std::string out_of_time(std::chrono::nanoseconds limit);

}  // namespace aqlet::conform
