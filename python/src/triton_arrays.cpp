#include "triton_arrays.hpp"

#include <algorithm>

#include "arguments.hpp"

namespace aqlet::python {
namespace {

constinit const Name kBase("base"), kDataPtr("data_ptr"), kDtype("dtype"), kGetDevice("get_device"),
    kIsNative("isnative"), kHasObject("hasobject"), kNbytes("nbytes"), kTorch("torch"), kTensor("Tensor"),
    kUntypedStorage("untyped_storage"), kIsCpu("is_cpu"), kIsNeg("is_neg");

std::span<std::byte> joined(std::span<std::byte> one, std::span<std::byte> other) {
  return {std::min(one.data(), other.data()), std::max(one.data() + one.size(), other.data() + other.size())};
}

// As if it were a view of nothing.
HostArray describe_alone(nb::handle array, bool* is_aligned = nullptr) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_STRIDES) != 0) nb::raise_python_error();
  auto* const address = static_cast<std::byte*>(view.buf);
  std::byte *first = address, *last = address;
  for (int axis = 0; axis < view.ndim; ++axis)
    (view.strides[axis] < 0 ? first : last) += view.strides[axis] * (view.shape[axis] - 1);
  if (is_aligned) *is_aligned = view.len == 0 || reinterpret_cast<uintptr_t>(address) % view.itemsize == 0;
  const HostArray result = view.len == 0
                               ? HostArray{address, {address, 0}}
                               : HostArray{address, {first, last + view.itemsize}, !view.readonly, first < address};
  PyBuffer_Release(&view);
  return result;
}

std::byte* address_of(nb::handle holder) {
  return static_cast<std::byte*>(PyLong_AsVoidPtr(kDataPtr.call_on(holder).ptr()));
}

[[noreturn]] void refuse(const std::string& problem) { throw Error(Errc::argument_type, problem); }

}  // namespace

HostArray describe_numpy_array(nb::handle array) {
  const nb::object dtype = kDtype.of(array);
  if (kHasObject.of(dtype).is(Py_True)) refuse("holds Python objects; convert it with astype()");
  if (!kIsNative.of(dtype).is(Py_True))
    refuse("is an array in another byte order; convert it with array.astype(array.dtype.newbyteorder('='))");
  bool is_aligned = true;
  HostArray result = describe_alone(array, &is_aligned);
  if (!is_aligned) refuse("is an array whose elements are misaligned; pass a copy() of it");
  // as_strided() puts an object of its own between a view and its array.
  for (nb::object base = kBase.of(array); !base.is_none(); base = nb::getattr(base, kBase.get(), nb::none()))
    if (is_numpy_array(base)) result.allocation = joined(result.allocation, describe_alone(base).allocation);
  return result;
}

bool is_triton_wrapper(nb::handle value) {
  static PyTypeObject* const type = import_type("triton.runtime.jit", "TensorWrapper");
  return PyObject_TypeCheck(value.ptr(), type);
}

bool is_tensor(nb::handle value) {
  static PyTypeObject* type = nullptr;
  // There is no tensor until somebody has imported PyTorch.
  if (!type)
    if (PyObject* const torch = PyDict_GetItem(PyImport_GetModuleDict(), kTorch.get()))
      if (nb::object found = nb::getattr(torch, kTensor.get(), nb::none()); found.is_type())
        type = reinterpret_cast<PyTypeObject*>(found.release().ptr());
  return type && PyObject_TypeCheck(value.ptr(), type);
}

int gpu_of_tensor(nb::handle tensor) { return nb::cast<int>(kGetDevice.call_on(tensor)); }
size_t storage_size_of(nb::handle tensor) { return nb::cast<size_t>(kNbytes.call_on(kUntypedStorage.call_on(tensor))); }

HostArray describe_cpu_tensor(nb::handle tensor) {
  if (!kIsCpu.of(tensor).is(Py_True)) refuse("is a tensor that has no memory on the CPU or a GPU");
  if (kIsNeg.call_on(tensor).is(Py_True)) refuse("is a tensor whose negation is pending; pass its resolve_neg()");
  const nb::object storage = kUntypedStorage.call_on(tensor);
  std::byte* const address = address_of(tensor);
  // PyTorch gives a tensor of no elements no address.
  if (!address) return {};
  return {address, {address_of(storage), nb::cast<size_t>(kNbytes.call_on(storage))}};
}

void Staging::place(const Device& device, bool borrows, std::span<Arg> args) {
  std::ranges::sort(arrays_, {}, [](const auto& entry) { return entry.second.allocation.data(); });
  std::vector<size_t> piece_of;
  for (const auto& [index, array] : arrays_) {
    if (pieces_.empty() || array.allocation.data() >= pieces_.back().host.data() + pieces_.back().host.size())
      pieces_.push_back({array.allocation, array.is_writable});
    pieces_.back().host = joined(pieces_.back().host, array.allocation);
    pieces_.back().is_writable |= array.is_writable;
    piece_of.push_back(pieces_.size() - 1);
  }

  for (Piece& piece : pieces_)
    piece.memory.emplace(made_without_gil([&] {
      if (borrows && piece.is_writable && !piece.host.empty())
        return device.borrow(piece.host.data(), piece.host.size());
      const size_t padding = reinterpret_cast<uintptr_t>(piece.host.data()) % 16;
      piece.before.reserve(padding + piece.host.size());
      piece.before.resize(padding);
      piece.before.insert(piece.before.end(), piece.host.begin(), piece.host.end());
      return device.upload(piece.before).slice_bytes(padding, piece.host.size());
    }));

  for (size_t i = 0; i < arrays_.size(); ++i) {
    const auto& [index, array] = arrays_[i];
    const Piece& piece = pieces_[piece_of[i]];
    args[index] = static_cast<std::byte*>(piece.memory->data()) + (array.address - piece.host.data());
  }
}

// Only what has changed is written, because another thread may be using another part of the same array.
bool Staging::write_back() const {
  bool is_whole = true;
  without_gil([&] {
    for (const Piece& piece : pieces_) {
      if (piece.before.empty()) continue;
      std::vector<std::byte> after(piece.host.size());
      piece.memory->read(0, after.data(), after.size());
      const std::span<const std::byte> before = std::span(piece.before).last(after.size());
      if (after.empty() || std::memcmp(before.data(), after.data(), after.size()) == 0) continue;
      is_whole &= piece.is_writable;
      for (size_t at = 0; piece.is_writable && at < after.size(); ++at)
        if (after[at] != before[at]) piece.host[at] = after[at];
    }
  });
  return is_whole;
}

}  // namespace aqlet::python
