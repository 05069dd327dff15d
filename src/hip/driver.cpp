#include "driver.hpp"

#include <algorithm>
#include <array>

#include "aqlet/hip.hpp"
#include "bridge.hpp"
#include "loaded_objects.hpp"
#include "runtime/context.hpp"
#include "runtime/process.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet::hip {
namespace {

// HIP may leave out GPUs that it does not support, so its devices and ROCr's are matched by address. Before 6.2 it
// gives every PCI function as 0, and the partitions of one card differ in nothing else.
hsa_agent_t gpu_at(const hsa::System& system, std::string_view address) {
  const std::string_view known = api().is_before(6, 2) ? address.substr(0, address.rfind('.')) : address;
  const auto matching = [&](std::vector<hsa_agent_t> gpus) {
    std::erase_if(gpus, [&](hsa_agent_t gpu) { return !hsa::pci_address_of(gpu).starts_with(known); });
    return gpus;
  };
  std::vector<hsa_agent_t> gpus = matching(system.gpus);
  if (gpus.size() > 1) gpus = matching(system.visible_gpus());
  if (gpus.size() == 1) return gpus[0];
  throw make_error(Errc::no_such_device,
                   gpus.empty() ? "HIP's device at {address} is not among the GPUs of {runtime}"
                                : "{count} GPUs are at {address}, and {hip} does not say which of them it means; leave "
                                  "one in HIP_VISIBLE_DEVICES, or use HIP 6.2 or later",
                   {{"address", known}, {"runtime", system.path}, {"hip", api().version}, {"count", gpus.size()}});
}

[[noreturn]] void end_process(const Error& error) noexcept {
  runtime::Output::complain("error[" + std::string(to_string(error.code())) + "]: " + error.what() +
                            "; a HIP stream waits for this work, and HIP cannot report its failure, so the process "
                            "ends (StreamOptions::recover lets the stream go on)");
  std::abort();
}

// Only another thread can ask the queue which kernels were in flight: this one may hold the queue's locks.
void end_process_soon(const std::weak_ptr<detail::QueueCore>& queue, const Error& error) noexcept try {
  runtime::start_thread("aqlet-failure", [queue, error] {
    const auto failed = queue.lock();
    if (failed) failed->update();
    end_process(failed ? *failed->health()->failure() : error);
  }).detach();
} catch (const std::exception&) {
  end_process(error);
}

}  // namespace

HipCode::~HipCode() {
  // HIP's streams may still be running it.
  if (module_)
    quietly_on_device(ordinal_, [this] {
      wait_for_streams();
      api().hipModuleUnload(module_);
    });
}

void* HipCode::function(const KernelInfo& kernel) const {
  const std::lock_guard lock(mutex_);
  void*& found = functions_[&kernel];
  if (!found) AQLET_HIP(hipModuleGetFunction, &found, module_, std::string(kernel.name).c_str());
  return found;
}

Driver::Driver(std::shared_ptr<hsa::System> system, hsa_agent_t gpu, int ordinal)
    : hsa::Driver(std::move(system), gpu, static_cast<size_t>(ordinal), {}), ordinal_(ordinal) {}

Driver::~Driver() {
  quietly_on_device(ordinal_, [this] {
    for (const auto& [stream, bridge] : bridges_) bridge->free_signals();
  });
}

Driver& Driver::of(const Device& device) {
  if (auto* driver = dynamic_cast<Driver*>(detail::Access::state(device)->context->driver.get())) return *driver;
  throw make_error(Errc::invalid_argument, "{device} was not opened through HIP; get it from aqlet::hip::device",
                   {{"device", device.info().name}});
}

void Driver::wait_for_others() { on_device(ordinal_, wait_for_streams); }

// hipDeviceEnablePeerAccess opens all of a device's memory, and hipHostMalloc's is open to every GPU.
std::vector<runtime::GpuId> Driver::other_users(const void* memory) const {
  std::vector<runtime::GpuId> users;
  if (system().gpus.size() == 1) return users;
  for (const hsa_agent_t agent : agents_with_access(memory)) users.push_back(agent.handle);
  return users;
}

