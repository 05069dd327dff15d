#include "sim/order/order.hpp"

#include <algorithm>

namespace aqlet::sim {

Order::Order() { tracks_.push_back({start_of_track(kHostAgent, 0), start_of_track(kHostAgent, 0)}); }

PacketSet Order::all_started() const {
  PacketSet packets;
  for (const Track& track : tracks_) packets.add(track.first, track.next);
  return packets;
}

void Order::follow_everything(PacketPlace& place) {
  const std::lock_guard lock(mutex_);
  place.learned = all_started();
}

bool Order::has_learned(const PacketPlace& place, PacketId id) {
  const std::lock_guard lock(mutex_);
  return place.learned.contains(id);
}

void Order::teach_host(const Past& past) {
  const auto host = std::make_shared<Past>(*host_);
  host->join(past);
  host_ = host;
  for (const Track& track : tracks_)
    if (track.timeline) track.timeline->learn(host_);
}

void Order::tell_host(const PacketPlace& place) {
  Past past = place.past;
  past.add_visible({place.id, place.id + 1});
  const std::lock_guard lock(mutex_);
  past.add_visible(place.learned);
  teach_host(past);
}

void Order::follow_signal(uint64_t signal, int64_t value) {
  const std::lock_guard lock(mutex_);
  signals_.insert_or_assign(signal, Signal{value});
}

void Order::forget_signal(uint64_t signal) {
  const std::lock_guard lock(mutex_);
  signals_.erase(signal);
}

void Order::note_signal_store(uint64_t signal, int64_t value) {
  const std::lock_guard lock(mutex_);
  if (const auto found = signals_.find(signal); found != signals_.end()) found->second = {value, *host_};
}

// A packet is noted before it changes the value, so only a value that is too low shows unknown hands.
void Order::note_signal_seen(uint64_t signal, int64_t value) {
  if (!is_on()) return;
  const std::lock_guard lock(mutex_);
  const auto found = signals_.find(signal);
  if (found == signals_.end()) return;
  Signal& known = found->second;
  if (value < known.value) {
    known = {.value = value, .has_news = true};
    known.past.add_visible(all_started());
  }
  if (std::exchange(known.has_news, false)) teach_host(known.past);
}

void Order::note_host_write(uint64_t address, uint64_t size) {
  if (!is_on()) return;
  std::unique_lock lock(mutex_);
  const PacketId id = tracks_.front().next++;
  Past written;
  written.add_released(id, id + 1);
  teach_host(written);
  lock.unlock();
  shadow.reset(address, size, id);
}

Timeline::Timeline(Order& order, unsigned gpu, abi::AmdQueue& queue) : order_(order), queue_(queue) {
  const std::lock_guard lock(order.mutex_);
  const auto is_free = [&](const Order::Track& track) { return !track.timeline && agent_of(track.first) == gpu; };
  const auto found = std::ranges::find_if(order.tracks_, is_free);
  const PacketId first = start_of_track(gpu, order.tracks_.size());
  base_ = *order.host_;
  track_ = found != order.tracks_.end() ? &*found : &order.tracks_.emplace_back(Order::Track{first, first});
  track_->timeline = this;
}

void Timeline::close() {
  const std::lock_guard lock(order_.mutex_);
  Order::Track* const track = std::exchange(track_, nullptr);
  if (!track) return;
  track->timeline = nullptr;
  if (!order_.is_on()) return;
  finished_.add_visible({track->first, track->next});
  order_.teach_host(finished_);
}

// What counts is what the host knew when it wrote a packet, not when the packet is taken.
void Timeline::learn(const std::shared_ptr<const Past>& host) {
  const uint64_t index = std::atomic_ref(queue_.write_index).load();
  if (!lessons_.empty() && lessons_.back().index == index) lessons_.pop_back();
  lessons_.push_back({index, host});
}

void Timeline::depend_on(uint64_t signal, int64_t value) {
  if (!order_.is_on()) return;
  const std::lock_guard lock(order_.mutex_);
  const auto found = order_.signals_.find(signal);
  if (found != order_.signals_.end() && found->second.value == value)
    base_.join(found->second.past);
  else
    base_.add_visible(order_.all_started());
}

std::shared_ptr<PacketPlace> Timeline::start(uint64_t index, uint32_t header) {
  if (!order_.is_on()) return nullptr;
  const std::lock_guard lock(order_.mutex_);
  if (!track_) return nullptr;
  for (; !lessons_.empty() && lessons_.front().index <= index; lessons_.pop_front()) base_.join(*lessons_.front().past);
  if (abi::has_barrier_bit(header)) base_.join(finished_);
  // Nothing runs between the two fences of a barrier packet, so its acquire also covers its own release.
  if (abi::type_of(header) != abi::PacketType::dispatch) base_.release(abi::release_of(header));
  // Another thread's upload can slip in between this packet's reservation and the choice of its scope.
  const Order::Track& uploads = order_.tracks_.front();
  if (abi::acquire_of(header) == abi::FenceScope::system) base_.add_released(uploads.first, uploads.next);
  base_.acquire(abi::acquire_of(header));
  return std::make_shared<PacketPlace>(PacketPlace{order_, track_->next++, base_});
}

void Timeline::finish(const PacketPlace& place, uint32_t header, uint64_t signal) {
  Past past = place.past;
  past.add_finished(place.id);
  past.release(abi::release_of(header));
  const std::lock_guard lock(order_.mutex_);
  past.add_visible(place.learned);
  finished_.join(past);
  // No later packet starts before a barrier packet has finished.
  if (abi::type_of(header) != abi::PacketType::dispatch) base_.join(past);
  if (signal == 0) return;
  const auto found = order_.signals_.find(signal);
  // The host may look at any time at a signal that it has not announced.
  if (found == order_.signals_.end()) return order_.teach_host(past);
  --found->second.value;
  found->second.past.join(past);
  found->second.has_news = true;
}

}  // namespace aqlet::sim
