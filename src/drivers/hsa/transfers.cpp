// Blocking transfers. They wait here and not inside ROCr, which would wait for ever after a memory fault.
#include <algorithm>
#include <cstring>

#include "drivers/hsa/driver.hpp"

namespace aqlet::hsa {
namespace {

using runtime::CopyEnd;
using runtime::MemoryKind;

constexpr size_t kStagingBytes = 4 << 20;
// Up to this, uploading the pattern is quicker than ROCr's fill kernel with the thread that guards it.
constexpr size_t kMostUploadedFill = 256 << 10;

}  // namespace

void Driver::copy(CopyEnd destination, CopyEnd source, size_t size) {
  refuse_if_lost();
  const runtime::SharedSignal done = transfer_signals_.take(nullptr, 1, runtime::Wakes::yes);
  // One end must name the GPU, or ROCr would copy on a thread of its own.
  const hsa_agent_t from = source.on_host && !destination.on_host ? agent_.cpu : agent_.gpu;
  std::unique_lock lock(system_->queue_making);
  AQLET_HSA(hsa_amd_memory_async_copy, destination.address, destination.on_host ? agent_.cpu : agent_.gpu,
            source.address, from, size, 0, nullptr, hsa_signal_t{*done});
  lock.unlock();
  for (const runtime::Deadline never; runtime::value_of(*done) > 0;) {
    refuse_if_lost();
    runtime::sleep_until(*this, {*done, 0}, never);
  }
  if (api.hsa_signal_load_scacquire({*done}) < 0) check(HSA_STATUS_ERROR, "a copy engine");
}

// Ordinary host memory goes through a pinned buffer. Pinning it in place is slower for small transfers, and fails for
// read-only pages.
template <class Step>
void Driver::staged(size_t size, Step&& step) {
  const std::lock_guard lock(staging_mutex_);
  if (!staging_) staging_ = Driver::obtain(MemoryKind::host, kStagingBytes);
  for (size_t done = 0; done < size; done += kStagingBytes) step(done, std::min(kStagingBytes, size - done));
}

void Driver::write(void* device, const void* host, size_t size) {
  staged(size, [&](size_t offset, size_t count) {
    std::memcpy(staging_, static_cast<const char*>(host) + offset, count);
    copy({static_cast<char*>(device) + offset, false}, {staging_, true}, count);
  });
}

void Driver::read(void* host, const void* device, size_t size) {
  staged(size, [&](size_t offset, size_t count) {
    copy({staging_, true}, {static_cast<char*>(const_cast<void*>(device)) + offset, false}, count);
    std::memcpy(static_cast<char*>(host) + offset, staging_, count);
  });
}

void Driver::fill(void* device, uint32_t word, size_t words) {
  if (words * sizeof word <= kMostUploadedFill)
    return write(device, std::vector(words, word).data(), words * sizeof word);
  const auto lock = lock_before_first_queue();
  check(unless_lost([=] { return api.hsa_amd_memory_fill(device, word, words); }), "hsa_amd_memory_fill");
}

void Driver::clear(MemoryKind kind, void* memory, size_t size) {
  constexpr uint32_t kZero = 0;
  if (kind != MemoryKind::device) {
    std::memset(memory, 0, size);
    return;
  }
  fill(memory, kZero, size / 4);
  if (size % 4 != 0) write(static_cast<char*>(memory) + align_down(size, 4), &kZero, size % 4);
}

}  // namespace aqlet::hsa
