// How a case ends other than by passing. Plain values, which a case throws.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace aqlet::conform {

// What every word of an output holds until a kernel writes it.
constexpr uint32_t kPoison = 0xdeadbeef;

struct PacketId {
  // Counts a case's queues from 0.
  size_t queue = 0;
  // Through HIP, which has the packets, it counts launches.
  uint64_t index = 0;

  bool operator==(const PacketId&) const = default;
};

struct Failure {
  // What was looked at.
  std::string message = {};
  // By default, the last that was submitted.
  std::optional<PacketId> packet = {};
  // As the packet, the descriptor or the metadata names it, or "kernarg", "lds" or "private" for those segments.
  std::string field = {};
  // In bytes, in that segment.
  std::optional<uint64_t> offset = {};
  std::optional<std::array<uint64_t, 3>> group = {};
  // Failures with the same cause are told together. By default, the one that the case's rule gives.
  std::string cause = {};
  // What the wrong value resembles.
  std::string hint = {};
  std::string expected = {}, actual = {};
};

struct Skip {
  std::string reason;
};

// These throw `at`, with the two values.
void expect_equal(Failure at, uint64_t expected, uint64_t actual);
// `expected` is a phrase such as "a multiple of 16".
void expect_that(bool holds, Failure at, const std::string& expected, uint64_t actual);

}  // namespace aqlet::conform
