// kernel[grid](...) with no Python code on its way.
//
// Nothing here decides how a kernel is specialised. A call's key only tells calls apart at least as finely as Triton
// does: by every fact of an argument, an option or a setting that Triton could look at. The first call with a key goes
// through Triton's own run(), and the name that Triton gave the kernel in its cache is remembered. That memory is in
// Triton's own dictionaries, so it goes when they are cleared, and the collector sees through it.
//
// A call that has no key, or that a hook could observe, always goes through Triton's run().
#include <algorithm>
#include <cstdlib>

#include "arguments.hpp"
#include "triton_arrays.hpp"
#include "triton_launch.hpp"

namespace aqlet::python {
namespace {

constinit const Name kActive("_active"), kAmd("amd"), kCompilation("compilation"), kDataPtr("data_ptr"),
    kDebug("debug"), kDeviceCaches("device_caches"), kDict("__dict__"), kDtype("dtype"), kGrid("grid"),
    kInitHandles("_init_handles"), kInstrumentationMode("instrumentation_mode"), kItem("item"),
    kLaunchEnterHook("launch_enter_hook"), kLaunchExitHook("launch_exit_hook"), kPreRunHooks("pre_run_hooks"),
    kPtrRange("ptr_range"), kRun("run"), kRuntime("runtime"), kStream("stream"), kUseBufferOps("use_buffer_ops"),
    kUsedGlobalVals("used_global_vals"), kWarmup("warmup");

// What aqlet.triton._dispatch hands over. It is never freed.
struct Parts {
  nb::object knobs, drivers;
  // The methods that these functions replace: JITFunction.run and CompiledKernel.__getitem__.
  nb::object run, bind_compiled;
  nb::object remember, describe_parameters;
  // Objects of these types are constants wherever they are passed.
  nb::object constant_types;
};
Parts& g_triton = *new Parts;

using Values = std::span<PyObject* const>;

// A call as Python's vectorcall passes it.
struct Invocation {
  Values positional() const { return values.first(values.size() - count_of(keywords)); }
  PyObject* keyword(size_t index) const { return PyTuple_GET_ITEM(keywords, index - positional().size()); }
  nb::object call(nb::handle callable) const {
    return checked(PyObject_Vectorcall(callable.ptr(), values.data(), positional().size(), keywords));
  }

  Values values;
  PyObject* keywords;
};

Invocation invocation_of(PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return {{args, args + count + count_of(keywords)}, keywords};
}

// Null if it is absent.
PyObject* item_of(nb::handle dict, nb::handle key) {
  PyObject* const found = PyDict_Check(dict.ptr()) ? PyDict_GetItemWithError(dict.ptr(), key.ptr()) : nullptr;
  if (!found && PyErr_Occurred()) nb::raise_python_error();
  return found;
}

// The marks are a byte for each class of value, and the objects are compared as Triton compares them.
class Key {
 public:
  // These return false for a value that has no key.
  bool add_constant(nb::handle value) {
    if (PyTuple_Check(value.ptr())) return add_tuple(value, [&](nb::handle member) { return add_constant(member); });
    if (value.is_none() || PyBool_Check(value.ptr()))
      return mark(value.is_none() ? kNone : kBoolean) && mark(value.is(Py_True));
    mark(kConstant);
    // The type keeps 1 and 1.0 apart.
    add(value.type());
    add(value);
    return Py_TYPE(value.ptr())->tp_hash != PyObject_HashNotImplemented;
  }

  // Triton compares options by their text.
  bool add_option(nb::handle value) {
    PyObject* const object = value.ptr();
    return (PyLong_CheckExact(object) || PyBool_Check(object) || PyUnicode_CheckExact(object) || value.is_none()) &&
           add_constant(value);
  }

  // `address` gets the pointer of an array on the device, so that the launch need not ask for it again.
  bool add_argument(nb::handle value, nb::object* address = nullptr) {
    PyObject* const object = value.ptr();
    if (const auto* const buffer = object_if<BufferObject>(value)) {
      if (!buffer->type) return false;
      mark(kBuffer + pointer_class(buffer->memory.data(), buffer->memory.size_bytes() <= INT32_MAX));
      return mark(buffer->type - kDTypes);
    }
    if (PyLong_CheckExact(object)) return add_integer(value);
    if (PyFloat_CheckExact(object)) return mark(kReal);
    if (PyBool_Check(object)) return mark(kBoolean);
    if (value.is_none()) return mark(kNone);
    if (PyTuple_Check(object)) return add_tuple(value, [&](nb::handle member) { return add_argument(member); });
    if (is_numpy_array(value)) return add_numpy_array(value);
    if (is_numpy_scalar(value)) {
      const nb::object item = kItem.call_on(value);
      return !is_numpy_scalar(item) && add_argument(item);
    }
    const bool is_torchs = is_tensor(value);
    if (!is_torchs && !nb::hasattr(value, kDataPtr.get()))
      return nb::isinstance(value, g_triton.constant_types) && add_constant(value);
    const bool is_small = nb::hasattr(value, kPtrRange.get()) ? is_at_most_int32(kPtrRange.call_on(value))
                                                              : is_torchs && storage_size_of(value) <= INT32_MAX;
    // The launch must see for itself where a tensor is.
    return add_array(value, is_small, is_torchs || is_triton_wrapper(value) ? nullptr : address);
  }

