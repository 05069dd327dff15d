#include "runtime/queue/ring_space.hpp"

#include <bit>

#include "support/error.hpp"

namespace aqlet::runtime {

RingSpace::Claim::Claim(RingSpace& space, bool exclusive) : space_(space), exclusive_(exclusive) {
  if (exclusive) join();
}

void RingSpace::Claim::join() {
  if (std::exchange(has_joined_, true)) return;
  Claim** place = &space_.first_;
  while (*place) place = &(*place)->next_;
  *place = this;
  space_.look_again();
}

RingSpace::Claim::~Claim() {
  if (!has_joined_) return;
  Claim** place = &space_.first_;
  while (*place != this) place = &(*place)->next_;
  *place = next_;
}

// A block that had to skip the ring's tail could otherwise fail for ever, even on an empty ring.
void RingSpace::check_kernarg_size(uint64_t bytes) const {
  const uint64_t limit = submitter_.kernargs.size() / 2;
  if (bytes > limit)
    throw make_error(Errc::limit_exceeded,
                     "a launch needs {size} bytes for its arguments, and this queue allows {limit}; create the queue "
                     "with kernarg_bytes of {needed}",
                     {{"size", bytes}, {"limit", limit}, {"needed", std::bit_ceil(2 * bytes)}});
}

void RingSpace::make_room(Room room) {
  Claim claim(*this);
  make_room(claim, room);
}

bool RingSpace::make_room(Claim& claim, Room room, bool may_wait) {
  check_kernarg_size(room.kernarg_bytes);
  claim.room_ = room;
  // A failed queue has no ring any more, so the failure comes first.
  const auto is_done = [&] { return !errors_.failed() && is_turn_of(claim, room); };
  errors_.retire();
  if (is_done()) return true;

  if (may_wait) claim.join();
  const Deadline deadline(may_wait ? timeout_ : Duration());
  const WaitEnd end = waiter_.wait(deadline, is_done, [&] { return submitter_.checkpoints.next(submitter_.now()); });
  if (end == WaitEnd::failed) errors_.throw_failure();
  if (end == WaitEnd::timed_out && may_wait) waiter_.time_out(deadline, "room in the ring", Asker::event);
  return end == WaitEnd::done;
}

bool RingSpace::is_turn_of(const Claim& claim, Room room) {
  Room reserved;
  for (const Claim* before = first_; before && before != &claim; before = before->next_) {
    if (before->exclusive_ || claim.exclusive_) return false;
    reserved.slots += before->room_.slots;
    // Twice, because a block may have to skip the ring's tail.
    reserved.kernarg_bytes += 2 * (before->room_.kernarg_bytes + before->room_.kernarg_align);
  }
  return has_room(room, reserved);
}

bool RingSpace::has_room(Room room, Room reserved) {
  Checkpoints& checkpoints = submitter_.checkpoints;
  KernargRing& kernargs = submitter_.kernargs;
  const PacketRing& packets = submitter_.packets;

  // An idle ring starts again at its beginning, which is still in the cache.
  if (checkpoints.retired().packet == packets.write_index()) {
    kernargs.skip_to(align_up(kernargs.head(), kernargs.size()));
    checkpoints.move_idle_kernarg(kernargs.head());
  }
  const uint64_t start = kernargs.place(room.kernarg_bytes, room.kernarg_align);

  // A checkpoint every quarter of either ring keeps the producer well ahead of a full one.
  const RingPositions quota{packets.size() / 4, kernargs.size() / 4};
  if (packets.write_index() + room.slots > checkpoints.covered().packet + quota.packet ||
      start + room.kernarg_bytes > checkpoints.covered().kernarg + quota.kernarg)
    submitter_.checkpoint();

  // One slot always stays free, so that a fence can be published without waiting.
  const RingPositions retired = checkpoints.retired(), covered = checkpoints.covered();
  const RingPositions end{std::min(retired.packet, packets.read_index()) + packets.size() - 1,
                          retired.kernarg + kernargs.size()};
  look_again();
  if (packets.write_index() + room.slots + reserved.slots > end.packet ||
      start + room.kernarg_bytes + reserved.kernarg_bytes > end.kernarg) {
    // Raw packets finish unseen, so the wait needs a checkpoint after them.
    submitter_.checkpoint();
    return false;
  }
  kernargs.skip_to(start);
  if (first_) return true;
  submitter_.state.packet_limit = std::min(end.packet, covered.packet + quota.packet);
  submitter_.state.kernarg_limit = std::min({end.kernarg, kernargs.lap_end(start), covered.kernarg + quota.kernarg});
  return true;
}

}  // namespace aqlet::runtime
