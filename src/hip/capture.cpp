#include "capture.hpp"

#include <map>

#include "driver.hpp"
#include "runtime/kernel_state.hpp"
#include "runtime/memory.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet::hip {
namespace {

constexpr Status kImplicitCapture = 906;
constexpr unsigned kNoDestructorSync = 1, kMoveToGraph = 1;

// What a graph keeps for one launch. It is listed for as long as it lives.
class Captured {
 public:
  Captured(const Kernel& launched, const void* function, std::span<const std::byte> kernargs)
      : kernel(launched), buffers(runtime::allocations_named_in(kernargs)) {
    const std::lock_guard lock(mutex());
    entry_ = all().emplace(function, &kernel);
  }
  Captured(const Captured&) = delete;
  Captured& operator=(const Captured&) = delete;
  ~Captured() {
    const std::lock_guard lock(mutex());
    all().erase(entry_);
  }

  static std::optional<Kernel> find(const void* function) {
    const std::lock_guard lock(mutex());
    const auto found = all().find(function);
    return found == all().end() ? std::nullopt : std::optional(*found->second);
  }

  const Kernel kernel;
  const std::vector<std::shared_ptr<detail::Allocation>> buffers;

 private:
  using List = std::multimap<const void*, const Kernel*>;
  static std::mutex& mutex() {
    static std::mutex mutex;
    return mutex;
  }
  // Never destroyed: a graph may end during exit.
  static List& all() {
    static List* const list = new List;
    return *list;
  }

  List::iterator entry_;
};

// HIP forbids its own calls in a user object's destructor, and dropping a buffer makes some.
void drop_on_another_thread(void* captured) noexcept try {
  if (!runtime::may_clean_up()) return runtime::keep_for_ever(captured);
  runtime::start_thread("aqlet-graph", [captured] {
    runtime::before_exit([&] { delete static_cast<Captured*>(captured); });
  }).detach();
} catch (const std::exception&) {
  runtime::keep_for_ever(captured);
}

// HIP 5.2 tells nobody of a graph's end.
void keep_until_exit(const Captured& captured) {
  static std::mutex mutex;
  static auto* const kernels = new std::map<const void*, Kernel>;
  static auto* const buffers = new std::set<std::shared_ptr<detail::Allocation>>;
  const std::lock_guard lock(mutex);
  kernels->try_emplace(detail::Access::state(captured.kernel).get(), captured.kernel);
  buffers->insert(captured.buffers.begin(), captured.buffers.end());
}

}  // namespace

bool is_capturing(StreamHandle stream) {
  int status = 0;
  return api().hipStreamIsCapturing(stream, &status) == kImplicitCapture || status != 0;
}

void keep_with_graph(StreamHandle stream, const Kernel& kernel, std::span<const std::byte> kernargs) {
  const auto& code = static_cast<const HipCode&>(*detail::Access::state(kernel)->code);
  // Before 5.4, HIP runs a module launch during capture instead of recording it.
  if (api().is_before(5, 4) && !code.host_function())
    throw make_error(Errc::unsupported,
                     "{runtime} cannot capture kernel '{kernel}' into a graph, because it comes from a code object; "
                     "use HIP 5.4 or later, or one of the program's own __global__ functions",
                     {{"kernel", kernel.info().name}, {"runtime", api().version}});
  const void* const function = code.host_function() ? code.host_function() : code.function(kernel.info());
  auto captured = std::make_unique<Captured>(kernel, function, kernargs);
  if (!api().hipUserObjectCreate) return keep_until_exit(*captured);

  int status = 0;
  void *graph = nullptr, *object = nullptr;
  AQLET_HIP(hipStreamGetCaptureInfo_v2, stream, &status, nullptr, &graph, nullptr, nullptr);
  // The capture has been spoilt, so the launch will fail.
  if (!graph) return;
  AQLET_HIP(hipUserObjectCreate, &object, captured.release(), drop_on_another_thread, 1, kNoDestructorSync);
  AQLET_HIP(hipGraphRetainUserObject, graph, object, 1, kMoveToGraph);
}

std::optional<Kernel> captured_kernel(const void* function) { return Captured::find(function); }

// HIP 5 lets a thread wait for a stream that is being captured, and read what has not been computed yet.
bool can_guard(StreamHandle stream) { return stream && !api().is_before(6); }

void begin_guard(StreamHandle stream) { AQLET_HIP(hipStreamBeginCapture, stream, kRelaxedCapture); }

bool end_guard(StreamHandle stream) {
  void* graph = nullptr;
  size_t nodes = 0;
  if (api().hipStreamEndCapture(stream, &graph) != 0) {
    // HIP 6 leaves a stream unusable after a spoilt capture, until another one has ended well.
    if (api().hipStreamBeginCapture(stream, kRelaxedCapture) == 0 && api().hipStreamEndCapture(stream, &graph) == 0)
      api().hipGraphDestroy(graph);
    return false;
  }
  api().hipGraphGetNodes(graph, nullptr, &nodes);
  api().hipGraphDestroy(graph);
  return nodes == 0;
}

}  // namespace aqlet::hip
