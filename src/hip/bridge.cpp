#include "bridge.hpp"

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

bool is_value_of_signal(runtime::Driver& driver, int64_t* value) {
  const runtime::SignalHandle signal = signal_around(value);
  if (signal % alignof(abi::AmdSignal) != 0 || pointer_to<abi::AmdSignal>(signal)->kind != abi::AmdSignal::kUser)
    return false;
  constexpr int64_t kProbe = 0x5a5a;
  word(value) = kProbe;
  return driver.load_signal(signal) == kProbe;
}

}  // namespace

Bridge BridgeState::choose(Bridge preferred) {
  if (preferred == Bridge::callbacks) return preferred;
  std::call_once(checked_, [&] {
    const std::lock_guard lock(section_mutex_);
    on_device(driver_.ordinal(), [&] {
      int64_t* const first = allocate_signal_memory();
      signals_work_ = first && is_value_of_signal(driver_, first);
      // Freeing it now would wait for the whole device.
      if (first) words_.push_back(first);
    });
  });
  return signals_work_ ? Bridge::signals : Bridge::callbacks;
}

BridgeState::Section BridgeState::make_section(Bridge bridge) {
  const auto new_word = [&] {
    void* memory = allocate_signal_memory();
    if (!memory && bridge == Bridge::callbacks) AQLET_HIP(hipHostMalloc, &memory, sizeof(int64_t), kCoherentHostMemory);
    if (!memory) check(kOutOfMemory, "hipExtMallocWithFlags");
    return words_.emplace_back(static_cast<int64_t*>(memory));
  };
  if (bridge == Bridge::signals) {
    int64_t *const gate = new_word(), *const done = new_word();
    return {bridge, signal_around(gate), signal_around(done), gate, done};
  }
  const auto new_signal = [&] { return signals_.emplace_back(driver_.create_signal(1)); };
  return {bridge, new_signal(), new_signal(), nullptr, new_word()};
}

BridgeState::Section BridgeState::next_section(Bridge bridge) {
  std::unique_lock lock(sections_mutex_);
  // The stream has passed a section's wait once it has opened the next one's gate.
  for (; sections_.size() > 1 && driver_.load_signal(sections_[1].gate) == 0; sections_.pop_front())
    free_[static_cast<size_t>(sections_.front().bridge)].push_back(sections_.front());
  lock.unlock();

  std::vector<Section>& free = free_[static_cast<size_t>(bridge)];
  if (free.empty()) free.push_back(make_section(bridge));
  const Section section = free.back();
  driver_.store_signal(section.gate, 1);
  driver_.store_signal(section.done, 1);
  word(section.done_word) = 1;
  open_gate_from_stream(section);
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
  if (section_owner_ == std::this_thread::get_id())
    throw make_error(Errc::invalid_argument, "this stream has a batch open already; submit that first");
  std::unique_lock turn(section_mutex_);
  Section section{};
  // The gate goes into the stream first, or a full ring could wait for a gate that nobody is going to open.
  on_device(driver_.ordinal(), [&] { section = next_section(bridge); }, stream_);
  section.queue = queue.health().get();
  {
    const std::lock_guard lock(sections_mutex_);
    sections_.push_back(section);
  }
  queue.submit_barrier(section.gate, 0);
  section_owner_ = std::this_thread::get_id();
  turn.release();
}

void BridgeState::end(detail::QueueCore& queue) {
  const std::lock_guard turn(section_mutex_, std::adopt_lock);
  section_owner_ = std::thread::id();
  const Section section = sections_.back();
  queue.submit_barrier(0, section.done);
  if (section.bridge == Bridge::callbacks) {
    const auto clear = [](hsa_signal_value_t, void* done_word) {
      word(static_cast<int64_t*>(done_word)) = 0;
      return false;
    };
    AQLET_HSA(hsa_amd_signal_async_handler, {section.done}, HSA_SIGNAL_CONDITION_LT, 1, clear, section.done_word);
  }
  on_device(
      driver_.ordinal(),
      [&] { AQLET_HIP(hipStreamWaitValue64, stream_, section.done_word, 0, kWaitUntilEqual, UINT64_MAX); }, stream_);
}

void BridgeState::release_sections(const runtime::Health& failed) noexcept {
  const std::lock_guard lock(sections_mutex_);
  for (const Section& section : sections_)
    if (section.queue == &failed) driver_.store_signal(section.done, 0);
}

void BridgeState::free_signals() noexcept {
  // hipFree waits for the stream, and so for the callbacks and handlers that use these.
  for (int64_t* memory : words_) api().hipFree(memory);
  for (const runtime::SignalHandle signal : signals_) driver_.destroy_signal(signal);
}

}  // namespace aqlet::hip
