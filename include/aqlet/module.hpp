// Code on a device. These are shared handles that any thread may use; a Kernel keeps its Module, and the code is
// unloaded only after the last handle is gone and the work that has been submitted so far has finished.
#pragma once

#include <memory>
#include <optional>
#include <span>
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
struct QuickKernel;
struct HasTypes {};
}  // namespace detail

template <class Signature>
class TypedKernel;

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

  // The same kernel, with the types of these values as its parameters', for a caller that learns them at run time.
  // Throws as TypedKernel's constructor does.
  Kernel with_types_of(std::span<const Arg> examples) const;
  Kernel with_types(std::span<const detail::ArgType> types) const;

 private:
  friend struct detail::Access;
  friend const detail::QuickKernel& quick_state_of(const Kernel& kernel) noexcept { return *kernel.quick_; }
  Kernel(std::shared_ptr<const detail::KernelState> state, detail::ModuleState* module, size_t code_object);
  // It shares the ownership of the module.
  std::shared_ptr<const detail::KernelState> state_;
  const detail::QuickKernel* quick_;
  detail::ModuleState* module_;
  size_t code_object_;
};

// A kernel whose caller has stated its parameters, as in void(float*, float, int). Arg stands for a parameter of any
// type, such as a __local block. A launch converts each number to its parameter's type, and is refused if the value
// would change; a real number for an integer does not compile. A copy as a plain Kernel keeps the types.
template <class... Parameters>
class TypedKernel<void(Parameters...)> : public Kernel {
 public:
  // Throws argument_count, argument_size or argument_type if the binary states other parameters.
  explicit TypedKernel(const Kernel& kernel) : Kernel(kernel) { Kernel::operator=(with_types(types())); }
  // For one that has been given types() already.
  TypedKernel(detail::HasTypes, Kernel kernel) : Kernel(std::move(kernel)) {}

  static constexpr std::array<detail::ArgType, sizeof...(Parameters)> types() {
    return {detail::type_of<Parameters>()...};
  }
};

// A Kernel or a TypedKernel.
template <class T>
concept AnyKernel = std::is_convertible_v<const T&, const Kernel&>;

// The code objects of one file that fit one device. In a library with several bundles, each is loaded, and its init
// kernels are run, when one of its kernels or globals is first asked for. The module has its own copy of them all, so
// the file may change.
class AQLET_API Module {
 public:
  const File& file() const noexcept;

  // Takes the names that File::kernel takes. Keep the result: a look-up is far dearer than a launch.
  Kernel kernel(std::string_view name) const;
  template <class Signature>
  TypedKernel<Signature> kernel(std::string_view name) const {
    return TypedKernel<Signature>(kernel(name));
  }
  // A __device__, __constant__ or __managed__ variable, by its symbol or its name in the source. Throws no_such_symbol,
  // also if several translation units have a copy: ask the kernel then, or pick the copy in bundle N with NAME@N.
  Memory global(std::string_view name) const;

 private:
  friend struct detail::Access;
  explicit Module(std::shared_ptr<detail::ModuleState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace aqlet
