// Buffers, and their exchange with NumPy and through DLPack. aqlet._arrays decides which conversions are safe.
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include "aqlet/hip.hpp"
#include "arguments.hpp"

namespace aqlet::python {
namespace {

using namespace nb::literals;

constexpr int kCpu = nb::device::cpu::value, kRocm = nb::device::rocm::value;

// A buffer without its memory.
struct Layout {
  Layout(std::vector<size_t> sizes, nb::handle given) : shape(std::move(sizes)) {
    const nb::tuple facts(array_helper("describe")(given));
    dtype = facts[0];
    type = find_dtype(nb::str(facts[1]).c_str());
    item_size = nb::cast<size_t>(facts[2]);
  }

  size_t size_bytes() const {
    uint64_t bytes = item_size;
    for (const size_t size : shape) bytes = size == 0 ? 0 : detail::saturating_product(bytes, size);
    return bytes;
  }
  BufferObject over(const Device& device, const Memory& memory, void* on_host) const {
    return {device, memory, dtype, type, item_size, shape, static_cast<std::byte*>(on_host)};
  }
  BufferObject over(const Device& device, const Memory& memory) const {
    return over(device, memory, memory.on_host() || is_sim(device) ? memory.data() : nullptr);
  }

  std::vector<size_t> shape;
  nb::object dtype;
  const DType* type;
  size_t item_size;
};

std::vector<size_t> to_shape(nb::handle shape) {
  if (!PySequence_Check(shape.ptr())) return {to_size(shape, "the shape")};
  std::vector<size_t> sizes;
  for (const nb::handle size : shape) sizes.push_back(to_size(size, "a size of the shape"));
  return sizes;
}

nb::tuple shape_of(const BufferObject& buffer) {
  nb::list sizes;
  for (const size_t size : buffer.shape) sizes.append(size);
  return nb::tuple(sizes);
}

// The bytes of a NumPy array in C order.
class HostBytes {
 public:
  explicit HostBytes(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &view_, PyBUF_SIMPLE) != 0) nb::raise_python_error();
  }
  HostBytes(const HostBytes&) = delete;
  HostBytes& operator=(const HostBytes&) = delete;
  ~HostBytes() { PyBuffer_Release(&view_); }

  std::span<std::byte> get() const { return {static_cast<std::byte*>(view_.buf), static_cast<size_t>(view_.len)}; }

 private:
  Py_buffer view_;
};

template <Memory (Device::*Allocate)(size_t) const>
BufferObject allocate(const DeviceObject& device, nb::handle shape, nb::handle dtype) {
  const Layout layout(to_shape(shape), dtype);
  return layout.over(device, made_without_gil([&] { return (device.*Allocate)(layout.size_bytes()); }));
}

BufferObject upload(const DeviceObject& device, nb::handle values, nb::handle dtype) {
  const nb::tuple converted(array_helper("convert")(values, dtype));
  const HostBytes bytes(converted[0]);
  const Layout layout(to_shape(converted[0].attr("shape")), converted[1]);
  return layout.over(device, made_without_gil([&]() -> Memory { return device.upload(bytes.get()); }));
}

// The library's transfer would wait too, but not for Ctrl-C.
void transfer(const BufferObject& buffer, const std::function<void()>& call) {
  wait(buffer.device);
  without_gil(call);
}

nb::object download(const BufferObject& buffer) {
  nb::object array = array_helper("empty")(shape_of(buffer), buffer.dtype);
  const HostBytes bytes(array);
  transfer(buffer, [&] { buffer.memory.read(0, bytes.get().data(), bytes.get().size()); });
  return array;
}

void write(const BufferObject& buffer, nb::handle values) {
  if (const auto* const source = object_if<BufferObject>(values)) {
    array_helper("require_alike")(nb::find(buffer), values);
    wait(source->device);
    return transfer(buffer, [&] { buffer.memory.copy_from(source->memory); });
  }
  const HostBytes bytes(array_helper("convert")(values, buffer.dtype, shape_of(buffer))[0]);
  transfer(buffer, [&] { buffer.memory.write(0, bytes.get().data(), bytes.get().size()); });
}

void fill(const BufferObject& buffer, nb::handle value) {
  const HostBytes bytes(array_helper("convert")(value, buffer.dtype, nb::tuple())[0]);
  transfer(buffer, [&] { buffer.memory.fill_with(bytes.get().data(), bytes.get().size()); });
}

BufferObject clone(const BufferObject& buffer) {
  const Memory memory = made_without_gil([&] { return buffer.device.uninitialised_bytes(buffer.memory.size_bytes()); });
  transfer(buffer, [&] { memory.copy_from(buffer.memory); });
  return Layout(buffer.shape, buffer.dtype).over(buffer.device, memory);
}