void* Driver::obtain(runtime::MemoryKind kind, size_t size) {
  if (kind != runtime::MemoryKind::device && kind != runtime::MemoryKind::host) return hsa::Driver::obtain(kind, size);
  void* memory = nullptr;
  on_device(ordinal_, [&] {
    const Status status = kind == runtime::MemoryKind::host ? api().hipHostMalloc(&memory, size, kCoherentHostMemory)
                                                            : api().hipMalloc(&memory, size);
    if (status == kOutOfMemory) throw runtime::out_of_memory_error(info(), kind, size);
    check(status, "hipMalloc");
  });
  const std::lock_guard lock(mutex_);
  from_hip_.insert(memory);
  return memory;
}

void Driver::release(void* memory) noexcept {
  std::unique_lock lock(mutex_);
  const bool is_hips = from_hip_.erase(memory) != 0;
  lock.unlock();
  // hipFree waits for HIP's streams, as the runtime has waited for our queues.
  if (is_hips) return quietly_on_device(ordinal_, [memory] { api().hipFree(memory); });
  hsa::Driver::release(memory);
}

std::unique_ptr<runtime::LoadedCode> Driver::load(const CodeObject& code) {
  const std::lock_guard lock(load_mutex_);
  // HIP gives ROCr the image as it is. If another thread loads the very same bytes meanwhile, a copy tells ours apart.
  for (const bool copies : {false, true}) {
    const CodeObject image = copies ? File::from_memory(code.image()).code_objects()[0] : code;
    const LoadMark mark;
    void* module = nullptr;
    // HIP 5 takes only v4. What it refuses can still run on our own queues.
    on_device(ordinal_, [&] {
      if (api().hipModuleLoadData(&module, image.image().data()) != 0) module = nullptr;
    });
    if (!module) return hsa::Driver::load(code);

    std::vector<LoadedObject> added = loaded_since(*this, mark);
    if (added.size() > 1)
      std::erase_if(added, [&](const LoadedObject& loaded) { return loaded.storage.data() != image.image().data(); });
    if (added.size() == 1) return std::make_unique<HipCode>(ordinal_, image, module, nullptr, added[0].bias);
    quietly_on_device(ordinal_, [module] { api().hipModuleUnload(module); });
  }
  throw make_error(Errc::driver_error, "{runtime} took the code object, but ROCr does not list it",
                   {{"runtime", api().version}});
}

BridgeState& Driver::bridge_to(StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  auto& bridge = bridges_[{stream, is_per_thread(stream) ? std::this_thread::get_id() : std::thread::id()}];
  if (!bridge) bridge = std::make_unique<BridgeState>(*this, stream);
  return *bridge;
}

void Driver::watch(detail::QueueCore& queue, bool recover) {
  runtime::Health& health = *queue.health();
  health.on_failure([this, &health, weak = queue.weak_from_this(), recover](const Error& error) {
    const std::lock_guard lock(mutex_);
    const auto waits = [&](const auto& entry) { return entry.second->waits_for(health); };
    // HIP hears of a memory fault or a reset by itself.
    if (!recover && !hsa::is_lost() && std::ranges::any_of(bridges_, waits)) return end_process_soon(weak, error);
    for (const auto& [stream, bridge] : bridges_) bridge->release_sections(health);
  });
}

Device device(int ordinal) {
  return runtime::open_once("hip:" + std::to_string(ordinal), [&] {
    // HIP starts first, so that ROCr is the copy that HIP has loaded.
    std::array<char, 64> address{};
    on_device(ordinal, [&] { AQLET_HIP(hipDeviceGetPCIBusId, address.data(), address.size(), ordinal); });
    runtime::watch_exit();
    const auto system = runtime::shared_instance<hsa::System>();
    return runtime::make_device(std::make_unique<Driver>(system, gpu_at(*system, address.data()), ordinal), {});
  });
}

int ordinal_of(StreamHandle stream) {
  runtime::check_not_forked();
  // The call below needs a HIP that has found a GPU, and a thread that has used it.
  thread_local bool has_used_hip = false;
  if (!has_used_hip) on_device(0, [] {});
  has_used_hip = true;
  const int ordinal = api().hipGetStreamDeviceId(is_per_thread(stream) ? nullptr : without_legacy(stream));
  if (ordinal < 0)
    throw make_error(Errc::invalid_argument, "HIP does not know this stream; it may have been destroyed");
  return ordinal;
}

Device device_of(ihipStream_t* stream) { return device(ordinal_of(stream)); }

}  // namespace aqlet::hip
