#include "conform/journal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "support/access.hpp"
#include "testing/testing.hpp"

namespace aqlet::conform {
namespace {

using cli::Json;
using Lock = std::lock_guard<std::recursive_mutex>;

std::string hex(std::span<const std::byte> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

uint64_t completion_signal(const abi::PacketSlot& packet) {
  return std::bit_cast<abi::BarrierPacket>(packet).completion_signal;
}

}  // namespace

std::string out_of_time(std::chrono::nanoseconds limit) {
  return fmt::format("it did not finish within {} ms", std::chrono::ceil<std::chrono::milliseconds>(limit).count());
}

void Journal::enter(std::string phase) {
  {
    const Lock lock(mutex_);
    phase_ = std::move(phase);
  }
  on_change_(*this);
}

void Journal::set_code(std::string path) {
  const Lock lock(mutex_);
  code_ = std::move(path);
}

void Journal::add_queue(const Queue& queue) {
  const uint64_t slots = testing::look_at_ring(queue).value_or(testing::RingView{1}).slots;
  const Lock lock(mutex_);
  queues_.push_back({queue, slots});
}

size_t Journal::number_of(const Queue& queue) const {
  const Lock lock(mutex_);
  return std::find_if(queues_.begin(), queues_.end(),
                      [&](const Watched& watched) {
                        return watched.queue && detail::Access::state(*watched.queue) == detail::Access::state(queue);
                      }) -
         queues_.begin();
}

std::vector<Queue> Journal::take_queues() {
  const Lock lock(mutex_);
  std::vector<Queue> queues;
  for (Watched& watched : queues_)
    if (watched.queue) queues.push_back(*std::exchange(watched.queue, std::nullopt));
  return queues;
}

PacketId Journal::add_packet(SentPacket packet) {
  const PacketId id = packet.id;
  {
    const Lock lock(mutex_);
    packets_.push_back(std::move(packet));
  }
  on_change_(*this);
  return id;
}

std::optional<PacketId> Journal::last_packet() const {
  const Lock lock(mutex_);
  return packets_.empty() ? std::nullopt : std::optional(packets_.back().id);
}

size_t Journal::add_output(std::optional<HostBuffer<uint32_t>> live) {
  const Lock lock(mutex_);
  outputs_.push_back({std::move(live), {}});
  return outputs_.size() - 1;
}

void Journal::set_output(size_t number, Words words) {
  const Lock lock(mutex_);
  outputs_.at(number).words = std::move(words);
}

const SentPacket* Journal::find(PacketId id) const {
  const auto found = std::find_if(packets_.rbegin(), packets_.rend(), [&](auto& packet) { return packet.id == id; });
  return found == packets_.rend() ? nullptr : &*found;
}

Json Journal::evidence_of(const SentPacket* packet, bool with_outputs) const {
  Json json = {{"code", code_}, {"outputs", Json::array()}};
  if (packet) json.update({{"kernel", packet->kernel}, {"kernargs", hex(packet->kernargs)}});
  if (packet && packet->bytes) json["packet"] = hex(std::as_bytes(std::span(&*packet->bytes, 1)));
  for (const Output& output : outputs_) {
    std::optional<Words> words = with_outputs ? output.words : std::nullopt;
    if (!words && output.live) words.emplace(output.live->begin(), output.live->end());
    json["outputs"].push_back(words ? Json(hex(std::as_bytes(std::span(*words)))) : Json());
  }
  return json;
}

Json Journal::describe(const Failure& failure, bool evidence) const {
  const Lock lock(mutex_);
  const std::optional<PacketId> id = failure.packet ? failure.packet : last_packet();
  const SentPacket* const packet = id ? find(*id) : nullptr;
  Json where = Json::object();
  std::string place;
  if (id && id->queue < queues_.size()) {
    const uint64_t slot = id->index % queues_[id->queue].slots;
    where = {{"queue", id->queue}, {"packet", id->index}, {"slot", slot}};
    place = fmt::format("packet {} (slot {}{})", id->index, slot,
                        queues_.size() > 1 ? fmt::format(" of queue {}", id->queue) : "");
  } else if (id) {
    where["launch"] = id->index;
    place = fmt::format("launch {}", id->index);
  }
  if (packet && !packet->kernel.empty()) {
    where["kernel"] = packet->kernel;
    place += ", kernel " + packet->kernel;
  }
  if (failure.group) {
    where["group"] = *failure.group;
    place += fmt::format(", group ({})", fmt::join(*failure.group, ", "));
  }
  if (!failure.field.empty()) where["field"] = failure.field;
  if (failure.offset) where["offset"] = *failure.offset;

  Json json = {{"message", place.empty() ? failure.message : place + ": " + failure.message},
               {"expected", failure.expected},
               {"actual", failure.actual},
               {"cause", failure.cause},
               {"hint", failure.hint},
               {"where", where}};
  if (evidence) json["evidence"] = evidence_of(packet, true);
  return json;
}

Json Journal::describe_hang(std::chrono::nanoseconds limit, bool evidence) const {
  const Lock lock(mutex_);
  Failure failure{.message = "the case hung while " + phase_,
                  .cause = "a hang while " + phase_,
                  .expected = "a result",
                  .actual = out_of_time(limit)};
  Json state = {{"phase", phase_}};

  // The first queue that is behind, or else the one that was used last.
  std::optional<testing::RingView> ring;
  size_t number = 0;
  for (size_t i = 0; i < queues_.size() && (!ring || ring->read_index == ring->write_index); ++i) {
    const auto view = queues_[i].queue ? testing::look_at_ring(*queues_[i].queue) : std::nullopt;
    if (view && view->write_index != 0 &&
        (!ring || view->read_index != view->write_index || i == last_packet().value_or(PacketId()).queue))
      ring = view, number = i;
  }
  if (ring) {
    const uint64_t read = ring->read_index, write = ring->write_index;
    state.update({{"read_index", read}, {"write_index", write}});
    failure.actual += read == 0 ? fmt::format("; the read index never moved from 0, and the write index is {}", write)
                                : fmt::format("; the read index is {}, and the write index is {}", read, write);
    failure.cause = read == 0      ? "the device does not see the doorbell, or the queue is not scheduled"
                    : read < write ? "a packet never completes, and holds up those behind it"
                                   : "the device takes every packet, but one never signals its completion";

    // The case's last packet that the device has reached, or an earlier one whose signal has not moved.
    const SentPacket* stuck = nullptr;
    for (const SentPacket& packet : packets_) {
      if (packet.id.queue != number || packet.id.index > read || !packet.bytes) continue;
      stuck = &packet;
      const uint64_t signal = completion_signal(*packet.bytes);
      if (signal != 0 && testing::signal_value(signal) == packet.signal_before) break;
    }
    failure.packet = stuck ? stuck->id : PacketId{number, std::min(read, write - 1)};
    if (const uint64_t signal = completion_signal(stuck ? *stuck->bytes : read < write ? ring->next : ring->last)) {
      const int64_t value = testing::signal_value(signal);
      state["signal"] = value;
      failure.actual += fmt::format("; the packet's completion signal is {}{}",
                                    stuck && stuck->signal_before == value ? "still " : "", value);
    }
  }
  Json json = describe(failure, evidence);
  json["where"].update(state);
  json["hung"] = true;
  return json;
}

Json Journal::describe_death(bool evidence) const {
  const Lock lock(mutex_);
  Json json = describe({.message = "the case gave no result while " + phase_, .expected = "a result"}, false);
  json["where"]["phase"] = phase_;
  // Outputs that were read are left out, since this is sent at every step.
  if (evidence) json["evidence"] = evidence_of(packets_.empty() ? nullptr : &packets_.back(), false);
  return json;
}

}  // namespace aqlet::conform
