// What needs no device: files, what they say of kernels, occupancy and plans.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "objects.hpp"

namespace aqlet::python {
namespace {

using namespace nb::literals;

template <class T>
std::vector<T> listed(std::span<const T> items) {
  return {items.begin(), items.end()};
}

nb::tuple as_tuple(const std::array<uint32_t, 3>& sizes) { return nb::make_tuple(sizes[0], sizes[1], sizes[2]); }
nb::bytes as_bytes(std::span<const std::byte> bytes) { return nb::bytes(bytes.data(), bytes.size()); }

// A class of plain values, whose repr is its fields.
template <class T>
nb::class_<T> record(nb::module_& module, const char* name, const char* doc) {
  nb::class_<T> type(module, name, nb::is_final(), doc);
  type.attr("__repr__") = nb::module_::import_("aqlet._records").attr("describe");
  return type;
}

void bind_arguments(nb::module_& module) {
  record<ArgInfo>(module, "ArgInfo", "One argument in a kernel's metadata, which may be a hidden one.")
      .def_prop_ro("kind", [](const ArgInfo& self) { return to_string(self.kind); })
      .def_prop_ro("hidden", [](const ArgInfo& self) { return is_hidden(self.kind); })
      .def_ro("name", &ArgInfo::name)
      .def_ro("offset", &ArgInfo::offset)
      .def_ro("size", &ArgInfo::size)
      .def_ro("divisibility", &ArgInfo::divisibility);
  record<DeclaredField>(module, "DeclaredField", "A member of a struct, with its place in bytes.")
      .def_ro("name", &DeclaredField::name)
      .def_ro("type", &DeclaredField::type)
      .def_ro("offset", &DeclaredField::offset)
      .def_ro("size", &DeclaredField::size);
  record<DeclaredArg>(module, "DeclaredArg", "A parameter as its source declared it, as far as the code object tells.")
      .def_ro("name", &DeclaredArg::name)
      .def_prop_ro("type", [](const DeclaredArg& self) { return self.type.text; })
      .def_prop_ro("form", [](const DeclaredArg& self) { return to_string(self.type.form); })
      .def_prop_ro("element", [](const DeclaredArg& self) { return to_string(self.type.element); })
      .def_prop_ro("fields", [](const DeclaredArg& self) { return self.type.fields; })
      .def_prop_ro("source", [](const DeclaredArg& self) { return to_string(self.source); });
}

void bind_kernel_info(nb::module_& module) {
  record<LdsVariable>(module, "LdsVariable", "A static variable in LDS, as the plugin's note has it.")
      .def_ro("name", &LdsVariable::name)
      .def_ro("offset", &LdsVariable::offset)
      .def_ro("size", &LdsVariable::size);
  record<Occupancy>(module, "Occupancy", "An upper bound on what a compute unit holds of a kernel.")
      .def_ro("groups_per_unit", &Occupancy::groups_per_unit)
      .def_ro("waves_per_simd", &Occupancy::waves_per_simd)
      .def_prop_ro("limited_by", [](const Occupancy& self) { return to_string(self.limited_by); });
  record<LaunchPlan>(module, "LaunchPlan", "What a launch would send. Hidden arguments that need a queue are zero.")
      .def_prop_ro("items", [](const LaunchPlan& self) { return as_tuple(self.items); })
      .def_prop_ro("block", [](const LaunchPlan& self) { return as_tuple(self.block); })
      .def_prop_ro("lds", [](const LaunchPlan& self) { return self.lds.total; })
      .def_prop_ro("dynamic_lds_base", [](const LaunchPlan& self) { return self.lds.dynamic_base; })
      .def_ro("private_size", &LaunchPlan::private_size)
      .def_prop_ro("kernarg", [](const LaunchPlan& self) { return as_bytes(self.kernarg); });

  using Self = const KernelInfo&;
  record<KernelInfo>(module, "KernelInfo", "What a code object says of one kernel.")
      .def_ro("name", &KernelInfo::name)
      .def_prop_ro("demangled", [](Self self) { return demangle(self.name); })
      .def_ro("args", &KernelInfo::args)
      .def_prop_ro("declared_args", declared_args)
      .def_ro("kernarg_size", &KernelInfo::kernarg_size)
      .def_ro("static_lds", &KernelInfo::static_lds)
      .def_ro("required_lds", &KernelInfo::required_lds)
      .def_prop_ro("lds_variables", [](Self self) { return self.lds_layout.value_or(LdsLayout()).variables; })
      .def_ro("private_size", &KernelInfo::private_size)
      .def_ro("dynamic_stack", &KernelInfo::dynamic_stack)
      .def_ro("wave_size", &KernelInfo::wave_size)
      .def_ro("vgprs", &KernelInfo::vgprs)
      .def_ro("sgprs", &KernelInfo::sgprs)
      .def_ro("vgpr_count", &KernelInfo::vgpr_count)
      .def_ro("agpr_count", &KernelInfo::agpr_count)
      .def_ro("vgpr_spills", &KernelInfo::vgpr_spills)
      .def_ro("sgpr_spills", &KernelInfo::sgpr_spills)
      .def_ro("max_block_size", &KernelInfo::max_block_size)
      .def_prop_ro("required_block", [](Self self) { return as_tuple(self.required_block); })
      .def(
          "occupancy",
          [](Self self, std::string_view target, uint64_t block, uint64_t lds) {
            return occupancy(self, Target::parse(target), block, lds);
          },
          "target"_a, "block"_a, "lds"_a = 0, "How many groups of this size, with this much dynamic LDS, fit at once.")
      .def(
          "max_dynamic_lds",
          [](Self self, std::string_view target, uint32_t groups) {
            return max_dynamic_lds(self, Target::parse(target), groups);
          },
          "target"_a, "groups_per_unit"_a = 1, "The most dynamic LDS with which a unit still holds so many groups.")
      .def(
          "suggest_block_size",
          [](Self self, std::string_view target, uint64_t per_group, uint64_t per_item) {
            return suggest_block_size(self, Target::parse(target), per_group, per_item);
          },
          "target"_a, "lds_per_group"_a = 0, "lds_per_item"_a = 0,
          "The largest block that keeps the most work-items resident.");
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_arguments(module);
  bind_kernel_info(module);

  record<DeviceInfo>(module, "DeviceInfo", "What a device is. `simulated` also holds for gpu:N under `aqlet exec`.")
      .def_ro("name", &DeviceInfo::name)
      .def_ro("product", &DeviceInfo::product)
      .def_prop_ro("target", [](const DeviceInfo& self) { return self.target.id(); })
      .def_ro("simulated", &DeviceInfo::simulated)
      .def_ro("compute_units", &DeviceInfo::compute_units)
      .def_ro("max_lds", &DeviceInfo::max_lds)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def_ro("pci_address", &DeviceInfo::pci_address)
      .def_ro("runtime_path", &DeviceInfo::runtime_path)
      .def_ro("runtime_version", &DeviceInfo::runtime_version);

  nb::class_<CodeObject>(module, "CodeObject", nb::is_final(), "The code for one target.")
      .def_prop_ro("target", [](const CodeObject& self) { return self.target().id(); })
      .def_prop_ro("version", &CodeObject::version)
      .def_prop_ro("image", [](const CodeObject& self) { return as_bytes(self.image()); })
      .def_prop_ro("kernels", [](const CodeObject& self) { return listed(self.kernels()); })
      .def(
          "unsupported_instructions",
          [](const CodeObject& self, std::string_view target) {
            nb::dict counts;
            for (const auto& missing : unsupported_instructions(self, Target::parse(target)))
              counts[missing.mnemonic.c_str()] = missing.count;
            return counts;
          },
          "target"_a, "The instructions at which the software GPU would stop, each with its count.");

  nb::class_<File>(module, "File", nb::is_final(),
                   "A code object, a bundle, a host library or Triton's NAME.json, given by its path or as bytes.")
      .def(
          "__init__",
          [](File* self, const nb::bytes& bytes) {
            new (self) File(File::from_memory({static_cast<const std::byte*>(bytes.data()), bytes.size()}));
          },
          "source"_a)
      .def(
          "__init__",
          [](File* self, const std::filesystem::path& path) {
            new (self) File(made_without_gil([&] { return File::open(path); }));
          },
          "source"_a)
      .def_prop_ro("name", &File::name)
      .def_prop_ro("code_objects", [](const File& self) { return listed(self.code_objects()); })
      .def(
          "kernel",
          [](const File& self, std::string_view name, std::string_view target) {
            return self.kernel(name, Target::parse(target));
          },
          "name"_a, "target"_a, "What the code that fits a target says of a kernel.");
}

}  // namespace aqlet::python
