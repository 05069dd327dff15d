// A sequence of launches, copies and fills that is checked once and submitted many times.
//
// A Recorder belongs to one thread. A Recording is an immutable shared handle: any number of threads and queues may
// submit it at once, also while earlier replays still run. It keeps its kernels, and every buffer whose address is in
// its arguments, alone or inside a struct.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "aqlet/args.hpp"
#include "aqlet/detail/bind.hpp"
#include "aqlet/export.h"
#include "aqlet/launch.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/module.hpp"
#include "aqlet/recorded_arg.hpp"

namespace aqlet {

namespace detail {
class RecorderState;
struct RecordingState;
}  // namespace detail

// An argument, a grid, or a size of dynamic LDS. It owns its value.
class ParameterValue {
 public:
  ParameterValue(const Dim3& grid) : state_(grid) {}
  ParameterValue(const DynamicLds& lds) : state_(lds) {}
  template <KernelArgument T>
  ParameterValue(const T& argument) : state_(std::in_place_type<Arg>, argument) {}

 private:
  friend struct detail::Access;
  std::variant<Arg, Dim3, DynamicLds> state_;
};

// A value for one submit. A plain integer also does for a one-dimensional grid or for bytes of LDS.
struct Setting {
  std::variant<Parameter, std::string_view> parameter;
  ParameterValue value;
};

// A parameter that was declared with a Dim3, or an expression for each axis.
class RecordedGrid {
 public:
  RecordedGrid() = default;
  template <detail::Variable X>
  RecordedGrid(const X& x) : state_{x} {}
  RecordedGrid(const Expression& x, const Expression& y, const Expression& z = 1) : state_{x, y, z} {}
  RecordedGrid(const std::optional<Parameter>& parameter) {
    if (parameter) state_.emplace_back(*parameter);
  }

 private:
  friend struct detail::Access;
  std::vector<Expression> state_;
};

// What stands in for the fields of a recorded Launch.
struct LaunchParameters {
  RecordedGrid groups = {};
  RecordedGrid items = {};
  // A parameter that was declared with a DynamicLds, or a number of bytes.
  std::optional<Expression> lds = {};
  // reads() and writes() of what the kernel reaches through no argument, such as a __device__ variable.
  std::vector<RecordedArg> also = {};
};

class AQLET_API Recording {
 public:
  // The number of launches, copies and fills.
  size_t size() const noexcept;
  // Throws invalid_argument.
  Parameter parameter(std::string_view name) const;
  // In the order in which they were declared, or came with an appended recording.
  std::vector<Parameter> parameters() const;

 private:
  friend struct detail::Access;
  explicit Recording(std::shared_ptr<const detail::RecordingState> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::RecordingState> state_;
};

class AQLET_API Recorder {
 public:
  explicit Recorder(const Device& device);
  Recorder(Recorder&&) noexcept;
  Recorder& operator=(Recorder&&) noexcept;
  ~Recorder();

  // `initial` fixes the parameter's kind and type. Launches are checked with it as they are recorded, and every
  // submit that does not set the parameter uses it.
  Parameter parameter(std::string_view name, const ParameterValue& initial);
  // One that has been declared, or has come with an appended recording. Throws invalid_argument.
  Parameter parameter(std::string_view name) const;
  bool has_parameter(std::string_view name) const;
  // Makes the recording keep memory that its kernels reach through other memory, such as a table of pointers.
  void keep(const Memory& memory);

  // Any call that is refused throws, and leaves the recorder as it was.
  //
  // A launch that declares its accesses with reads() and writes() drops its barrier bit, unless it conflicts with a
  // launch since the last barrier. One that declares nothing, or has an undeclared pointer or a struct, keeps its
  // barrier, and so does the launch after it.
  void launch(const Kernel& kernel, const Launch& launch, const LaunchParameters& parameters,
              std::span<const RecordedArg> args);

  template <AnyKernel K, class... A>
    requires(std::is_convertible_v<const A&, RecordedArg> && ...)
  void launch(const K& kernel, const Launch& config, const LaunchParameters& parameters, const A&... args) {
    const auto record = [&](const Kernel& bound, const auto&... values) {
      const std::array<RecordedArg, sizeof...(A)> list = {RecordedArg(values)...};
      launch(bound, config, parameters, std::span<const RecordedArg>(list));
    };
    detail::bind(kernel, record, args...);
  }
  template <AnyKernel K, class... A>
    requires(std::is_convertible_v<const A&, RecordedArg> && ...)
  void launch(const K& kernel, const Launch& config, const A&... args) {
    launch(kernel, config, LaunchParameters{}, args...);
  }

  // Copies and fills are kernels, and declare their own accesses. Their size in bytes is `size`, else that of the
  // Memory or of the Slice::first(). Where both ends of a copy have one, they must agree. The ends may not overlap.
  void copy(const RecordedArg& destination, const RecordedArg& source, std::optional<uint64_t> size = {});
  // Repeats the pattern, whose size must divide the destination's.
  void fill_with(const RecordedArg& destination, const void* pattern, size_t pattern_size,
                 std::optional<uint64_t> size = {});
  template <class T>
  void fill(const Buffer<T>& destination, const std::type_identity_t<T>& value) {
    fill_with(destination, &value, sizeof value);
  }
  template <class T>
  void fill(const Slice<T>& destination, const std::type_identity_t<T>& value) {
    fill_with(destination, &value, sizeof value);
  }

  // Adds all that `recording` holds, after a barrier. Its parameters join this recorder's. One whose name is taken must
  // have the same type, and becomes that parameter.
  void append(const Recording& recording);

  // Leaves the recorder empty, ready for another recording.
  Recording finish();

 private:
  std::unique_ptr<detail::RecorderState> state_;
};

}  // namespace aqlet
