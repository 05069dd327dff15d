// The order that a program has asked for between its packets, its copies and the host, whatever order they ran in.
//
// It comes from the barrier bit, from signals and from the host's waits. Host threads order themselves by means that
// nobody here can see, so they count as one. Where a signal or a flag changed by unknown hands, whoever sees it is
// taken to follow everything that has started: that can hide a race, and never invents one.
//
// Threading: an Order is thread-safe, and outlives its timelines. A Timeline is used under its queue's lock.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "abi/amd_queue.hpp"
#include "sim/order/history.hpp"
#include "sim/order/past.hpp"
#include "sim/order/shadow.hpp"

namespace aqlet::sim {

class Order;
class Timeline;

// One packet's place in the order.
struct PacketPlace {
  Order& order;
  const PacketId id;
  const Past past;
  // What its waves have come to follow through flags in memory. The order's lock guards it.
  PacketSet learned = {};
};

class Order {
 public:
  Order();

  // Until a GPU has a check that needs it, nothing but the signals' values is kept.
  void turn_on() { is_on_ = true; }
  bool is_on() const { return is_on_.load(std::memory_order_relaxed); }

  // Machine's methods of the same names.
  void follow_signal(uint64_t signal, int64_t value);
  void forget_signal(uint64_t signal);
  void note_signal_store(uint64_t signal, int64_t value);
  void note_signal_seen(uint64_t signal, int64_t value);
  void note_host_write(uint64_t address, uint64_t size);

  // The host may learn from a flag in its memory that this packet has got so far.
  void tell_host(const PacketPlace& place);
  // A wave of this packet has read a flag that another launch or the host may have set.
  void follow_everything(PacketPlace& place);
  bool has_learned(const PacketPlace& place, PacketId id);

  GlobalShadow shadow;
  History history;

 private:
  friend class Timeline;

  struct Signal {
    // As the changes that we know of have left it.
    int64_t value;
    Past past = {};
    bool has_news = false;
  };
  struct Track {
    PacketId first, next;
    // Null while the track is free.
    Timeline* timeline = nullptr;
  };

  // The lock is held.
  PacketSet all_started() const;
  void teach_host(const Past& past);

  std::atomic<bool> is_on_ = false;
  std::mutex mutex_;
  // The first is the host's. They are reused, so that a past has a range for each queue that is alive, not that was.
  std::deque<Track> tracks_;
  std::shared_ptr<const Past> host_ = std::make_shared<Past>();
  std::unordered_map<uint64_t, Signal> signals_;
};

class Timeline {
 public:
  Timeline(Order& order, unsigned gpu, abi::AmdQueue& queue);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline() { close(); }

  // The barrier packet that is about to be taken has seen this value of a signal that it waits for.
  void depend_on(uint64_t signal, int64_t value);
  // Null while the order is off.
  std::shared_ptr<PacketPlace> start(uint64_t index, uint32_t header);
  // Before the signal, which may be 0, changes.
  void finish(const PacketPlace& place, uint32_t header, uint64_t signal);
  // The host has heard that the queue has stopped, or is destroying it. Its record is not read again.
  void close();

 private:
  friend class Order;

  // The packets from `index` on were submitted by a host that knew this much.
  struct Lesson {
    uint64_t index;
    std::shared_ptr<const Past> past;
  };

  void learn(const std::shared_ptr<const Past>& host);

  Order& order_;
  abi::AmdQueue& queue_;
  // The order's lock guards all that follows. Null once the timeline is closed.
  Order::Track* track_ = nullptr;
  // What the next packet follows, and what it also follows if it has the barrier bit.
  Past base_, finished_;
  std::deque<Lesson> lessons_;
};

}  // namespace aqlet::sim
