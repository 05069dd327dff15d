// Recorders, and the submitting of recordings.
#include <memory_resource>

#include "capi/args.hpp"
#include "plan/conversion.hpp"
#include "support/access.hpp"

using namespace aqlet;
using namespace aqlet::capi;

namespace {

ParameterValue to_value(const aqlet_arg& arg) {
  if (arg.type == AQLET_ARG_LDS) return DynamicLds(arg.size);
  if (arg.type != AQLET_ARG_GRID) return to_arg(arg);
  const auto* const size = static_cast<const uint64_t*>(required(arg.value, "a grid's value"));
  return Dim3(size[0], size[1], size[2]);
}

constexpr uint32_t kUseFlags = AQLET_ARG_READS | AQLET_ARG_WRITES | AQLET_ARG_ALSO;

// A parameter, or what has been defined.
template <class Kind>
Kind named(const aqlet_recorder& recorder, const void* text) {
  const std::string_view name = static_cast<const char*>(required(text, "a parameter's name"));
  const auto found = recorder.defined.find(name);
  if (found == recorder.defined.end()) return recorder.value.parameter(name);
  if (const auto* expression = std::get_if<Expression>(&found->second)) return *expression;
  if (const auto* value = std::get_if<Kind>(&found->second)) return *value;
  throw make_error(
      Errc::invalid_argument, "'{parameter}' was defined as {kind}, which cannot be used here",
      {{"parameter", name}, {"kind", std::holds_alternative<RecordedGrid>(found->second) ? "a grid" : "an offset"}});
}

plan::Wide to_integer(const aqlet_arg& arg) {
  if (const std::optional<plan::Wide> integer = plan::integer_of(plan::signed_if_unknown(to_view(arg))))
    return *integer;
  throw make_error(Errc::argument_type, "an operand has type {type} and {size} bytes, and must be an integer",
                   {{"type", arg.type}, {"size", arg.size}});
}

uint64_t to_count(const aqlet_arg& arg, const char* name) {
  return below(static_cast<uint64_t>(to_integer(arg)), INT64_MAX, name);
}

Expression to_expression(const aqlet_recorder& recorder, const aqlet_arg& arg) {
  if (arg.type == AQLET_ARG_PARAMETER) return named<Expression>(recorder, arg.value);
  to_integer(arg);
  return detail::Access::make<Expression>(plan::signed_if_unknown(to_view(arg)));
}

RecordedArg to_recorded(const aqlet_recorder& recorder, aqlet_arg arg) {
  const uint32_t use = std::exchange(arg.type, arg.type & ~kUseFlags) & kUseFlags;
  const auto extent = kind_of(arg) == AQLET_ARG_BUFFER && arg.value
                          ? std::optional(static_cast<const aqlet_buffer*>(arg.value)->value.size_bytes())
                          : std::nullopt;
  const RecordedArg plain = arg.type == AQLET_ARG_PARAMETER
                                ? named<RecordedArg>(recorder, arg.value)
                                : RecordedArg(detail::Operand{.value = to_arg(arg), .extent = extent});
  return use & AQLET_ARG_WRITES ? writes(plain) : use & AQLET_ARG_READS ? reads(plain) : plain;
}

RecordedArg to_offset(const aqlet_recorder& recorder, std::span<const aqlet_arg> operands) {
  detail::Operand place = detail::Access::state(to_recorded(recorder, operands[0]));
  place.element_size = to_count(operands[1], "the size of an element");
  if (!place.value || place.value->type() != ValueType::pointer || place.expression || place.element_size == 0)
    throw make_error(Errc::invalid_argument,
                     "an offset needs a buffer or a pointer, and elements of at least one byte");
  place.expression = to_expression(recorder, operands[2]);
  if (operands.size() > 3)
    place.length = detail::saturating_product(to_count(operands[3], "a count"), place.element_size);
  return RecordedArg(place);
}

decltype(aqlet_recorder::defined)::mapped_type define(const aqlet_recorder& recorder, uint32_t operation,
                                                      std::span<const aqlet_arg> operands) {
  const auto [least, most] = operation == AQLET_DEFINE_GRID     ? std::pair(1U, 3U)
                             : operation == AQLET_DEFINE_OFFSET ? std::pair(3U, 4U)
                                                                : std::pair(2U, 2U);
  if (operands.size() < least || operands.size() > most)
    throw make_error(Errc::invalid_argument,
                     "operation {operation} takes {least} to {most} operands, and was given {given}",
                     {{"operation", operation}, {"least", least}, {"most", most}, {"given", operands.size()}});
  if (operation == AQLET_DEFINE_OFFSET) return to_offset(recorder, operands);
  const auto operand = [&](size_t index) {
    return index < operands.size() ? to_expression(recorder, operands[index]) : Expression(1);
  };
  if (operation == AQLET_DEFINE_GRID) return RecordedGrid(operand(0), operand(1), operand(2));
  static_assert(AQLET_DEFINE_MAX == static_cast<int>(Expression::Operation::max));
  return Expression(static_cast<Expression::Operation>(below(operation, AQLET_DEFINE_MAX + 1, "the operation")),
                    operand(0), operand(1));
}

// A definition would hide a parameter of its name.
void check_not_defined(const aqlet_recorder& recorder, std::string_view name) {
  if (recorder.defined.contains(name))
    throw make_error(Errc::invalid_argument, "'{parameter}' is defined already; choose another name",
                     {{"parameter", name}});
}

std::optional<uint64_t> to_size(uint64_t size) { return size == AQLET_WHOLE_SIZE ? std::nullopt : std::optional(size); }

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
    check_not_defined(*AQLET_REQUIRED(recorder), AQLET_REQUIRED(name));
    recorder->value.parameter(name, to_value(*AQLET_REQUIRED(initial)));
  });
}

