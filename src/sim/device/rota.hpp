// Which queues one GPU thread serves in a round. It belongs to that thread.
//
// A round has the queues that have work, a few that had some lately, and a few visitors from among the rest, in turn.
// So idle queues cost a busy one a fixed share, however many they are, and no producer has to tell anybody.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <vector>

#include "sim/device/packet_processor.hpp"

namespace aqlet::sim {

class Rota {
 public:
  using Queues = std::vector<std::shared_ptr<PacketProcessor>>;

  // The next round has all of them.
  void assign(Queues queues);
  // The next round has every queue, as it must before the thread sleeps.
  void invite_all() { invite(resting_.size()); }
  bool next_round_has_all() const { return resting_.empty(); }

  // Calls serve(queue), which returns its Activity, for each queue of the round.
  template <class Serve>
  void run_round(Serve serve) {
    size_t busy = 0;
    uint64_t executed = 0;
    for (auto queue = round_.begin(); queue != round_.end(); ++queue) {
      const Activity activity = serve(**queue);
      executed += activity.executed;
      if (activity.advanced || activity.ran) std::rotate(round_.begin() + busy++, queue, queue + 1);
    }
    plan_round(busy, executed);
  }

 private:
  void plan_round(size_t busy, uint64_t executed);
  void invite(size_t visitors);

  Queues queues_;
  // The one that had work most lately comes first.
  std::vector<PacketProcessor*> round_;
  std::deque<PacketProcessor*> resting_;
};

}  // namespace aqlet::sim
