#include "runtime/module.hpp"

#include "object/code_object.hpp"
#include "plan/launch_plan.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue_core.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace {

using detail::Access;

// What OpenCL's device enqueue reads to launch a kernel.
struct EnqueueHandle {
  uint64_t kernel_object;
  uint32_t private_size, static_lds;
};

// `owner` keeps the module alive.
Memory memory_of(detail::ModuleState& module, const std::shared_ptr<const void>& owner,
                 object::Found<object::Variable> found) {
  const std::span<std::byte> bytes = module.storage_of(found);
  return runtime::make_memory(module.device(), {owner, bytes.data()}, bytes.size(), detail::Allocation::Place::module);
}

}  // namespace

namespace detail {

Program::Program(std::shared_ptr<runtime::Context> context, CodeObject code,
                 std::unique_ptr<runtime::LoadedCode> loaded)
    : context_(std::move(context)), code_(std::move(code)), loaded_(std::move(loaded)) {
  fill_in_variables();
  context_->gpu->host_writes.note_write();
  run_all(KernelRole::init, {});
}

Program::~Program() {
  for (const auto& queue : queues_before_fini()) queue->note_fences_seen();
  try {
    run_all(KernelRole::fini, context_->options.drain_timeout);
  } catch (const Error& error) {
    runtime::Output::complain(std::string("a fini kernel failed: ") + error.what());
  }
}

std::vector<std::shared_ptr<QueueCore>> Program::queues_before_fini() const noexcept try {
  const auto is_fini = [](const KernelInfo& info) { return info.role == KernelRole::fini; };
  if (loaded_->initialises_itself() || std::ranges::none_of(code_.kernels(), is_fini)) return {};
  return context_->gpu->queues();
} catch (const std::exception&) {
  return {};
}

void Program::fence_for_fini() const noexcept {
  for (const auto& queue : queues_before_fini()) queue->fence_unfinished_work();
}

const KernelState& Program::kernel(const KernelInfo& info, StatedTypes stated) {
  const uint64_t descriptor = address_of(place_of(info.descriptor_address));
  std::vector<uint64_t> key(stated.has_value());
  for (const ArgType type : stated.value_or(std::span<const ArgType>())) key.push_back(type.bits);
  return kernels_.try_emplace({&info, std::move(key)}, info, descriptor, *context_, *loaded_, code_, stated)
      .first->second;
}

// HIP moves a managed variable to memory that the host shares. Ours stays in the image, since Memory copies anyway.
std::span<std::byte> Program::storage_of(const object::Variable& variable) const {
  std::byte* start = place_of(variable.address);
  if (variable.managed_pointer && loaded_->initialises_itself())
    context_->driver->read(static_cast<void*>(&start), place_of(*variable.managed_pointer), sizeof start);
  return {start, variable.size};
}

// What HIP's loader stores after ROCr's has applied the relocations.
void Program::fill_in_variables() const {
  CodeObjectState& code = *Access::state(code_);
  for (const object::Variable& variable : code.variables()) {
    if (!variable.managed_pointer) continue;
    const std::byte* const storage = storage_of(variable).data();
    if (!storage)
      throw make_error(Errc::unsupported,
                       "HIP has not set up the managed variable '{symbol}' of {file}, which it does at its first "
                       "launch on a GPU; load the library before that launch, and ask for the kernel after it",
                       {{"symbol", demangle(variable.name)}, {"file", code.file_name()}});
    if (!loaded_->initialises_itself())
      context_->driver->write(place_of(*variable.managed_pointer), static_cast<const void*>(&storage), sizeof storage);
  }
  if (loaded_->initialises_itself()) return;
  for (const auto& [index, symbol] : code.metadata().enqueue_handles) {
    const KernelInfo& kernel = code.kernels()[index];
    const object::Variable& variable = *object::find_variable({&code_, 1}, symbol).thing;
    const EnqueueHandle handle{address_of(place_of(kernel.descriptor_address)), kernel.private_size, kernel.static_lds};
    context_->driver->write(place_of(variable.address), &handle, std::min<size_t>(variable.size, sizeof handle));
  }
}

void Program::run_all(KernelRole role, Timeout timeout) {
  if (loaded_->initialises_itself()) return;
  for (const KernelInfo& info : code_.kernels()) {
    if (info.role != role) continue;
    // The GPU's list leaves it out, so that nobody else waits for it or is told of its errors.
    QueueCore queue(context_, {.slots = 64, .kernarg_bytes = 1 << 20, .timeout = timeout});
    queue.launch_slowly(kernel(info), {.groups = 1, .block = 1, .lds = 0}, {}, QueueCore::Mode::ring);
    queue.wait({}, QueueCore::OnTimeout::fail);
  }
}

ModuleState::ModuleState(std::shared_ptr<DeviceState> device, File file, std::unique_ptr<runtime::LoadedCode> loaded)
    : device_(std::move(device)),
      file_(std::move(file)),
      code_objects_(file_.code_objects(device_->context->driver->info().target)),
      programs_(code_objects_.size()) {
  for (const CodeObject& code : code_objects_) Access::state(code)->detach();
  if (loaded) programs_[0] = runtime::make_guarded<Program>(device_->context, code_objects_[0], std::move(loaded));
  if (programs_.size() == 1) program(0);
}

ModuleState::~ModuleState() {
  for (std::shared_ptr<Program>& loaded : programs_) {
    if (!loaded) continue;
    loaded->fence_for_fini();
    device_->context->release_after_work(std::move(loaded));
  }
}

Program& ModuleState::program(size_t index) {
  if (programs_[index]) return *programs_[index];
  const CodeObject& code = code_objects_[index];
  // Our reader sees the file first: it explains damage, where a loader would only refuse or crash.
  code.kernels();
  const DeviceInfo& device = device_->context->driver->info();
  if (code.version() > device.code_object_version)
    throw make_error(Errc::unsupported,
                     "{file} is code object v{version}, but {runtime} loads at most v{highest}; rebuild with "
                     "-mcode-object-version={highest}, or use a newer ROCm",
                     {{"file", file_.name()},
                      {"version", code.version()},
                      {"runtime", device.runtime_version},
                      {"highest", device.code_object_version}});
  auto loaded = object::within(file_.name(), [&] {
    Access::state(code)->image().require_linked();
    return device_->context->driver->load(code);
  });
  programs_[index] = runtime::make_guarded<Program>(device_->context, code, std::move(loaded));
  return *programs_[index];
}

const KernelState& ModuleState::kernel(object::Found<KernelInfo> found, StatedTypes stated) {
  const std::lock_guard lock(mutex_);
  return program(found.code_object).kernel(*found.thing, stated);
}

std::span<std::byte> ModuleState::storage_of(object::Found<object::Variable> found) {
  const std::lock_guard lock(mutex_);
  return program(found.code_object).storage_of(*found.thing);
}

}  // namespace detail

