// An HSA tool that, like rocprofv3, learns of packets only from the calls that move a queue's write index.
#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>

#include <map>
#include <mutex>

namespace {

std::mutex g_mutex;
std::map<const void*, uint64_t> g_counted;
decltype(&hsa_queue_store_write_index_relaxed) g_store;

}  // namespace

extern "C" [[gnu::visibility("default")]] bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  g_store = table->core_->hsa_queue_store_write_index_relaxed_fn;
  table->core_->hsa_queue_store_write_index_relaxed_fn = [](const hsa_queue_t* queue, uint64_t index) {
    const std::lock_guard lock(g_mutex);
    g_counted[queue] = index;
    g_store(queue, index);
  };
  return true;
}

extern "C" [[gnu::visibility("default")]] uint64_t counted_packets(const void* queue) {
  const std::lock_guard lock(g_mutex);
  return g_counted[queue];
}
