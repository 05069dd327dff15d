// Modules and their kernels.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "arguments.hpp"

namespace aqlet::python {
namespace {

using namespace nb::literals;
using Form = ParameterType::Form;

struct ModuleObject {
  DeviceObject device;
  Held<Module> module;
};

ParameterType declared_type(const ArgInfo& arg, const DeclaredArg& declared) {
  const DeclaredType& type = declared.type;
  const bool is_stated = declared.source != DeclaredArg::Source::inferred;
  const DType* const element = find_dtype_if([&](const DType& known) {
    const bool has_sign = known.value != ValueType::integer || known.is_signed() != type.is_unsigned;
    return is_stated && known.element == type.element && has_sign;
  });
  if (arg.kind == ArgKind::global_buffer) return {Form::pointer, element};
  if (arg.kind != ArgKind::by_value || type.form != DeclaredType::Form::scalar || !element) return {};
  return {Form::number, element, type.sign_is_known || element->value == ValueType::boolean};
}

ParameterType stated_type(std::string_view text) {
  if (text == "any") return {};
  const bool is_pointer = text.ends_with('*');
  const std::string_view name = text.substr(0, text.size() - is_pointer);
  const DType* const type = find_dtype(name);
  if (is_pointer && (type || name == "void")) return {Form::pointer, type};
  if (type && type->value != ValueType::bytes) return {Form::number, type};
  throw Error(Errc::invalid_argument,
              text_of(nb::cast(text)) +
                  " is no type for a signature; write i8 to i64, u8 to u64, f16, bf16, f32, f64 or "
                  "bool, one of those or void with a * for a pointer, or any");
}

// A value from which Kernel::with_types_of learns the type. One of no size states nothing.
Arg example_of(const ParameterType& parameter) {
  constexpr uint64_t kZero = 0;
  const DType* const type = parameter.type;
  if (parameter.form == Form::unknown) return {ValueType::bytes, nullptr, 0};
  if (parameter.form == Form::pointer) return Arg::pointer(nullptr, type ? type->element : ElementType::unknown);
  if (type->value == ValueType::integer) return Arg::integer(&kZero, type->size, type->is_signed());
  return {type->value, &kZero, type->size};
}

KernelObject find_kernel(const ModuleObject& module, std::string_view name, nb::handle signature) {
  Kernel kernel = made_without_gil([&] { return module.module.kernel(name); });
  const std::vector<DeclaredArg> declared = declared_args(kernel.info());
  std::vector<ParameterType> parameters;
  for (const ArgInfo& arg : kernel.info().args)
    if (!is_hidden(arg.kind)) parameters.push_back(declared_type(arg, declared[parameters.size()]));
  if (signature.is_none()) return {module.device, kernel, parameters};

  std::vector<Arg> examples;
  for (const nb::handle text : array_helper("signature_names")(signature)) {
    const ParameterType stated = stated_type(nb::cast<std::string_view>(text));
    if (stated.type && examples.size() < parameters.size()) parameters[examples.size()] = stated;
    examples.push_back(example_of(stated));
  }
  return {module.device, kernel.with_types_of(examples), parameters};
}

nb::object check(const KernelObject& kernel, const nb::args& values, const nb::kwargs& options) try {
  const Launch launch = to_launch(options);
  Arguments list;
  if (!values.empty()) add_arguments(list, kernel, items_of(values));
  const std::optional<Error> error =
      values.empty() ? kernel.kernel.check(launch) : kernel.kernel.check(launch, std::span<const Arg>(list.items));
  return error ? to_python(*error) : nb::none();
} catch (const Error& error) {
  return to_python(error);
}

LaunchPlan plan(const KernelObject& kernel, const nb::args& values, const nb::kwargs& options) {
  Arguments list;
  add_arguments(list, kernel, items_of(values));
  return kernel.kernel.plan(to_launch(options), std::span<const Arg>(list.items));
}

ModuleObject load(const DeviceObject& device, const File& file) {
  return {device, made_without_gil([&] { return device.load(file); })};
}

}  // namespace

void bind_kernels(nb::module_& module, nb::class_<DeviceObject>& device) {
  nb::class_<Arg>(module, "Local", nb::is_final(),
                  "The argument for an OpenCL __local parameter: so many bytes of LDS.")
      .def(
          "__init__", [](Arg* self, nb::handle bytes) { new (self) Arg(Arg::local(to_size(bytes, "nbytes"))); },
          "nbytes"_a);

  using Self = const KernelObject&;
  nb::class_<KernelObject>(module, "Kernel", nb::is_final(), nb::is_weak_referenceable(), "A kernel on a device.")
      .def_prop_ro(
          "info", [](Self self) { return self.kernel.info(); }, "What its code object says of it.")
      .def_prop_ro(
          "target", [](Self self) { return self.kernel.target().id(); }, "Its device's target.")
      .def("check", check,
           "The error that Queue.launch would raise, or None. With no arguments, it checks the options alone.")
      .def("plan", plan, "What Queue.launch would send.")
      .def(
          "variable",
          [](Self self, std::string_view name) { return bytes_buffer(self.device, self.kernel.global(name)); },
          "name"_a, "As Module.variable, but the copy that this kernel uses.")
      .def("__repr__", [](Self self) {
        return nb::str("<aqlet.Kernel {} on {}>").format(demangle(self.kernel.info().name), self.device.info().name);
      });

  nb::class_<ModuleObject>(module, "Module", nb::is_final(), nb::is_weak_referenceable(), "A file's code on a device.")
      .def_prop_ro(
          "file", [](const ModuleObject& self) { return self.module.file(); }, "The file that it came from.")
      .def("kernel", find_kernel, "name"_a, "signature"_a = nb::none(),
           "Finds a kernel by its symbol or its name in the source.\n\n"
           "A signature, such as 'f32*, f32, i32', gives the types that an extern \"C\" kernel does not state.")
      .def(
          "variable",
          [](const ModuleObject& self, std::string_view name) {
            return bytes_buffer(self.device, made_without_gil([&] { return self.module.global(name); }));
          },
          "name"_a, "The bytes of a __device__, __constant__ or __managed__ variable.");

  device.def("load", load, "file"_a, "Loads the code in a file that fits this device.")
      .def(
          "load",
          [](const DeviceObject& self, const std::filesystem::path& path) {
            return load(self, made_without_gil([&] { return File::open(path); }));
          },
          "file"_a);
}

}  // namespace aqlet::python
