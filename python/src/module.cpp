// aqlet._aqlet, and its devices.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "aqlet/hip.hpp"
#include "objects.hpp"

namespace aqlet::python {
namespace {

using namespace nb::literals;

DeviceObject opened(const std::function<Device()>& open) {
  const Device device = made_without_gil(open);
  route_output(device);
  return device;
}

DeviceObject open_device(std::string_view name, std::optional<std::string_view> checks, unsigned threads,
                         nb::handle kernel_deadline) {
  DeviceOptions options{.threads = threads, .kernel_deadline = to_timeout(kernel_deadline)};
  if (checks) options.checks = *checks;
  return opened([&] { return Device::open(name, options); });
}

void bind(nb::module_& module) {
  // Handles may outlive the interpreter.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error&) {
      raise_current();
    }
  });

  bind_files(module);
  nb::class_<DeviceObject> device(
      module, "Device", nb::is_final(), nb::is_weak_referenceable(),
      "An AMD GPU or the software GPU, from aqlet.open. What is made from it keeps it open.");
  device.def_prop_ro(
            "info", [](const DeviceObject& self) { return self.info(); }, "What it is.")
      .def(
          "synchronize", [](const DeviceObject& self, nb::handle timeout) { wait(self, to_timeout(timeout)); },
          "timeout"_a = nb::none(),
          "Waits for all queues, for up to so many seconds. It raises their errors, and leaves them for each queue's "
          "wait.")
      .def(
          "__eq__", [](const DeviceObject& self, const DeviceObject& other) { return self == other; },
          nb::is_operator())
      .def("__hash__", [](const DeviceObject& self) { return std::hash<const void*>()(&self.info()); })
      .def("__repr__", [](const DeviceObject& self) { return "<aqlet.Device " + self.info().name + ">"; });
  bind_buffers(module, device);
  bind_kernels(module, device);
  bind_recordings(module, device);
  bind_queues(module, device);
  bind_triton_launch(module);
  bind_triton_dispatch(module);

  module.attr("version") = version();
  module.def("open", open_device, "name"_a, "checks"_a, "threads"_a, "kernel_deadline"_a.none());
  module.def("open_through_hip", [](int ordinal) { return opened([&] { return hip::device(ordinal); }); });
  module.def("gpus", [] { return made_without_gil(Device::list); });
  module.def("has_check", [](std::string_view checks, std::string_view name) { return Checks(checks).has(name); });
  module.def(
      "simulated_targets",
      [] {
        std::vector<std::string> names;
        for (const Target& target : simulated_targets()) names.push_back(target.processor);
        return names;
      },
      "What may follow 'sim:'.");
  module.def("deliver", deliver);
  module.def("close_mailbox", close_mailbox);
}

}  // namespace
}  // namespace aqlet::python

NB_MODULE(_aqlet, module) { aqlet::python::bind(module); }
