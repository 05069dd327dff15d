#include <fmt/format.h>

#include <set>

#include "abi/descriptor.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue/submitter.hpp"
#include "runtime/recording.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace detail {
namespace {

// Spread over all 32 bits, so that a Parameter's bytes look like no ordinary data.
uint32_t next_recording_id() {
  static std::atomic<uint32_t> last = 0;
  return ++last * 0x9e3779b1;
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
    if (is_own(Access::state(*handle))) return Access::state(*handle).index;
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
    recording_->image_align = device->context->kernarg_line;
    recording_->device = std::move(device);
  }

  const std::shared_ptr<DeviceState>& device() const { return recording_->device; }

  Parameter add_parameter(std::string_view name, const ParameterValue& initial) {
    const Value value = value_of(initial);
    if (const auto* arg = std::get_if<ArgView>(&value); arg && arg->type() == ValueType::local)
      refuse(name, "cannot be a __local block");
    const auto index = static_cast<uint32_t>(recording_->parameters.size());
    if (!recording_->by_name.emplace(name, index).second) refuse(name, "is declared twice");
    recording_->parameters.push_back({std::string(name), initial});
    // The copy shares the bytes of a large value with `initial`.
    recording_->initial_values.push_back(value);
    if (const auto* arg = std::get_if<ArgView>(&value); arg && arg->size() <= abi::kMaxKernargBytes)
      keep_buffers_in({static_cast<const std::byte*>(arg->data()), arg->size()});
    return Access::make<Parameter>(ParameterId{recording_->id, index});
  }

  void keep(const std::shared_ptr<Allocation>& buffer) {
    if (kept_.insert(buffer.get()).second) recording_->buffers.push_back(buffer);
  }

