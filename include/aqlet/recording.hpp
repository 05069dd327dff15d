// A sequence of launches that is checked once and submitted many times.
//
// A Recorder belongs to one thread. A Recording is an immutable shared handle: any number of threads and queues may
// submit it at once, also while earlier replays still run. It keeps the kernels and buffers that it was given.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "aqlet/args.hpp"
#include "aqlet/export.h"
#include "aqlet/launch.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/module.hpp"

namespace aqlet {

namespace detail {
class RecorderState;
struct RecordingState;
}  // namespace detail

// Something that can change at each submit. It is valid only with the recording that it was declared for.
struct Parameter {
  using NotAnArg = void;
  uint32_t recording = 0;
  uint32_t index = 0;
};

// An argument, a grid, or a size of dynamic LDS.
class ParameterValue {
 public:
  ParameterValue(const Dim3& grid) : value_(grid) {}
  ParameterValue(const DynamicLds& lds) : value_(lds) {}
  template <KernelArgument T>
  ParameterValue(const T& argument) : value_(std::in_place_type<Arg>, argument) {}

  const std::variant<Arg, Dim3, DynamicLds>& get() const noexcept { return value_; }

 private:
  std::variant<Arg, Dim3, DynamicLds> value_;
};

// A value for one submit. A plain integer also does for a one-dimensional grid or for bytes of LDS.
struct Setting {
  std::variant<Parameter, std::string_view> parameter;
  ParameterValue value;
};

// Parameters that stand in for the fields of a recorded Launch.
struct LaunchParameters {
  using NotAnArg = void;
  std::optional<Parameter> groups = {};
  std::optional<Parameter> items = {};
  std::optional<Parameter> lds = {};
};

// A fixed value, a buffer that the recording keeps, or a parameter.
using RecordedArg = std::variant<Arg, Memory, Parameter>;

class AQLET_API Recording {
 public:
  // The number of launches.
  size_t size() const noexcept;
  // Throws invalid_argument.
  Parameter parameter(std::string_view name) const;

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
  template <std::derived_from<Memory> M>
  Parameter parameter(std::string_view name, const M& initial) {
    keep(initial);
    return parameter(name, ParameterValue(initial));
  }
  // Makes the recording keep memory that its kernels reach in some other way, such as by a raw pointer.
  void keep(const Memory& memory);

  // A launch that is refused throws, and leaves the recorder as it was.
  void launch(const Kernel& kernel, const Launch& launch, const LaunchParameters& parameters,
              std::span<const RecordedArg> args);

  template <class... A>
    requires((KernelArgument<A> || std::is_same_v<A, Parameter>) && ...)
  void launch(const Kernel& kernel, const Launch& config, const LaunchParameters& parameters, const A&... args) {
    const std::array<RecordedArg, sizeof...(A)> list = {recorded(args)...};
    launch(kernel, config, parameters, std::span<const RecordedArg>(list));
  }
  template <class... A>
    requires((KernelArgument<A> || std::is_same_v<A, Parameter>) && ...)
  void launch(const Kernel& kernel, const Launch& config, const A&... args) {
    launch(kernel, config, LaunchParameters{}, args...);
  }

  // Leaves the recorder empty, ready for another recording.
  Recording finish();

 private:
  template <class T>
  static RecordedArg recorded(const T& value) {
    using Kept = std::conditional_t<std::is_base_of_v<Memory, T>, Memory, Arg>;
    return RecordedArg(std::in_place_type<std::conditional_t<std::is_same_v<T, Parameter>, Parameter, Kept>>, value);
  }

  std::unique_ptr<detail::RecorderState> state_;
};

}  // namespace aqlet
