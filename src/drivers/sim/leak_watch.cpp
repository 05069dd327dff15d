#include "drivers/sim/leak_watch.hpp"

#include <cstdio>
#include <mutex>

#include "support/last_exit.hpp"

namespace aqlet::sim {
namespace {

struct Watches {
  std::mutex mutex;
  std::vector<const LeakWatch*> all;
};

// Never destroyed: it is needed after every destructor.
Watches& watches() {
  static auto* const instance = new Watches;
  return *instance;
}

}  // namespace

LeakWatch::LeakWatch(const runtime::Driver& driver, const Machine& machine) : driver_(driver), machine_(machine) {
  const std::lock_guard lock(watches().mutex);
  watches().all.push_back(this);
  at_last_exit(report_all);
}

LeakWatch::~LeakWatch() {
  const std::lock_guard lock(watches().mutex);
  std::erase(watches().all, this);
}

void LeakWatch::report_all() {
  const std::lock_guard lock(watches().mutex);
  for (const LeakWatch* watch : watches().all)
    for (const Error& leak : watch->machine_.leaks(runtime::held_buffers(watch->driver_)))
      std::fprintf(stderr, "aqlet: error[leak]: %s\n", leak.what());
}

}  // namespace aqlet::sim
