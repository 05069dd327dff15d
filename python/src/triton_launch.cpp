#include "triton_launch.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <bit>
#include <unordered_map>

#include "aqlet/hip.hpp"
#include "arguments.hpp"
#include "triton_arrays.hpp"

namespace aqlet::python {
namespace {

using namespace nb::literals;
using Clock = std::chrono::steady_clock;

constinit const Name kBase("base"), kCalls("calls"), kDataPtr("data_ptr"), kDtype("dtype"), kFunction("function"),
    kRun("_run");

// The device in use, with all that has been loaded on it. Triton keeps its kernels for good, so they must not hold it.
struct Session {
  // Shared, since another thread may replace it while this one waits.
  std::shared_ptr<const Held<Queue>> queue() {
    if (!current_queue) current_queue = std::make_shared<const Held<Queue>>(device.queue());
    return current_queue;
  }
  // Null if the launch goes to aqlet's own queue.
  const hip::Stream* stream(nb::handle given);
  void wait(const hip::Stream* used);
  void forget_failed_queue();

  const DeviceObject device;
  const nb::object driver, key;
  // Gives the HIP stream that launches follow; or None.
  const nb::object current_stream;
  const bool borrows;

  const bool is_simulator = is_sim(device);
  std::shared_ptr<const Held<Queue>> current_queue = {};
  std::unordered_map<const void*, Held<Kernel>> kernels = {};
  std::unordered_map<void*, hip::Stream> streams = {};
  // A launch that waits has the queue to itself, so that a finding goes to the thread that caused it.
  bool is_taken = false;
  Clock::duration time_waited = {};
};

// Never destroyed, because that would come after the interpreter has gone.
std::shared_ptr<Session>& g_session = *new std::shared_ptr<Session>;

std::shared_ptr<Session> session() {
  if (!g_session) throw Error(Errc::no_such_device, "Triton has no device of aqlet's now; call aqlet.triton.use");
  return g_session;
}

const hip::Stream* Session::stream(nb::handle given) {
  const bool is_given = given && !given.is_none();
  if (current_stream.is_none() && !is_given) return nullptr;
  void* const handle = PyLong_AsVoidPtr((is_given ? nb::borrow(given) : current_stream()).ptr());
  if (PyErr_Occurred()) nb::raise_python_error();
  if (!current_stream.is_none()) return &streams.try_emplace(handle, static_cast<ihipStream_t*>(handle)).first->second;
  if (!handle) return nullptr;
  throw Error(Errc::invalid_argument, "a launch names a HIP stream, but " + device.info().name +
                                          " was chosen without one; give aqlet.triton.use a stream");
}

// After an error the next launch gets a new queue, since this one may have failed.
void Session::wait(const hip::Stream* used) try {
  if (used) answer([&] { return used->wait(), true; });
  if (current_queue) python::wait(device, *queue());
} catch (const Error&) {
  current_queue.reset();
  throw;
}

void Session::forget_failed_queue() try {
  if (current_queue) current_queue->idle();
} catch (const Error&) {
  current_queue.reset();
}

// A compiled kernel's code. It is loaded again for each session.
struct Program {
  Program(std::string kernel_name, const nb::bytes& code)
      : name(std::move(kernel_name)),
        file(File::from_memory({static_cast<const std::byte*>(code.data()), code.size()}, name + ".hsaco")) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    if (const std::shared_ptr<Session> active = g_session) active->kernels.extract(this);
  }

  const Kernel& on(Session& where) const {
    if (const auto found = where.kernels.find(this); found != where.kernels.end()) return found->second;
    const Kernel loaded = made_without_gil([&] { return where.device.load(file).kernel(name); });
    return where.kernels.try_emplace(this, loaded).first->second;
  }

  const std::string name;
  const File file;
};

// One parameter of a Triton function, or one member of a tuple.
struct Slot {
  enum class Form : uint8_t { constant, number, pointer, tuple };

