#include <fmt/format.h>

#include <set>

#include "runtime/recording.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace detail {
namespace {

uint32_t next_recording_id() {
  static std::atomic<uint32_t> last = 0;
  return ++last;
}

// The least that the ABI allows.
constexpr uint32_t kSegmentAlign = 16;

// Appends a block to `images` and returns its offset.
uint64_t append(std::vector<std::byte>& images, std::span<const std::byte> block, uint64_t alignment) {
  const uint64_t offset = align_up(images.size(), alignment);
  images.resize(offset);
  images.insert(images.end(), block.begin(), block.end());
  return offset;
}

}  // namespace

uint32_t RecordingState::index_of(const std::variant<Parameter, std::string_view>& parameter) const {
  if (const auto* handle = std::get_if<Parameter>(&parameter)) {
    if (handle->recording == id && handle->index < parameters.size()) return handle->index;
    throw make_error(Errc::invalid_argument, "a parameter of another recording was used; each recording has its own");
  }
  const std::string_view name = std::get<std::string_view>(parameter);
  if (const auto found = by_name.find(name); found != by_name.end()) return found->second;
  std::vector<std::string_view> names;
  for (size_t i = 0; i < std::min<size_t>(parameters.size(), 16); ++i) names.emplace_back(parameters[i].name);
  throw make_error(
      Errc::invalid_argument, "the recording has no parameter '{parameter}'; its {count} are: {names}",
      {{"parameter", name}, {"count", parameters.size()}, {"names", fmt::to_string(fmt::join(names, ", "))}});
}

class RecorderState {
 public:
  explicit RecorderState(std::shared_ptr<DeviceState> device) : recording_(runtime::make_guarded<RecordingState>()) {
    recording_->id = next_recording_id();
    recording_->device = std::move(device);
  }

  const std::shared_ptr<DeviceState>& device() const { return recording_->device; }

  Parameter add_parameter(std::string_view name, const ParameterValue& initial) {
    ParameterRecord record{std::string(name), initial};
    if (const Arg* arg = std::get_if<Arg>(&initial.get())) {
      if (arg->type() == ValueType::local) refuse(name, "cannot be a __local block");
      record.bytes = std::make_unique<std::byte[]>(arg->size());
      std::memcpy(record.bytes.get(), arg->data(), arg->size());
      record.initial = Arg(arg->type(), record.bytes.get(), arg->size());
    }
    const auto index = static_cast<uint32_t>(recording_->parameters.size());
    if (!recording_->by_name.emplace(name, index).second) refuse(name, "is declared twice");
    recording_->parameters.push_back(std::move(record));
    return {recording_->id, index};
  }

  void keep(const Memory& memory) {
    if (kept_.insert(Access::state(memory).get()).second) recording_->buffers.push_back(memory);
  }

  void add_launch(const Kernel& handle, const Launch& config, const LaunchParameters& parameters,
                  std::span<const RecordedArg> args) {
    const KernelState& kernel = *Access::state(handle);
    const plan::KernelPlan& plan = kernel.plan;
    require_same_device(kernel, *device()->context);
    if (parameters.groups) initial<Dim3>(*parameters.groups, "is not a grid; declare it with a Dim3");
    if (parameters.items) initial<Dim3>(*parameters.items, "is not a grid; declare it with a Dim3");
    if (parameters.lds) initial<DynamicLds>(*parameters.lds, "is not an LDS size; declare it with a DynamicLds");
    const Launch launch = with_parameters(
        config, parameters, [&](uint32_t index) -> auto& { return recording_->parameters[index].initial; });

    plan::Shape shape = plan::shape_of(plan, launch);
    const uint32_t lds_before_locals = shape.total_lds;
    std::vector<std::byte> block(plan.block_bytes);
    std::vector<LocalBlock> locals;
    shape.total_lds =
        plan::write_any_arguments(plan, plan::source_of(initial_values(args)), shape.total_lds, block.data(), &locals);
    if (parameters.lds && !locals.empty())
      refuse(recording_->parameters[parameters.lds->index].name, "would move the kernel's __local blocks");
    check_patch_sizes(plan, args);

    // Nothing is refused from here on.
    const SpecialStep special{recording_->steps.size(), launch, parameters, shape.total_lds - lds_before_locals};
    if (!special.changes_shape()) plan::write_geometry(plan, launch, shape, block.data());
    const bool is_special = special.changes_shape() || plan.needs_queue;
    const bool in_ring = is_special || std::any_of(args.begin(), args.end(), [](const RecordedArg& arg) {
                           return std::holds_alternative<Parameter>(arg);
                         });
    // A replay writes all its images before their packets, so they may share cache lines. Only a special launch needs
    // the packer's spare bytes.
    if (!is_special) block.resize(align_up(std::max(plan.info.kernarg_size, 1U), kSegmentAlign));
    const uint64_t offset =
        append(in_ring ? recording_->images : fixed_images_, block, std::max(plan.info.kernarg_align, kSegmentAlign));
    if (in_ring) {
      recording_->image_align = std::max<uint64_t>(recording_->image_align, plan.block_align);
      recording_->largest_image = std::max<uint64_t>(recording_->largest_image, plan.block_bytes);
    }
    if (is_special) recording_->specials.push_back(special);
    add_patches(plan, args, offset);
    add_step(kernel, launch, shape, offset, in_ring);
    if (kept_.insert(&kernel).second) recording_->kernels.push_back(handle);
  }

