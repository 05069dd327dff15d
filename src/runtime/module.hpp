// What stands behind Module and Kernel. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "object/lookup.hpp"
#include "runtime/kernel_state.hpp"

namespace aqlet::detail {

// The types that a caller has stated for a kernel, if any.
using StatedTypes = std::optional<std::span<const ArgType>>;

// One code object on one device, from its init kernels to its fini kernels.
class Program {
 public:
  Program(std::shared_ptr<runtime::Context> context, CodeObject code, std::unique_ptr<runtime::LoadedCode> loaded);
  ~Program();

  // Call it before the program is released after the work. A launch that has finished need not have released what it
  // wrote, and the fini kernels read that from a queue of their own.
  void fence_for_fini() const noexcept;

  std::span<std::byte> storage_of(const object::Variable& variable) const;
  // Not thread-safe. The result lives as long as the program.
  const KernelState& kernel(const KernelInfo& info, StatedTypes stated = {});

 private:
  // Where an address of the code object lies on the device.
  std::byte* place_of(uint64_t address) const { return pointer_to<std::byte>(loaded_->load_bias() + address); }
  void fill_in_variables() const;
  // Those whose work the fini kernels follow: none if aqlet has no such kernel to run.
  std::vector<std::shared_ptr<QueueCore>> queues_before_fini() const noexcept;
  void run_all(KernelRole role, Timeout timeout);

  const std::shared_ptr<runtime::Context> context_;
  const CodeObject code_;
  const std::unique_ptr<runtime::LoadedCode> loaded_;
  std::map<std::pair<const KernelInfo*, std::vector<uint64_t>>, KernelState> kernels_;
};

class ModuleState {
 public:
  // `loaded` is for a file of one code object that somebody else has put on the device.
  ModuleState(std::shared_ptr<DeviceState> device, File file, std::unique_ptr<runtime::LoadedCode> loaded = {});
  ~ModuleState();

  const std::shared_ptr<DeviceState>& device() const { return device_; }
  const File& file() const { return file_; }
  // In the order in which Found::code_object counts them.
  std::span<const CodeObject> code_objects() const { return code_objects_; }

  // These load the code object. Their results live as long as the module.
  const KernelState& kernel(object::Found<KernelInfo> found, StatedTypes stated = {});
  std::span<std::byte> storage_of(object::Found<object::Variable> found);

 private:
  Program& program(size_t index);

  const std::shared_ptr<DeviceState> device_;
  const File file_;
  const std::vector<CodeObject> code_objects_;
  std::mutex mutex_;
  // Null until it is needed. ROCr refuses a name twice in one executable, and names repeat across bundles.
  std::vector<std::shared_ptr<Program>> programs_;
};

}  // namespace aqlet::detail
