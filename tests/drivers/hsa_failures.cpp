// Usage: hsa_failures RUNTIME.hsaco
// Does a little of everything on gpu:0, again and again, with each HSA call that can fail failing in turn. Every round
// must end in a result or an aqlet::Error, and must give back all that it took from ROCr.
#include <iostream>
#include <map>
#include <set>

#include "drivers/hsa/driver.hpp"
#include "runtime/context.hpp"
#include "runtime/process.hpp"

namespace aqlet {
namespace {

long g_calls = 0, g_failing_call = 0;
std::map<std::string_view, long> g_successes;
std::set<std::string_view> g_failed;

// What gives something back cannot be retried, so it is counted and never failed.
const std::map<std::string_view, std::string_view> kGivesBack = {
    {"hsa_shut_down", "hsa_init"},
    {"hsa_queue_destroy", "hsa_queue_create"},
    {"hsa_signal_destroy", "hsa_amd_signal_create"},
    {"hsa_amd_memory_pool_free", "hsa_amd_memory_pool_allocate"},
    {"hsa_executable_destroy", "hsa_executable_create_alt"},
    {"hsa_code_object_reader_destroy", "hsa_code_object_reader_create_from_memory"}};

// `Tag` gives each function statics of its own.
template <class Tag, class Result, class... Parameters>
void wrap(Result (*&function)(Parameters...), std::string_view function_name, Tag) {
  if constexpr (std::is_same_v<Result, hsa_status_t>) {
    static const auto real = function;
    static const std::string_view name = function_name;
    function = [](Parameters... parameters) {
      if (!kGivesBack.contains(name) && name != "hsa_status_string" && name != "hsa_queue_inactivate" &&
          ++g_calls == g_failing_call) {
        g_failed.insert(name);
        return g_calls % 2 ? HSA_STATUS_ERROR : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
      }
      const hsa_status_t status = real(parameters...);
      g_successes[name] += status == HSA_STATUS_SUCCESS;
      return status;
    };
  }
}

uint32_t do_everything(const File& file) {
  const auto system = runtime::shared_instance<hsa::System>();
  const Device device =
      runtime::make_device(std::make_unique<hsa::Driver>(system, system->visible_gpu(0), 0, DeviceOptions()), {});
  const Kernel add = device.load(file).kernel("add");
  const auto value = device.zeros<uint32_t>(1), other = device.upload(std::array<uint32_t, 1>{1});
  const Queue queue = device.queue({.slots = 64, .kernarg_bytes = 4096, .device_kernargs = true});
  const Event start = queue.mark();
  queue.copy(value, other);
  queue.launch(add, {.groups = 1, .block = 1}, value, 41);
  queue.mark().since(start);
  return value.download()[0];
}

int run(const char* path) {
  const File file = File::open(path);
  hsa::load_api();
  // Starting ROCr anew for each of a hundred rounds would take most of the time.
  hsa::api.hsa_init();
#define AQLET_WRAP(name) wrap(hsa::api.name, #name, [] {});
  AQLET_HSA_FUNCTIONS(AQLET_WRAP)

  long errors = 0;
  do {
    g_calls = 0;
    ++g_failing_call;
    try {
      if (const uint32_t result = do_everything(file); result != 42)
        throw std::logic_error("the result is " + std::to_string(result));
    } catch (const Error&) {
      ++errors;
    }
    for (const auto& [gives, takes] : kGivesBack)
      if (g_successes[gives] != g_successes[takes])
        throw std::logic_error(std::string(takes) + " leaks when call " + std::to_string(g_failing_call) + " fails");
  } while (g_calls >= g_failing_call);
  std::cout << g_failing_call - 1 << " calls of " << g_failed.size() << " functions failed in turn, giving " << errors
            << " errors\n";
  return 0;
}

}  // namespace
}  // namespace aqlet

int main(int count, char** words) { return count == 2 ? aqlet::run(words[1]) : 2; }
