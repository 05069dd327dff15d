#include "runtime/recording/replay.hpp"

#include "plan/kernarg.hpp"

namespace aqlet::detail {
namespace {

// A value of more than eight bytes counts by its address, which is all that the formulas keep of it.
bool is_same(const Value& one, const Value& other) {
  if (const auto* arg = std::get_if<ArgView>(&one)) {
    const ArgView& last = std::get<ArgView>(other);
    return arg->bits == last.bits && arg->type == last.type;
  }
  if (const auto* lds = std::get_if<DynamicLds>(&one))
    return lds->bytes == std::get<DynamicLds>(other).bytes && lds->align == std::get<DynamicLds>(other).align;
  return std::get<Dim3>(one) == std::get<Dim3>(other);
}

template <class Word>
void store_at_each(std::span<const uint64_t> offsets, uint64_t origin, Word value) {
#pragma GCC unroll 4
  for (const uint64_t offset : offsets) store_unaligned(pointer_to(origin + offset), value);
}

}  // namespace

Replay::Replay(const RecordingState& recorded, std::span<const Setting> settings)
    : recording(recorded), scratch_(recorded.spare_scratch.exchange(nullptr, std::memory_order_acquire)) {
  const ParameterTable& parameters = recording.parameters;
  if (!scratch_)
    scratch_ = std::make_unique<ReplayScratch>(
        ReplayScratch{{}, parameters.initial_values(), recording.formulas.initial(), recording.forms});
  auto& [values, last_values, results, forms] = *scratch_;
  values = parameters.initial_values();
  for (const auto& [which, value] : settings) {
    const auto* const handle = std::get_if<Parameter>(&which);
    const uint32_t index =
        handle ? parameters.index_of(Access::state(*handle)) : parameters.index_of(std::get<std::string_view>(which));
    values[index] = parameters.checked(index, value);
  }

  Inputs changed = 0;
  for (uint32_t index = 0; index < values.size(); ++index)
    if (!is_same(values[index], last_values[index])) changed |= input_of(index);
  if (changed == 0) return;
  recording.formulas.evaluate(values, changed, results);
  last_values = values;
  for (const ChangingForm& changing : recording.changing_forms) {
    plan::Shape shape = results.shapes[changing.shape];
    shape.total_lds += changing.local_bytes;
    forms[changing.form].set_body(shape);
  }
}

Replay::~Replay() { delete recording.spare_scratch.exchange(scratch_.release(), std::memory_order_acq_rel); }

void Replay::copy_images(size_t first, size_t end, std::byte* block) const {
  const uint64_t from = recording.starts[first].image, to = recording.starts[end].image;
  std::memcpy(block + (from - image_start(first)), recording.images.data() + from, to - from);
}

bool Replay::patch_images(size_t first, size_t end, std::byte* block, std::span<uint64_t> notes, bool are_new) const {
  const uint64_t origin = address_of(block) - image_start(first);
  bool has_written = false;
  for (size_t i = 0; i < recording.patches.size(); ++i) {
    const Patches& patches = recording.patches[i];
    const uint64_t word = scratch_->results.words[patches.word];
    if (patches.size <= sizeof word) {
      const bool is_noted = i < notes.size();
      const bool is_there =
          are_new ? word == recording.formulas.initial().words[patches.word] : is_noted && word == notes[i];
      if (is_noted) notes[i] = word;
      if (is_there) continue;
    }
    has_written = true;
    std::span<const uint64_t> offsets = patches.offsets;
    if (end - first != recording.steps.size())
      offsets = {std::ranges::lower_bound(offsets, recording.starts[first].image),
                 std::ranges::lower_bound(offsets, recording.starts[end].image)};
    if (patches.size == 4)
      store_at_each(offsets, origin, static_cast<uint32_t>(word));
    else if (patches.size == 8)
      store_at_each(offsets, origin, word);
    else
      for (const uint64_t offset : offsets)
        plan::store_value(pointer_to<std::byte>(origin + offset), {word, ArgType::of(ValueType::bytes, patches.size)},
                          patches.size);
  }
  return has_written;
}

}  // namespace aqlet::detail
