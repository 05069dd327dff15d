#include "drivers/sim/copy_engine.hpp"

#include <algorithm>

#include "runtime/process.hpp"

namespace aqlet::sim {

CopyEngine::~CopyEngine() {
  stopping_ = true;
  system_.interrupt();
  if (thread_.joinable()) thread_.join();
}

void CopyEngine::submit(const Job& job) {
  {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
    jobs_.push_back(job);
  }
  system_.interrupt();
}

std::optional<CopyEngine::Job> CopyEngine::take_ready() {
  const std::lock_guard lock(mutex_);
  const auto ready = std::find_if(jobs_.begin(), jobs_.end(), [](const Job& job) { return value_of(job.after) <= 0; });
  if (ready == jobs_.end()) return std::nullopt;
  const Job job = *ready;
  jobs_.erase(ready);
  return job;
}

void CopyEngine::run() {
  runtime::block_signals_on_this_thread();
  while (!stopping_) {
    std::optional<Job> job;
    system_.sleep(std::chrono::hours(1), [&] {
      job = take_ready();
      return job || stopping_;
    });
    if (!job) continue;
    std::memcpy(job->destination, job->source, job->size);
    --value_of(job->done);
    system_.interrupt();
  }
}

}  // namespace aqlet::sim
