#include "runtime/queue/replayer.hpp"

#include <cstring>

#include "runtime/recording/replay.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {

using detail::RecordingState;
using detail::Replay;

namespace {

// Slots that follow one another, and what their packets share.
struct Run {
  abi::DispatchPacket* packets;
  const detail::QuickKernel** kernels;
  uint64_t images;
  SignalHandle signal;
  uint32_t added_to_header;
};

// One header at a time, after its body: a single copy of recorded packets would show valid headers too early.
template <bool Drains>
void publish_run(std::span<const detail::Step> steps, const detail::PacketForm* forms, Run run) {
  using Pair [[gnu::vector_size(16)]] = uint64_t;
  const Pair tail = {0, run.signal};
  for (const detail::Step& step : steps) {
    const detail::PacketForm& form = forms[step.form];
    auto* const packet = reinterpret_cast<std::byte*>(run.packets++);
    detail::prefetch_to_write<48 * sizeof(abi::DispatchPacket)>(packet);
    std::memcpy(packet + sizeof form.header, form.body, sizeof form.body);
    store_unaligned(packet + offsetof(abi::DispatchPacket, kernarg_address),
                    step.kernarg + (run.images & static_cast<uint64_t>(int64_t{step.in_ring})));
    store_unaligned(packet + offsetof(abi::DispatchPacket, reserved1), tail);
    *run.kernels++ = form.kernel;
    if (Drains) drain_stores();
    detail::store_header(packet, form.header + run.added_to_header);
  }
}

}  // namespace

void Replayer::print_after(const detail::KernelState& kernel) {
  // A program may launch for ever without the wait that would drop these.
  errors_.take_finished();
  const uint64_t index = submitter_.packets.write_index() + 1;
  errors_.add({index, submitter_.host_step(
                          [&buffer = services_.printf_buffer(), code = *kernel.object] { buffer.print(code); })});
}

void Replayer::publish_steps(const Replay& replay, size_t first, size_t end, uint64_t images) {
  const RecordingState& recording = replay.recording;
  PacketRing& ring = submitter_.packets;
  const bool widens =
      recording.first_automatic >= first && recording.first_automatic < end && host_has_written(submitter_.state);
  const size_t widened = widens ? recording.first_automatic : end;

  // The last launch with the barrier bit counts for all before it, which spares the GPU their signals.
  const size_t first_counted = std::max<size_t>(first, recording.starts[end].last_barrier);
  submitter_.checkpoints.skip(first_counted - first);

  for (uint64_t index = ring.reserve(end - first); first < end;) {
    size_t stop = std::min<size_t>(end, first + ring.size() - index % ring.size());
    for (const size_t change : {widened, widened + 1, first_counted})
      if (change > first) stop = std::min(stop, change);
    const Run run{&ring.slot<abi::DispatchPacket>(index), ring.kernels_from(index), images,
                  first < first_counted ? 0 : submitter_.checkpoints.counter(), first == widened ? kWidenAcquire : 0};
    const auto steps = std::span(recording.steps).subspan(first, stop - first);
    ring.combines_writes() ? publish_run<true>(steps, replay.forms(), run)
                           : publish_run<false>(steps, replay.forms(), run);
    index += stop - std::exchange(first, stop);
  }
}

// Returns where the recording's first image would lie.
uint64_t Replayer::write_images(const Replay& replay, size_t first, size_t end) {
  const RecordingState& recording = replay.recording;
  KernargRing& ring = submitter_.kernargs;
  std::byte* const block = ring.block();
  const uint64_t images = address_of(block) - replay.image_start(first), bytes = replay.image_bytes(first, end);
  if (bytes == 0) return images;

  const BlockTag tag = recording.first_tag + 2 * first + (end == recording.steps.size());
  const bool are_new = !ring.holds(tag);
  if (are_new) {
    ring.forget(bytes);
    replay.copy_images(first, end, block);
    for (const uint32_t step : recording.served_of(first, end))
      submitter_.write_queue_values(recording.operations[step].state(),
                                    pointer_to<std::byte>(images + recording.steps[step].kernarg));
    ring.set_tag(tag);
  }
  if (replay.patch_images(first, end, block, ring.notes(bytes), are_new) || are_new)
    submitter_.packets.flush(block + bytes);
  ring.advance(bytes);
  return images;
}

void Replayer::write_piece(const Replay& replay, size_t first, size_t end) {
  const RecordingState& recording = replay.recording;
  const uint64_t images = write_images(replay, first, end);
  if (recording.packets_of(first, end) != end - first)
    for (const uint32_t step : recording.served_of(first, end)) {
      const detail::KernelState& kernel = recording.operations[step].state();
      if (!kernel.prints) continue;
      publish_steps(replay, std::exchange(first, step + 1), step + 1, images);
      print_after(kernel);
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
