// How the binding lives beside the interpreter: errors, the GIL, Ctrl-C and exit.
//
// No thread of the library ever takes the GIL. What such a thread has for Python, the text of a device printf or an
// object to drop, waits in a mailbox until a Python thread calls deliver(). So no wait or drop can deadlock on the GIL,
// and the library's threads may outlive the interpreter. Everything here needs the GIL unless it says otherwise.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "aqlet/device.hpp"
#include "aqlet/error.hpp"

namespace aqlet::python {

namespace nb = nanobind;

// As an aqlet.Error.
nb::object to_python(const Error& error);
// Sets Python's error from the exception that is being handled.
void raise_current() noexcept;

// For a function that Python calls without nanobind in between. `body` returns an nb::object.
template <class Body>
PyObject* guarded(const Body& body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    raise_current();
    return nullptr;
  }
}

// Such a function, with its positional arguments and then the values of `keywords`, a tuple or null.
using FastCall = PyObject*(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords);
inline PyMethodDef fast_method(const char* name, FastCall* function, const char* doc = nullptr) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)), METH_FASTCALL | METH_KEYWORDS,
          doc};
}
inline Py_ssize_t count_of(PyObject* keywords) { return keywords ? PyTuple_GET_SIZE(keywords) : 0; }

// Takes over the result of a call of Python's C interface, which is null after an error.
inline nb::object checked(PyObject* result) {
  if (!result) [[unlikely]]
    nb::raise_python_error();
  return nb::steal(result);
}

// A string that is made once, and never freed.
class Name {
 public:
  constexpr explicit Name(const char* text) : text_(text) {}
  PyObject* get() const { return object_ ? object_ : object_ = PyUnicode_InternFromString(text_); }
  // Keywords are nearly always interned, so a caller with several names tries is() on each before equals().
  bool is(PyObject* keyword) const { return keyword == get(); }
  bool equals(PyObject* keyword) const { return is(keyword) || PyUnicode_Compare(keyword, get()) == 0; }

  nb::object of(nb::handle object) const { return checked(PyObject_GetAttr(object.ptr(), get())); }
  nb::object call_on(nb::handle object) const { return checked(PyObject_CallMethodNoArgs(object.ptr(), get())); }

 private:
  const char* text_;
  mutable PyObject* object_ = nullptr;
};

// A vector whose first N elements need no allocation.
template <class T, size_t N>
class Scratch {
  // After reserve(N), a vector only ever asks for more.
  template <class Item>
  struct Allocator {
    using value_type = Item;
    Item* allocate(size_t count) { return count == N ? place : std::allocator<Item>().allocate(count); }
    void deallocate(Item* memory, size_t count) {
      if (memory != place) std::allocator<Item>().deallocate(memory, count);
    }
    bool operator==(const Allocator&) const = default;

    Item* place;
  };

  alignas(T) std::byte bytes_[N * sizeof(T)];

 public:
  Scratch() : items(Allocator<T>{reinterpret_cast<T*>(bytes_)}) { items.reserve(N); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::vector<T, Allocator<T>> items;
};

// The result is never freed.
PyTypeObject* import_type(const char* module, const char* name);

// For messages.
std::string text_of(nb::handle object);
std::string type_name_of(nb::handle object);

void without_gil(const std::function<void()>& body);
template <class Make>
auto made_without_gil(const Make& make) {
  std::optional<decltype(make())> result;
  without_gil([&] { result.emplace(make()); });
  return *std::move(result);
}

// One of the library's handles, as a Python object holds it. Dropping the last may wait for the device.
template <class Handle>
struct Held : Handle {
  Held(Handle handle) : Handle(std::move(handle)) {}
  Held(const Held&) = default;
  Held& operator=(const Held&) = delete;
  ~Held() {
    without_gil([this] { [[maybe_unused]] const Handle dropped = std::move(*static_cast<Handle*>(this)); });
  }
};

// Sends the device's printf through the mailbox.
void route_output(const Device& device);
// Keeps a Python object for the library. Any thread may drop the result, without the GIL.
std::shared_ptr<const void> keep_for_device(nb::handle object);
// Writes the waiting text to sys.stdout and sys.stderr, and drops the waiting objects.
void deliver();
// At exit: later text goes straight to the process's streams, and later objects are left alone.
void close_mailbox();

// Asks the device without the GIL, and then delivers, also before an error.
bool answer(const std::function<bool()>& question);

// Counts submissions, so that a wait can tell that other threads keep adding to its work.
extern uint64_t g_submissions;

// Calls `wait_for` without the GIL until it returns true, and handles signals and the mailbox in between. Returns false
// once the timeout has passed.
bool wait_in_steps(const Device& device, Timeout timeout, const std::function<bool(Duration)>& wait_for);
// The same for a condition that has no wait of its own. `attempt` runs with the GIL.
bool poll(const Device& device, Timeout timeout, const std::function<bool()>& attempt);
// Throws the library's error for a timeout, which `wait` gives at once, with the time that was really waited.
void time_out(Duration waited, const std::function<void()>& wait);

// The library's waits, in steps.
void wait(const Device& device, Timeout timeout = {});
void wait(const Device& device, const Queue& queue, Timeout timeout = {});
// Waits for room in the ring if need be.
void launch(const Device& device, const Queue& queue, const Kernel& kernel, const Launch& config, const Args& args,
            Timeout timeout = {});
// Throws `timeout` for a ring that has stayed full.
[[noreturn]] void refuse_full_ring(Duration waited);

}  // namespace aqlet::python
