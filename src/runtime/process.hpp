// The two moments after which the GPU runtimes must not be touched: in a forked child, whose driver state belongs to
// the parent, and during exit, when their own static destructors may have run. Thread-safe.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace aqlet::runtime {

// Call after a GPU runtime has been loaded and started, so that our exit handler runs before its destructors.
void watch_exit();

// While one of these exists, a fork leaves the child unable to use any device. Making one in such a child throws.
class InUse {
 public:
  InUse();
  InUse(const InUse&) = delete;
  InUse& operator=(const InUse&) = delete;
  ~InUse();
};

[[gnu::visibility("hidden")]] extern std::atomic<bool> g_forked;
[[noreturn, gnu::cold]] void refuse_forked();

// This comes before any lock: in a child, a lock may be held by a thread that no longer exists.
inline void check_not_forked() {
  if (g_forked.load(std::memory_order_relaxed)) [[unlikely]]
    refuse_forked();
}

bool may_clean_up() noexcept;
// For our own threads: runs `clean_up` unless exit has begun, and holds exit back for a moment meanwhile.
void before_exit(const std::function<void()>& clean_up);
// Keeps something for ever, where a leak checker can still reach it.
void keep_for_ever(const void* object) noexcept;

// Shares an object whose destructor touches the device. The destructor is skipped when that is no longer allowed.
template <class T>
std::shared_ptr<T> guarded(std::unique_ptr<T> object) {
  return std::shared_ptr<T>(object.release(), [](T* last) {
    if (may_clean_up())
      delete last;
    else
      keep_for_ever(last);
  });
}
template <class T, class... Parts>
std::shared_ptr<T> make_guarded(Parts&&... parts) {
  return guarded(std::make_unique<T>(std::forward<Parts>(parts)...));
}

// The one T that all its users share. It is made for the first of them, and goes with the last.
template <class T>
std::shared_ptr<T> shared_instance() {
  static std::mutex mutex;
  static auto* const current = new std::weak_ptr<T>;
  const InUse in_use;
  const std::lock_guard lock(mutex);
  std::shared_ptr<T> instance = current->lock();
  if (!instance) *current = instance = make_guarded<T>();
  return instance;
}

// A thread that leaves the application's signals to the application's threads. Throws out_of_memory.
std::thread start_thread(const char* name, std::function<void()> body);
// Waits for such a thread, if there is one, unless the caller is that thread.
void finish_thread(std::thread& thread) noexcept;

}  // namespace aqlet::runtime
