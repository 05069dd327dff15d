#include "runtime/replay.hpp"

#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

[[noreturn]] void refuse_setting(const ParameterRecord& parameter, Errc code, std::string_view problem,
                                 std::vector<Field> fields = {}) {
  fields.emplace_back("parameter", parameter.name);
  throw make_error(code, "parameter '{parameter}' " + std::string(problem), std::move(fields));
}

// Signedness is not known, so a set top bit counts as negative, which every limit refuses.
std::optional<int64_t> as_integer(const ParameterValue& value) {
  const Arg* arg = std::get_if<Arg>(&value.get());
  if (!arg || arg->type() != ValueType::integer || arg->size() == 0 || arg->size() > 8) return std::nullopt;
  const auto unused = static_cast<unsigned>(64 - 8 * arg->size());
  return static_cast<int64_t>(view_of(*arg).bits << unused) >> unused;
}

void check_argument(const ParameterRecord& parameter, const Arg& declared, const Arg& given) {
  if (given.size() != declared.size())
    refuse_setting(parameter, Errc::argument_size,
                   "has the wrong size: {given} bytes given, {expected} expected; pass the type of its initial value",
                   {{"given", given.size()}, {"expected", declared.size()}});
  if (given.type() != declared.type() && given.type() != ValueType::bytes && declared.type() != ValueType::bytes)
    refuse_setting(parameter, Errc::argument_type, "was given another type than that of its initial value");
  if ((view_of(given).bits & parameter.low_bits) == 0) return;
  // The planner refuses it in its own words.
  std::vector<std::byte> block(parameter.strictest_kernel->block_bytes);
  plan::write_argument(*parameter.strictest_kernel, parameter.strictest_argument, view_of(given), block.data());
}

}  // namespace

Replay::Scratch& Replay::spare_scratch() {
  thread_local Scratch scratch;
  return scratch;
}

Replay::Replay(const RecordingState& recorded, std::span<const Setting> settings)
    : recording(recorded), scratch_(std::move(spare_scratch())) {
  scratch_.values.clear();
  for (const ParameterRecord& parameter : recording.parameters) scratch_.values.push_back(parameter.initial);
  for (const Setting& setting : settings) apply(setting);

  scratch_.shapes.resize(recording.specials.size());
  for (size_t i = 0; i < recording.specials.size(); ++i) {
    const SpecialStep& special = recording.specials[i];
    if (!special.changes_shape()) continue;
    const auto value_of = [&](uint32_t index) -> auto& { return scratch_.values[index]; };
    scratch_.shapes[i] = plan::shape_of(*recording.steps[special.step].plan,
                                        with_parameters(special.launch, special.parameters, value_of));
    scratch_.shapes[i].total_lds += special.local_bytes;
  }
}

Replay::~Replay() { spare_scratch() = std::move(scratch_); }

void Replay::apply(const Setting& setting) {
  const uint32_t index = recording.index_of(setting.parameter);
  const ParameterRecord& parameter = recording.parameters[index];
  const auto &declared = parameter.initial.get(), &given = setting.value.get();
  ParameterValue& value = scratch_.values[index];
  if (given.index() == declared.index()) {
    if (const Arg* arg = std::get_if<Arg>(&given)) check_argument(parameter, std::get<Arg>(declared), *arg);
    value = setting.value;
    return;
  }
  const std::optional<int64_t> integer = as_integer(setting.value);
  if (!integer) refuse_setting(parameter, Errc::argument_type, "was given another kind of value than its initial one");
  if (const auto* lds = std::get_if<DynamicLds>(&declared))
    value = DynamicLds(*integer, lds->align);
  else
    value = Dim3(*integer);
}

void Replay::write_images(size_t first, size_t end, const plan::QueueValues& queue, std::byte* block) const {
  const StepStart &from = recording.starts[first], &to = recording.starts[end];
  const uint64_t origin = image_start(first);
  std::memcpy(block + (from.image - origin), recording.images.data() + from.image, to.image - from.image);

  for (const Patch& patch : std::span(recording.patches).subspan(from.patch, to.patch - from.patch)) {
    const Arg& value = *std::get_if<Arg>(&scratch_.values[patch.parameter].get());
    std::byte* const place = block + (patch.offset - origin);
    if (patch.size == 4)
      store_unaligned(place, static_cast<uint32_t>(view_of(value).bits));
    else if (patch.size == 8)
      store_unaligned(place, view_of(value).bits);
    else
      std::memcpy(place, value.data(), patch.size);
  }

  for (size_t i = from.special; i < to.special; ++i) {
    const SpecialStep& special = recording.specials[i];
    const Step& step = recording.steps[special.step];
    std::byte* const image = block + (step.kernarg - origin);
    if (special.changes_shape()) plan::write_geometry(*step.plan, special.launch, scratch_.shapes[i], image);
    if (step.plan->needs_queue) plan::write_queue_values(*step.plan, queue, image);
  }
}

