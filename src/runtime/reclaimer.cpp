#include "runtime/reclaimer.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <vector>

#include "runtime/process.hpp"
#include "runtime/queue_core.hpp"

namespace aqlet::runtime {
namespace {

using namespace std::chrono_literals;
using SharedQueue = std::shared_ptr<detail::QueueCore>;

// Dispatches raise no interrupt, so the thread polls: less often the longer nothing has come due.
constexpr std::chrono::milliseconds kShortestPause = 1ms, kLongestPause = 32ms;

}  // namespace

class Reclaimer::Shelf : public std::enable_shared_from_this<Shelf> {
 public:
  void keep(const SharedQueue& queue, uint64_t end, const Resource& resource) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) thread_ = start_thread("aqlet-reclaim", [self = shared_from_this()] { self->watch(); });
    kept_[queue].push_back({end, resource});
    if (!has_any_.exchange(true)) changed_.notify_all();
  }

  // Returns whether anything was due.
  bool collect() noexcept try {
    if (!has_any_) return false;
    std::vector<SharedQueue> queues;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [queue, items] : kept_) queues.push_back(queue);
    }
    bool collected = false;
    for (const SharedQueue& queue : queues) collected |= !take_due(queue, queue->finished_up_to()).empty();
    return collected;
  } catch (const std::bad_alloc&) {
    // Everything stays kept until the next attempt.
    return false;
  }

  void await_thread() {
    std::unique_lock lock(mutex_);
    if (thread_.get_id() != std::this_thread::get_id()) changed_.wait(lock, [this] { return !is_collecting_; });
  }

  void close() {
    {
      const std::lock_guard lock(mutex_);
      is_closed_ = true;
    }
    changed_.notify_all();
    finish_thread(thread_);
  }

 private:
  struct Item {
    uint64_t end;
    Resource resource;
  };

  // The caller drops the result, outside the lock: a destructor may run a fini kernel, or drop something itself.
  std::vector<Resource> take_due(const SharedQueue& queue, uint64_t finished) {
    std::vector<Resource> due;
    const std::lock_guard lock(mutex_);
    const auto found = kept_.find(queue);
    if (found == kept_.end()) return due;
    std::deque<Item>& items = found->second;
    for (; !items.empty() && items.front().end <= finished; items.pop_front())
      due.push_back(std::move(items.front().resource));
    if (items.empty()) kept_.erase(found);
    has_any_ = !kept_.empty();
    return due;
  }

  void watch() {
    std::unique_lock lock(mutex_);
    for (auto pause = kShortestPause;;) {
      if (!has_any_) pause = kShortestPause;
      changed_.wait(lock, [this] { return has_any_ || is_closed_; });
      if (changed_.wait_for(lock, pause, [this] { return is_closed_; })) return;
      is_collecting_ = true;
      lock.unlock();
      bool collected = false;
      before_exit([&] { collected = collect(); });
      lock.lock();
      is_collecting_ = false;
      changed_.notify_all();
      pause = collected ? kShortestPause : std::min(2 * pause, kLongestPause);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  // For each queue, in the order of its work.
  std::map<SharedQueue, std::deque<Item>> kept_;
  std::atomic<bool> has_any_ = false;
  bool is_collecting_ = false, is_closed_ = false;
  std::thread thread_;
};

Reclaimer::Reclaimer() : shelf_(std::make_shared<Shelf>()) {}
Reclaimer::~Reclaimer() { shelf_->close(); }

void Reclaimer::keep(const SharedQueue& queue, uint64_t end, const Resource& resource) noexcept try {
  shelf_->keep(queue, end, resource);
} catch (const std::exception&) {
  // Memory that a kernel may still use is better leaked than freed.
  keep_for_ever(new (std::nothrow) Resource(resource));
}

void Reclaimer::collect() noexcept { shelf_->collect(); }

void Reclaimer::settle() noexcept {
  shelf_->collect();
  shelf_->await_thread();
}

}  // namespace aqlet::runtime
