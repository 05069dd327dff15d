#include "driver.hpp"

#include <algorithm>
#include <array>

#include "aqlet/hip.hpp"
#include "bridge.hpp"
#include "runtime/context.hpp"
#include "runtime/process.hpp"
#include "support/access.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::hip {
namespace {

// For destructors, which have nobody to tell.
void quietly(int ordinal, const std::function<void()>& calls) noexcept {
  try {
    on_device(ordinal, calls);
  } catch (const std::exception&) {
    return;
  }
}

// HIP numbers only the GPUs that HIP_VISIBLE_DEVICES leaves it, so the two are matched by address.
size_t index_in_rocr(const hsa::System& system, std::string_view pci_address) {
  for (size_t index = 0; index < system.gpus.size(); ++index)
    if (hsa::Agent(system, index).info.pci_address == pci_address) return index;
  throw make_error(Errc::no_such_device, "HIP's device at {address} is not among the GPUs of {runtime}",
                   {{"address", pci_address}, {"runtime", system.path}});
}

}  // namespace

HipCode::~HipCode() {
  // HIP's streams may still be running it.
  if (module_)
    quietly(ordinal_, [this] {
      api().hipDeviceSynchronize();
      api().hipModuleUnload(module_);
    });
}

void* HipCode::function(const KernelInfo& kernel) const {
  const std::lock_guard lock(mutex_);
  void*& found = functions_[&kernel];
  if (!found) AQLET_HIP(hipModuleGetFunction, &found, module_, std::string(kernel.name).c_str());
  return found;
}

Driver::Driver(std::shared_ptr<hsa::System> system, size_t index, int ordinal)
    : hsa::Driver(std::move(system), index, {}), ordinal_(ordinal) {}

Driver::~Driver() {
  quietly(ordinal_, [this] {
    for (const auto& [stream, bridge] : bridges_) bridge->free_signals();
  });
}

Driver& Driver::of(const Device& device) {
  if (auto* driver = dynamic_cast<Driver*>(detail::Access::state(device)->context->driver.get())) return *driver;
  throw make_error(Errc::invalid_argument, "{device} was not opened through HIP; get it from aqlet::hip::device",
                   {{"device", device.info().name}});
}

void Driver::wait_for_others() {
  on_device(ordinal_, [] { check(api().hipDeviceSynchronize(), "hipDeviceSynchronize"); });
}

void* Driver::allocate(runtime::MemoryKind kind, size_t size) {
  if (kind != runtime::MemoryKind::device && kind != runtime::MemoryKind::host)
    return hsa::Driver::allocate(kind, size);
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
  if (is_hips) return quietly(ordinal_, [memory] { api().hipFree(memory); });
  hsa::Driver::release(memory);
}

std::unique_ptr<runtime::LoadedCode> Driver::load(const CodeObject& code) {
  const std::lock_guard lock(load_mutex_);
  const std::vector<uint64_t> before = loaded_copies(code);
  void* module = nullptr;
  // HIP 5 takes only v4. What it refuses can still run on our own queues.
  on_device(ordinal_, [&] {
    if (api().hipModuleLoadData(&module, code.image().data()) != 0) module = nullptr;
  });
  if (!module) return hsa::Driver::load(code);

  for (const uint64_t bias : loaded_copies(code))
    if (std::count(before.begin(), before.end(), bias) == 0)
      return std::make_unique<HipCode>(ordinal_, code, module, nullptr, bias);
  quietly(ordinal_, [module] { api().hipModuleUnload(module); });
  throw make_error(Errc::driver_error, "{runtime} took the code object, but ROCr does not list it",
                   {{"runtime", api().version}});
}

std::vector<uint64_t> Driver::loaded_copies(const CodeObject& code) const {
  struct Search {
    const Driver& driver;
    std::span<const std::byte> image;
    std::vector<uint64_t> biases;

    uint64_t ask(hsa_loaded_code_object_t loaded, hsa_ven_amd_loader_loaded_code_object_info_t attribute) const {
      uint64_t value = 0;
      driver.system().loader.hsa_ven_amd_loader_loaded_code_object_get_info(loaded, attribute, &value);
      return value;
    }
    void visit(hsa_loaded_code_object_t loaded) {
      if (ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT) != driver.agent().gpu.handle) return;
      // HIP works out an image's size from its headers, which can leave out padding at the end.
      const uint64_t size = ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE);
      const void* bytes =
          pointer_to(ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE));
      if (bytes && size != 0 && image.size() - size < 4096 && std::memcmp(bytes, image.data(), size) == 0)
        biases.push_back(ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA));
    }
  } search{*this, code.image(), {}};

  const auto each_executable = [](hsa_executable_t executable, void* data) {
    // ROCr 5 also visits the places of executables that have been destroyed.
    if (executable.handle == 0) return HSA_STATUS_SUCCESS;
    const auto each_object = [](hsa_executable_t, hsa_loaded_code_object_t loaded, void* inner) {
      static_cast<Search*>(inner)->visit(loaded);
      return HSA_STATUS_SUCCESS;
    };
    return static_cast<Search*>(data)->driver.system().loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(
        executable, each_object, data);
  };
  hsa::check(system().loader.hsa_ven_amd_loader_iterate_executables(each_executable, &search),
             "hsa_ven_amd_loader_iterate_executables");
  return search.biases;
}

BridgeState& Driver::bridge_to(StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  auto& bridge = bridges_[{stream, is_per_thread(stream) ? std::this_thread::get_id() : std::thread::id()}];
  if (!bridge) bridge = std::make_unique<BridgeState>(*this, stream);
  return *bridge;
}

void Driver::release_streams(const runtime::Health& failed) noexcept {
  const std::lock_guard lock(mutex_);
  for (const auto& [stream, bridge] : bridges_) bridge->release_sections(failed);
}

Device device(int ordinal) {
  static std::mutex mutex;
  static auto* const open = new std::map<int, std::weak_ptr<detail::DeviceState>>;
  runtime::check_not_forked();
  const std::lock_guard lock(mutex);
  if (auto state = (*open)[ordinal].lock()) return detail::Access::make<Device>(std::move(state));

  // HIP starts first, so that ROCr is the copy that HIP has loaded.
  std::array<char, 64> address{};
  on_device(ordinal, [&] { AQLET_HIP(hipDeviceGetPCIBusId, address.data(), address.size(), ordinal); });
  runtime::watch_process();
  const auto system = runtime::shared_instance<hsa::System>();
  Device opened =
      runtime::make_device(std::make_unique<Driver>(system, index_in_rocr(*system, address.data()), ordinal), {});
  (*open)[ordinal] = detail::Access::state(opened);
  return opened;
}

Device device_of(ihipStream_t* stream) {
  // The call below needs a HIP that has started and found a GPU.
  on_device(0, [] {});
  const int ordinal = api().hipGetStreamDeviceId(is_per_thread(stream) ? nullptr : stream);
  if (ordinal < 0)
    throw make_error(Errc::invalid_argument, "HIP does not know this stream; it may have been destroyed");
  return device(ordinal);
}

}  // namespace aqlet::hip
