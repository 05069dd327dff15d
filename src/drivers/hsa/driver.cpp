#include "drivers/hsa/driver.hpp"

#include <algorithm>
#include <cstring>

#include "abi/target.hpp"
#include "support/error.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace aqlet::hsa {
namespace {

using runtime::CopyEnd;
using runtime::MemoryKind;
using runtime::SignalHandle;

constexpr size_t kStagingBytes = 4 << 20;

// A release store does not drain write-combined memory.
void drain_stores() {
#ifdef __x86_64__
  _mm_mfence();
#else
  __sync_synchronize();
#endif
}

}  // namespace

Driver::Driver(std::shared_ptr<System> system, size_t index, const DeviceOptions& options)
    : system_(std::move(system)), agent_(*system_, index), claims_faults_(options.claim_memory_faults) {
  refuse_if_lost();
}

Driver::~Driver() {
  if (transfer_done_) Driver::destroy_signal(transfer_done_);
  if (staging_) Driver::release(staging_);
}

void Driver::refuse_if_lost() const {
  if (const std::optional<Error> fault = System::fault_of(agent_.gpu))
    throw extend(*fault, "; after that fault {device} runs nothing more for this process", {{"device", info().name}});
}

// Memory.

void Driver::check_device_kernargs() const {
  const abi::Processor& processor = abi::processor_of(info().target);
  const bool can_flush =
      processor.has(abi::kFlushesByReadBack) || (agent_.hdp_flush && processor.has(abi::kFlushesByHdp));
  if (!agent_.is_reachable_from(agent_.cpu) || !can_flush)
    throw make_error(Errc::unsupported,
                     "{device} cannot keep kernargs in its own memory: that needs a large BAR and a way to flush the "
                     "host's writes; leave device_kernargs off",
                     {{"device", info().name}});
}

void* Driver::allocate(MemoryKind kind, size_t size) {
  if (kind == MemoryKind::device_kernarg) check_device_kernargs();
  const hsa_amd_memory_pool_t pool = kind == MemoryKind::host      ? agent_.host_pool
                                     : kind == MemoryKind::kernarg ? agent_.kernarg_pool
                                                                   : agent_.device_pool;
  void* memory = nullptr;
  const hsa_status_t status = api.hsa_amd_memory_pool_allocate(pool, size, 0, &memory);
  if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES || status == HSA_STATUS_ERROR_INVALID_ALLOCATION)
    throw runtime::out_of_memory_error(info(), kind, size);
  check(status, "hsa_amd_memory_pool_allocate");

  const hsa_agent_t users[] = {agent_.gpu, agent_.cpu};
  const hsa_status_t access =
      api.hsa_amd_agents_allow_access(kind == MemoryKind::device_kernarg ? 2 : 1, users, nullptr, memory);
  if (access != HSA_STATUS_SUCCESS) release(memory);
  check(access, "hsa_amd_agents_allow_access");
  return memory;
}

void Driver::release(void* memory) noexcept { api.hsa_amd_memory_pool_free(memory); }

void Driver::flush_kernargs(std::byte* end) noexcept {
  drain_stores();
  // A read over PCIe does not pass earlier writes, so reading back waits for them.
  if (agent_.hdp_flush) {
    *agent_.hdp_flush = 1;
    [[maybe_unused]] const uint32_t flushed = *agent_.hdp_flush;
    return;
  }
  volatile auto* const last = reinterpret_cast<volatile unsigned char*>(end) - 1;
  const unsigned char value = *last;
  *last = value;
  drain_stores();
  [[maybe_unused]] const unsigned char flushed = *last;
}

bool Driver::same_system(const runtime::Driver& other) const { return dynamic_cast<const Driver*>(&other) != nullptr; }

bool Driver::can_access(const runtime::Driver& owner) const {
  return static_cast<const Driver&>(owner).agent_.is_reachable_from(agent_.gpu);
}

void Driver::share(void* memory, std::span<runtime::Driver* const> users) {
  std::vector<hsa_agent_t> agents;
  for (const runtime::Driver* user : users) {
    const hsa_agent_t gpu = static_cast<const Driver*>(user)->agent_.gpu;
    if (std::none_of(agents.begin(), agents.end(), [&](hsa_agent_t known) { return known.handle == gpu.handle; }))
      agents.push_back(gpu);
  }
  AQLET_HSA(hsa_amd_agents_allow_access, static_cast<uint32_t>(agents.size()), agents.data(), nullptr, memory);
}

