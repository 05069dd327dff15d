// The two moments after which the GPU runtimes must not be touched: in a forked child, whose driver state belongs to
// the parent, and during exit, when their own static destructors may have run.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace aqlet::runtime {

// Call after a GPU runtime has been loaded and started, so that our exit handler runs before its destructors.
void watch_process();

[[gnu::visibility("hidden")]] extern std::atomic<bool> g_forked;
[[noreturn, gnu::cold]] void refuse_forked();

// This comes before any lock: in a child, a lock may be held by a thread that no longer exists.
inline void check_not_forked() {
  if (g_forked.load(std::memory_order_relaxed)) [[unlikely]]
    refuse_forked();
}

bool may_clean_up() noexcept;
// Keeps something for ever, where a leak checker can still reach it.
void keep_for_ever(const void* object) noexcept;

// Like make_shared, for an object whose destructor touches the device. It is skipped when that is no longer allowed.
template <class T, class... Parts>
std::shared_ptr<T> make_guarded(Parts&&... parts) {
  return std::shared_ptr<T>(new T(std::forward<Parts>(parts)...), [](T* object) {
    if (may_clean_up())
      delete object;
    else
      keep_for_ever(object);
  });
}

// The one T that all its users share. It is made for the first of them, and goes with the last.
template <class T>
std::shared_ptr<T> shared_instance() {
  static std::mutex mutex;
  static auto* const current = new std::weak_ptr<T>;
  check_not_forked();
  const std::lock_guard lock(mutex);
  std::shared_ptr<T> instance = current->lock();
  if (!instance) *current = instance = make_guarded<T>();
  return instance;
}

// Our threads leave the application's signals to the application's threads.
void block_signals_on_this_thread() noexcept;

}  // namespace aqlet::runtime
