// One kernel dispatch in flight: which of its work-groups have started, and which are waiting for a thread.
//
// run_slice() may be called by several threads at once, each with a turn of its own. Everything else is called under
// the lock of the dispatch's queue.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "sim/device/hardware.hpp"
#include "sim/exec/work_group.hpp"

namespace aqlet::sim {

struct ResidentGroup {
  WorkGroup waves;
  GroupCheckers checkers;
};

// Work-group storage that is not in use, and how much is.
struct GroupPool {
  std::vector<std::unique_ptr<ResidentGroup>> spare;
  uint32_t resident_waves = 0;
};

// One thread's time slice on one resident group, and on those that follow it if there is time.
struct Turn {
  std::unique_ptr<ResidentGroup> group;
  bool is_resumed = false;

  WorkGroup::Pause pause = WorkGroup::Pause::finished;
  uint32_t executed = 0;
  bool finished_any = false;
};

// Fills in the launch from its packet and its descriptor, or says why firmware would refuse it.
std::optional<abi::QueueStatus> prepare_launch(Launch& launch, Hardware& hardware, const MemoryView& memory);
// For a prepared launch with more groups than their IDs can tell apart. Hardware would run it, and repeat IDs.
std::optional<Error> find_wrapping_ids(const Launch& launch);

class Dispatch {
 public:
  Dispatch(Launch launch, const Hardware& hardware);
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;

  const Launch& launch() const { return launch_; }
  const Findings& findings() const { return findings_; }
  Progress progress() const { return {groups_done_.load(std::memory_order_relaxed), total_groups_}; }
  std::chrono::nanoseconds start_time() const { return start_time_; }
  bool has_started() const { return slices_ != 0; }
  // Long enough for other threads to be worth waking.
  bool is_long() const { return slices_ > 1; }
  bool has_finished() const { return resident_ == 0 && !has_new_groups(); }
  // A wave has halted, and the others have had their chance to do the same.
  bool has_failed() const;

  // Gives the kernel these bytes in place of the packet's.
  void replace_kernarg(std::vector<std::byte> bytes);
  // Starts no group before then.
  void hold_until(std::chrono::nanoseconds time) { held_until_ = time; }

  bool has_work(const GroupPool& pool) const;
  Turn take_turn(GroupPool& pool);
  void run_slice(Turn& turn, Core& core);
  void end_turn(Turn turn, GroupPool& pool);

 private:
  bool has_new_groups() const { return next_group_.load(std::memory_order_relaxed) < total_groups_; }
  bool can_admit(const GroupPool& pool) const;
  bool have_postponed_waited() const;
  void resume_postponed();

  Launch launch_;
  const std::chrono::nanoseconds start_time_;
  std::chrono::nanoseconds held_until_{0};
  Findings findings_;
  const ChosenCheckers& checkers_;
  const std::vector<Reporter> reporters_;
  uint64_t total_groups_;
  std::atomic<uint64_t> next_group_ = 0, groups_done_ = 0;

  uint32_t resident_ = 0, most_resident_;
  // Resident groups that wait for a thread, and those that wait at the gate.
  std::list<std::unique_ptr<ResidentGroup>> parked_, postponed_;
  StoreGate gate_;
  uint64_t slices_ = 0;
  // Slices since a group last finished or was admitted, since a wave halted, and since a store was postponed.
  uint32_t stalled_slices_ = 0, slices_after_halt_ = 0, slices_after_postponing_ = 0;
  bool timed_out_ = false;

  // Only for planted faults.
  std::vector<std::byte> kernarg_copy_, shared_lds_;
  std::mutex shared_lds_mutex_;
};

}  // namespace aqlet::sim
