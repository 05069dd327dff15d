// Queues and events.
#include <nanobind/stl/optional.h>

#include <cmath>

#include "arguments.hpp"

namespace aqlet::python {
namespace {

using namespace nb::literals;

struct EventObject {
  DeviceObject device;
  Held<Event> event;
  Timeout timeout;
};

// nanobind's own dispatch would put the arguments in a tuple and a dict, which takes longer than the launch.
template <bool MayWait>
PyObject* launch_method(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return guarded([&]() -> nb::object {
    const auto* const queue = object_if<QueueObject>(self);
    const auto* const kernel = count > 0 ? object_if<KernelObject>(args[0]) : nullptr;
    if (!queue || !kernel) throw nb::type_error("the first argument of a launch must be an aqlet.Kernel");
    Launch config;
    for (Py_ssize_t i = 0; i < count_of(keywords); ++i)
      set_option(config, PyTuple_GET_ITEM(keywords, i), args[count + i]);
    Arguments list;
    add_arguments(list, *kernel, {args + 1, args + count});
    const Args values = std::span<const Arg>(list.items);
    if (!MayWait) {
      const bool is_submitted = queue->queue.try_launch(kernel->kernel, config, values);
      g_submissions += is_submitted;
      return nb::bool_(is_submitted);
    }
    launch(queue->device, queue->queue, kernel->kernel, config, values, queue->timeout);
    return nb::none();
  });
}

PyMethodDef g_launch_methods[] = {
    fast_method("launch", launch_method<true>,
                "launch($self, kernel, /, *args, **options)\n--\n\n"
                "Checks a launch and submits it. It waits only if the ring is full.\n\n"
                "Numbers take the kernel's types, or are refused. The options are groups or items, block, lds, stack,\n"
                "barrier, acquire, release, global_offset and dimensions."),
    fast_method("try_launch", launch_method<false>,
                "try_launch($self, kernel, /, *args, **options)\n--\n\n"
                "As launch, but returns False instead of waiting for room."),
    {}};
const PyType_Slot kQueueSlots[] = {{Py_tp_methods, g_launch_methods}, {}};

void wait_for_event(const EventObject& self, nb::handle seconds) {
  const Timeout timeout = seconds.is_none() ? self.timeout : to_timeout(seconds);
  if (!wait_in_steps(self.device, timeout, [&](Duration step) { return self.event.wait_for(step); }))
    time_out(*timeout, [&] { self.event.wait(Duration()); });
}

double seconds_since(const EventObject& self, const EventObject& start) {
  wait_for_event(start, nb::none());
  wait_for_event(self, nb::none());
  return std::chrono::duration<double>(self.event.since(start.event)).count();
}

void copy(const QueueObject& self, nb::pointer_and_handle<BufferObject> destination,
          nb::pointer_and_handle<BufferObject> source) {
  array_helper("require_alike")(destination.h, source.h);
  without_gil([&] { self.queue.copy(destination.p->memory, source.p->memory); });
  ++g_submissions;
}

QueueObject make_queue(const DeviceObject& device, uint32_t slots, uint32_t kernarg_bytes,
                       std::optional<bool> device_kernargs, nb::handle seconds) {
  const QueueOptions options{slots, kernarg_bytes, device_kernargs, to_timeout(seconds)};
  return {device, made_without_gil([&] { return device.queue(options); }), options.timeout};
}

}  // namespace

Timeout to_timeout(nb::handle seconds) {
  if (seconds.is_none()) return {};
  const double value = PyFloat_AsDouble(seconds.ptr());
  if (PyErr_Occurred()) nb::raise_python_error();
  if (std::isnan(value)) throw Error(Errc::invalid_argument, "a time in seconds cannot be NaN");
  return std::chrono::duration<double>(value);
}

void bind_queues(nb::module_& module, nb::class_<DeviceObject>& device) {
  nb::class_<EventObject>(module, "Event", nb::is_final(), nb::is_weak_referenceable(), "A point in a queue.")
      .def(
          "ready", [](const EventObject& self) { return answer([&] { return self.event.ready(); }); },
          "Whether the work before the event has finished.")
      .def("wait", wait_for_event, "timeout"_a = nb::none(), "Waits for that work, for up to so many seconds.")
      .def("since", seconds_since, "start"_a, "Waits for both events, and gives the device's seconds between them.");

  using Self = const QueueObject&;
  nb::class_<QueueObject>(module, "Queue", nb::is_final(), nb::is_weak_referenceable(), nb::type_slots(kQueueSlots),
                          "Runs work in order. Any number of threads may use one.")
      .def_ro("device", &QueueObject::device, nb::rv_policy::copy, "The device that it belongs to.")
      .def("submit", submit, "Replays a recording, with the parameters that the keywords name set for this once.")
      .def("copy", copy, "destination"_a, "source"_a, "Copies between two buffers in queue order, without waiting.")
      .def(
          "mark",
          [](Self self) {
            return EventObject{self.device, made_without_gil([&] { return self.queue.mark(); }), self.timeout};
          },
          "An event that is ready when the work submitted so far has finished.")
      .def(
          "after", [](Self self, const EventObject& event) { without_gil([&] { self.queue.after(event.event); }); },
          "event"_a, "Later work starts after the event, which may be another queue's. The host does not wait.")
      .def(
          "wait",
          [](Self self, nb::handle seconds) {
            wait(self.device, self.queue, seconds.is_none() ? self.timeout : to_timeout(seconds));
          },
          "timeout"_a = nb::none(),
          "Waits for the work submitted so far, for up to so many seconds, and raises what went wrong in it.")
      .def(
          "idle", [](Self self) { return answer([&] { return self.queue.idle(); }); },
          "Whether all the work has finished. If so, it raises what wait would.")
      .def(
          "progress",
          [](Self self) {
            const Progress progress = self.queue.progress();
            return nb::make_tuple(progress.groups_done, progress.groups_total);
          },
          "The finished and all work-groups of the oldest running kernel. Only a sim: device knows them.")
      .def(
          "abort", [](Self self) { without_gil([&] { self.queue.abort(); }); },
          "Stops the queue for good, and abandons its work.");

  const QueueOptions defaults;
  device.def("queue", make_queue, nb::kw_only(), "slots"_a = defaults.slots, "kernarg_bytes"_a = defaults.kernarg_bytes,
             "device_kernargs"_a = nb::none(), "timeout"_a = nb::none(),
             "A new queue. `timeout`, in seconds, is for a full ring and for the queue's waits that state none.");
}

}  // namespace aqlet::python
