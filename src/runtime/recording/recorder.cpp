#include <set>

#include "abi/descriptor.hpp"
#include "runtime/memory.hpp"
#include "runtime/recording/operands.hpp"
#include "runtime/recording/recording.hpp"
#include "runtime/recording/transfers.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace detail {

// Each call checks all that it is given before it changes anything.
class RecorderState {
 public:
  explicit RecorderState(std::shared_ptr<DeviceState> owner) : device(std::move(owner)) {}

  Parameter add_parameter(std::string_view name, const ParameterValue& initial) {
    const uint32_t index = parameters.add(name, initial);
    const auto* const arg = std::get_if<ArgView>(&parameters.initial_values()[index]);
    if (arg && arg->type.size() <= abi::kMaxKernargBytes)
      keep_buffers_in({static_cast<const std::byte*>(arg->data()), arg->type.size()});
    return parameters.handle(index);
  }

  void add(Operation operation) {
    require_same_device(operation.state(), *device->context);
    examine_operands(operation, parameters);
    Formulas trial(parameters);
    const Draft draft = draft_of(operation, trial);
    if (const auto conflict = overlap_.conflict_with(operation.accesses); conflict && !operation.launch.barrier)
      throw make_error(Errc::invalid_argument,
                       "kernel '{kernel}' has no barrier, but {use} {size} bytes at {address:x} that an earlier launch "
                       "may still be using; leave `barrier` as it is",
                       {{"kernel", operation.kernel.info().name},
                        {"use", conflict->is_written ? "writes" : "reads"},
                        {"size", conflict->end - conflict->start},
                        {"address", conflict->start}});

    keep_buffers_in(draft.block);
    operation.launch.barrier &= !overlap_.allows(operation.accesses);
    push(std::move(operation));
  }

  // The launches keep the barriers that they had, which rest on nothing before the first.
  void append(const RecordingState& other) {
    ParameterTable merged = parameters;
    merged.merge(other.parameters);
    Formulas trial(merged);
    for (const Operation& operation : other.operations) {
      require_same_device(operation.state(), *device->context);
      draft_of(operation, trial);
    }

    parameters = std::move(merged);
    buffers.insert(other.buffers.begin(), other.buffers.end());
    for (const size_t first = operations_.size(); Operation operation : other.operations) {
      operation.launch.barrier |= operations_.size() == first;
      push(std::move(operation));
    }
  }

  Recording finish() const {
    return Access::make<Recording>(runtime::make_guarded<RecordingState>(device, parameters, operations_,
                                                                         std::vector(buffers.begin(), buffers.end())));
  }

  const std::shared_ptr<DeviceState> device;
  ParameterTable parameters;
  std::set<std::shared_ptr<Allocation>> buffers;

 private:
  void push(Operation operation) {
    overlap_.add(operation.accesses, operation.launch.barrier);
    operations_.push_back(std::move(operation));
  }

  void keep_buffers_in(std::span<const std::byte> bytes) {
    for (auto& buffer : runtime::allocations_named_in(bytes)) buffers.insert(std::move(buffer));
  }

  std::vector<Operation> operations_;
  Overlap overlap_;
};

}  // namespace detail

namespace {

using detail::Access;

detail::RecorderState& usable(const std::unique_ptr<detail::RecorderState>& state) {
  runtime::check_not_forked();
  return *state;
}

}  // namespace

Recorder::Recorder(const Device& device) : state_(std::make_unique<detail::RecorderState>(Access::state(device))) {}
Recorder::Recorder(Recorder&&) noexcept = default;
Recorder& Recorder::operator=(Recorder&&) noexcept = default;
Recorder::~Recorder() = default;

Parameter Recorder::parameter(std::string_view name, const ParameterValue& initial) {
  return usable(state_).add_parameter(name, initial);
}

Parameter Recorder::parameter(std::string_view name) const {
  return state_->parameters.handle(state_->parameters.index_of(name));
}

bool Recorder::has_parameter(std::string_view name) const { return state_->parameters.has(name); }

void Recorder::keep(const Memory& memory) { state_->buffers.insert(Access::state(memory)); }

void Recorder::launch(const Kernel& kernel, const Launch& launch, const LaunchParameters& parameters,
                      std::span<const RecordedArg> args) {
  std::vector<detail::Operand> operands;
  for (const RecordedArg& arg : args) operands.push_back(Access::state(arg));
  usable(state_).add({kernel, launch, parameters, std::move(operands)});
}

void Recorder::copy(const RecordedArg& destination, const RecordedArg& source, std::optional<uint64_t> size) {
  state_->add(copy_operation(usable(state_).device, Access::state(destination), Access::state(source), size));
}

void Recorder::fill_with(const RecordedArg& destination, const void* pattern, size_t pattern_size,
                         std::optional<uint64_t> size) {
  state_->add(fill_operation(usable(state_).device, Access::state(destination),
                             {static_cast<const std::byte*>(pattern), pattern_size}, size));
}

void Recorder::append(const Recording& recording) { usable(state_).append(*Access::state(recording)); }

Recording Recorder::finish() {
  auto next = std::make_unique<detail::RecorderState>(usable(state_).device);
  Recording recording = state_->finish();
  state_ = std::move(next);
  return recording;
}

}  // namespace aqlet