  void add(nb::handle object) { objects_.items.push_back(nb::borrow(object)); }
  void add_text(const char* text) {
    for (mark(text != nullptr); text && *text; ++text) mark(*text);
    mark(0);
  }

  nb::object finish() {
    add(nb::bytes(marks_.items.data(), marks_.items.size()));
    nb::object key = checked(PyTuple_New(std::ssize(objects_.items)));
    for (size_t i = 0; i < objects_.items.size(); ++i)
      PyTuple_SET_ITEM(key.ptr(), i, objects_.items[i].release().ptr());
    return key;
  }

 private:
  // The last three leave room for a class.
  enum Mark : uint8_t {
    kNone,
    kBoolean,
    kReal,
    kOne,
    kConstant,
    kOpen,
    kClose,
    kInteger = 8,
    kBuffer = 16,
    kArray = 20
  };

  static unsigned pointer_class(const void* address, bool is_small) {
    return (reinterpret_cast<uintptr_t>(address) % 16 == 0) + 2 * is_small;
  }

  static bool is_at_most_int32(nb::handle size) {
    static const nb::handle kLimit = nb::int_(INT32_MAX).release();
    return size <= kLimit;
  }

  bool mark(size_t byte) { return marks_.items.push_back(static_cast<char>(byte)), true; }

  bool add_integer(nb::handle value) {
    int overflow = 0;
    const int64_t integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow != 0) return false;
    return mark(integer == 1 ? kOne : kInteger + (integer % 16 == 0) + 2 * std::in_range<int32_t>(integer));
  }

  template <class Add>
  bool add_tuple(nb::handle tuple, const Add& add_member) {
    // Triton's own run() reports one that is nested without end.
    constexpr size_t kMostMarks = 4096;
    add(tuple.type());
    return mark(kOpen) && marks_.items.size() < kMostMarks &&
           std::ranges::all_of(items_of(nb::borrow<nb::tuple>(tuple)), add_member) && mark(kClose);
  }

  bool add_numpy_array(nb::handle value) try {
    const HostArray array = describe_numpy_array(value);
    add(kDtype.of(value));
    return mark(kArray + pointer_class(array.address, array.is_small()));
  } catch (const Error&) {
    return false;
  }

  bool add_array(nb::handle value, bool is_small, nb::object* address) {
    nb::object integer = kDataPtr.call_on(value);
    if (!PyLong_CheckExact(integer.ptr())) return false;
    const uint64_t bits = PyLong_AsUnsignedLongLongMask(integer.ptr());
    if (address) *address = std::move(integer);
    const nb::object dtype = kDtype.of(value);
    add(value.type());
    add(dtype);
    return mark(kArray + pointer_class(reinterpret_cast<void*>(bits), is_small)) &&
           Py_TYPE(dtype.ptr())->tp_hash != PyObject_HashNotImplemented;
  }

  Scratch<char, 128> marks_;
  Scratch<nb::object, 48> objects_;
};

bool has_launch_hooks(nb::handle runtime) {
  return has_calls(kLaunchEnterHook.of(runtime)) || has_calls(kLaunchExitHook.of(runtime));
}

bool has_same_globals(nb::handle function) {
  const nb::object used = kUsedGlobalVals.of(function);
  PyObject *name = nullptr, *record = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(used.ptr(), &position, &name, &record);) {
    const nb::object then = nb::borrow(PyTuple_GET_ITEM(record, 0));
    const nb::object now = nb::borrow(item_of(PyTuple_GET_ITEM(record, 1), PyTuple_GET_ITEM(name, 0)));
    if (!now || (!now.is(then) && now.not_equal(then))) return false;
  }
  return true;
}

// One call of a @triton.jit function. Its keywords may include run()'s own `grid` and `warmup`.
class JitCall {
 public:
  JitCall(nb::handle function, nb::handle grid, const Invocation& invocation, bool is_of_run)
      : function_(function), grid_(grid), invocation_(invocation), is_of_run_(is_of_run) {}

