#include "interpreter.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

namespace aqlet::python {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// How long Ctrl-C and a device's text may have to wait.
constexpr Duration kStep = 20ms;

nb::object decoded(std::string_view text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace"));
}

class Mailbox {
 public:
  // These two are for any thread.
  void add_text(OutputStream stream, std::string_view text) {
    constexpr size_t kMostBytes = 16 << 20;
    const std::lock_guard lock(mutex_);
    if (texts_.empty() || texts_.back().first != stream) texts_.emplace_back(stream, "");
    texts_.back().second += text;
    bytes_ += text.size();
    has_mail_ = true;
    if (is_closed_ || bytes_ > kMostBytes) write_directly();
  }
  void add_object(PyObject* object) {
    const std::lock_guard lock(mutex_);
    objects_.push_back(object);
    has_mail_ = true;
  }

  void deliver() {
    if (!has_mail_) return;
    std::unique_lock lock(mutex_);
    const auto texts = std::exchange(texts_, {});
    const auto objects = std::exchange(objects_, {});
    bytes_ = 0;
    has_mail_ = false;
    lock.unlock();
    for (PyObject* const object : objects) Py_DECREF(object);
    for (const auto& [stream, text] : texts) {
      const nb::object file = nb::borrow(PySys_GetObject(stream == OutputStream::err ? "stderr" : "stdout"));
      if (!file || file.is_none()) continue;
      file.attr("write")(decoded(text));
      file.attr("flush")();
    }
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    write_directly();
  }

 private:
  void write_directly() {
    for (const auto& [stream, text] : std::exchange(texts_, {})) {
      FILE* const file = stream == OutputStream::err ? stderr : stdout;
      std::fwrite(text.data(), 1, text.size(), file);
      std::fflush(file);
    }
    bytes_ = 0;
  }

  std::mutex mutex_;
  std::vector<std::pair<OutputStream, std::string>> texts_;
  std::vector<PyObject*> objects_;
  size_t bytes_ = 0;
  bool is_closed_ = false;
  std::atomic<bool> has_mail_ = false;
};

// Never destroyed, since the library's threads may run during exit. A forked child leaves the parent's to the parent.
Mailbox& mailbox() {
  static Mailbox* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { instance = new Mailbox; });
    return new Mailbox;
  }();
  return *instance;
}

// A kernel's missed deadline has the same code.
bool is_wait_timeout(const Error& error) { return error.code() == Errc::timeout && error.number("milliseconds"); }

bool synchronize_for(const Device& device, Duration limit) try {
  device.synchronize(limit);
  return true;
} catch (const Error& error) {
  if (!is_wait_timeout(error)) throw;
  return false;
}

void check_signals(const Device& device) {
  if (PyErr_CheckSignals() == 0) return;
  nb::python_error interruption;
  // Closing a device does not wait for work on which a wait has timed out, so the process can end at once.
  try {
    without_gil([&] { synchronize_for(device, Duration()); });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the queue's own wait still throws it.
  }
  throw std::move(interruption);
}

int64_t in_milliseconds(Duration time) { return std::chrono::duration_cast<std::chrono::milliseconds>(time).count(); }

}  // namespace

uint64_t g_submissions = 0;

nb::object to_python(const Error& error) {
  nb::dict fields;
  for (const Field& field : error.fields()) {
    const bool is_negative = field.text.starts_with('-');
    fields[field.name.c_str()] = !field.number ? decoded(field.text)
                                 : is_negative ? nb::int_(static_cast<int64_t>(*field.number))
                                               : nb::int_(*field.number);
  }
  nb::list others;
  for (const Error& other : error.others()) others.append(to_python(other));
  return nb::module_::import_("aqlet._error")
      .attr("Error")(to_string(error.code()).data(), decoded(error.what()), fields, others);
}

void raise_current() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    const nb::object exception = to_python(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
} catch (nb::python_error& error) {
  error.restore();
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_TypeError, error.what());
}

PyTypeObject* import_type(const char* module, const char* name) {
  return reinterpret_cast<PyTypeObject*>(nb::getattr(nb::module_::import_(module), name).release().ptr());
}