  explicit Slot(nb::handle description)
      : name(nb::cast<std::string>(description.attr("name"))),
        low_bits(nb::cast<uint64_t>(description.attr("divisibility")) - 1),
        is_small(nb::cast<bool>(description.attr("small"))) {
    const auto text = nb::cast<std::string>(description.attr("type"));
    form = text == "constexpr" ? Form::constant
           : text == "tuple"   ? Form::tuple
           : text[0] == '*'    ? Form::pointer
                               : Form::number;
    type = find_dtype(std::string_view(text).substr(text.find_first_not_of("*k")));
    if (form == Form::number && (!type || type->value == ValueType::bytes))
      throw Error(Errc::unsupported, "parameter '" + name + "' has the type " + text + ", which aqlet cannot pass");
    for (const nb::handle member : description.attr("members")) members.emplace_back(member);
    expand = description.attr("expand");
  }

  std::string name;
  // What the compiler was promised: these bits are zero, and the memory has less than 2 GiB.
  uint64_t low_bits;
  bool is_small;
  Form form;
  // Of the number, or of the elements, which may be null.
  const DType* type;
  std::vector<Slot> members;
  // Turns the argument into the tuple; or None.
  nb::object expand;
};

struct Launcher {
  std::vector<Slot> slots;
  uint32_t block, lds;
};

// One launch, from its arguments to its results.
class Call {
 public:
  Call(Session& session, const Kernel& kernel) : session_(session), kernel_(kernel) {}

  void add_all(std::span<const Slot> slots, std::span<PyObject* const> values) {
    if (slots.size() != values.size())
      throw Error(Errc::argument_count,
                  "kernel '" + std::string(kernel_.info().name) +
                      "' has the wrong number of arguments: " + std::to_string(slots.size()) +
                      " expected, constexpr ones included, and " + std::to_string(values.size()) + " given",
                  {{"kernel", kernel_.info().name}, {"expected", slots.size()}, {"given", values.size()}});
    for (size_t i = 0; i < slots.size(); ++i) add(slots[i], values[i]);
  }

  void run(const Launch& config, nb::handle given_stream) {
    // Triton appends pointers to scratch memory, which it leaves null on AMD's GPUs.
    const auto& declared = kernel_.info().args;
    for (int i = 0; i < 2 && args_.items.size() < declared.size() && !is_hidden(declared[args_.items.size()].kind); ++i)
      args_.items.emplace_back(nullptr);
    const hip::Stream* const stream = session_.stream(given_stream);
    if (session_.is_simulator || !staging_.empty() || has_foreign_buffer_)
      run_and_wait(config, stream);
    else
      submit(config, stream);
  }

 private:
  Purpose purpose_of(const Slot& slot) const { return {&kernel_.info(), args_.items.size(), slot.name}; }

  void add(const Slot& slot, nb::handle value) {
    if (slot.form == Slot::Form::constant) return;
    if (slot.form == Slot::Form::tuple) {
      const nb::tuple members(slot.expand.is_none() ? nb::borrow(value) : slot.expand(value));
      return add_all(slot.members, items_of(members));
    }
    Arg arg = slot.form == Slot::Form::number ? number(slot, value) : pointer(slot, value);
    if (slot.low_bits != 0) {
      // Triton's specialisation promises no more than 16, so the lowest byte tells.
      if ((*static_cast<const uint8_t*>(arg.data()) & slot.low_bits) != 0)
        break_promise(slot, "is no multiple of " + std::to_string(slot.low_bits + 1));
    }
    args_.items.push_back(std::move(arg));
    slots_.items.push_back(&slot);
  }

  [[noreturn]] void break_promise(const Slot& slot, const std::string& problem) const {
    purpose_of(slot).refuse(Errc::argument_value,
                            problem +
                                ", unlike the value that the kernel was compiled for; launch the @triton.jit "
                                "function, which picks the right kernel");
  }

