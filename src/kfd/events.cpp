#include "kfd/events.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <span>

#include "support/bits.hpp"

namespace aqlet::kfd {
namespace {

constexpr uint64_t kEmptyMailbox = ~uint64_t{0};
constexpr uint32_t kFirstWithoutMailbox = 1U << 30, kForever = UINT32_MAX;

}  // namespace

int Events::create(kfd_ioctl_create_event_args& args, uint64_t* page) {
  const std::lock_guard lock(mutex_);
  if (page) std::fill_n(page_ = page, KFD_SIGNAL_EVENT_LIMIT, kEmptyMailbox);
  const bool has_mailbox = args.event_type == KFD_IOC_EVENT_SIGNAL || args.event_type == KFD_IOC_EVENT_DEBUG_EVENT;
  uint32_t id = has_mailbox ? 1 : kFirstWithoutMailbox;
  for (auto used = events_.lower_bound(id); used != events_.end() && used->first == id; ++used) ++id;
  if (has_mailbox && id >= KFD_SIGNAL_EVENT_LIMIT) return ENOSPC;
  events_.emplace(id, Event{args.event_type, args.auto_reset != 0});
  args.event_id = args.event_trigger_data = args.event_slot_index = id;
  // ROCm owns the page, and only tests this against zero.
  args.event_page_offset = has_mailbox;
  return 0;
}

int Events::destroy(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto event = events_.extract(id);
  if (!event) return EINVAL;
  for (Waiter* waiter : event.mapped().waiters) {
    waiter->lost_an_event = true;
    waiter->woken.notify_one();
  }
  return 0;
}

// As in the real driver, an event that resets itself stays set only if nobody was waiting.
void Events::fire(uint32_t id, Event& event) {
  event.signalled = !event.auto_reset || event.waiters.empty();
  for (Waiter* waiter : event.waiters) {
    waiter->fired[id] = true;
    waiter->woken.notify_one();
  }
}

int Events::set(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto event = events_.find(id);
  if (event == events_.end()) return EINVAL;
  fire(id, event->second);
  return 0;
}

int Events::reset(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto event = events_.find(id);
  if (event == events_.end()) return EINVAL;
  event->second.signalled = false;
  return 0;
}

int Events::wait(kfd_ioctl_wait_events_args& args) {
  const std::span wanted(pointer_to<kfd_event_data>(args.events_ptr), args.num_events);
  std::unique_lock lock(mutex_);
  args.wait_result = KFD_IOC_WAIT_RESULT_FAIL;
  if (!std::all_of(wanted.begin(), wanted.end(), [&](auto& data) { return events_.contains(data.event_id); }))
    return EINVAL;

  Waiter waiter;
  for (const kfd_event_data& data : wanted) {
    Event& event = events_.at(data.event_id);
    waiter.fired[data.event_id] |= event.signalled;
    event.signalled &= !event.auto_reset;
    event.waiters.push_back(&waiter);
  }
  const auto is_over = [&] {
    const size_t count =
        std::count_if(waiter.fired.begin(), waiter.fired.end(), [](auto& entry) { return entry.second; });
    return waiter.lost_an_event || (args.wait_for_all ? count == waiter.fired.size() : count > 0);
  };
  if (args.timeout == kForever)
    waiter.woken.wait(lock, is_over);
  else
    waiter.woken.wait_for(lock, std::chrono::milliseconds(args.timeout), is_over);

  for (kfd_event_data& data : wanted) {
    const auto event = events_.find(data.event_id);
    if (event == events_.end()) continue;
    std::erase(event->second.waiters, &waiter);
    if (event->second.type == KFD_IOC_EVENT_MEMORY && waiter.fired[data.event_id])
      data.memory_exception_data = event->second.fault;
  }
  if (waiter.lost_an_event) return EIO;
  args.wait_result = is_over() ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
  return 0;
}

void Events::read_mailboxes() {
  const std::lock_guard lock(mutex_);
  if (!page_) return;
  for (auto& [id, event] : events_) {
    if (id >= KFD_SIGNAL_EVENT_LIMIT) break;
    const std::atomic_ref mailbox(page_[id]);
    if (mailbox.load() != kEmptyMailbox && mailbox.exchange(kEmptyMailbox) != kEmptyMailbox) fire(id, event);
  }
}

void Events::forget_page(const void* page) {
  const std::lock_guard lock(mutex_);
  if (page == page_) page_ = nullptr;
}

void Events::raise_memory_fault(uint32_t gpu_id, uint64_t address, bool is_write) {
  const std::lock_guard lock(mutex_);
  for (auto& [id, event] : events_) {
    if (event.type != KFD_IOC_EVENT_MEMORY) continue;
    event.fault = {};
    event.fault.failure.NotPresent = 1;
    event.fault.failure.ReadOnly = is_write;
    // Hardware reports the page.
    event.fault.va = align_down(address, 4096);
    event.fault.gpu_id = gpu_id;
    fire(id, event);
  }
}

}  // namespace aqlet::kfd
