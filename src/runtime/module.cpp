#include "runtime/module.hpp"

#include "abi/target.hpp"
#include "object/code_object.hpp"
#include "object/kernel_search.hpp"
#include "runtime/memory.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace detail {

Program::Program(std::shared_ptr<runtime::Context> context, CodeObject code,
                 std::unique_ptr<runtime::LoadedCode> loaded)
    : context_(std::move(context)), code_(std::move(code)), loaded_(std::move(loaded)) {
  context_->host_writes.note_write();
  run_all(KernelRole::init, {});
}

Program::~Program() {
  try {
    run_all(KernelRole::fini, context_->options.drain_timeout);
  } catch (const Error& error) {
    // A destructor has nobody to throw to.
    context_->output.write(OutputStream::err, std::string("a fini kernel failed: ") + error.what() + "\n");
  }
}

const KernelState& Program::kernel(const KernelInfo& info) {
  if (const auto found = kernels_.find(&info); found != kernels_.end()) return found->second;
  const DeviceInfo& device = context_->driver->info();
  const plan::Limits limits{&abi::processor_of(device.target), device.max_lds};
  return kernels_
      .emplace(&info, KernelState{{info, limits}, load_bias() + info.descriptor_address, context_.get(), loaded_.get()})
      .first->second;
}

void Program::run_all(KernelRole role, Timeout timeout) {
  if (loaded_->initialises_itself()) return;
  for (const KernelInfo& info : code_.kernels()) {
    if (info.role != role) continue;
    const auto queue = make_queue(context_, {.slots = 64, .kernarg_bytes = 1 << 20, .timeout = timeout});
    queue->launch_any(kernel(info), {.groups = 1, .block = 1, .lds = 0}, {}, QueueCore::Mode::ring);
    // Stopped here in any case, because the queue's log points into this program.
    const std::unique_ptr<QueueCore, void (*)(QueueCore*)> stopper(queue.get(), [](QueueCore* used) { used->stop(); });
    queue->wait({});
  }
}

ModuleState::ModuleState(std::shared_ptr<DeviceState> device, File file, std::unique_ptr<runtime::LoadedCode> loaded)
    : device_(std::move(device)),
      file_(std::move(file)),
      code_objects_(file_.code_objects(device_->context->driver->info().target)),
      programs_(code_objects_.size()) {
  if (loaded) programs_[0] = runtime::make_guarded<Program>(device_->context, code_objects_[0], std::move(loaded));
  if (programs_.size() == 1) program(0);
}

ModuleState::~ModuleState() {
  for (std::shared_ptr<Program>& loaded : programs_)
    if (loaded) runtime::release_after_work(std::move(loaded));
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
  auto loaded = object::within(file_.name(), [&] { return device_->context->driver->load(code); });
  programs_[index] = runtime::make_guarded<Program>(device_->context, code, std::move(loaded));
  return *programs_[index];
}

const KernelState& ModuleState::kernel(std::string_view name) {
  const object::FoundKernel found = object::find_kernel(code_objects_, name);
  const std::lock_guard lock(mutex_);
  return program(found.code_object).kernel(*found.kernel);
}

std::span<std::byte> ModuleState::global(std::string_view name) {
  for (size_t index = 0; index < code_objects_.size(); ++index) {
    const std::optional<object::Symbol> symbol = Access::state(code_objects_[index])->find_variable(name);
    if (!symbol) continue;
    const std::lock_guard lock(mutex_);
    return {pointer_to<std::byte>(program(index).load_bias() + symbol->address), symbol->size};
  }
  throw make_error(Errc::no_such_symbol,
                   "{file} has no device variable '{symbol}'; the compiler drops one that is static and unused, so "
                   "declare it __attribute__((used))",
                   {{"file", file_.name()}, {"symbol", name}});
}

}  // namespace detail

const File& Module::file() const noexcept { return state_->file(); }

Kernel Module::kernel(std::string_view name) const {
  runtime::check_not_forked();
  return detail::Access::make<Kernel>(std::shared_ptr<const detail::KernelState>(state_, &state_->kernel(name)));
}

Memory Module::global(std::string_view name) const {
  runtime::check_not_forked();
  const std::span<std::byte> bytes = state_->global(name);
  return runtime::make_memory(state_->device(), {state_, bytes.data()}, bytes.size(),
                              detail::Allocation::Place::module);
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