size_t length_of(const BufferObject& buffer) {
  if (buffer.shape.empty()) throw nb::type_error("a buffer of no dimensions has no length");
  return buffer.shape[0];
}

BufferObject slice(const BufferObject& buffer, const nb::slice& range) {
  const auto [first, end, step, count] = range.compute(length_of(buffer));
  if (step != 1) throw Error(Errc::invalid_argument, "a buffer has no gaps, so a slice of it needs a step of 1");
  Layout layout(buffer.shape, buffer.dtype);
  layout.shape[0] = 1;
  const size_t offset = first * layout.size_bytes();
  layout.shape[0] = count;
  return layout.over(buffer.device, buffer.memory.slice_bytes(offset, layout.size_bytes()),
                     buffer.on_host ? buffer.on_host + offset : nullptr);
}

BufferObject view(const BufferObject& buffer, nb::handle dtype, nb::handle shape) {
  Layout layout(shape.is_none() ? buffer.shape : to_shape(shape), dtype);
  const size_t bytes = buffer.memory.size_bytes();
  if (shape.is_none() && layout.item_size != buffer.item_size) layout.shape = {bytes / layout.item_size};
  if (layout.size_bytes() != bytes)
    throw Error(Errc::invalid_argument, "a view must have all " + std::to_string(bytes) +
                                            " bytes of its buffer, and this one has " +
                                            std::to_string(layout.size_bytes()) + "; slice the buffer first");
  return layout.over(buffer.device, buffer.memory, buffer.on_host);
}

nb::tuple dlpack_device(const BufferObject& buffer) {
  return buffer.on_host ? nb::make_tuple(kCpu, 0) : nb::make_tuple(kRocm, ordinal_of(buffer.device));
}

nb::object to_dlpack(nb::pointer_and_handle<BufferObject> self, const nb::kwargs& options) {
  const BufferObject& buffer = *self.p;
  if (!buffer.type) throw nb::buffer_error("DLPack has no structured types; export a view() of the buffer");
  if (options.get("copy", nb::none()).is(Py_True)) {
    options["copy"] = nb::none();
    return nb::cast(clone(buffer)).attr("__dlpack__")(**options);
  }
  // All work has finished then, so the consumer's stream has nothing to wait for.
  options["stream"] = nb::none();
  transfer(buffer, [&] {
    // The software GPU cannot see what the consumer writes, so all of the memory counts as written from here on.
    if (is_sim(buffer.device)) buffer.memory.write(0, buffer.on_host, buffer.memory.size_bytes());
  });
  const nb::ndarray<nb::array_api> array(buffer.on_host ? buffer.on_host : buffer.memory.data(), buffer.shape.size(),
                                         buffer.shape.data(), self.h, nullptr,
                                         {buffer.type->code, static_cast<uint8_t>(8 * buffer.type->size), 1},
                                         buffer.on_host ? kCpu : kRocm, buffer.on_host ? 0 : ordinal_of(buffer.device));
  return nb::cast(array).attr("__dlpack__")(**options);
}

[[noreturn]] void refuse_array(nb::handle array, const std::string& problem) {
  throw Error(Errc::invalid_argument,
              "this " + type_name_of(array) + " cannot be used in place: " + problem + "; pass device.upload() of it");
}

bool has_c_order(const nb::ndarray<>& array) {
  int64_t expected = 1;
  for (size_t axis = array.ndim(); axis-- > 0; expected *= array.shape_ptr()[axis])
    if (array.shape(axis) != 1 && array.stride(axis) != expected) return array.size() == 0;
  return true;
}

}  // namespace

nb::object array_helper(const char* name) { return nb::module_::import_("aqlet._arrays").attr(name); }

BufferObject borrow_array(const Device& device, nb::handle array) {
  // A loop that borrows and never waits would otherwise keep every array.
  deliver();
  const nb::tuple place(array.attr("__dlpack_device__")());
  const int kind = nb::cast<int>(nb::int_(place[0]));
  if (is_sim(device) ? kind != kCpu : kind != kCpu && (kind != kRocm || !place[1].equal(nb::int_(ordinal_of(device)))))
    refuse_array(array, "it is on the DLPack device " + text_of(place) + ", not on " + device.info().name);
  nb::ndarray<> imported;
  try {
    // The producer orders HIP's null stream after its own work.
    imported =
        nb::cast<nb::ndarray<>>(kind == kRocm ? array.attr("__dlpack__")("stream"_a = 0) : array.attr("__dlpack__")());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_BufferError) && !error.matches(PyExc_RuntimeError)) throw;
    refuse_array(array, text_of(nb::str(error.value())));
  }
  if (kind == kRocm && !object_if<BufferObject>(array)) without_gil([] { hip::Stream(nullptr).wait(); });

  const nb::dlpack::dtype dtype = imported.dtype();
  const DType* const type = find_dtype_if(
      [&](const DType& known) { return known.code == dtype.code && known.size * 8 == dtype.bits && dtype.lanes == 1; });
  if (!type) refuse_array(array, "its type of element is unknown");
  if (!has_c_order(imported)) refuse_array(array, "its elements have gaps, or are not in C order");
  if (reinterpret_cast<uintptr_t>(imported.data()) %
          (type->value == ValueType::bytes ? (type->size + 1) / 2 : type->size) !=
      0)
    refuse_array(array, "its elements are misaligned");

  const Layout layout({imported.shape_ptr(), imported.shape_ptr() + imported.ndim()},
                      nb::str(type->name.data(), type->name.size()));
  const nb::capsule owner(new nb::ndarray<>(imported),
                          [](void* kept) noexcept { delete static_cast<nb::ndarray<>*>(kept); });
  const Memory memory = device.borrow(imported.data(), layout.size_bytes(), keep_for_device(owner));
  if (layout.size_bytes() == 0) return layout.over(device, memory);
  return layout.over(device, memory, kind == kCpu ? imported.data() : nullptr);
}

