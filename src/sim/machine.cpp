#include "sim/machine.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "abi/target.hpp"
#include "sim/check/host_stack.hpp"
#include "sim/check/leaks.hpp"
#include "sim/check/missing_instructions.hpp"
#include "sim/device/software_gpu.hpp"
#include "support/error.hpp"

namespace aqlet::sim {
namespace {

const abi::Processor& simulated_processor(std::string_view name) {
  return abi::processor_of(abi::simulated_target(name));
}

unsigned usable_cores() {
  cpu_set_t cores;
  const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
  return std::max<unsigned>(known ? CPU_COUNT(&cores) : std::thread::hardware_concurrency(), 1);
}

class SoftwareMachine final : public Machine {
 public:
  void map(const Mapping& mapping) override { memory_.map(mapping); }
  void set_access(uint64_t address, uint64_t gpus) override { memory_.set_access(address, gpus); }
  void unmap(uint64_t address) override { order_.shadow.reset(address, memory_.unmap(address)); }

  void note_allocation(uint64_t address, uint64_t size, uint64_t guard_before, uint64_t guard_after) override {
    memory_.note_allocation(address, size, guard_before, guard_after, std::make_shared<HostStack>());
    order_.shadow.reset(address, size);
  }
  void note_freed(uint64_t address) override {
    memory_.note_freed(address, std::make_shared<HostStack>());
    order_.shadow.reset(address, memory_.buffer_at(address).size);
  }
  void forget_allocation(uint64_t address) override { memory_.forget_allocation(address); }
  std::vector<Error> leaks(std::span<const uint64_t> addresses) const override {
    return describe_leaks(memory_, addresses);
  }

  void note_device_memory(uint64_t address, uint64_t size, Freshness freshness) override {
    memory_.note_device_memory(address, size, freshness);
  }
  void note_transfer(uint64_t destination, uint64_t source, uint64_t size) override {
    memory_.unwritten().note_transfer(destination, source, size);
  }

  void follow_signal(uint64_t signal, int64_t value) override { order_.follow_signal(signal, value); }
  void forget_signal(uint64_t signal) override { order_.forget_signal(signal); }
  void note_signal_store(uint64_t signal, int64_t value) override { order_.note_signal_store(signal, value); }
  void note_signal_seen(uint64_t signal, int64_t value) override { order_.note_signal_seen(signal, value); }
  void note_host_write(uint64_t address, uint64_t size) override { order_.note_host_write(address, size); }

  void add_code(uint64_t load_bias, std::span<const std::byte> image) override { code_.add(load_bias, image); }
  void remove_code(uint64_t load_bias) override {
    code_.remove(load_bias);
    order_.history.forget_code(load_bias);
  }

  std::unique_ptr<Gpu> add_gpu(const GpuOptions& options) override {
    const abi::Processor& processor = simulated_processor(options.processor);
    if (options.index >= 64)
      throw make_error(Errc::invalid_argument, "a machine has 64 GPUs at most, so none is number {index}",
                       {{"index", options.index}});
    GpuOptions settled = options;
    if (settled.threads == 0) settled.threads = usable_cores();
    if (needs_order(options.checks) && !options.retire_only) order_.turn_on();
    return std::make_unique<SoftwareGpu>(settled, processor, fault_named(options.fault), memory_, code_, order_,
                                         checkers_);
  }

  std::vector<MissingInstruction> missing_instructions(std::span<const std::byte> image,
                                                       std::string_view processor) override {
    return find_missing_instructions(image, simulated_processor(processor));
  }

  std::vector<std::string> faults() const override {
    std::vector<std::string> names;
    for (const auto& [name, fault] : kFaultNames) names.emplace_back(name);
    return names;
  }

 private:
  Fault fault_named(std::string_view wanted) const {
    if (wanted.empty()) return Fault::none;
    if (wanted.starts_with(kResetAt) && wanted != kResetAt) return Fault::reset;
    for (const auto& [name, fault] : kFaultNames)
      if (name == wanted) return fault;
    throw make_error(Errc::invalid_argument, "there is no fault '{fault}' to plant; there are {faults}",
                     {{"fault", wanted}, {"faults", fmt::format("{}", fmt::join(faults(), ", "))}});
  }

  AddressSpace memory_;
  LoadedCode code_;
  Order order_;
  MachineCheckers checkers_;
};

}  // namespace

Machine* aqlet_sim_create_machine(uint32_t interface_version) {
  return interface_version == kInterfaceVersion ? new SoftwareMachine : nullptr;
}

}  // namespace aqlet::sim
