// An HSA tool that, like rocprofv3, learns of packets only from the calls that move a queue's write index. It
// also counts how often two threads are in the calls in which ROCr may make a queue.
#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

namespace {

std::mutex g_mutex;
std::map<const void*, uint64_t> g_counted;
decltype(&hsa_queue_store_write_index_relaxed) g_store;
std::atomic<uint64_t> g_inside = 0, g_overlaps = 0;

// Each function has a type of its own, and so an `original` of its own.
template <class... Args>
void count_overlaps(hsa_status_t (*&entry)(Args...)) {
  static const auto original = entry;
  entry = [](Args... args) {
    g_overlaps += g_inside++;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const hsa_status_t status = original(args...);
    --g_inside;
    return status;
  };
}

}  // namespace

extern "C" [[gnu::visibility("default")]] bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  g_store = table->core_->hsa_queue_store_write_index_relaxed_fn;
  table->core_->hsa_queue_store_write_index_relaxed_fn = [](const hsa_queue_t* queue, uint64_t index) {
    const std::lock_guard lock(g_mutex);
    g_counted[queue] = index;
    g_store(queue, index);
  };
  count_overlaps(table->core_->hsa_queue_create_fn);
  count_overlaps(table->core_->hsa_executable_freeze_fn);
  count_overlaps(table->amd_ext_->hsa_amd_memory_async_copy_fn);
  count_overlaps(table->amd_ext_->hsa_amd_memory_fill_fn);
  return true;
}

extern "C" [[gnu::visibility("default")]] uint64_t counted_overlaps() { return g_overlaps; }

extern "C" [[gnu::visibility("default")]] uint64_t counted_packets(const void* queue) {
  const std::lock_guard lock(g_mutex);
  return g_counted[queue];
}