  // A real number is narrowed as by Triton's own launcher, which cuts bfloat16 off rather than round it.
  Arg number(const Slot& slot, nb::handle value) const {
    if (slot.type->is_integer())
      return to_integer(!PyLong_Check(value.ptr()) && is_numpy_scalar(value) ? value.attr("item")() : nb::borrow(value),
                        *slot.type, purpose_of(slot));
    const double real = PyFloat_AsDouble(value.ptr());
    if (real == -1 && PyErr_Occurred()) {
      PyErr_Clear();
      purpose_of(slot).refuse(Errc::argument_type, "is a real number and was given " + text_of(value));
    }
    const auto single = static_cast<float>(real);
    const auto high_half = static_cast<uint16_t>(std::bit_cast<uint32_t>(single) >> 16);
    switch (slot.type->value) {
      case ValueType::f32: return single;
      case ValueType::f16: return Arg::f16(real);
      case ValueType::bf16: return {ValueType::bf16, &high_half, sizeof high_half};
      default: return real;
    }
  }

  // `is_recast` is for what triton.reinterpret has given another type.
  Arg pointer(const Slot& slot, nb::handle value, bool is_recast = false) {
    if (const auto* const buffer = object_if<BufferObject>(value)) return buffer_pointer(slot, *buffer, is_recast);
    if (PyLong_CheckExact(value.ptr())) return address(value);
    if (value.is_none()) return nullptr;
    if (is_numpy_array(value)) {
      Arg result = host_pointer(slot, describe_numpy_array, value);
      if (!is_recast) check_elements(slot, find_numpy_dtype(kDtype.of(value)));
      return result;
    }
    if (is_tensor(value)) {
      const int gpu = gpu_of_tensor(value);
      if (gpu < 0) return host_pointer(slot, describe_cpu_tensor, value);
      if (session_.current_stream.is_none() || gpu != ordinal_of(session_.device))
        purpose_of(slot).refuse(Errc::argument_type, "is a tensor on GPU " + std::to_string(gpu) +
                                                         ", and Triton launches on " + session_.device.info().name);
    } else if (is_triton_wrapper(value)) {
      return pointer(slot, kBase.of(value), true);
    }
    try {
      return address(kDataPtr.call_on(value));
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_AttributeError)) throw;
      purpose_of(slot).refuse(Errc::argument_type, "is a pointer and was given " + text_of(value));
    }
  }

  static Arg address(nb::handle integer) {
    const void* const result = PyLong_AsVoidPtr(integer.ptr());
    if (!result && PyErr_Occurred()) nb::raise_python_error();
    return result;
  }

  void check_elements(const Slot& slot, const DType* given) const {
    if (slot.type && (!given || given->element != slot.type->element)) [[unlikely]]
      purpose_of(slot).refuse(Errc::argument_type, "is a pointer to " + std::string(slot.type->name) +
                                                       " and was given other elements; convert them, or pass a view()");
  }

  Arg buffer_pointer(const Slot& slot, const BufferObject& buffer, bool is_recast) {
    if (!is_recast) check_elements(slot, buffer.type);
    if (slot.is_small && buffer.memory.size_bytes() > INT32_MAX) break_promise(slot, "has 2 GiB or more");
    // Nothing orders another device's queues against this launch, so the host waits before and after it.
    if (buffer.device != session_.device) [[unlikely]] {
      python::wait(buffer.device);
      // A loan cannot be shared, but its memory is the host's.
      if (buffer.on_host && buffer.on_host != buffer.memory.data()) {
        const std::span bytes(buffer.on_host, buffer.memory.size_bytes());
        staging_.add(args_.items.size(), {bytes.data(), bytes});
        return bytes.data();
      }
      buffer.memory.share_with(session_.device);
      has_foreign_buffer_ = true;
    }
    return static_cast<const void*>(buffer.memory.data());
  }

  // The result has the low bits of the address that run_and_wait() puts in its place.
  Arg host_pointer(const Slot& slot, HostArray (*describe)(nb::handle), nb::handle value) {
    HostArray array;
    try {
      array = describe(value);
    } catch (const Error& error) {
      purpose_of(slot).refuse(error.code(), error.what());
    }
    if (slot.is_small && !array.is_small()) break_promise(slot, "has 2 GiB or more, or a negative stride");
    if (array.address) staging_.add(args_.items.size(), array);
    return array.address;
  }

  void submit(const Launch& config, const hip::Stream* stream) {
    const Args args = std::span<const Arg>(args_.items);
    if (stream) return stream->launch(kernel_, config, args);
    try {
      if (session_.current_queue && session_.current_queue->try_launch(kernel_, config, args))
        ++g_submissions;
      else
        launch(session_.device, *session_.queue(), kernel_, config, args);
    } catch (const Error&) {
      session_.forget_failed_queue();
      throw;
    }
  }

  void run_and_wait(const Launch& config, const hip::Stream* stream) {
    poll(session_.device, {}, [&] { return !std::exchange(session_.is_taken, true); });
    const std::unique_ptr<Session, void (*)(Session*)> turn(&session_, [](Session* held) { held->is_taken = false; });
    if (!staging_.empty()) staging_.place(session_.device, session_.borrows, args_.items);
    const Clock::time_point start = Clock::now();
    submit(config, stream);
    try {
      session_.wait(stream);
    } catch (const Error& error) {
      if (session_.is_simulator) staging_.write_back();
      throw with_argument(error);
    } catch (const nb::python_error&) {
      // After Ctrl-C the arrays may go, so the kernel must stop first.
      if (const auto queue = std::exchange(session_.current_queue, {})) without_gil([&] { queue->abort(); });
      throw;
    }
    session_.time_waited += Clock::now() - start;
    if (!staging_.empty() && !staging_.write_back() &&
        PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "kernel '%s' wrote to a read-only array, which keeps its values",
                         std::string(kernel_.info().name).c_str()) != 0)
      nb::raise_python_error();
  }

  // A finding knows a buffer only by its address, which for a host's array is one that the user has never seen.
  Error with_argument(const Error& error) const {
    const std::optional<uint64_t> start = error.number("buffer"), size = error.number("available");
    std::string names;
    for (size_t i = 0; start && size && i < slots_.items.size(); ++i) {
      if (slots_.items[i]->form != Slot::Form::pointer) continue;
      uint64_t address = 0;
      std::memcpy(&address, args_.items[i].data(), sizeof address);
      if (address - *start <= *size) names += (names.empty() ? "" : ", ") + slots_.items[i]->name;
    }
    if (names.empty()) return error;
    std::vector<Field> fields(error.fields().begin(), error.fields().end());
    fields.emplace_back("arguments", names);
    return {error.code(),
            error.what() + ("; the buffer was passed as " + names),
            fields,
            {error.others().begin(), error.others().end()}};
  }

  Session& session_;
  const Kernel& kernel_;
  Arguments args_;
  // Where each of the arguments came from.
  Scratch<const Slot*, 24> slots_;
  Staging staging_;
  bool has_foreign_buffer_ = false;
};