  // The kernel that it launched, or null if Triton must see the call.
  nb::object try_launch() {
    if (!find_key() || !has_same_globals(function_)) return {};
    const nb::object entry = nb::borrow(item_of(key_cache_, key_));
    if (!entry) return {};
    // The entry is that of aqlet.triton._dispatch.remember.
    const Values parts = items_of(nb::borrow<nb::tuple>(entry));
    nb::object kernel = nb::borrow(item_of(kernel_cache_, parts[0]));
    if (!kernel) return {};

    const Values names = items_of(nb::borrow<nb::tuple>(parts[1])), sources = items_of(nb::borrow<nb::tuple>(parts[2])),
                 defaults = items_of(nb::borrow<nb::tuple>(parts[3]));
    const nb::object bound = PyCallable_Check(grid_.ptr()) ? nb::dict() : nb::object();
    Scratch<PyObject*, 48> args;
    for (size_t i = 0; i < names.size(); ++i) {
      const Py_ssize_t source = PyLong_AsSsize_t(sources[i]);
      PyObject* const value = source < 0 ? defaults[i] : invocation_.values[source];
      if (bound && PyDict_SetItem(bound.ptr(), names[i], value) != 0) nb::raise_python_error();
      args.items.push_back(source >= 0 && addresses_.items[source] ? addresses_.items[source].ptr() : value);
    }
    if (!bound) return launch_compiled(kernel, grid_, {}, args.items) ? kernel : nb::object();

    // Triton launches with what the grid's function leaves in the dictionary.
    const nb::object grid = checked(PyObject_CallOneArg(grid_.ptr(), bound.ptr()));
    const nb::tuple values(bound.attr("values")());
    return launch_compiled(kernel, grid, {}, items_of(values)) ? kernel : nb::object();
  }

  // After Triton has launched `kernel` for this call.
  void remember(nb::handle kernel) {
    if (!has_launcher(kernel) || !find_key()) return;
    g_triton.remember(function_, kernel_cache_, key_cache_, key_, kernel, invocation_.positional().size(),
                      invocation_.keywords ? nb::handle(invocation_.keywords) : nb::none());
  }

 private:
  bool find_key() {
    const nb::handle device = triton_device_key(kActive.of(g_triton.drivers));
    const nb::object runtime = kRuntime.of(g_triton.knobs);
    if (!device || has_launch_hooks(runtime) || PyObject_IsTrue(kPreRunHooks.of(function_).ptr())) return false;
    PyObject* const caches = item_of(kDeviceCaches.of(function_), device);
    if (!caches || !PyTuple_Check(caches) || PyTuple_GET_SIZE(caches) < 2) return false;
    kernel_cache_ = nb::borrow(PyTuple_GET_ITEM(caches, 0)), key_cache_ = nb::borrow(PyTuple_GET_ITEM(caches, 1));

    Key key;
    key.add(invocation_.keywords ? nb::handle(invocation_.keywords) : nb::handle(Py_None));
    // Triton reads this setting anew for each tensor, from the attribute or else from the environment.
    PyObject* const buffer_ops = item_of(kDict.of(kAmd.of(g_triton.knobs)), kUseBufferOps.get());
    key.add_text(std::getenv("AMDGCN_USE_BUFFER_OPS"));
    if (!key.add_option(buffer_ops ? nb::handle(buffer_ops) : nb::none()) || !key.add_option(kDebug.of(function_)) ||
        !key.add_option(kDebug.of(runtime)) ||
        !key.add_option(kInstrumentationMode.of(kCompilation.of(g_triton.knobs))) || !add_values(key))
      return false;
    key_ = key.finish();
    return true;
  }

  bool add_values(Key& key) {
    // Whether each parameter is a constexpr, by its position and by its name.
    nb::object parameters = nb::borrow(item_of(key_cache_, nb::none()));
    if (!parameters) parameters = g_triton.describe_parameters(function_, key_cache_);
    const Values by_position = items_of(nb::borrow<nb::tuple>(PyTuple_GET_ITEM(parameters.ptr(), 0)));
    const size_t positional = invocation_.positional().size();
    if (positional > by_position.size()) return false;

    addresses_.items.clear();
    addresses_.items.resize(invocation_.values.size());
    for (size_t i = 0; i < invocation_.values.size(); ++i) {
      PyObject* const keyword = i < positional ? nullptr : invocation_.keyword(i);
      if (keyword && is_of_run_ && (kGrid.is(keyword) || kWarmup.is(keyword))) continue;
      PyObject* const is_constant = keyword ? item_of(PyTuple_GET_ITEM(parameters.ptr(), 1), keyword) : by_position[i];
      const nb::handle value = invocation_.values[i];
      const bool has_key = !is_constant             ? key.add_option(value)
                           : is_constant == Py_True ? key.add_constant(value)
                                                    : key.add_argument(value, &addresses_.items[i]);
      if (!has_key) return false;
    }
    return true;
  }

