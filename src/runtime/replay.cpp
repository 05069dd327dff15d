#include "runtime/replay.hpp"

#include "plan/kernarg.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

[[noreturn]] void refuse_setting(const ParameterRecord& parameter, Errc code, std::string_view problem,
                                 std::vector<Field> fields = {}) {
  fields.emplace_back("parameter", parameter.name);
  throw make_error(code, "parameter '{parameter}' " + std::string(problem), std::move(fields));
}

// Signedness is not known, so a set top bit counts as negative, which every limit refuses.
std::optional<int64_t> as_integer(const Value& value) {
  const ArgView* arg = std::get_if<ArgView>(&value);
  if (!arg || arg->type() != ValueType::integer || arg->size() == 0 || arg->size() > 8) return std::nullopt;
  const auto unused = static_cast<unsigned>(64 - 8 * arg->size());
  return static_cast<int64_t>(arg->bits << unused) >> unused;
}

void check_argument(const ParameterRecord& parameter, ArgView declared, ArgView given) {
  if (given.size() != declared.size())
    refuse_setting(parameter, Errc::argument_size,
                   "has the wrong size: {given} bytes given, {expected} expected; pass the type of its initial value",
                   {{"given", given.size()}, {"expected", declared.size()}});
  if (given.type() == ValueType::local ||
      (given.type() != declared.type() && given.type() != ValueType::bytes && declared.type() != ValueType::bytes))
    refuse_setting(parameter, Errc::argument_type, "was given another type than that of its initial value");
  if (parameter.promises.kept_by(given)) return;
  // The planner refuses it in its own words.
  for (const auto& [kernel, argument] : parameter.promising)
    plan::write_argument(*kernel, argument, given, std::vector<std::byte>(kernel->block_bytes).data());
}

}  // namespace

Replay::Replay(const RecordingState& recorded, std::span<const Setting> settings)
    : recording(recorded), scratch_(recorded.spare_scratch.exchange(nullptr, std::memory_order_acquire)) {
  if (!scratch_) scratch_ = std::make_unique<ReplayScratch>();
  scratch_->values = recording.initial_values;
  for (const Setting& setting : settings) apply(setting);

  scratch_->shapes.resize(recording.specials.size());
  for (size_t i = 0; i < recording.specials.size(); ++i) {
    const SpecialStep& special = recording.specials[i];
    if (!special.changes_shape()) continue;
    scratch_->shapes[i] =
        plan::shape_of(special.kernel->plan, with_parameters(special.launch, special.parameters, scratch_->values));
    scratch_->shapes[i].total_lds += special.local_bytes;
  }
}

Replay::~Replay() { delete recording.spare_scratch.exchange(scratch_.release(), std::memory_order_acq_rel); }

void Replay::apply(const Setting& setting) {
  const uint32_t index = recording.index_of(setting.parameter);
  const ParameterRecord& parameter = recording.parameters[index];
  const Value &declared = recording.initial_values[index], given = value_of(setting.value);
  Value& value = scratch_->values[index];
  if (given.index() == declared.index()) {
    if (const auto* arg = std::get_if<ArgView>(&given)) check_argument(parameter, std::get<ArgView>(declared), *arg);
    value = given;
    return;
  }
  const std::optional<int64_t> integer = as_integer(given);
  if (!integer) refuse_setting(parameter, Errc::argument_type, "was given another kind of value than its initial one");
  if (const auto* lds = std::get_if<DynamicLds>(&declared))
    value = DynamicLds(*integer, lds->align);
  else
    value = Dim3(*integer);
}

void Replay::write_images(size_t first, size_t end, std::byte* block) const {
  const StepStart &from = recording.starts[first], &to = recording.starts[end];
  const uint64_t origin = image_start(first);
  std::memcpy(block + (from.image - origin), recording.images.data() + from.image, to.image - from.image);

  const Value* const values = scratch_->values.data();
  for (const Patch& patch : std::span(recording.patches).subspan(from.patch, to.patch - from.patch)) {
    const ArgView& value = *std::get_if<ArgView>(&values[patch.parameter]);
    std::byte* const place = block + (patch.offset - origin);
    if (patch.size == 4)
      store_unaligned(place, static_cast<uint32_t>(value.bits));
    else if (patch.size == 8)
      store_unaligned(place, value.bits);
    else
      std::memcpy(place, value.data(), patch.size);
  }

  for (size_t i = from.special; i < to.special; ++i) {
    const SpecialStep& special = recording.specials[i];
    if (special.changes_shape())
      plan::write_geometry(special.kernel->plan, special.launch, scratch_->shapes[i],
                           block + (recording.steps[special.step].kernarg - origin));
  }
}

}  // namespace aqlet::detail
