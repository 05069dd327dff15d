#include "arguments.hpp"

#include <algorithm>
#include <cmath>

namespace aqlet::python {
namespace {

using Form = ParameterType::Form;

constinit const Name kDtype("dtype"), kItem("item"), kType("type");

std::string given(nb::handle value) { return " and was given " + text_of(value); }

std::string phrase_of(const ParameterType& parameter) {
  if (parameter.form == Form::number) return "has the type " + std::string(parameter.type->name);
  if (parameter.form == Form::unknown) return "has no known type";
  return parameter.type ? "is a pointer to " + std::string(parameter.type->name) : "is a pointer";
}

// Python has no narrower real number than a double, so one is rounded, unless it overflows.
Arg to_real(nb::handle value, const DType& type, const Purpose& purpose) {
  const double real = PyFloat_AS_DOUBLE(value.ptr());
  if (type.value != ValueType::f32) return real;
  const auto rounded = static_cast<float>(real);
  if (std::isinf(rounded) && !std::isinf(real))
    purpose.refuse(Errc::argument_value, "has the type float32" + given(value) + ", which it cannot hold");
  return rounded;
}

Arg to_number(nb::handle value, const ParameterType& parameter, const Purpose& purpose) {
  const DType& type = *parameter.type;
  if (PyLong_Check(value.ptr())) {
    if (type.is_integer()) return to_integer(value, type, purpose, parameter.sign_is_known);
    // The library converts it, if that is exact.
    int overflow = 0;
    const int64_t integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow != 0)
      purpose.refuse(Errc::argument_value, phrase_of(parameter) + given(value) + "; pass a float if rounding is meant");
    constexpr int64_t kExactInFloat = 1 << 24;
    if (type.value == ValueType::f32 && integer > -kExactInFloat && integer < kExactInFloat)
      return static_cast<float>(integer);
    return integer;
  }
  if (PyFloat_Check(value.ptr()) && !type.is_integer()) return to_real(value, type, purpose);
  if (is_numpy_scalar(value))
    if (const nb::object item = kItem.call_on(value); !is_numpy_scalar(item))
      return to_number(item, parameter, purpose);
  purpose.refuse(Errc::argument_type, phrase_of(parameter) + given(value) + "; check the order of the arguments");
}

Arg to_address(nb::handle value, const ParameterType& parameter, const Purpose& purpose) {
  constexpr uint64_t kFirstAddress = 1 << 16;
  const uint64_t address = PyLong_AsUnsignedLongLong(value.ptr());
  if (PyErr_Occurred() || (address != 0 && address < kFirstAddress)) {
    PyErr_Clear();
    purpose.refuse(Errc::argument_type,
                   phrase_of(parameter) + given(value) + ", which is no address; check the order of the arguments");
  }
  return reinterpret_cast<const void*>(address);
}

// A NumPy scalar, a ctypes object, or bytes.
Arg to_bytes(nb::handle value, const Purpose& purpose) {
  const DType* type = nullptr;
  if (is_numpy_scalar(value)) {
    const nb::object dtype = kDtype.of(value);
    if (!nb::cast<bool>(dtype.attr("isnative")))
      purpose.refuse(Errc::argument_type, "was given a value in another byte order; convert it with astype()");
    type = find_numpy_dtype(dtype);
  }
  const nb::bytes bytes(checked(PyBytes_FromObject(value.ptr())));
  if (type && type->value == ValueType::integer) return Arg::integer(bytes.data(), bytes.size(), type->is_signed());
  return {type ? type->value : ValueType::bytes, bytes.data(), bytes.size()};
}

Scope to_scope(nb::handle value) {
  constexpr std::string_view kNames[] = {"automatic", "none", "agent", "system"};
  const auto* const found = std::ranges::find(kNames, std::string_view(nb::str(value).c_str()));
  if (found == std::end(kNames))
    throw Error(Errc::invalid_argument,
                text_of(value) + " is no scope; write 'automatic', 'none', 'agent' or 'system'");
  return static_cast<Scope>(found - kNames);
}

template <class Small>
Small to_small(nb::handle value, std::string_view what) {
  const uint64_t size = to_size(value, what);
  if (!std::in_range<Small>(size))
    throw Error(Errc::invalid_argument, std::string(what) + " is " + text_of(value) + ", which is too large");
  return static_cast<Small>(size);
}

Dim3 to_axes(nb::handle value, std::string_view what, uint64_t otherwise) {
  if (!PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr())) return {to_size(value, what), otherwise, otherwise};
  const nb::tuple sizes = nb::borrow<nb::tuple>(checked(PySequence_Tuple(value.ptr())));
  const std::span<PyObject* const> items = items_of(sizes);
  if (items.empty() || items.size() > 3)
    throw Error(Errc::invalid_argument, std::string(what) + " is " + text_of(value) + ", and takes one to three sizes");
  const auto axis = [&](size_t index) { return index < items.size() ? to_size(items[index], what) : otherwise; };
  return {axis(0), axis(1), axis(2)};
}