  void add_launch(const Kernel& handle, const Launch& config, const LaunchParameters& parameters,
                  std::span<const RecordedArg> args) {
    const KernelState& kernel = *Access::state(handle);
    const plan::KernelPlan& plan = kernel.plan;
    require_same_device(kernel, *device()->context);
    if (parameters.groups) initial<Dim3>(*parameters.groups, "is not a grid; declare it with a Dim3");
    if (parameters.items) initial<Dim3>(*parameters.items, "is not a grid; declare it with a Dim3");
    if (parameters.lds) initial<DynamicLds>(*parameters.lds, "is not an LDS size; declare it with a DynamicLds");
    const Launch launch = with_parameters(config, parameters, recording_->initial_values);

    plan::Shape shape = plan::shape_of(plan, launch);
    const uint32_t lds_before_locals = shape.total_lds;
    std::vector<std::byte> block(plan.block_bytes);
    std::vector<LocalBlock> locals;
    const std::vector<ArgView> values = initial_values(args);
    shape.total_lds =
        plan::write_any_arguments(plan, plan::source_of(borrow(values)), shape.total_lds, block.data(), &locals);
    if (parameters.lds && !locals.empty())
      refuse(recording_->parameters[index_of(*parameters.lds)].name, "would move the kernel's __local blocks");
    for (size_t i = 0; i < args.size(); ++i) check_value(plan, i, args[i], values[i]);

    // Nothing is refused from here on.
    const SpecialStep special{recording_->steps.size(), &kernel, launch, parameters,
                              shape.total_lds - lds_before_locals};
    keep_buffers_in(block);
    if (!special.changes_shape()) plan::write_geometry(plan, launch, shape, block.data());
    const bool is_special = special.changes_shape() || plan.needs_queue;
    const bool in_ring = is_special || std::any_of(args.begin(), args.end(), parameter_in);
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
      recording_->fixed = runtime::allocate(device()->context, runtime::MemoryKind::kernarg, fixed_images_.size(),
                                            runtime::Contents::overwritten);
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

  static const Parameter* parameter_in(const RecordedArg& arg) { return std::get_if<Parameter>(&Access::state(arg)); }

  template <class Kind>
  const Kind& initial(Parameter parameter, std::string_view otherwise) const {
    const uint32_t index = recording_->index_of(parameter);
    if (const Kind* value = std::get_if<Kind>(&recording_->initial_values[index])) return *value;
    refuse(recording_->parameters[index].name, otherwise);
  }

  std::vector<ArgView> initial_values(std::span<const RecordedArg> args) const {
    std::vector<ArgView> values;
    for (const RecordedArg& arg : args) {
      if (const Parameter* parameter = parameter_in(arg))
        values.push_back(initial<ArgView>(*parameter, "is a grid or an LDS size, not an argument"));
      else
        values.push_back(view_of(std::get<Arg>(Access::state(arg))));
    }
    return values;
  }

  // What a single launch has no time to check. The planner has accepted the value.
  void check_value(const plan::KernelPlan& plan, size_t index, const RecordedArg& given, ArgView value) const {
    const ArgInfo& arg = *plan.explicit_args[index];
    if (value.type() == ValueType::local) return;
    // A patch is a plain copy, so it cannot round a float to 16 bits as a launch does.
    if (const Parameter* parameter = parameter_in(given); parameter && value.size() != arg.size)
      refuse(recording_->parameters[index_of(*parameter)].name,
             "is a 16-bit float; declare it with Arg::f16 or Arg::bf16");

    const auto* const bytes = static_cast<const std::byte*>(value.data());
    for (size_t at = 0; at + sizeof(ParameterId) <= value.size(); at += alignof(ParameterId))
      if (const auto id = load_unaligned<ParameterId>(bytes + at); recording_->is_own(id))
        refuse(recording_->parameters[id.index].name,
               "lies inside a struct, where no submit could set it; make the whole struct the parameter");

    // Words inside a larger struct are left alone: they may be padding, or host addresses that no kernel follows.
    const bool is_pointer =
        value.type() == ValueType::pointer || (value.type() == ValueType::bytes && arg.kind == ArgKind::global_buffer);
    if (is_pointer && value.bits != 0 && !device()->context->driver->is_reachable(pointer_to(value.bits)))
      throw make_error(Errc::argument_value,
                       "argument {argument} of kernel '{kernel}' is the address {address:x}, which no GPU can reach; "
                       "pass a buffer, or an integer if the kernel never follows it",
                       {{"argument", index}, {"kernel", plan.info.name}, {"address", value.bits}});
  }

  void keep_buffers_in(std::span<const std::byte> bytes) {
    for (const auto& buffer : runtime::allocations_named_in(bytes)) keep(buffer);
  }

  void add_patches(const plan::KernelPlan& plan, std::span<const RecordedArg> args, uint64_t image) {
    for (size_t i = 0; i < args.size(); ++i) {
      const Parameter* const parameter = parameter_in(args[i]);
      if (!parameter) continue;
      const ArgInfo& arg = *plan.explicit_args[i];
      recording_->patches.push_back({image + arg.offset, index_of(*parameter), arg.size});
      ParameterRecord& record = recording_->parameters[index_of(*parameter)];
      const plan::Promises promises = record.promises | plan::Promises::of(arg);
      if (std::exchange(record.promises, promises) != promises) record.promising.emplace_back(&plan, i);
    }
  }

  void add_step(const KernelState& kernel, const Launch& launch, const plan::Shape& shape, uint64_t offset,
                bool in_ring) {
    RecordingState& recording = *recording_;
    const auto index = static_cast<uint32_t>(recording.steps.size());
    uint32_t header = runtime::dispatch_header(launch);
    if (launch.acquire == Scope::automatic && device()->context->always_acquires_system)
      header += runtime::kWidenAcquire;
    else if (launch.acquire == Scope::automatic)
      recording.first_automatic = std::min<size_t>(recording.first_automatic, index);

    abi::DispatchPacket packet{};
    plan::write_packet_body(packet, shape, kernel.kernel_object, 0, 0);
    Step step{header, {}, offset, in_ring ? UINT64_MAX : 0, &kernel.plan};
    std::memcpy(step.body, reinterpret_cast<const std::byte*>(&packet) + 4, sizeof step.body);
    recording.steps.push_back(step);
    const StepStart before = recording.starts.back();
    recording.starts.push_back({recording.images.size(), static_cast<uint32_t>(recording.patches.size()),
                                static_cast<uint32_t>(recording.specials.size()), before.prints + kernel.prints,
                                launch.barrier ? index : before.last_barrier});
  }

  const std::shared_ptr<RecordingState> recording_;
  std::vector<std::byte> fixed_images_;
  std::set<const void*> kept_;
};

}  // namespace detail

using detail::Access;

size_t Recording::size() const noexcept { return state_->steps.size(); }
Parameter Recording::parameter(std::string_view name) const {
  return Access::make<Parameter>(detail::ParameterId{state_->id, state_->index_of(name)});
}

Recorder::Recorder(const Device& device) : state_(std::make_unique<detail::RecorderState>(Access::state(device))) {}
Recorder::Recorder(Recorder&&) noexcept = default;
Recorder& Recorder::operator=(Recorder&&) noexcept = default;
Recorder::~Recorder() = default;

Parameter Recorder::parameter(std::string_view name, const ParameterValue& initial) {
  runtime::check_not_forked();
  return state_->add_parameter(name, initial);
}

void Recorder::keep(const Memory& memory) { state_->keep(Access::state(memory)); }

void Recorder::launch(const Kernel& kernel, const Launch& launch, const LaunchParameters& parameters,
                      std::span<const RecordedArg> args) {
  runtime::check_not_forked();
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
