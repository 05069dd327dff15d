// What aqlet keeps for HIP programs between calls, so that a temporary Stream or a look-up of a kernel costs next to
// nothing. Each entry keeps its device open, until exit. Thread-safe.
#pragma once

#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "runtime/process.hpp"
#include "runtime/queue/lock.hpp"

namespace aqlet::hip {

template <class Value>
struct Cache {
  using Entries = std::unordered_map<const void*, Value>;

  // Never destroyed: exit handlers and static destructors may still launch.
  static Cache& instance() {
    static Cache* const cache = new Cache;
    return *cache;
  }

  // Call it once an entry's device is open, so that the device closes at exit while it still may.
  static void empty_at_exit() {
    [[maybe_unused]] static const int registered = std::atexit([] {
      if (!runtime::may_clean_up()) return;
      Entries last;
      const std::lock_guard lock(instance().mutex);
      last.swap(instance().entries);
    });
  }

  std::atomic<detail::Seat*> favoured;
  runtime::QuickLock mutex{favoured};
  Entries entries;
};

}  // namespace aqlet::hip
