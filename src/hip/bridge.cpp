#include "bridge.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace aqlet::hip {
namespace {

std::atomic_ref<int64_t> word(int64_t* address) { return std::atomic_ref(*address); }

runtime::SignalHandle signal_around(int64_t* value) { return address_of(value) - offsetof(abi::AmdSignal, value); }

// Null if HIP has none for this GPU.
int64_t* allocate_signal_memory() {
  void* memory = nullptr;
  return api().hipExtMallocWithFlags(&memory, sizeof(int64_t), kSignalMemory) == 0 ? static_cast<int64_t*>(memory)
                                                                                   : nullptr;
}

// It differs, or is 0, once hipDeviceReset has freed the memory.
uint64_t buffer_id_of(void* memory) {
  uint64_t id = 0;
  return memory && api().hipPointerGetAttribute(&id, kBufferId, memory) == 0 ? id + 1 : 0;
}

bool is_value_of_signal(int64_t* value) {
  const runtime::SignalHandle signal = signal_around(value);
  if (signal % alignof(abi::AmdSignal) != 0 || pointer_to<abi::AmdSignal>(signal)->kind != abi::AmdSignal::kUser)
    return false;
  constexpr int64_t kProbe = 0x5a5a;
  word(value) = kProbe;
  return hsa::api.hsa_signal_load_scacquire({signal}) == kProbe;
}

}  // namespace

void BridgeState::lock() {
  runtime::check_not_forked();
  if (turn_owner_.load(std::memory_order_relaxed) == std::this_thread::get_id())
    throw make_error(Errc::invalid_argument, "this stream has a batch open; submit that first");
  turn_.lock();
  turn_owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
}

void BridgeState::unlock() {
  turn_owner_.store({}, std::memory_order_relaxed);
  turn_.unlock();
}

Bridge BridgeState::choose(Bridge preferred) {
  if (preferred == Bridge::callbacks) return preferred;
  std::call_once(checked_, [&] {
    on_device(driver_.ordinal(), [&] {
      probe_ = allocate_signal_memory();
      probe_id_ = buffer_id_of(probe_);
    });
    signals_work_ = probe_ && is_value_of_signal(probe_);
  });
  return signals_work_ ? Bridge::signals : Bridge::callbacks;
}

// A program must drop its handles before a reset, but this state outlasts them.
void BridgeState::forget_words_after_reset() {
  if (words_.empty() || buffer_id_of(words_.front()) == first_word_id_) return;
  const std::lock_guard lock(sections_mutex_);
  words_.clear(), sections_.clear(), free_[0].clear(), free_[1].clear();
}

BridgeState::Section BridgeState::make_section(Bridge bridge) {
  const auto new_word = [&] {
    void* memory = allocate_signal_memory();
    if (!memory && bridge == Bridge::callbacks) AQLET_HIP(hipHostMalloc, &memory, sizeof(int64_t), kCoherentHostMemory);
    if (!memory) check(kOutOfMemory, "hipExtMallocWithFlags");
    if (words_.empty()) first_word_id_ = buffer_id_of(memory);
    return words_.emplace_back(static_cast<int64_t*>(memory));
  };
  if (bridge == Bridge::signals) {
    int64_t *const gate = new_word(), *const done = new_word();
    return {bridge, signal_around(gate), signal_around(done), gate, done};
  }
  const auto new_signal = [&] { return signals_.emplace_back(driver_.create_signal(runtime::Wakes::yes)); };
  return {bridge, new_signal(), new_signal(), nullptr, new_word()};
}

BridgeState::Section BridgeState::next_section(Bridge bridge) {
  on_stream(driver_.ordinal(), stream_, [this] { forget_words_after_reset(); });
  std::unique_lock lock(sections_mutex_);
  // The stream has passed a section's wait once it has opened the next one's gate.
  for (; sections_.size() > 1 && runtime::value_of(sections_[1].gate) == 0; sections_.pop_front())
    free_[static_cast<size_t>(sections_.front().bridge)].push_back(sections_.front());
  lock.unlock();

  std::vector<Section>& free = free_[static_cast<size_t>(bridge)];
  if (free.empty()) on_device(driver_.ordinal(), [&] { free.push_back(make_section(bridge)); });
  const Section section = free.back();
  driver_.store_signal(section.gate, 1);
  driver_.store_signal(section.done, 1);
  word(section.done_word) = 1;
  on_stream(driver_.ordinal(), stream_, [&] { open_gate_from_stream(section); });
  free.pop_back();
  return section;
}

void BridgeState::open_gate_from_stream(const Section& section) const {
  if (section.bridge == Bridge::signals) return AQLET_HIP(hipStreamWriteValue64, stream_, section.gate_word, 0, 0);
  const auto open = [](StreamHandle, Status, void* gate) {
    hsa::api.hsa_signal_store_screlease({address_of(gate)}, 0);
  };
  AQLET_HIP(hipStreamAddCallback, stream_, open, pointer_to(section.gate), 0);
}

void BridgeState::begin(detail::QueueCore& queue, Bridge bridge) {
  // A failed queue throws here, before the stream has anything to wait for.
  queue.throw_if_failed();
  // The gate goes into the stream first, or a full ring could wait for a gate that nobody is going to open.
  Section section = next_section(bridge);
  section.queue = queue.health().get();
  {
    const std::lock_guard lock(sections_mutex_);
    sections_.push_back(section);
  }
  try {
    queue.wait_for_foreign(section.gate);
  } catch (const Error&) {
    driver_.store_signal(section.done, 0);
    throw;
  }
}

uint64_t BridgeState::end(detail::QueueCore& queue) {
  const Section section = sections_.back();
  // The stream waits first: if the queue has failed, the stream must not go on before that has been dealt with.
  if (section.bridge == Bridge::callbacks) {
    const auto clear = [](hsa_signal_value_t, void* done_word) {
      word(static_cast<int64_t*>(done_word)) = 0;
      return false;
    };
    AQLET_HSA(hsa_amd_signal_async_handler, {section.done}, HSA_SIGNAL_CONDITION_LT, 1, clear, section.done_word);
  }
  on_stream(driver_.ordinal(), stream_,
            [&] { AQLET_HIP(hipStreamWaitValue64, stream_, section.done_word, 0, kWaitUntilEqual, UINT64_MAX); });
  try {
    return queue.fire_foreign(section.done);
  } catch (const Error& error) {
    // Such as a timeout for room in the ring. Nothing else would ever end the section.
    queue.health()->fail(error);
    throw;
  }
}

bool BridgeState::waits_for(const runtime::Health& queue) noexcept {
  const std::lock_guard lock(sections_mutex_);
  return std::any_of(sections_.begin(), sections_.end(), [&](const Section& section) {
    return section.queue == &queue && runtime::value_of(section.done) > 0;
  });
}

void BridgeState::release_sections(const runtime::Health& failed) noexcept {
  const std::lock_guard lock(sections_mutex_);
  for (const Section& section : sections_)
    if (section.queue == &failed) driver_.store_signal(section.done, 0);
}

void BridgeState::free_signals() noexcept {
  // hipFree waits for the stream, and so for the callbacks and handlers that use these.
  forget_words_after_reset();
  for (int64_t* memory : words_) api().hipFree(memory);
  if (buffer_id_of(probe_) == probe_id_) api().hipFree(probe_);
  for (const runtime::SignalHandle signal : signals_) driver_.destroy_signal(signal);
}

}  // namespace aqlet::hip
