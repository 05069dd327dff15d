// What stands behind the package's classes. The GIL guards them all.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "aqlet/aqlet.hpp"
#include "dtypes.hpp"
#include "interpreter.hpp"

namespace aqlet::python {

using DeviceObject = Held<Device>;

// Not so for the software GPU under `aqlet exec`, which is gpu:N and has memory as a GPU does.
inline bool is_sim(const Device& device) { return device.info().name.starts_with("sim:"); }
// The N of gpu:N.
inline int ordinal_of(const Device& device) { return std::stoi(device.info().name.substr(4)); }

struct BufferObject {
  DeviceObject device;
  Held<Memory> memory;
  // A numpy.dtype, or the name of a type that NumPy lacks.
  nb::object dtype;
  // Null for a structured type.
  const DType* type;
  size_t item_size;
  // The elements are in C order, with no gaps.
  std::vector<size_t> shape;
  // Null if the host cannot address it.
  std::byte* on_host;

  Arg as_arg() const { return memory.as_arg(type ? type->element : ElementType::unknown); }
  // For a call during which the caller holds this object. It counts no reference, unless the size must be checked too.
  Arg as_borrowed_arg() const {
    return memory.size_bytes() > INT32_MAX ? as_arg()
                                           : Arg::pointer(memory.data(), type ? type->element : ElementType::unknown);
  }
};

// What is known of one parameter of a kernel or a recording.
struct ParameterType {
  enum class Form : uint8_t { unknown, number, pointer };

  Form form = Form::unknown;
  // Of the number, or of what the pointer leads to, which may be null.
  const DType* type = nullptr;
  // If not, an integer takes the values of both signs.
  bool sign_is_known = true;
};

struct KernelObject {
  DeviceObject device;
  Held<Kernel> kernel;
  std::vector<ParameterType> parameters;
};

struct QueueObject {
  DeviceObject device;
  Held<Queue> queue;
  Timeout timeout;
};

using ParameterTypes = std::map<std::string, ParameterType, std::less<>>;

struct RecordingObject {
  Held<Recording> recording;
  ParameterTypes parameters;
};

// The object, if it is a T. This costs a comparison, where nb::try_cast looks the type up.
template <class T>
T* object_if(nb::handle object) {
  static const nb::handle type = nb::type<T>();
  return object.type().is(type) && nb::inst_ready(object) ? nb::inst_ptr<T>(object) : nullptr;
}

// A function of aqlet._arrays.
nb::object array_helper(const char* name);

// A buffer over an array that speaks DLPack, which it keeps. Throws invalid_argument.
BufferObject borrow_array(const Device& device, nb::handle array);

BufferObject bytes_buffer(const Device& device, const Memory& memory);

// Seconds, or None.
Timeout to_timeout(nb::handle seconds);

void submit(const QueueObject& queue, const RecordingObject& recording, const nb::kwargs& settings);

// Each adds its part to the module. Classes come before the functions whose signatures name them.
void bind_files(nb::module_& module);
void bind_buffers(nb::module_& module, nb::class_<DeviceObject>& device);
void bind_kernels(nb::module_& module, nb::class_<DeviceObject>& device);
void bind_queues(nb::module_& module, nb::class_<DeviceObject>& device);
void bind_recordings(nb::module_& module, nb::class_<DeviceObject>& device);
void bind_triton_launch(nb::module_& module);
void bind_triton_dispatch(nb::module_& module);

}  // namespace aqlet::python
