// What stands behind the public CodeObject and File. Thread-safe: each part is worked out once, when first asked for,
// and lives as long as the code object. Nothing that it hands out points into a mapped file.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "aqlet/file.hpp"
#include "object/containers.hpp"
#include "object/elf_image.hpp"
#include "object/metadata.hpp"
#include "object/name_index.hpp"
#include "object/triton.hpp"
#include "object/variables.hpp"

namespace aqlet::detail {

class CodeObjectState {
 public:
  CodeObjectState(std::string file_name, object::Entry entry, std::shared_ptr<const object::TritonKernel> triton = {});

  const std::string& file_name() const { return file_name_; }
  const Target& target() const { return *entry_.target; }
  size_t bundle() const { return entry_.bundle; }

  // Copies what the code object still needs from its file, without unpacking or parsing it.
  void detach();

  unsigned version();
  // Detaches the code object.
  const object::ElfImage& image();
  const object::Metadata& metadata();
  std::span<const KernelInfo> kernels() { return metadata().kernels; }
  std::span<const object::PrintfFormat> printf_formats() { return metadata().printf_formats; }
  std::span<const object::Variable> variables();

  // By name or descriptor symbol; null if there is none.
  const KernelInfo* find(std::string_view name);
  // Positions in kernels().
  std::span<const uint32_t> kernels_called(const object::Name& name);
  // Positions in variables(). A variable whose symbol is the name hides the others.
  std::span<const uint32_t> variables_called(const object::Name& name);

 private:
  // The result may lie in the mapped file, so it is used only under the lock.
  const object::ElfImage& current_image();

  const std::string file_name_;
  object::Entry entry_;
  const std::shared_ptr<const object::TritonKernel> triton_;

  std::recursive_mutex mutex_;
  std::optional<object::ElfImage> image_;
  unsigned version_ = 0;
  std::optional<object::Metadata> metadata_;
  std::optional<std::vector<object::Variable>> variables_;
  std::optional<object::NameIndex> kernel_names_, descriptor_names_, variable_names_;
};

struct FileState {
  std::string name;
  std::vector<CodeObject> code_objects;
  // The IDs of bundle entries that are not AMDGPU machine code.
  std::vector<std::string> foreign;
};

}  // namespace aqlet::detail