void run(const Launcher& launcher, const Program& program, const Dim3& groups, nb::handle stream,
         std::span<PyObject* const> args) {
  const std::shared_ptr<Session> active = session();
  Call call(*active, program.on(*active));
  call.add_all(launcher.slots, args);
  if (groups.x != 0 && groups.y != 0 && groups.z != 0)
    call.run({.groups = groups, .block = launcher.block, .lds = launcher.lds}, stream);
}

// The call that Triton makes of any driver's launcher: the grid's three sizes, the stream, the function, two kinds of
// metadata, the two hooks, and then the arguments.
PyObject* call_launcher(PyObject* self, PyObject* arguments, PyObject* /*keywords*/) {
  return guarded([&] {
    const std::span<PyObject* const> all = items_of(nb::borrow<nb::tuple>(arguments));
    const auto* const launcher = object_if<Launcher>(self);
    const auto* const program = all.size() >= 9 ? object_if<Program>(all[4]) : nullptr;
    if (!launcher || !program)
      throw nb::type_error("a launcher needs a grid, a stream, its function, metadata and hooks");
    const nb::handle metadata = all[6], on_enter = all[7], on_exit = all[8];
    const Dim3 groups(to_size(all[0], "the grid"), to_size(all[1], "the grid"), to_size(all[2], "the grid"));
    if (has_calls(on_enter)) on_enter(metadata);
    run(*launcher, *program, groups, all[3], all.subspan(9));
    if (has_calls(on_exit)) on_exit(metadata);
    return nb::none();
  });
}