  Recording finish() {
    if (!fixed_images_.empty()) {
      recording_->fixed = runtime::allocate(device()->context, runtime::MemoryKind::kernarg, fixed_images_.size());
      std::memcpy(recording_->fixed.get(), fixed_images_.data(), fixed_images_.size());
    }
    for (Step& step : recording_->steps)
      if (!step.in_ring) step.kernarg += address_of(recording_->fixed.get());
    return Access::make<Recording>(recording_);
  }

 private:
  [[noreturn]] static void refuse(std::string_view name, std::string_view problem) {
    throw make_error(Errc::invalid_argument, "parameter '{parameter}' {problem}",
                     {{"parameter", name}, {"problem", problem}});
  }

  template <class Kind>
  const Kind& initial(Parameter parameter, std::string_view otherwise) const {
    const ParameterRecord& record = recording_->parameters[recording_->index_of(parameter)];
    if (const Kind* value = std::get_if<Kind>(&record.initial.get())) return *value;
    refuse(record.name, otherwise);
  }

  std::vector<Arg> initial_values(std::span<const RecordedArg> args) const {
    std::vector<Arg> values;
    for (const RecordedArg& arg : args) {
      if (const auto* parameter = std::get_if<Parameter>(&arg))
        values.push_back(initial<Arg>(*parameter, "is a grid or an LDS size, not an argument"));
      else
        values.push_back(std::holds_alternative<Arg>(arg) ? std::get<Arg>(arg) : std::get<Memory>(arg));
    }
    return values;
  }

  // A patch is a plain copy, so it cannot round a float to 16 bits as a launch does.
  void check_patch_sizes(const plan::KernelPlan& plan, std::span<const RecordedArg> args) const {
    for (size_t i = 0; i < args.size(); ++i)
      if (const auto* parameter = std::get_if<Parameter>(&args[i]))
        if (initial<Arg>(*parameter, "").size() != plan.explicit_args[i]->size)
          refuse(recording_->parameters[parameter->index].name,
                 "is a 16-bit float; declare it with Arg::f16 or Arg::bf16");
  }

  void add_patches(const plan::KernelPlan& plan, std::span<const RecordedArg> args, uint64_t image) {
    for (size_t i = 0; i < args.size(); ++i) {
      if (const auto* memory = std::get_if<Memory>(&args[i])) keep(*memory);
      const auto* parameter = std::get_if<Parameter>(&args[i]);
      if (!parameter) continue;
      const ArgInfo& arg = *plan.explicit_args[i];
      recording_->patches.push_back({image + arg.offset, parameter->index, arg.size});
      ParameterRecord& record = recording_->parameters[parameter->index];
      if (arg.divisibility - 1 <= record.low_bits) continue;
      record.strictest_kernel = &plan;
      record.strictest_argument = i;
      record.low_bits = arg.divisibility - 1;
    }
  }

  void add_step(const KernelState& kernel, const Launch& launch, const plan::Shape& shape, uint64_t offset,
                bool in_ring) {
    RecordingState& recording = *recording_;
    if (launch.acquire == Scope::automatic)
      recording.first_automatic = std::min(recording.first_automatic, recording.steps.size());
    recording.uses_hostcall |= kernel.plan.declares(ArgKind::hidden_hostcall_buffer);

    abi::DispatchPacket packet{};
    plan::write_packet_body(packet, shape, kernel.kernel_object, 0);
    Step step{dispatch_header(launch), {}, offset, in_ring ? UINT64_MAX : 0, &kernel.plan};
    std::memcpy(step.body, reinterpret_cast<const std::byte*>(&packet) + 4, sizeof step.body);
    recording.steps.push_back(step);
    recording.starts.push_back({recording.images.size(), static_cast<uint32_t>(recording.patches.size()),
                                static_cast<uint32_t>(recording.specials.size())});
  }

  const std::shared_ptr<RecordingState> recording_;
  std::vector<std::byte> fixed_images_;
  std::set<const void*> kept_;
};

}  // namespace detail

using detail::Access;

size_t Recording::size() const noexcept { return state_->steps.size(); }
Parameter Recording::parameter(std::string_view name) const { return {state_->id, state_->index_of(name)}; }

Recorder::Recorder(const Device& device) : state_(std::make_unique<detail::RecorderState>(Access::state(device))) {}
Recorder::Recorder(Recorder&&) noexcept = default;
Recorder& Recorder::operator=(Recorder&&) noexcept = default;
Recorder::~Recorder() = default;

Parameter Recorder::parameter(std::string_view name, const ParameterValue& initial) {
  return state_->add_parameter(name, initial);
}

void Recorder::keep(const Memory& memory) { state_->keep(memory); }

void Recorder::launch(const Kernel& kernel, const Launch& launch, const LaunchParameters& parameters,
                      std::span<const RecordedArg> args) {
  state_->add_launch(kernel, launch, parameters, args);
}

Recording Recorder::finish() {
  runtime::check_not_forked();
  auto next = std::make_unique<detail::RecorderState>(state_->device());
  Recording recording = state_->finish();
  state_ = std::move(next);
  return recording;
}

}  // namespace aqlet
