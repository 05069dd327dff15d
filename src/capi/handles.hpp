// What stands behind the C handles, and the rules that every C function shares.
#pragma once

#include <array>
#include <cstddef>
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
  std::map<std::string, std::variant<aqlet::Expression, aqlet::RecordedGrid, aqlet::RecordedArg>, std::less<>> defined =
      {};
};
struct aqlet_recording {
  aqlet::Recording value;
  std::vector<aqlet::Parameter> parameters = value.parameters();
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

// The size of a struct in the first release, which programs of that time still pass.
template <class Struct>
constexpr size_t kFirstSize = sizeof(Struct);
template <>
inline constexpr size_t kFirstSize<aqlet_kernel_properties> = offsetof(aqlet_kernel_properties, lacks_side_files);
template <>
inline constexpr size_t kFirstSize<aqlet_arg_properties> = offsetof(aqlet_arg_properties, small_buffer);
template <>
inline constexpr size_t kFirstSize<aqlet_device_options> = offsetof(aqlet_device_options, check_list);
template <>
inline constexpr size_t kFirstSize<aqlet_device_properties> = offsetof(aqlet_device_properties, host_atomics);

// A later field could take the place of padding, which old programs leave unset.
template <class Struct>
concept Growable = std::has_unique_object_representations_v<Struct>;

// The first copies what the caller's struct has into `known`, which holds zeros. A struct from a later release must not
// use what that added. The second writes no more than the caller's struct has, with zeros for such additions.
void read_struct(const void* given, size_t first_size, std::span<std::byte> known);
void write_struct(void* given, size_t first_size, std::span<const std::byte> known);

// A caller's struct, in today's form. Usually that is the caller's own, and nothing is copied.
template <Growable Struct>
class Input {
 public:
  explicit Input(const Struct* given) : value_(given) {
    if (given && given->struct_size == sizeof(Struct)) [[likely]]
      return;
    copy_ = {};
    read_struct(given, kFirstSize<Struct>, std::as_writable_bytes(std::span(&copy_, 1)));
    value_ = &copy_;
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  const Struct* operator->() const { return value_; }
  const Struct& operator*() const { return *value_; }

 private:
  const Struct* value_;
  Struct copy_;
};

template <Growable Struct>
void output(Struct* given, const Struct& value) {
  write_struct(given, kFirstSize<Struct>, std::as_bytes(std::span(&value, 1)));
}

// Throws invalid_argument unless value < count.
uint64_t below(uint64_t value, uint64_t count, const char* name);

inline Timeout to_timeout(int64_t nanoseconds) {
  return nanoseconds == AQLET_DEFAULT_TIMEOUT ? Timeout() : std::chrono::nanoseconds(nanoseconds);
}
inline Dim3 to_dim3(const uint64_t (&size)[3]) { return {size[0], size[1], size[2]}; }
inline DynamicLds lds_of(const aqlet_launch& in) {
  const bool is_given = in.lds_bytes != 0 || (in.flags & AQLET_LAUNCH_ZERO_LDS) != 0;
  return is_given ? DynamicLds(in.lds_bytes, in.lds_align) : DynamicLds();
}
Launch to_launch(const Input<aqlet_launch>& launch);
// Refuses one that names parameters.
Launch to_launch(const aqlet_launch* launch);
QueueOptions to_queue_options(const aqlet_queue_options* options);

inline const aqlet_kernel_info* to_handle(const KernelInfo& info) {
  return reinterpret_cast<const aqlet_kernel_info*>(&info);
}

}  // namespace aqlet::capi
