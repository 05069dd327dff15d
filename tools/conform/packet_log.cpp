#include "conform/packet_log.hpp"

#include <algorithm>

namespace aqlet::conform {

PacketLog::PacketLog(Trial& trial, uint32_t producers, uint32_t each)
    : trial_(trial),
      each_(each),
      total_(producers * each),
      base_(static_cast<uint32_t>(trial.random(1, 1 << 30))),
      output_(trial.output(1 + 2 * size_t{total_})) {}

std::vector<Arg> PacketLog::args(uint32_t producer, uint32_t position) const {
  return {output_.at(0), base_ + producer * each_ + position, kPoison, total_};
}

PacketId PacketLog::packet_of(const Entry& entry) const {
  return entry.value < packets_.size() ? packets_[entry.value] : PacketId{0, entry.index};
}

// With one producer the host knows each value's packet. With several, the packets are the queue's first.
std::optional<PacketId> PacketLog::first_missing(std::vector<Entry> entries) const {
  const auto key = packets_.empty() ? &Entry::index : &Entry::value;
  std::ranges::sort(entries, {}, key);
  uint32_t missing = 0;
  while (missing < entries.size() && entries[missing].*key == missing) ++missing;
  return missing < total_ ? std::optional(packet_of({missing, missing})) : std::nullopt;
}

void PacketLog::expect_each_once() {
  const Words seen = trial_.read(output_);
  const uint32_t ran = seen[0] - kPoison;
  for (size_t i = 0; i < std::min(ran, total_); ++i) entries_.push_back({seen[1 + 2 * i] - base_, seen[2 + 2 * i]});
  if (ran < total_)
    throw Failure{.message = "the first packet that completed without running",
                  .packet = first_missing(entries_),
                  .cause = "the packet processor skips packets",
                  .expected = fmt::format("{} packets to run", total_),
                  .actual = std::to_string(ran)};
  expect_equal({.message = "the packets that ran", .cause = "the packet processor runs a packet twice"}, total_, ran);

  std::vector<Entry> sorted = entries_;
  std::ranges::sort(sorted, {}, [](const Entry& entry) { return std::pair(entry.value, entry.index); });
  for (uint32_t i = 0; i < total_; ++i) {
    const bool is_repeat = i != 0 && sorted[i].value == sorted[i - 1].value;
    if (sorted[i].value != i)
      expect_equal({.message = "kernarg offset 8, the value",
                    .packet = packet_of({i, sorted[i].index}),
                    .field = "kernarg",
                    .offset = 8,
                    .cause = kStaleArguments,
                    .hint = is_repeat ? fmt::format("packet {} had that value", packet_of(sorted[i - 1]).index) : ""},
                   base_ + i, base_ + sorted[i].value);
  }
}

void PacketLog::expect_in_order() const {
  std::vector<uint32_t> next(total_ / each_);
  for (const Entry& entry : entries_)
    if (const uint32_t producer = entry.value / each_, position = next[producer]++; entry.value % each_ != position)
      expect_equal(
          {.message = fmt::format("with header.barrier set, its turn among the packets of producer {}", producer),
           .packet = packet_of(entry),
           .field = "header.barrier",
           .cause = kIgnoredBarrierBit},
          entry.value % each_, position);
}

}  // namespace aqlet::conform
