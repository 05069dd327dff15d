#include "runtime/queue/replayer.hpp"

#include <cstring>

#include "runtime/replay.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {

using detail::RecordingState;
using detail::Replay;

void Replayer::print_after(const detail::KernelState& kernel) {
  // A program may launch for ever without the wait that would drop these.
  errors_.take_finished();
  const uint64_t index = submitter_.packets.write_index() + 1;
  errors_.add({index, submitter_.host_step(
                          [&buffer = services_.printf_buffer(), code = *kernel.object] { buffer.print(code); })});
}

// One header at a time, after its body: a single copy of recorded packets would show valid headers too early.
void Replayer::publish_steps(const Replay& replay, size_t first, size_t end, uint64_t images) {
  const RecordingState& recording = replay.recording;
  const bool widens =
      recording.first_automatic >= first && recording.first_automatic < end && submitter_.host_has_written();
  const size_t widened = widens ? recording.first_automatic : SIZE_MAX;
  size_t special = recording.starts[first].special;
  const auto step_of_special = [&] {
    return special < recording.specials.size() ? recording.specials[special].step : SIZE_MAX;
  };
  size_t next_special = step_of_special();

  // The last launch with the barrier bit counts for all before it, which spares the GPU their signals.
  const size_t first_counted = std::max<size_t>(first, recording.starts[end].last_barrier);
  const SignalHandle counter = submitter_.checkpoints.counter();
  submitter_.checkpoints.skip(first_counted - first);

  // Copies in registers: the compiler must assume that every store to the ring changes the members.
  uint64_t index = submitter_.packets.reserve(end - first);
  const PacketRing ring = submitter_.packets;
  const detail::Step* const steps = recording.steps.data();
  for (size_t i = first; i < end; ++i, ++index) {
    const detail::Step& step = steps[i];
    auto& packet = ring.slot<abi::DispatchPacket>(index);
    prefetch_to_write<48 * sizeof packet>(&packet);
    __builtin_prefetch(steps + std::min(i + 48, end));
    std::memcpy(reinterpret_cast<std::byte*>(&packet) + 4, step.body, sizeof step.body);
    packet.kernarg_address = step.kernarg + (images & step.in_ring);
    packet.reserved1 = 0;
    packet.completion_signal = i < first_counted ? 0 : counter;
    if (i == next_special) [[unlikely]] {
      if (recording.specials[special].changes_shape())
        plan::write_packet_body(packet, replay.shape_of_special(special), packet.kernel_object, packet.kernarg_address,
                                packet.completion_signal);
      ++special;
      next_special = step_of_special();
    }
    ring.publish(packet, index, i == widened ? step.header + kWidenAcquire : step.header, step.plan);
  }
}

void Replayer::write_piece(const Replay& replay, size_t first, size_t end) {
  const RecordingState& recording = replay.recording;
  std::byte* const block = submitter_.kernargs.at(submitter_.kernargs.head);
  // Where the recording's first image would lie.
  const uint64_t images = address_of(block) - replay.image_start(first);
  const std::span specials = recording.specials_of(first, end);
  if (const uint64_t bytes = replay.image_bytes(first, end); bytes != 0) {
    replay.write_images(first, end, block);
    for (const detail::SpecialStep& special : specials)
      if (special.kernel->plan.needs_queue)
        submitter_.write_queue_values(*special.kernel,
                                      pointer_to<std::byte>(images + recording.steps[special.step].kernarg));
    submitter_.flush_kernargs(block + bytes);
    submitter_.kernargs.head += bytes;
  }

  if (recording.packets_of(first, end) != end - first)
    for (const detail::SpecialStep& special : specials) {
      if (!special.kernel->prints) continue;
      publish_steps(replay, std::exchange(first, special.step + 1), special.step + 1, images);
      print_after(*special.kernel);
    }
  if (first != end) publish_steps(replay, first, end, images);
  submitter_.packets.ring();
}

// A piece is at most half of either ring, so that one can be written while the one before runs.
size_t Replayer::end_of_piece(const Replay& replay, size_t first) const {
  const uint64_t most_packets = submitter_.packets.size() / 2, most_bytes = submitter_.kernargs.size() / 2;
  size_t end = std::min<size_t>(replay.recording.steps.size(), first + most_packets);
  while (end > first + 1 &&
         (replay.image_bytes(first, end) > most_bytes || replay.recording.packets_of(first, end) > most_packets))
    end = first + (end - first) / 2;
  return end;
}

bool Replayer::replay(const Replay& replay, bool may_wait) {
  const RecordingState& recording = replay.recording;
  const size_t count = recording.steps.size();
  const uint64_t most_packets = submitter_.packets.size() - 2, most_bytes = submitter_.kernargs.size() / 2;
  if (!may_wait && (recording.packets_of(0, count) > most_packets || replay.image_bytes(0, count) > most_bytes))
    throw make_error(Errc::limit_exceeded,
                     "a recording of {launches} launches and {size} bytes of patched arguments can never fit at once "
                     "in this queue ({max_launches} and {limit}); use submit(), or a larger queue",
                     {{"launches", count},
                      {"size", replay.image_bytes(0, count)},
                      {"max_launches", most_packets},
                      {"limit", most_bytes}});
  space_.check_kernarg_size(recording.largest_image + recording.image_align);

  size_t first = 0, end = may_wait ? end_of_piece(replay, 0) : count;
  RingSpace::Claim claim(space_, end != count);
  try {
    for (; first < count; first = std::exchange(end, end_of_piece(replay, end))) {
      const Room room{recording.packets_of(first, end), replay.image_bytes(first, end), recording.image_align};
      if (!space_.make_room(claim, room, may_wait)) return false;
      write_piece(replay, first, end);
    }
  } catch (const Error& error) {
    if (first == 0) throw;
    throw extend(error, "; {submitted} of the recording's {launches} launches had been submitted",
                 {{"submitted", first}, {"launches", count}});
  }
  return true;
}

}  // namespace aqlet::runtime
