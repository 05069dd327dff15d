// Recorders, and the submitting of recordings.
#include <memory_resource>

#include "capi/handles.hpp"

using namespace aqlet;
using namespace aqlet::capi;

namespace {

ParameterValue to_value(const aqlet_arg& arg) {
  if (arg.type == AQLET_ARG_LDS) return DynamicLds(arg.size);
  if (arg.type != AQLET_ARG_GRID) return to_arg(arg);
  const auto* const size = static_cast<const uint64_t*>(required(arg.value, "a grid's value"));
  return Dim3(size[0], size[1], size[2]);
}

std::optional<Parameter> find_parameter(const aqlet_recorder& recorder, const char* name) {
  if (!name) return std::nullopt;
  if (const auto found = recorder.parameters.find(name); found != recorder.parameters.end()) return found->second;
  throw make_error(Errc::invalid_argument, "the recorder has no parameter '{parameter}'; declare it first",
                   {{"parameter", name}});
}

RecordedArg to_recorded(const aqlet_recorder& recorder, const aqlet_arg& arg) {
  if (arg.type == AQLET_ARG_PARAMETER)
    return *find_parameter(recorder, static_cast<const char*>(required(arg.value, "a parameter's name")));
  return to_arg(arg);
}

// The settings of one call. It lives on the stack: a thread-local list would be gone during exit.
class SettingList {
 public:
  SettingList(const aqlet_recording* recording, const aqlet_setting* settings, size_t count) {
    const std::vector<Parameter>& parameters = AQLET_REQUIRED(recording)->parameters;
    if (count != 0) AQLET_REQUIRED(settings);
    list_.reserve(count);
    for (const aqlet_setting& setting : std::span(settings, count)) {
      if (setting.name)
        list_.push_back({setting.name, to_value(setting.value)});
      else
        list_.push_back(
            {parameters[below(setting.index, parameters.size(), "a parameter's index")], to_value(setting.value)});
    }
  }
  operator std::span<const Setting>() const { return list_; }

 private:
  std::array<std::byte, 64 * sizeof(Setting)> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::vector<Setting> list_{&memory_};
};

}  // namespace

aqlet_status aqlet_recorder_create(const aqlet_device* device, aqlet_recorder** recorder) {
  return create(recorder, [&] { return Recorder(AQLET_VALUE(device)); });
}
void aqlet_recorder_release(aqlet_recorder* recorder) { delete recorder; }

aqlet_status aqlet_recorder_parameter(aqlet_recorder* recorder, const char* name, const aqlet_arg* initial) {
  return guard([&] {
    const Parameter parameter =
        AQLET_VALUE(recorder).parameter(AQLET_REQUIRED(name), to_value(*AQLET_REQUIRED(initial)));
    recorder->parameters.emplace(name, parameter);
    recorder->declared.push_back(parameter);
  });
}

aqlet_status aqlet_recorder_keep(aqlet_recorder* recorder, const aqlet_buffer* buffer) {
  return guard([&] { AQLET_VALUE(recorder).keep(AQLET_VALUE(buffer)); });
}

aqlet_status aqlet_recorder_launch(aqlet_recorder* recorder, const aqlet_kernel* kernel, const aqlet_launch* launch,
                                   const aqlet_arg* args, size_t arg_count) {
  return guard([&] {
    const aqlet_recorder& names = *AQLET_REQUIRED(recorder);
    const Input in(launch);
    if (arg_count != 0) AQLET_REQUIRED(args);
    std::vector<RecordedArg> list;
    for (const aqlet_arg& arg : std::span(args, arg_count)) list.push_back(to_recorded(names, arg));
    const LaunchParameters parameters{find_parameter(names, in->groups_parameter),
                                      find_parameter(names, in->items_parameter),
                                      find_parameter(names, in->lds_parameter)};
    recorder->value.launch(AQLET_VALUE(kernel), to_launch(in), parameters, std::span<const RecordedArg>(list));
  });
}

aqlet_status aqlet_recorder_finish(aqlet_recorder* recorder, aqlet_recording** recording) {
  return create(recording, [&] {
    aqlet_recording finished{AQLET_VALUE(recorder).finish(), std::exchange(recorder->declared, {})};
    recorder->parameters.clear();
    return finished;
  });
}
void aqlet_recording_release(aqlet_recording* recording) { delete recording; }
size_t aqlet_recording_size(const aqlet_recording* recording) { return recording ? recording->value.size() : 0; }

aqlet_status aqlet_queue_submit(const aqlet_queue* queue, const aqlet_recording* recording,
                                const aqlet_setting* settings, size_t setting_count) {
  return guard(
      [&] { AQLET_VALUE(queue).submit(AQLET_VALUE(recording), SettingList(recording, settings, setting_count)); });
}

aqlet_status aqlet_queue_try_submit(const aqlet_queue* queue, const aqlet_recording* recording,
                                    const aqlet_setting* settings, size_t setting_count, int* submitted) {
  return guard([&] {
    *AQLET_REQUIRED(submitted) = 0;
    *submitted = AQLET_VALUE(queue).try_submit(AQLET_VALUE(recording), SettingList(recording, settings, setting_count));
  });
}

aqlet_status aqlet_hip_stream_submit(const aqlet_hip_stream* stream, const aqlet_recording* recording,
                                     const aqlet_setting* settings, size_t setting_count) {
  return guard(
      [&] { AQLET_VALUE(stream).submit(AQLET_VALUE(recording), SettingList(recording, settings, setting_count)); });
}
