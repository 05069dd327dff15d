// Reads code objects, alone or in any container. It needs no device.
//
// File and CodeObject are shared handles to immutable data: copies are cheap, any thread may use them, and a CodeObject
// outlives its File. A code object is unpacked and parsed only when something is asked of it, so every method of
// CodeObject but target() and bundle() can throw bad_file or limit_exceeded.
//
// What has been returned or loaded no longer depends on the file. A large file is mapped and read later; if it has been
// rewritten in place by then, the call throws bad_file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/export.h"
#include "aqlet/kernel_info.hpp"
#include "aqlet/target.hpp"

namespace aqlet {

namespace detail {
class CodeObjectState;
struct FileState;
struct Access;
}  // namespace detail

class AQLET_API CodeObject {
 public:
  const Target& target() const noexcept;
  // Which of the file's bundles holds it. A library has one for each translation unit, and names can repeat.
  size_t bundle() const noexcept;

  // The code object version, from 3 to 6.
  unsigned version() const;
  // The ELF image.
  std::span<const std::byte> image() const;
  std::span<const KernelInfo> kernels() const;

 private:
  friend struct detail::Access;
  explicit CodeObject(std::shared_ptr<detail::CodeObjectState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::CodeObjectState> state_;
};

class AQLET_API File {
 public:
  // Takes a code object, a plain or compressed offload bundle, a host library, executable or object with a
  // .hip_fatbin section, or Triton's NAME.json or NAME.hsaco. The content decides, not the name.
  static File open(const std::filesystem::path& path);
  // Copies the bytes. `name` is for messages.
  static File from_memory(std::span<const std::byte> bytes, std::string_view name = "<memory>");
  // Does not copy: the bytes must outlive the file and every code object, module and kernel that comes from it.
  static File borrow(std::span<const std::byte> bytes, std::string_view name = "<memory>");
  // A file of just this code object.
  explicit File(const CodeObject& code_object);

  const std::string& name() const noexcept;
  // Never empty.
  std::span<const CodeObject> code_objects() const noexcept;
  // The best fit for `device` from each bundle. Throws no_matching_target rather than return none.
  std::vector<CodeObject> code_objects(const Target& device) const;

  // Takes the name, the descriptor's symbol, or the name in the source with or without its parameters. NAME@N picks the
  // copy in bundle N; otherwise the first copy of a kernel with external linkage stands for all. Throws no_such_kernel,
  // with the nearest names or with the kernels that share this one.
  const KernelInfo& kernel(std::string_view name, const Target& device) const;

 private:
  friend struct detail::Access;
  explicit File(std::shared_ptr<const detail::FileState> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::FileState> state_;
};

}  // namespace aqlet