aqlet_status aqlet_recorder_define(aqlet_recorder* recorder, const char* name, uint32_t operation,
                                   const aqlet_arg* operands, size_t operand_count) {
  return guard([&] {
    check_not_defined(*AQLET_REQUIRED(recorder), AQLET_REQUIRED(name));
    if (recorder->value.has_parameter(name))
      throw make_error(Errc::invalid_argument, "'{parameter}' is a parameter; choose another name",
                       {{"parameter", name}});
    recorder->defined.emplace(name, define(*recorder, operation, {AQLET_REQUIRED(operands), operand_count}));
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
    LaunchParameters parameters;
    for (const aqlet_arg& arg : std::span(args, arg_count))
      (arg.type & AQLET_ARG_ALSO ? parameters.also : list).push_back(to_recorded(names, arg));
    if (in->groups_parameter) parameters.groups = named<RecordedGrid>(names, in->groups_parameter);
    if (in->items_parameter) parameters.items = named<RecordedGrid>(names, in->items_parameter);
    if (in->lds_parameter) parameters.lds = named<Expression>(names, in->lds_parameter);
    recorder->value.launch(AQLET_VALUE(kernel), to_launch(in), parameters, std::span<const RecordedArg>(list));
  });
}

aqlet_status aqlet_recorder_copy(aqlet_recorder* recorder, const aqlet_arg* destination, const aqlet_arg* source,
                                 uint64_t size) {
  return guard([&] {
    Recorder& value = AQLET_VALUE(recorder);
    value.copy(to_recorded(*recorder, *AQLET_REQUIRED(destination)), to_recorded(*recorder, *AQLET_REQUIRED(source)),
               to_size(size));
  });
}

aqlet_status aqlet_recorder_fill(aqlet_recorder* recorder, const aqlet_arg* destination, const void* pattern,
                                 size_t pattern_size, uint64_t size) {
  return guard([&] {
    Recorder& value = AQLET_VALUE(recorder);
    value.fill_with(to_recorded(*recorder, *AQLET_REQUIRED(destination)), AQLET_REQUIRED(pattern), pattern_size,
                    to_size(size));
  });
}

aqlet_status aqlet_recorder_append(aqlet_recorder* recorder, const aqlet_recording* recording) {
  return guard([&] { AQLET_VALUE(recorder).append(AQLET_VALUE(recording)); });
}

aqlet_status aqlet_recorder_finish(aqlet_recorder* recorder, aqlet_recording** recording) {
  return create(recording, [&] {
    Recording finished = AQLET_VALUE(recorder).finish();
    recorder->defined.clear();
    return finished;
  });
}

aqlet_status aqlet_hip_record(const aqlet_device* device, ihipGraph* graph, aqlet_recording** recording) {
  return create(recording, [&] { return hip::record(AQLET_VALUE(device), AQLET_REQUIRED(graph)); });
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
