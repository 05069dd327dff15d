#include "runtime/services/host_steps.hpp"

#include "runtime/process.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {

void HostSteps::add(Step step) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) thread_ = start_thread("aqlet-steps", [this] { serve(); });
  steps_.push_back(std::move(step));
  changed_.notify_one();
}

void HostSteps::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  finish_thread(thread_);
}

void HostSteps::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_stopping_ || !steps_.empty(); });
    if (is_stopping_) return;
    const Step step = std::move(steps_.front());
    steps_.pop_front();
    lock.unlock();
    if (!run(step)) return;
  }
}

bool HostSteps::run(const Step& step) const try {
  for (const Deadline never; !step.reached.reached() && !health_.failed() && may_clean_up();)
    sleep_until(driver_, step.reached, never);
  driver_.note_waited(step.reached.signal, Watcher::host_step);
  bool has_run = false;
  if (!health_.failed())
    before_exit([&] {
      step.run();
      driver_.store_signal(*step.done, 0);
      has_run = true;
    });
  return has_run;
} catch (const Error& error) {
  health_.fail(error);
  return false;
} catch (const std::bad_alloc&) {
  health_.fail(make_error(Errc::out_of_memory, "this process has run out of memory"));
  return false;
}

}  // namespace aqlet::runtime