  const nb::handle function_, grid_;
  const Invocation& invocation_;
  const bool is_of_run_;
  nb::object kernel_cache_, key_cache_, key_;
  Scratch<nb::object, 48> addresses_;
};

// JITFunction.run.
PyObject* run(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    const Invocation invocation = invocation_of(args, count, keywords);
    nb::handle grid, warmup;
    for (size_t i = count; i < invocation.values.size(); ++i) {
      if (kGrid.is(invocation.keyword(i))) grid = args[i];
      if (kWarmup.is(invocation.keyword(i))) warmup = args[i];
    }
    const auto ask_triton = [&] { return invocation.call(checked(PyMethod_New(g_triton.run.ptr(), self))); };
    if (!grid || grid.is_none() || !warmup.is(Py_False)) return ask_triton();
    JitCall call(self, grid, invocation, true);
    nb::object kernel = call.try_launch();
    if (!kernel) call.remember(kernel = ask_triton());
    return kernel;
  });
}

// What JITFunction.__getitem__ gives. `self` is the function and the grid.
PyObject* launch_function(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    const nb::handle function = PyTuple_GET_ITEM(self, 0), grid = PyTuple_GET_ITEM(self, 1);
    const Invocation invocation = invocation_of(args, count, keywords);
    const auto call_with_grid = [&](nb::handle method) {
      using namespace nb::literals;
      nb::list positional;
      for (PyObject* const value : invocation.positional()) positional.append(nb::handle(value));
      const nb::dict named;
      for (size_t i = count; i < invocation.values.size(); ++i) named[invocation.keyword(i)] = nb::handle(args[i]);
      if (item_of(named, kGrid.get()) || item_of(named, kWarmup.get()))
        throw nb::type_error("kernel[grid](...) takes no keyword grid or warmup");
      return method(*positional, "grid"_a = nb::borrow(grid), "warmup"_a = false, **named);
    };
    // Somebody may have put a run() of their own in the object or its class.
    const nb::object method = kRun.of(function);
    if (!PyCFunction_Check(method.ptr()) || grid.is_none() ||
        reinterpret_cast<void*>(PyCFunction_GET_FUNCTION(method.ptr())) != reinterpret_cast<void*>(run))
      return call_with_grid(method);
    JitCall call(function, grid, invocation, false);
    nb::object kernel = call.try_launch();
    if (!kernel) call.remember(kernel = call_with_grid(checked(PyMethod_New(g_triton.run.ptr(), function.ptr()))));
    return kernel;
  });
}

// What CompiledKernel.__getitem__ gives. `self` is the kernel and the grid.
PyObject* launch_kernel(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    const nb::handle kernel = PyTuple_GET_ITEM(self, 0), grid = PyTuple_GET_ITEM(self, 1);
    const Invocation invocation = invocation_of(args, count, keywords);
    const bool has_stream = count_of(keywords) == 1 && kStream.is(invocation.keyword(count));
    if (count_of(keywords) == has_stream && !has_launch_hooks(kRuntime.of(g_triton.knobs)) &&
        launch_compiled(kernel, grid, has_stream ? args[count] : nullptr, invocation.positional()))
      return nb::object(nb::none());
    return invocation.call(g_triton.bind_compiled(kernel, grid));
  });
}

template <FastCall* Launch>
PyObject* bind_grid(PyObject* self, PyObject* grid) {
  static PyMethodDef definition = fast_method("launch", Launch);
  return guarded([&] {
    // Triton loads a compiled kernel here, and says so if it needs too much of the GPU.
    if (Launch == launch_kernel && !has_launcher(self)) kInitHandles.call_on(self);
    return checked(PyCFunction_New(&definition, checked(PyTuple_Pack(2, self, grid)).ptr()));
  });
}

PyMethodDef g_run = fast_method("run", run);
PyMethodDef g_bind_function = {"__getitem__", bind_grid<launch_function>, METH_O, nullptr};
PyMethodDef g_bind_kernel = {"__getitem__", bind_grid<launch_kernel>, METH_O, nullptr};

nb::object method_of(nb::handle type, PyMethodDef& definition) {
  return checked(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
}

}  // namespace

void bind_triton_dispatch(nb::module_& module) {
  module.def("triton_methods",
             [](const nb::type_object& function_type, const nb::type_object& kernel_type, const nb::kwargs& parts) {
               g_triton = {parts["knobs"],
                           parts["drivers"],
                           function_type.attr("run"),
                           kernel_type.attr("__getitem__"),
                           parts["remember"],
                           parts["describe_parameters"],
                           parts["constant_types"]};
               return nb::make_tuple(method_of(function_type, g_run), method_of(function_type, g_bind_function),
                                     method_of(kernel_type, g_bind_kernel));
             });
}

}  // namespace aqlet::python
