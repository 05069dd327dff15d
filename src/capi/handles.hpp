// What stands behind the C handles, and the rules that every C function shares.
#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "aqlet/aqlet.h"
#include "aqlet/aqlet.hpp"
#include "aqlet/hip.hpp"
#include "support/error.hpp"

struct aqlet_file {
  explicit aqlet_file(aqlet::File file);
  aqlet::File value;
  std::vector<std::string> targets;
};
struct aqlet_device {
  explicit aqlet_device(aqlet::Device device) : value(std::move(device)), target(value.info().target.id()) {}
  aqlet::Device value;
  std::string target;
};
struct aqlet_buffer {
  aqlet::Memory value;
};
struct aqlet_module {
  aqlet::Module value;
};
struct aqlet_kernel {
  aqlet::Kernel value;
};
struct aqlet_queue {
  aqlet::Queue value;
};
struct aqlet_event {
  aqlet::Event value;
};
struct aqlet_hip_stream {
  aqlet::hip::Stream value;
};
struct aqlet_batch {
  std::variant<aqlet::Batch, aqlet::hip::StreamBatch> value;
};
struct aqlet_recorder {
  aqlet::Recorder value;
  std::map<std::string, aqlet::Parameter, std::less<>> parameters = {};
};
struct aqlet_recording {
  aqlet::Recording value;
  // In the order of declaration.
  std::vector<aqlet::Parameter> parameters;
};

namespace aqlet::capi {

// Call it while handling an exception. It becomes the thread's last error.
aqlet_status note_exception() noexcept;

template <class Action>
aqlet_status guard(Action&& action) noexcept {
  try {
    action();
    return AQLET_OK;
  } catch (...) {
    return note_exception();
  }
}

[[noreturn, gnu::cold]] void refuse_null(const char* name);
template <class T>
T* required(T* pointer, const char* name) {
  if (!pointer) refuse_null(name);
  return pointer;
}
#define AQLET_REQUIRED(pointer) ::aqlet::capi::required(pointer, #pointer)
#define AQLET_VALUE(handle) (AQLET_REQUIRED(handle)->value)

// Stores a new handle that holds what `make` returns, or NULL.
template <class Handle, class Make>
aqlet_status create(Handle** result, Make&& make) noexcept {
  return guard([&] {
    *required(result, "the output handle") = nullptr;
    *result = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new): guard() catches it.
  });
}

// A caller's struct is at least as large as in the first release. One from a later release must not use what it added.
void check_struct(const void* given, size_t known_size, bool is_input);
template <class Struct>
const Struct& input(const Struct* given) {
  if (!given || given->struct_size != sizeof(Struct)) check_struct(given, sizeof(Struct), true);
  return *given;
}
template <class Struct>
void output(Struct* given, Struct value) {
  check_struct(given, sizeof(Struct), false);
  value.struct_size = given->struct_size;
  std::memset(given, 0, given->struct_size);
  *given = value;
}

// Throws invalid_argument unless value < count.
uint64_t below(uint64_t value, uint64_t count, const char* name);

inline Timeout to_timeout(int64_t nanoseconds) {
  return nanoseconds < 0 ? Timeout() : std::chrono::nanoseconds(nanoseconds);
}
Launch to_launch(const aqlet_launch* launch, bool in_recording = false);
QueueOptions to_queue_options(const aqlet_queue_options* options);
Arg to_arg(const aqlet_arg& arg);
// The result is valid until this thread's next call.
Args to_args(const aqlet_arg* args, size_t count);

inline const aqlet_kernel_info* to_handle(const KernelInfo& info) {
  return reinterpret_cast<const aqlet_kernel_info*>(&info);
}

}  // namespace aqlet::capi
