// Has many dispatches of `append` write down their argument and their packet's index, and finds the packet that went
// wrong. The arguments decide whether a case passes, and the indices only say where.
#pragma once

#include <vector>

#include "conform/trial.hpp"

namespace aqlet::conform {

constexpr const char* kIgnoredBarrierBit = "the packet processor ignores header.barrier";

class PacketLog {
 public:
  PacketLog(Trial& trial, uint32_t producers, uint32_t each);

  // For a producer's launch at that position. Any thread may call it.
  std::vector<Arg> args(uint32_t producer, uint32_t position) const;
  // For a log with one producer, in order.
  void launched(PacketId packet) { packets_.push_back(packet); }

  // The first waits, and reads the log.
  void expect_each_once();
  void expect_in_order() const;

 private:
  struct Entry {
    uint32_t value, index;
  };

  PacketId packet_of(const Entry& entry) const;
  std::optional<PacketId> first_missing(std::vector<Entry> entries) const;

  Trial& trial_;
  const uint32_t each_, total_, base_;
  const Output output_;
  std::vector<PacketId> packets_;
  // As the kernels ran. Values count from 0.
  std::vector<Entry> entries_;
};

}  // namespace aqlet::conform