// One header at a time, after its body: a single copy of recorded packets would show valid headers too early.
void QueueCore::publish_steps(const Replay& replay, size_t first, size_t end, uint64_t images) {
  const RecordingState& recording = replay.recording;
  const bool widens = recording.first_automatic >= first && recording.first_automatic < end &&
                      context_->host_writes.catch_up(seen_host_writes_);
  const size_t widened = widens ? recording.first_automatic : SIZE_MAX;
  size_t special = recording.starts[first].special;
  const auto step_of_special = [&] {
    return special < recording.specials.size() ? recording.specials[special].step : SIZE_MAX;
  };
  size_t next_special = step_of_special();

  // Copies in registers: the compiler must assume that every store to the ring changes the members.
  const runtime::PacketRing ring = packets_;
  const Step* const steps = recording.steps.data();
  const plan::KernelPlan** const in_slot = in_slot_.data();
  uint64_t index = ring.write_index();
  packets_.reserve_up_to(index + (end - first));
  for (size_t i = first; i < end; ++i, ++index) {
    const Step& step = steps[i];
    auto& packet = ring.slot<abi::DispatchPacket>(index);
    runtime::prefetch_to_write<48 * sizeof packet>(&packet);
    __builtin_prefetch(steps + std::min(i + 48, end));
    std::memcpy(reinterpret_cast<std::byte*>(&packet) + 4, step.body, sizeof step.body);
    packet.kernarg_address = step.kernarg + (images & step.in_ring);
    packet.reserved1 = packet.completion_signal = 0;
    if (i == next_special) [[unlikely]] {
      if (recording.specials[special].changes_shape())
        plan::write_packet_body(packet, replay.shape_of_special(special), packet.kernel_object, packet.kernarg_address);
      ++special;
      next_special = step_of_special();
    }
    in_slot[index & ring.mask()] = step.plan;
    runtime::PacketRing::publish(packet, i == widened ? step.header + kWidenAcquire : step.header);
  }
}

bool QueueCore::replay(const Replay& replay, Mode mode) {
  const RecordingState& recording = replay.recording;
  const size_t count = recording.steps.size();
  if (count == 0) return true;
  require_same_device(*Access::state(recording.kernels.front()), *context_);
  // A piece is at most half of either ring, so that one can be written while the one before runs.
  const uint64_t most_steps = mode == Mode::no_wait ? packets_.size() - 2 : packets_.size() / 2;
  const uint64_t most_bytes = kernargs_.size() / 2;
  if (mode == Mode::no_wait && (count > most_steps || replay.image_bytes(0, count) > most_bytes))
    throw make_error(Errc::limit_exceeded,
                     "a recording of {launches} launches and {size} bytes of patched arguments can never fit at once "
                     "in this queue ({max_launches} and {limit}); use submit(), or a larger queue",
                     {{"launches", count},
                      {"size", replay.image_bytes(0, count)},
                      {"max_launches", most_steps},
                      {"limit", most_bytes}});
  check_kernarg_size(recording.largest_image + recording.image_align);

  const Lock lock(lock_);
  if (recording.uses_hostcall) start_hostcall();
  for (size_t first = 0, end = 0; first < count; first = end) {
    end = std::min<size_t>(count, first + most_steps);
    while (end > first + 1 && replay.image_bytes(first, end) > most_bytes) end = first + (end - first) / 2;
    const uint64_t bytes = replay.image_bytes(first, end);
    try {
      if (!make_room({end - first, bytes, recording.image_align}, mode)) return false;
    } catch (const Error& error) {
      if (first == 0) throw;
      throw extend(error, "; {submitted} of the recording's {launches} launches had been submitted",
                   {{"submitted", first}, {"launches", count}});
    }

    std::byte* const block = kernargs_.at(kernargs_.head);
    if (bytes != 0) {
      replay.write_images(first, end, queue_values_, block);
      if (options_.device_kernargs) context_->driver->flush_kernargs(block + bytes);
      kernargs_.head += bytes;
    }
    publish_steps(replay, first, end, address_of(block) - replay.image_start(first));
    packets_.ring();
  }
  return true;
}

}  // namespace aqlet::detail