LaunchPlan plan_launch(const KernelInfo& kernel, const Target& device, const Launch& launch, const Args& args) {
  return plan::describe({kernel, plan::limits_of(device), declared_args(kernel)}, launch, args);
}

const File& Module::file() const noexcept { return state_->file(); }

Kernel Module::kernel(std::string_view name) const {
  runtime::check_not_forked();
  const auto found = object::find_kernel(state_->code_objects(), name);
  return Access::make<Kernel>(std::shared_ptr<const detail::KernelState>(state_, &state_->kernel(found)), state_.get(),
                              found.code_object);
}

Memory Module::global(std::string_view name) const {
  runtime::check_not_forked();
  return memory_of(*state_, state_, object::find_variable(state_->code_objects(), name));
}

Memory Kernel::global(std::string_view name) const {
  runtime::check_not_forked();
  const auto found = object::find_variable(module_->code_objects().subspan(code_object_, 1), name);
  return memory_of(*module_, state_, {code_object_, found.thing});
}

Kernel::Kernel(std::shared_ptr<const detail::KernelState> state, detail::ModuleState* module, size_t code_object)
    : state_(std::move(state)), quick_(state_.get()), module_(module), code_object_(code_object) {}

Kernel Kernel::with_types(std::span<const detail::ArgType> types) const {
  runtime::check_not_forked();
  return {{state_, &module_->kernel({code_object_, &info()}, types)}, module_, code_object_};
}

Kernel Kernel::with_types_of(std::span<const Arg> examples) const {
  std::vector<detail::ArgType> types;
  for (const Arg& example : examples) types.push_back(detail::view_of(example).type);
  return with_types(types);
}

const KernelInfo& Kernel::info() const noexcept { return state_->plan.info; }
const Target& Kernel::target() const noexcept { return state_->context->driver->info().target; }
LaunchPlan Kernel::plan(const Launch& launch, const Args& args) const {
  return plan::describe(state_->plan, launch, args);
}

std::optional<Error> Kernel::check(const Launch& launch, const Args& args) const try {
  plan(launch, args);
  return std::nullopt;
} catch (const Error& error) {
  return error;
}

std::optional<Error> Kernel::check(const Launch& launch) const try {
  plan::shape_of(state_->plan, launch);
  return std::nullopt;
} catch (const Error& error) {
  return error;
}

}  // namespace aqlet