const PyType_Slot kLauncherSlots[] = {{Py_tp_call, reinterpret_cast<void*>(call_launcher)}, {}};

}  // namespace

nb::handle triton_device_key(nb::handle driver) {
  return g_session && g_session->driver.is(driver) ? nb::handle(g_session->key) : nb::handle();
}

bool has_launcher(nb::handle compiled) {
  return object_if<Launcher>(nb::getattr(compiled, kRun.get(), nb::none())) != nullptr;
}

bool launch_compiled(nb::handle compiled, nb::handle grid, nb::handle stream, std::span<PyObject* const> args) {
  const nb::object run_object = kRun.of(compiled), function = kFunction.of(compiled);
  const auto* const launcher = object_if<Launcher>(run_object);
  const auto* const program = object_if<Program>(function);
  if (!launcher || !program) return false;
  const nb::object sizes = PyTuple_CheckExact(grid.ptr()) ? nb::borrow(grid) : nb::tuple(grid);
  run(*launcher, *program, to_dim3(sizes, "the grid"), stream, args);
  return true;
}

bool has_calls(nb::handle hook) {
  if (hook.is_none()) return false;
  const nb::object calls = nb::getattr(hook, kCalls.get(), nb::none());
  return !PyList_Check(calls.ptr()) || PyList_GET_SIZE(calls.ptr()) != 0;
}

void bind_triton_launch(nb::module_& module) {
  nb::class_<Program>(module, "TritonProgram", nb::is_final())
      .def(nb::init<std::string, const nb::bytes&>(), "name"_a, "code"_a)
      .def("load", [](const Program& self) { return self.on(*session()).info(); });
  nb::class_<Launcher>(module, "TritonLauncher", nb::is_final(), nb::type_slots(kLauncherSlots))
      .def(
          "__init__",
          [](Launcher* self, const nb::list& slots, uint32_t block, uint32_t lds) {
            std::vector<Slot> list;
            for (const nb::handle slot : slots) list.emplace_back(slot);
            new (self) Launcher{std::move(list), block, lds};
          },
          "slots"_a, "block"_a, "lds"_a);

  module.def(
      "triton_start",
      [](const DeviceObject& device, nb::object driver, nb::object key, nb::object stream, bool borrows) {
        // NOLINTNEXTLINE(modernize-make-shared): an aggregate.
        std::exchange(g_session, std::shared_ptr<Session>(new Session{device, std::move(driver), std::move(key),
                                                                      std::move(stream), borrows}));
      },
      "device"_a, "driver"_a, "key"_a, "stream"_a.none(), "borrows"_a);
  module.def("triton_stop", [] { std::exchange(g_session, nullptr); });
  module.def("triton_queue", [] { return QueueObject{session()->device, *session()->queue(), {}}; });
  module.def("triton_wait", [] {
    const std::shared_ptr<Session> active = session();
    active->wait(active->stream({}));
  });
  module.def("triton_time_waited", [] { return std::chrono::duration<double>(session()->time_waited).count(); });
  module.def("triton_array_facts", [](nb::handle array) {
    const HostArray described = describe_numpy_array(array);
    return nb::make_tuple(reinterpret_cast<uintptr_t>(described.address), described.is_small());
  });
}

}  // namespace aqlet::python
