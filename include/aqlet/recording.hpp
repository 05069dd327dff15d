// A sequence of launches that is checked once and submitted many times.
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

#include "aqlet/args.hpp"
#include "aqlet/export.h"
#include "aqlet/launch.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/module.hpp"

namespace aqlet {

namespace detail {
class RecorderState;
struct RecordingState;

struct ParameterId {
  uint32_t recording = 0, index = 0;
};
}  // namespace detail

// Something that can change at each submit. It is valid only with the recording that it was declared for.
class Parameter {
 public:
  using NotAnArg = void;
  Parameter() = default;

 private:
  friend struct detail::Access;
  explicit Parameter(detail::ParameterId id) : state_(id) {}
  detail::ParameterId state_;
};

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

// Parameters that stand in for the fields of a recorded Launch.
struct LaunchParameters {
  using NotAnArg = void;
  std::optional<Parameter> groups = {};
  std::optional<Parameter> items = {};
  std::optional<Parameter> lds = {};
};

// A fixed value or a parameter.
class RecordedArg {
 public:
  RecordedArg(Parameter parameter) : state_(parameter) {}
  template <KernelArgument T>
  RecordedArg(const T& value) : state_(std::in_place_type<Arg>, value) {}

 private:
  friend struct detail::Access;
  std::variant<Arg, Parameter> state_;
};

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
  // Makes the recording keep memory that its kernels reach through other memory, such as a table of pointers.
  void keep(const Memory& memory);

  // A launch that is refused throws, and leaves the recorder as it was.
  void launch(const Kernel& kernel, const Launch& launch, const LaunchParameters& parameters,
              std::span<const RecordedArg> args);

  template <class... A>
    requires((KernelArgument<A> || std::is_same_v<A, Parameter>) && ...)
  void launch(const Kernel& kernel, const Launch& config, const LaunchParameters& parameters, const A&... args) {
    const std::array<RecordedArg, sizeof...(A)> list = {RecordedArg(args)...};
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
  std::unique_ptr<detail::RecorderState> state_;
};

}  // namespace aqlet
