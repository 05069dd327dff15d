// Python's values as a kernel's arguments and a launch's options. Everything here needs the GIL.
#pragma once

#include "objects.hpp"

namespace aqlet::python {

bool is_numpy_array(nb::handle value);
bool is_numpy_scalar(nb::handle value);

// Null for a structured type and the like.
const DType* find_numpy_dtype(nb::handle dtype);

// What a value is for. Its text is built only on failure.
struct Purpose {
  // An argument of this kernel, or else the parameter of a recording that has this name.
  const KernelInfo* kernel = nullptr;
  size_t index = 0;
  std::string_view name = {};

  [[noreturn, gnu::cold]] void refuse(Errc code, const std::string& problem) const;
  // For a kernel's parameter of unknown type.
  [[noreturn, gnu::cold]] void refuse_to_guess(const std::string& given) const;
};

// Takes anything with __index__. An integer never changes its value.
Arg to_integer(nb::handle value, const DType& type, const Purpose& purpose, bool sign_is_known = true);
Arg to_pointer(const BufferObject& buffer, const ParameterType& parameter, const Purpose& purpose);
// Arrays that speak DLPack are borrowed for `device`.
Arg to_argument(nb::handle value, const ParameterType& parameter, const Purpose& purpose, const Device& device);

// This comes before any value is converted, because the count says more than the type of some argument would.
void check_count(const KernelObject& kernel, size_t count);
using Arguments = Scratch<Arg, 24>;
void add_arguments(Arguments& list, const KernelObject& kernel, std::span<PyObject* const> values);
inline std::span<PyObject* const> items_of(const nb::tuple& tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()), tuple.size()};
}

// These throw invalid_argument, which names `what`. The library refuses a size that is too large.
uint64_t to_size(nb::handle value, std::string_view what);
// A number, or a sequence of up to three.
Dim3 to_dim3(nb::handle value, std::string_view what);

// Raises TypeError for an unknown name. None leaves the default.
void set_option(Launch& launch, PyObject* name, nb::handle value);
Launch to_launch(const nb::kwargs& options);

}  // namespace aqlet::python