std::string text_of(nb::handle object) {
  constexpr size_t kMostCharacters = 80;
  const std::string text = nb::str(checked(PyObject_ASCII(object.ptr()))).c_str();
  return text.size() <= kMostCharacters ? text : text.substr(0, kMostCharacters) + "...";
}

std::string type_name_of(nb::handle object) { return nb::inst_name(object).c_str(); }

void without_gil(const std::function<void()>& body) {
  PyThreadState* const thread = PyEval_SaveThread();
  std::exception_ptr thrown;
  try {
    body();
  } catch (...) {
    thrown = std::current_exception();
  }
  try {
    PyEval_RestoreThread(thread);
  } catch (const abi::__forced_unwind&) {
    // Python ends a daemon thread that comes back during exit. Its destructors would need the GIL.
    for (;;) pause();
  }
  if (thrown) std::rethrow_exception(thrown);
}

void route_output(const Device& device) {
  device.set_output([&box = mailbox()](OutputStream stream, std::string_view text) { box.add_text(stream, text); });
}

std::shared_ptr<const void> keep_for_device(nb::handle object) {
  return std::shared_ptr<PyObject>(object.inc_ref().ptr(),
                                   [&box = mailbox()](PyObject* kept) { box.add_object(kept); });
}

void deliver() { mailbox().deliver(); }
void close_mailbox() { mailbox().close(); }

bool answer(const std::function<bool()>& question) try {
  const bool result = made_without_gil(question);
  deliver();
  return result;
} catch (const Error&) {
  deliver();
  throw;
}

bool wait_in_steps(const Device& device, Timeout timeout, const std::function<bool(Duration)>& wait_for) {
  const Clock::time_point start = Clock::now();
  const auto time_left = [&] {
    return std::max(timeout.value_or(Duration::max()), Duration()) - (Clock::now() - start);
  };
  for (Duration step = kStep;;) {
    const uint64_t submissions = g_submissions;
    if (answer([&] { return wait_for(std::min<Duration>(step, time_left())); })) return true;
    check_signals(device);
    if (time_left() <= 0ns) return false;
    // Each step waits for all that has been submitted by then, so short ones might never catch up with another thread.
    step = g_submissions == submissions ? kStep : Duration(2 * step);
  }
}

bool poll(const Device& device, Timeout timeout, const std::function<bool()>& attempt) {
  const Clock::time_point start = Clock::now();
  for (auto nap = 20us; !attempt(); nap = std::min(2 * nap, 1000us)) {
    if (timeout && Clock::now() - start >= *timeout) return false;
    without_gil([&] { std::this_thread::sleep_for(nap); });
    deliver();
    check_signals(device);
  }
  return true;
}

void time_out(Duration waited, const std::function<void()>& wait) try {
  answer([&] { return wait(), true; });
} catch (const Error& error) {
  if (!is_wait_timeout(error)) throw;
  const Field time("milliseconds", std::max<int64_t>(in_milliseconds(waited), 0));
  std::vector<Field> fields(error.fields().begin(), error.fields().end());
  std::ranges::replace_if(fields, [&](const Field& field) { return field.name == time.name; }, time);
  std::string message = error.what();
  message.replace(message.find(" 0 ms") + 1, 1, time.text);
  throw Error(error.code(), message, fields, {error.others().begin(), error.others().end()});
}

void wait(const Device& device, Timeout timeout) {
  if (!wait_in_steps(device, timeout, [&](Duration step) { return synchronize_for(device, step); }))
    time_out(*timeout, [&] { device.synchronize(Duration()); });
}

void wait(const Device& device, const Queue& queue, Timeout timeout) {
  if (!wait_in_steps(device, timeout, [&](Duration step) { return queue.wait_for(step); }))
    time_out(*timeout, [&] { queue.wait(Duration()); });
}

void launch(const Device& device, const Queue& queue, const Kernel& kernel, const Launch& config, const Args& args,
            Timeout timeout) {
  const auto attempt = [&] { return queue.try_launch(kernel, config, args); };
  if (!attempt() && !poll(device, timeout, attempt)) refuse_full_ring(*timeout);
  ++g_submissions;
}

void refuse_full_ring(Duration waited) {
  const Field time("milliseconds", in_milliseconds(waited));
  throw Error(Errc::timeout, "waited " + time.text + " ms for room in the queue's ring, and submitted nothing", {time});
}

}  // namespace aqlet::python