BufferObject bytes_buffer(const Device& device, const Memory& memory) {
  return Layout({memory.size_bytes()}, nb::str("uint8")).over(device, memory);
}

void bind_buffers(nb::module_& module, nb::class_<DeviceObject>& device) {
  using Self = const BufferObject&;
  nb::class_<BufferObject>(
      module, "Buffer", nb::is_final(), nb::is_weak_referenceable(),
      "Memory that kernels can use, as an array in C order. Its transfers first wait for the device.")
      .def_ro("device", &BufferObject::device, nb::rv_policy::copy, "The device that it was made for.")
      .def_ro("dtype", &BufferObject::dtype,
              "A numpy.dtype, or the name of a type that NumPy lacks, such as 'bfloat16'.")
      .def_prop_ro("shape", shape_of, "The number of elements on each axis.")
      .def_prop_ro(
          "size", [](Self self) { return self.memory.size_bytes() / self.item_size; }, "The number of elements.")
      .def_prop_ro(
          "nbytes", [](Self self) { return self.memory.size_bytes(); }, "The number of bytes.")
      .def(
          "data_ptr", [](Self self) { return reinterpret_cast<uintptr_t>(self.memory.data()); },
          "The address that kernels use.")
      .def("numpy", download, "A copy of the elements.")
      .def("write", write, "values"_a,
           "Copies a buffer or an array of the same shape into this one. An array is converted as by Device.upload.")
      .def("fill", fill, "value"_a, "Gives every element this value.")
      .def("clone", clone, "A copy in new device memory.")
      .def("view", view, "dtype"_a, "shape"_a = nb::none(),
           "The same bytes as other elements. Without a shape, elements of another size lie on one axis.")
      .def(
          "share_with", [](Self self, const DeviceObject& peer) { without_gil([&] { self.memory.share_with(peer); }); },
          "peer"_a, "Lets kernels and copies on another device use the memory.")
      .def("__len__", length_of)
      .def("__getitem__", slice, "range"_a, "A part of the first axis, which shares the memory.")
      .def(
          "__array__",
          [](Self self, nb::handle dtype, nb::handle copy) {
            if (copy.is(Py_False)) throw nb::value_error("numpy.asarray copies a buffer; numpy.from_dlpack does not");
            return dtype.is_none() ? download(self) : download(self).attr("astype")(dtype);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", to_dlpack, "Waits for the device, and exports the memory with no copy.")
      .def("__dlpack_device__", dlpack_device)
      .def("__repr__", [](Self self) {
        return nb::str("<aqlet.Buffer {} {} on {}>").format(self.dtype, shape_of(self), self.device.info().name);
      });

  device.def("zeros", allocate<&Device::allocate_bytes>, "shape"_a, "dtype"_a, "New device memory that holds zeros.")
      .def("empty", allocate<&Device::uninitialised_bytes>, "shape"_a, "dtype"_a,
           "New device memory that spares the clearing.")
      .def("pinned", allocate<&Device::allocate_host_bytes>, "shape"_a, "dtype"_a,
           "Zeros in host memory, which kernels address too. numpy.from_dlpack gives the host's view of it.")
      .def("upload", upload, "values"_a, "dtype"_a = nb::none(),
           "New device memory with a copy of an array, a tensor or a list, in C order and the device's byte order.\n\n"
           "A conversion to `dtype` may round a real number, and is refused if it would change a value otherwise.")
      .def(
          "from_dlpack", [](const DeviceObject& self, nb::handle array) { return borrow_array(self, array); },
          "array"_a,
          "A buffer over a contiguous array or tensor, with no copy. On a sim: device that is one of the CPU.");
}

}  // namespace aqlet::python
