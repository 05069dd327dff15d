// What stands behind the public CodeObject and File. Thread-safe: each part is worked out once, when first asked for.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "aqlet/file.hpp"
#include "object/containers.hpp"
#include "object/elf_image.hpp"

namespace aqlet::detail {

class CodeObjectState {
 public:
  // Adds what side files know to the kernels, before anybody sees them.
  using Amendment = std::function<void(std::vector<KernelInfo>&)>;

  CodeObjectState(std::string file_name, object::Entry entry, Amendment amend = {});

  const std::string& file_name() const { return file_name_; }
  const Target& target() const { return *entry_.target; }
  size_t bundle() const { return entry_.bundle; }

  const object::ElfImage& image();
  std::span<const KernelInfo> kernels();
  // By name or descriptor symbol; null if there is none.
  const KernelInfo* find(std::string_view name);
  std::optional<object::Symbol> find_variable(std::string_view name);

 private:
  const std::string file_name_;
  object::Entry entry_;
  const Amendment amend_;

  std::recursive_mutex mutex_;
  std::optional<object::ElfImage> image_;
  std::optional<std::vector<KernelInfo>> kernels_;
  std::unordered_map<std::string_view, const KernelInfo*> by_name_;
};

struct FileState {
  std::string name;
  std::vector<CodeObject> code_objects;
  // The IDs of bundle entries that are not AMDGPU machine code.
  std::vector<std::string> foreign;
};

}  // namespace aqlet::detail
