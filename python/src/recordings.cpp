// Recorders, recordings, and the expressions of their parameters.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "arguments.hpp"

namespace aqlet::python {
namespace {

using namespace nb::literals;
using Form = ParameterType::Form;
using Operation = Expression::Operation;

struct ExpressionObject {
  Expression expression;
  // It depends on a parameter that was declared with a Python int, which states no width.
  bool lacks_width = false;
};

// A buffer with an offset, a length or a declared use.
struct RegionObject {
  BufferObject buffer;
  detail::Operand operand;
};

struct RecorderObject {
  DeviceObject device;
  Recorder recorder;
  ParameterTypes parameters = {};
};

// Empty for anything but an expression or an integer. A constant gets the type that C++ would give it.
std::optional<ExpressionObject> expression_if(nb::handle value) {
  if (const auto* const known = object_if<ExpressionObject>(value)) return *known;
  if (!PyIndex_Check(value.ptr())) return std::nullopt;
  const int64_t constant = PyLong_AsLongLong(value.ptr());
  if (PyErr_Occurred()) nb::raise_python_error();
  return ExpressionObject{std::in_range<int>(constant) ? Expression(static_cast<int>(constant)) : Expression(constant)};
}

ExpressionObject to_expression(nb::handle value) {
  if (auto expression = expression_if(value)) return *expression;
  throw nb::type_error((text_of(value) + " is neither an integer nor an expression").c_str());
}

using Arithmetic = Expression(const Expression& left, const Expression& right);

template <Operation Which>
Expression operate(const Expression& left, const Expression& right) {
  return {Which, left, right};
}
// Python rounds a quotient down, where the library rounds toward zero.
Expression floor_divide(const Expression& left, const Expression& right) { return 0 - ceil_divide(0 - left, right); }
Expression modulo(const Expression& left, const Expression& right) { return left - floor_divide(left, right) * right; }

ExpressionObject combine(Arithmetic* arithmetic, const ExpressionObject& left, const ExpressionObject& right) {
  return {arithmetic(left.expression, right.expression), left.lacks_width || right.lacks_width};
}

RegionObject to_region(nb::handle value) {
  if (const auto* const region = object_if<RegionObject>(value)) return *region;
  if (const auto* const buffer = object_if<BufferObject>(value))
    return {*buffer,
            {.value = buffer->as_arg(), .element_size = buffer->item_size, .extent = buffer->memory.size_bytes()}};
  throw nb::type_error((text_of(value) + " is neither a buffer nor a region of one").c_str());
}

RegionObject moved(nb::handle memory, nb::handle offset) {
  RegionObject region = to_region(memory);
  std::optional<Expression>& known = region.operand.expression;
  known = known ? *known + to_expression(offset).expression : to_expression(offset).expression;
  return region;
}

template <detail::Use How>
RegionObject declare(nb::handle memory) {
  RegionObject region = to_region(memory);
  region.operand.use = How;
  return region;
}

RecordedArg to_recorded(nb::handle value, const KernelObject& kernel, size_t index) {
  const Purpose purpose{&kernel.kernel.info(), index};
  const ParameterType& parameter = kernel.parameters[index];
  if (const auto* const expression = object_if<ExpressionObject>(value)) {
    if (expression->lacks_width && parameter.form == Form::unknown) purpose.refuse_to_guess("a Python int");
    return expression->expression;
  }
  if (!object_if<BufferObject>(value) && !object_if<RegionObject>(value))
    return to_argument(value, parameter, purpose, kernel.device);
  RegionObject region = to_region(value);
  region.operand.value = to_pointer(region.buffer, parameter, purpose);
  return RecordedArg(region.operand);
}

// Empty if no axis depends on a parameter.
std::optional<RecordedGrid> grid_if_variable(nb::handle value) {
  if (const auto* const whole = object_if<ExpressionObject>(value)) return whole->expression;
  if (!PyTuple_Check(value.ptr()) || nb::len(value) > 3) return std::nullopt;
  const std::span<PyObject* const> axes = items_of(nb::borrow<nb::tuple>(value));
  if (std::ranges::none_of(axes, object_if<ExpressionObject>)) return std::nullopt;
  const auto axis = [&](size_t index) { return index < axes.size() ? to_expression(axes[index]).expression : 1; };
  return RecordedGrid(axis(0), axis(1), axis(2));
}

void record_launch(RecorderObject& self, const KernelObject& kernel, const nb::args& values,
                   const nb::kwargs& options) {
  Launch launch;
  LaunchParameters variable;
  for (const auto [key, value] : options) {
    const auto name = nb::cast<std::string_view>(key);
    const auto* const expression = object_if<ExpressionObject>(value);
    if (const auto grid = name == "groups" || name == "items" ? grid_if_variable(value) : std::nullopt)
      (name == "groups" ? variable.groups : variable.items) = *grid;
    else if (name == "lds" && expression)
      variable.lds = expression->expression;
    else if (name == "also")
      for (const nb::handle memory : value) variable.also.emplace_back(to_region(memory).operand);
    else
      set_option(launch, key.ptr(), value);
  }
  check_count(kernel, values.size());
  std::vector<RecordedArg> args;
  for (const nb::handle value : values) args.push_back(to_recorded(value, kernel, args.size()));
  self.recorder.launch(static_cast<const Kernel&>(kernel.kernel), launch, variable, std::span<const RecordedArg>(args));
}

ParameterValue to_setting(nb::handle value, const ParameterType& type, std::string_view name, const Device& device) {
  if (type.form == Form::unknown && (PyTuple_Check(value.ptr()) || PyLong_Check(value.ptr())))
    return to_dim3(value, name);
  return to_argument(value, type, {.name = name}, device);
}

ParameterType type_of_initial(nb::handle initial, std::string_view name) {
  if (const auto* const buffer = object_if<BufferObject>(initial)) return {Form::pointer, buffer->type};
  if (is_numpy_scalar(initial)) {
    const DType* const type = find_numpy_dtype(initial.attr("dtype"));
    return type && type->value != ValueType::bytes ? ParameterType{Form::number, type} : ParameterType{};
  }
  if (PyLong_Check(initial.ptr())) return {Form::number, find_dtype("int64"), false};
  if (PyFloat_Check(initial.ptr()))
    Purpose{.name = name}.refuse(Errc::argument_type, "needs a width; declare it with numpy.float32 or the like");
  return {};
}

ExpressionObject declare_parameter(RecorderObject& self, std::string_view name, nb::handle initial) {
  if (initial.is_none()) {
    const Parameter known = self.recorder.parameter(name);
    return {known, !self.parameters.find(name)->second.sign_is_known};
  }
  const ParameterType type = type_of_initial(initial, name);
  const Parameter parameter = self.recorder.parameter(name, to_setting(initial, type, name, self.device));
  self.parameters.emplace(name, type);
  return {parameter, !type.sign_is_known};
}

void record_copy(RecorderObject& self, nb::handle destination, nb::handle source) {
  const RegionObject to = to_region(destination), from = to_region(source);
  array_helper("require_same_dtype")(to.buffer.dtype, from.buffer.dtype);
  self.recorder.copy(RecordedArg(to.operand), RecordedArg(from.operand));
}

void record_fill(RecorderObject& self, nb::handle destination, nb::handle value) {
  const RegionObject region = to_region(destination);
  const nb::bytes pattern(array_helper("convert")(value, region.buffer.dtype, nb::tuple())[0].attr("tobytes")());
  self.recorder.fill_with(RecordedArg(region.operand), pattern.data(), pattern.size());
}

}  // namespace

void submit(const QueueObject& queue, const RecordingObject& recording, const nb::kwargs& values) {
  std::vector<Setting> settings;
  for (const auto [key, value] : values) {
    const auto name = nb::cast<std::string_view>(key);
    const Parameter parameter = recording.recording.parameter(name);
    settings.push_back({parameter, to_setting(value, recording.parameters.find(name)->second, name, queue.device)});
  }
  try {
    if (!poll(queue.device, queue.timeout, [&] { return queue.queue.try_submit(recording.recording, settings); }))
      refuse_full_ring(*queue.timeout);
  } catch (const Error& error) {
    if (error.code() != Errc::limit_exceeded) throw;
    // It is longer than the ring, and goes in pieces that nothing may come between.
    without_gil([&] { queue.queue.submit(recording.recording, settings); });
  }
  ++g_submissions;
}

void bind_recordings(nb::module_& module, nb::class_<DeviceObject>& device) {
  nb::class_<ExpressionObject> expression(
      module, "Expression", nb::is_final(),
      "A recording's parameter, or integer arithmetic on parameters, which each submit works out. It never wraps.");
  const std::pair<std::string, Arithmetic*> operators[] = {{"add", operate<Operation::add>},
                                                           {"sub", operate<Operation::subtract>},
                                                           {"mul", operate<Operation::multiply>},
                                                           {"floordiv", floor_divide},
                                                           {"mod", modulo}};
  for (const auto& [name, arithmetic] : operators)
    for (const bool is_reflected : {false, true})
      expression.def(
          ((is_reflected ? "__r" : "__") + name + "__").c_str(),
          [arithmetic = arithmetic, is_reflected](const ExpressionObject& self, nb::handle value) {
            const std::optional<ExpressionObject> other = expression_if(value);
            if (!other) return nb::borrow(Py_NotImplemented);
            return nb::cast(is_reflected ? combine(arithmetic, *other, self) : combine(arithmetic, self, *other));
          });
  expression.def("__bool__",
                 [](nb::handle) -> bool { throw nb::type_error("an expression has no value until a submit"); });
  const std::tuple<const char*, Arithmetic*, const char*> functions[] = {
      {"ceil_divide", operate<Operation::ceil_divide>, "The quotient of two expressions, rounded up."},
      {"minimum", operate<Operation::min>, "The smaller of two expressions."},
      {"maximum", operate<Operation::max>, "The larger of two expressions."}};
  for (const auto& [name, arithmetic, doc] : functions)
    module.def(
        name,
        [arithmetic = arithmetic](nb::handle left, nb::handle right) {
          return combine(arithmetic, to_expression(left), to_expression(right));
        },
        doc);

  nb::class_<RegionObject>(module, "Region", nb::is_final(),
                           "A place in a buffer for a recording, as `buffer + offset` gives it. It counts elements.")
      .def("__add__", moved)
      .def(
          "first",
          [](RegionObject region, nb::handle count) {
            region.operand.length = detail::saturating_product(to_size(count, "count"), region.buffer.item_size);
            return region;
          },
          "count"_a, "So many elements from here on, all of which must lie in the buffer.");
  nb::borrow<nb::class_<BufferObject>>(nb::type<BufferObject>()).def("__add__", moved);
  module.def("reads", declare<detail::Use::read>, "memory"_a,
             "Tells a recorder that a launch only reads this memory, so that it may overlap others.");
  module.def("writes", declare<detail::Use::written>, "memory"_a,
             "Tells a recorder that a launch may read and write this memory.");

  nb::class_<RecordingObject>(
      module, "Recording", nb::is_final(), nb::is_weak_referenceable(),
      "Launches, copies and fills that have been checked, for Queue.submit. It keeps what they use.")
      .def("__len__", [](const RecordingObject& self) { return self.recording.size(); })
      .def_prop_ro(
          "parameters",
          [](const RecordingObject& self) {
            nb::list names;
            for (const auto& [name, type] : self.parameters) names.append(name);
            return names;
          },
          "The names of its parameters, sorted.");

  nb::class_<RecorderObject>(module, "Recorder", nb::is_final(), "Makes a Recording. A refused call changes nothing.")
      .def("parameter", declare_parameter, "name"_a, "initial"_a = nb::none(),
           "Declares something that each submit may set, or without `initial` finds it.\n\n"
           "The initial value fixes the type: an int, a NumPy scalar, a buffer, or a tuple for a grid.")
      .def(
          "launch", record_launch,
          "As Queue.launch. Arguments, groups, items and lds may be expressions, and `also` takes a list of reads and\n"
          "writes for memory that the kernel reaches through no argument.")
      .def("copy", record_copy, "destination"_a, "source"_a, "Copies between two buffers or regions of one dtype.")
      .def("fill", record_fill, "destination"_a, "value"_a, "Gives every element of a buffer or region this value.")
      .def(
          "keep", [](RecorderObject& self, const BufferObject& buffer) { self.recorder.keep(buffer.memory); },
          "buffer"_a, "Keeps memory that the kernels reach through other memory.")
      .def(
          "append",
          [](RecorderObject& self, const RecordingObject& other) {
            self.recorder.append(other.recording);
            self.parameters.insert(other.parameters.begin(), other.parameters.end());
          },
          "recording"_a, "Adds all that a recording holds. Its parameters merge with those of the same name and type.")
      .def(
          "finish",
          [](RecorderObject& self) {
            return RecordingObject{self.recorder.finish(), std::exchange(self.parameters, {})};
          },
          "Gives the recording, and leaves the recorder empty.");

  device.def(
      "recorder", [](const DeviceObject& self) { return RecorderObject{self, Recorder(self)}; },
      "A new recorder for this device.");
}

}  // namespace aqlet::python