struct Option {
  Name name;
  void (*set)(Launch& launch, nb::handle value);
};

constinit const Option kOptions[] = {
    {Name("groups"), [](Launch& launch, nb::handle value) { launch.groups = to_dim3(value, "groups"); }},
    {Name("block"), [](Launch& launch, nb::handle value) { launch.block = to_dim3(value, "block"); }},
    {Name("lds"), [](Launch& launch, nb::handle value) { launch.lds = to_size(value, "lds"); }},
    {Name("items"), [](Launch& launch, nb::handle value) { launch.items = to_dim3(value, "items"); }},
    {Name("barrier"), [](Launch& launch, nb::handle value) { launch.barrier = bool(nb::bool_(value)); }},
    {Name("stack"), [](Launch& launch, nb::handle value) { launch.stack = to_small<uint32_t>(value, "stack"); }},
    {Name("acquire"), [](Launch& launch, nb::handle value) { launch.acquire = to_scope(value); }},
    {Name("release"), [](Launch& launch, nb::handle value) { launch.release = to_scope(value); }},
    {Name("dimensions"),
     [](Launch& launch, nb::handle value) { launch.dimensions = to_small<uint8_t>(value, "dimensions"); }},
    {Name("global_offset"),
     [](Launch& launch, nb::handle value) {
       const Dim3 offset = to_axes(value, "global_offset", 0);
       launch.global_offset = {offset.x, offset.y, offset.z};
     }},
};

}  // namespace

bool is_numpy_array(nb::handle value) {
  static PyTypeObject* const type = import_type("numpy", "ndarray");
  return PyObject_TypeCheck(value.ptr(), type);
}

bool is_numpy_scalar(nb::handle value) {
  static PyTypeObject* const type = import_type("numpy", "generic");
  return PyObject_TypeCheck(value.ptr(), type);
}

// A dtype works its name out in Python each time.
const DType* find_numpy_dtype(nb::handle dtype) {
  static auto* const known = new std::map<PyObject*, const DType*>;
  nb::object scalar_type = kType.of(dtype);
  if (const auto found = known->find(scalar_type.ptr()); found != known->end()) return found->second;
  const DType* const type = find_dtype(nb::str(dtype.attr("name")).c_str());
  known->emplace(scalar_type.release().ptr(), type);
  return type;
}

void Purpose::refuse(Errc code, const std::string& problem) const {
  if (!kernel) throw Error(code, "parameter '" + std::string(name) + "' " + problem, {{"name", name}});
  const std::vector<DeclaredArg> declared = name.empty() ? declared_args(*kernel) : std::vector<DeclaredArg>();
  const std::string label = index < declared.size() ? declared[index].name : std::string(name);
  throw Error(code,
              "argument " + std::to_string(index) + (label.empty() ? "" : " (" + label + ")") + " of kernel '" +
                  demangle(kernel->name) + "' " + problem,
              {{"kernel", kernel->name}, {"argument", index}, {"name", label}});
}

void Purpose::refuse_to_guess(const std::string& given) const {
  refuse(Errc::argument_type, "has no known type, so " + given +
                                  " could be misread; pass a NumPy scalar, such as numpy.float32(2), or state a "
                                  "signature, as in module.kernel(name, 'f32*, f32, i32')");
}

Arg to_integer(nb::handle value, const DType& type, const Purpose& purpose, bool sign_is_known) {
  int overflow = 0;
  int64_t integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  const bool may_be_signed = type.is_signed() || !sign_is_known, may_be_unsigned = !type.is_signed() || !sign_is_known;
  const unsigned width = type.value == ValueType::boolean ? 1 : 8 * type.size;
  if (integer == -1 && PyErr_Occurred()) [[unlikely]] {
    PyErr_Clear();
    purpose.refuse(Errc::argument_type, phrase_of({Form::number, &type}) + given(value) + "; pass an integer");
  }
  bool fits = integer < 0 ? may_be_signed && integer >> (width - 1) == -1
                          : integer >> (width - 1) <= static_cast<int64_t>(may_be_unsigned);
  if (overflow != 0) [[unlikely]] {
    integer = static_cast<int64_t>(PyLong_AsUnsignedLongLong(checked(PyNumber_Index(value.ptr())).ptr()));
    fits = !PyErr_Occurred() && width == 64 && may_be_unsigned;
    PyErr_Clear();
  }
  if (!fits) [[unlikely]]
    purpose.refuse(Errc::argument_value, phrase_of({Form::number, &type}) + given(value) + ", which it cannot hold");
  if (type.value == ValueType::boolean) return integer != 0;
  if (type.size == 4)
    return type.is_signed() ? Arg(static_cast<int32_t>(integer)) : Arg(static_cast<uint32_t>(integer));
  return Arg::integer(&integer, type.size, type.is_signed());
}

