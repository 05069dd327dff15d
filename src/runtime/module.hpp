// What stands behind Module and Kernel. Thread-safe.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/queue_core.hpp"

namespace aqlet::detail {

// One code object on one device, from its init kernels to its fini kernels.
class Program {
 public:
  Program(std::shared_ptr<runtime::Context> context, CodeObject code, std::unique_ptr<runtime::LoadedCode> loaded);
  ~Program();

  uint64_t load_bias() const { return loaded_->load_bias(); }
  // Not thread-safe. The result lives as long as the program.
  const KernelState& kernel(const KernelInfo& info);

 private:
  void run_all(KernelRole role, Timeout timeout);

  const std::shared_ptr<runtime::Context> context_;
  const CodeObject code_;
  const std::unique_ptr<runtime::LoadedCode> loaded_;
  std::unordered_map<const KernelInfo*, KernelState> kernels_;
};

class ModuleState {
 public:
  // `loaded` is for a file of one code object that somebody else has put on the device.
  ModuleState(std::shared_ptr<DeviceState> device, File file, std::unique_ptr<runtime::LoadedCode> loaded = {});
  ~ModuleState();

  const std::shared_ptr<DeviceState>& device() const { return device_; }
  const File& file() const { return file_; }
  const KernelState& kernel(std::string_view name);
  std::span<std::byte> global(std::string_view name);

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
