#include "kfd/events.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <span>
#include <utility>
#include <vector>

#include "kfd/settings.hpp"
#include "support/bits.hpp"

namespace aqlet::kfd {
namespace {

constexpr uint64_t kEmptyMailbox = ~uint64_t{0};
constexpr uint32_t kFirstWithoutMailbox = 1U << 30, kForever = UINT32_MAX;
constexpr std::chrono::milliseconds kStaleNewsDelay{1};

// From 1.14 on, a signal event's data starts with the age that the waiter last saw, or with 0 if it keeps no ages.
uint64_t known_age(uint32_t type, const kfd_event_data& data) {
  return type == KFD_IOC_EVENT_SIGNAL && settings().has_event_ages() ? load_unaligned<uint64_t>(&data) : 0;
}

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
  ++event.age;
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
  // The events that have fired since the age that the waiter knows, with their present ages.
  std::vector<std::pair<uint32_t, uint64_t>> missed;
  for (const kfd_event_data& data : wanted) {
    Event& event = events_.at(data.event_id);
    if (const uint64_t age = known_age(event.type, data); age != 0 && age != event.age)
      missed.emplace_back(data.event_id, event.age);
    waiter.fired[data.event_id] |= event.signalled;
    event.signalled &= !event.auto_reset;
    event.waiters.push_back(&waiter);
  }
  const auto is_over = [&] {
    const size_t count =
        std::count_if(waiter.fired.begin(), waiter.fired.end(), [](auto& entry) { return entry.second; });
    return waiter.lost_an_event || (args.wait_for_all ? count == waiter.fired.size() : count > 0);
  };
  // ROCr 6.4 forgets the ages that it is told, and so spins on a core. News that a thread has had before can wait.
  thread_local uint64_t last_news = 0;
  uint64_t news = 0;
  for (const auto& [id, age] : missed) news = (news * KFD_SIGNAL_EVENT_LIMIT + id) * 0x9e37'79b9'7f4a'7c15 + age;
  if (!missed.empty() && std::exchange(last_news, news) == news && args.timeout != 0)
    waiter.woken.wait_for(lock, kStaleNewsDelay, is_over);
  for (const auto& [id, age] : missed) waiter.fired[id] = true;

  if (args.timeout == kForever)
    waiter.woken.wait(lock, is_over);
  else
    waiter.woken.wait_for(lock, std::chrono::milliseconds(args.timeout), is_over);

  for (kfd_event_data& data : wanted) {
    const auto event = events_.find(data.event_id);
    if (event == events_.end()) continue;
    Event& waited = event->second;
    std::erase(waited.waiters, &waiter);
    if (!waiter.fired[data.event_id]) continue;
    if (waited.type == KFD_IOC_EVENT_MEMORY) data.memory_exception_data = waited.data.memory_exception_data;
    if (waited.type == KFD_IOC_EVENT_HW_EXCEPTION) data.hw_exception_data = waited.data.hw_exception_data;
    if (known_age(waited.type, data) != 0) store_unaligned(&data, waited.age);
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

void Events::raise(uint32_t type, const kfd_event_data& data) {
  const std::lock_guard lock(mutex_);
  for (auto& [id, event] : events_) {
    if (event.type != type) continue;
    event.data = data;
    fire(id, event);
  }
}

void Events::raise_memory_fault(uint32_t gpu_id, uint64_t address, bool is_write) {
  kfd_event_data data{};
  kfd_hsa_memory_exception_data& fault = data.memory_exception_data;
  fault.failure.NotPresent = 1;
  fault.failure.ReadOnly = is_write;
  // Hardware reports the page.
  fault.va = align_down(address, 4096);
  fault.gpu_id = gpu_id;
  raise(KFD_IOC_EVENT_MEMORY, data);
}

void Events::raise_reset(uint32_t gpu_id) {
  kfd_event_data data{};
  data.hw_exception_data = {.reset_type = KFD_HW_EXCEPTION_WHOLE_GPU_RESET,
                            .reset_cause = KFD_HW_EXCEPTION_GPU_HANG,
                            .memory_lost = 1,
                            .gpu_id = gpu_id};
  raise(KFD_IOC_EVENT_HW_EXCEPTION, data);
}

}  // namespace aqlet::kfd