Arg to_pointer(const BufferObject& buffer, const ParameterType& parameter, const Purpose& purpose) {
  // Tensile declares its pointers as integers.
  if (parameter.form == Form::number && (parameter.type->size != 8 || !parameter.type->is_integer()))
    purpose.refuse(Errc::argument_type,
                   phrase_of(parameter) + " and was given a buffer; check the order of the arguments");
  // The library lets bytes stand for any elements, as C++ does. In Python a dtype is always meant.
  if (parameter.form == Form::pointer && parameter.type && parameter.type->size > 1 && buffer.type &&
      buffer.type->size == 1)
    purpose.refuse(Errc::argument_type, phrase_of(parameter) + " and was given a buffer of " +
                                            std::string(buffer.type->name) +
                                            "; convert the elements, or pass a view() if their bits are meant");
  return buffer.as_arg();
}

Arg to_argument(nb::handle value, const ParameterType& parameter, const Purpose& purpose, const Device& device) {
  if (const auto* const buffer = object_if<BufferObject>(value)) return to_pointer(*buffer, parameter, purpose);
  if (parameter.form == Form::number && !PyBytes_Check(value.ptr())) return to_number(value, parameter, purpose);
  if (const auto* const local = object_if<Arg>(value)) return *local;
  if (parameter.form == Form::pointer) {
    if (value.is_none()) return nullptr;
    if (PyLong_CheckExact(value.ptr())) return to_address(value, parameter, purpose);
  }
  if (nb::hasattr(value, "__dlpack__")) {
    std::optional<BufferObject> borrowed;
    try {
      borrowed.emplace(borrow_array(device, value));
    } catch (const Error& error) {
      purpose.refuse(Errc::argument_type, std::string("is refused: ") + error.what());
    }
    return to_pointer(*borrowed, parameter, purpose);
  }
  if (parameter.form != Form::pointer) {
    if (PyObject_CheckBuffer(value.ptr())) return to_bytes(value, purpose);
    if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr())) purpose.refuse_to_guess(text_of(value));
  }
  purpose.refuse(Errc::argument_type, phrase_of(parameter) + given(value) + "; check the order of the arguments");
}

void check_count(const KernelObject& kernel, size_t count) {
  if (count == kernel.parameters.size()) [[likely]]
    return;
  const std::string_view name = kernel.kernel.info().name;
  const Field expected("expected", kernel.parameters.size()), passed("given", count);
  throw Error(Errc::argument_count,
              "kernel '" + demangle(name) + "' has the wrong number of arguments: " + expected.text + " expected, " +
                  passed.text + " given; kernel.info.declared_args lists them",
              {{"kernel", name}, expected, passed});
}

void add_arguments(Arguments& list, const KernelObject& kernel, std::span<PyObject* const> values) {
  check_count(kernel, values.size());
  Purpose purpose{&kernel.kernel.info()};
  for (; purpose.index < values.size(); ++purpose.index) {
    const ParameterType& parameter = kernel.parameters[purpose.index];
    const auto* const buffer = object_if<BufferObject>(values[purpose.index]);
    if (buffer && parameter.form == Form::pointer && parameter.type == buffer->type)
      list.items.push_back(buffer->as_borrowed_arg());
    else
      list.items.push_back(to_argument(values[purpose.index], parameter, purpose, kernel.device));
  }
}

uint64_t to_size(nb::handle value, std::string_view what) {
  int overflow = 0;
  const int64_t size = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (size >= 0) [[likely]]
    return size;
  PyErr_Clear();
  throw Error(Errc::invalid_argument,
              std::string(what) + " is " + text_of(value) + ", and must be a whole number from 0 to 2**63 - 1");
}

Dim3 to_dim3(nb::handle value, std::string_view what) { return to_axes(value, what, 1); }

void set_option(Launch& launch, PyObject* name, nb::handle value) {
  const auto* option = std::ranges::find_if(kOptions, [&](const Option& known) { return known.name.is(name); });
  if (option == std::end(kOptions))
    option = std::ranges::find_if(kOptions, [&](const Option& known) { return known.name.equals(name); });
  if (option == std::end(kOptions)) throw nb::type_error(("a launch has no option " + text_of(name)).c_str());
  if (!value.is_none()) option->set(launch, value);
}

Launch to_launch(const nb::kwargs& options) {
  Launch launch;
  for (const auto [name, value] : options) set_option(launch, name.ptr(), value);
  return launch;
}

}  // namespace aqlet::python