// Transfers.

void Driver::copy(CopyEnd destination, CopyEnd source, size_t size, SignalHandle after, SignalHandle done) {
  refuse_if_lost();
  const hsa_signal_t dependency{after};
  // One end must name the GPU, or ROCr would copy on a thread of its own.
  const hsa_agent_t from = source.on_host && !destination.on_host ? agent_.cpu : agent_.gpu;
  AQLET_HSA(hsa_amd_memory_async_copy, destination.address, destination.on_host ? agent_.cpu : agent_.gpu,
            source.address, from, size, after ? 1 : 0, after ? &dependency : nullptr, hsa_signal_t{done});
}

// ROCr's own blocking copy would wait for ever after a memory fault.
void Driver::copy_locked(CopyEnd destination, CopyEnd source, size_t size) {
  if (!transfer_done_) transfer_done_ = create_signal(0);
  store_signal(transfer_done_, 1);
  copy(destination, source, size, 0, transfer_done_);
  while (load_signal(transfer_done_) > 0) {
    refuse_if_lost();
    wait_signal(transfer_done_, 0, std::chrono::milliseconds(20));
  }
  if (load_signal(transfer_done_) < 0) check(HSA_STATUS_ERROR, "a copy engine");
}

void Driver::copy_now(CopyEnd destination, CopyEnd source, size_t size) {
  const std::lock_guard lock(transfer_mutex_);
  copy_locked(destination, source, size);
}

// Ordinary host memory goes through a pinned buffer. Pinning it in place is slower for small transfers, and fails for
// read-only pages.
template <class Step>
void Driver::staged(size_t size, Step&& step) {
  const std::lock_guard lock(transfer_mutex_);
  if (!staging_) staging_ = Driver::allocate(MemoryKind::host, kStagingBytes);
  for (size_t done = 0; done < size; done += kStagingBytes) step(done, std::min(kStagingBytes, size - done));
}

void Driver::write(void* device, const void* host, size_t size) {
  staged(size, [&](size_t offset, size_t count) {
    std::memcpy(staging_, static_cast<const char*>(host) + offset, count);
    copy_locked({static_cast<char*>(device) + offset, false}, {staging_, true}, count);
  });
}

void Driver::read(void* host, const void* device, size_t size) {
  staged(size, [&](size_t offset, size_t count) {
    copy_locked({staging_, true}, {static_cast<char*>(const_cast<void*>(device)) + offset, false}, count);
    std::memcpy(static_cast<char*>(host) + offset, staging_, count);
  });
}

void Driver::fill(void* device, uint32_t word, size_t words) {
  refuse_if_lost();
  AQLET_HSA(hsa_amd_memory_fill, device, word, words);
}

// Signals.

SignalHandle Driver::create_signal(int64_t value) {
  hsa_signal_t signal{};
  AQLET_HSA(hsa_signal_create, value, 0, nullptr, &signal);
  return signal.handle;
}

void Driver::destroy_signal(SignalHandle signal) noexcept { api.hsa_signal_destroy({signal}); }
int64_t Driver::load_signal(SignalHandle signal) noexcept { return api.hsa_signal_load_scacquire({signal}); }
void Driver::store_signal(SignalHandle signal, int64_t value) noexcept {
  api.hsa_signal_store_screlease({signal}, value);
}

void Driver::wait_signal(SignalHandle signal, int64_t value, std::chrono::nanoseconds slice) noexcept {
  api.hsa_signal_wait_scacquire({signal}, HSA_SIGNAL_CONDITION_LT, value + 1, system_->ticks(slice),
                                HSA_WAIT_STATE_BLOCKED);
}

void Driver::wait_signal_change(SignalHandle signal, int64_t value, std::chrono::nanoseconds slice) noexcept {
  api.hsa_signal_wait_scacquire({signal}, HSA_SIGNAL_CONDITION_NE, value, system_->ticks(slice),
                                HSA_WAIT_STATE_BLOCKED);
}

std::chrono::nanoseconds Driver::completion_time(SignalHandle signal) {
  hsa_amd_profiling_dispatch_time_t time{};
  AQLET_HSA(hsa_amd_profiling_get_dispatch_time, agent_.gpu, hsa_signal_t{signal}, &time);
  return system_->duration(time.end);
}

}  // namespace aqlet::hsa
