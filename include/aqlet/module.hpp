// Code on a device. These are shared handles that any thread may use; a Kernel keeps its Module, and the code is
// unloaded only after the last handle is gone and the work that has been submitted so far has finished.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "aqlet/args.hpp"
#include "aqlet/error.hpp"
#include "aqlet/export.h"
#include "aqlet/file.hpp"
#include "aqlet/launch.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/plan.hpp"

namespace aqlet {

namespace detail {
struct KernelState;
class ModuleState;
}  // namespace detail

class AQLET_API Kernel {
 public:
  const KernelInfo& info() const noexcept;
  // The device's, for occupancy() and its kin.
  const Target& target() const noexcept;

  // The variable in this kernel's own code object, where a library has a copy of it for each translation unit. Takes
  // the names that Module::global takes.
  Memory global(std::string_view name) const;

  // The error that this launch would be refused with, if any. It launches nothing.
  std::optional<Error> check(const Launch& launch, const Args& args) const;
  // The error for the grid, the block, `extern __shared__` and the stack alone.
  std::optional<Error> check(const Launch& launch) const;
  // What this launch would send.
  LaunchPlan plan(const Launch& launch, const Args& args) const;

 private:
  friend struct detail::Access;
  Kernel(std::shared_ptr<const detail::KernelState> state, detail::ModuleState* module, size_t code_object)
      : state_(std::move(state)), module_(module), code_object_(code_object) {}
  // It shares the ownership of the module.
  std::shared_ptr<const detail::KernelState> state_;
  detail::ModuleState* module_;
  size_t code_object_;
};

// The code objects of one file that fit one device. In a library with several bundles, each is loaded, and its init
// kernels are run, when one of its kernels or globals is first asked for. The module has its own copy of them all, so
// the file may change.
class AQLET_API Module {
 public:
  const File& file() const noexcept;

  // Takes the names that File::kernel takes. Keep the result: a look-up is far dearer than a launch.
  Kernel kernel(std::string_view name) const;
  // A __device__, __constant__ or __managed__ variable, by its symbol or its name in the source. Throws no_such_symbol,
  // also if several translation units have a copy: ask the kernel then, or pick the copy in bundle N with NAME@N.
  Memory global(std::string_view name) const;

 private:
  friend struct detail::Access;
  explicit Module(std::shared_ptr<detail::ModuleState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace aqlet
