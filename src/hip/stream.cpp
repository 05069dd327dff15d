#include <algorithm>
#include <cstring>
#include <utility>

#include "bridge.hpp"
#include "runtime/replay.hpp"
#include "support/access.hpp"
#include "support/error.hpp"
#include "testing/testing.hpp"

namespace aqlet {
namespace {

using detail::Access;

[[noreturn]] void refuse_on_stream(const KernelInfo& kernel, std::string_view reason) {
  throw make_error(
      Errc::unsupported,
      "kernel '{kernel}' cannot go through {runtime}: {reason}; launch it in a batch on the stream instead",
      {{"kernel", kernel.name}, {"runtime", hip::api().version}, {"reason", reason}});
}

bool is_hip_5_2() {
  static const bool answer = hip::api().version.starts_with("HIP 5.2");
  return answer;
}

// What HIP's launch calls have no way to say, or would get wrong.
const hip::HipCode& check_for_hip(const detail::KernelState& kernel, const Launch& config, const plan::Shape& shape) {
  const KernelInfo& info = kernel.plan.info;
  const auto* const code = dynamic_cast<const hip::HipCode*>(kernel.code);
  if (!code) refuse_on_stream(info, "it refused the code object (HIP 5 takes only -mcode-object-version=4)");
  if (config.global_offset != Launch().global_offset || config.dimensions != 3 || config.stack != 0)
    refuse_on_stream(info, "it has no global offset, dimension count or stack size for one launch");
  const auto& args = kernel.plan.explicit_args;
  if (std::any_of(args.begin(), args.end(),
                  [](const ArgInfo* arg) { return arg->kind == ArgKind::dynamic_shared_pointer; }))
    refuse_on_stream(info, "it has no __local arguments");
  if (shape.remainder != 0 && code->host_function())
    refuse_on_stream(info, "it launches a __global__ function in whole groups only");
  for (const uint32_t groups : shape.full_groups)
    if (groups == 0) refuse_on_stream(info, "it would shrink the block to the size of the grid");
  if (is_hip_5_2() && kernel.plan.declares(ArgKind::hidden_default_queue))
    refuse_on_stream(info, "it crashes on a kernel that declares hidden_default_queue, as clang 15 never does");
  return *code;
}

bool captures_module_launches() {
  static const bool answer = strverscmp(hip::api().version.c_str(), "HIP 5.4") >= 0;
  return answer;
}

void launch_through_hip(hip::StreamHandle stream, const hip::HipCode& code, const KernelInfo& info,
                        const plan::Shape& shape, void** values) {
  const hip::Size3 block{plan::axis_of(shape.block, 0), plan::axis_of(shape.block, 1), plan::axis_of(shape.block, 2)};
  const auto [x, y, z] = shape.full_groups;
  if (code.host_function())
    return AQLET_HIP(hipLaunchKernel, code.host_function(), {x, y, z}, block, values, shape.dynamic_lds, stream);
  // The usual call has limits of its own on the grid, but profilers and graphs know it best.
  if (shape.remainder == 0 && x <= INT32_MAX && std::max(y, z) <= UINT16_MAX)
    return AQLET_HIP(hipModuleLaunchKernel, code.function(info), x, y, z, block.x, block.y, block.z, shape.dynamic_lds,
                     stream, values, nullptr);
  AQLET_HIP(hipExtModuleLaunchKernel, code.function(info), shape.items[0], shape.items[1], shape.items[2], block.x,
            block.y, block.z, shape.dynamic_lds, stream, values, nullptr, nullptr, nullptr, 0);
}

}  // namespace

void testing::launch_unchecked_on_hip(const Device& device, const Kernel& kernel, const Launch& launch,
                                      std::span<const Arg> args) {
  const uint64_t block[] = {launch.block.x, launch.block.y, launch.block.z};
  const uint64_t items[] = {launch.items.x + launch.groups.x * block[0], launch.items.y + launch.groups.y * block[1],
                            launch.items.z + launch.groups.z * block[2]};
  plan::Shape shape{};
  shape.block = plan::pack_block(block[0], block[1], block[2]);
  shape.dynamic_lds = static_cast<uint32_t>(launch.lds.bytes);
  for (unsigned axis = 0; axis < 3; ++axis) {
    shape.items[axis] = static_cast<uint32_t>(items[axis]);
    shape.full_groups[axis] = static_cast<uint32_t>(items[axis] / block[axis]);
    shape.remainder |= items[axis] % block[axis];
  }
  const hip::HipCode& code = check_for_hip(*Access::state(kernel), launch, shape);
  std::vector<void*> values;
  for (const Arg& arg : args) values.push_back(const_cast<void*>(arg.data()));
  hip::on_device(hip::Driver::of(device).ordinal(),
                 [&] { launch_through_hip(nullptr, code, kernel.info(), shape, values.data()); });
}

testing::LibraryInfo testing::hip_library() { return {hip::api().path, hip::api().version}; }

namespace detail {

class HipStream {
 public:
  HipStream(hip::StreamHandle handle, const hip::StreamOptions& options)
      : device(hip::device_of(handle)), handle_(handle), options_(options), driver_(hip::Driver::of(device)) {}

  void launch(const KernelState& kernel, const Launch& config, const Args& args) const {
    const plan::KernelPlan& plan = kernel.plan;
    require_same_device(kernel, *Access::state(device)->context);
    plan::Shape shape = plan::shape_of(plan, config);
    thread_local std::vector<std::byte> block;
    thread_local std::vector<void*> values;
    block.resize(plan.block_bytes);
    plan::pack(plan, config, plan::source_of(args), shape, block.data());
    const hip::HipCode& code = check_for_hip(kernel, config, shape);
    if (plan.info.kernarg_align > 128 && is_hip_5_2())
      refuse_on_stream(plan.info, "it crashes on an argument that is aligned to 256 bytes");
    // It would run the kernel at once, and leave it out of the graph.
    if (!code.host_function() && !captures_module_launches() && is_capturing())
      throw make_error(Errc::unsupported,
                       "{runtime} cannot capture kernel '{kernel}' into a graph, because it comes from a code object; "
                       "use HIP 5.4 or later, or one of the program's own __global__ functions",
                       {{"kernel", plan.info.name}, {"runtime", hip::api().version}});

    // HIP knows nothing of Triton's side files, so it counts the scratch pointers as the caller's.
    values.clear();
    for (const ArgInfo& arg : plan.info.args)
      if (!is_hidden(arg.kind) || arg.kind == ArgKind::hidden_triton_scratch) values.push_back(&block[arg.offset]);
    void** const list = values.data();
    const auto call = [&] { launch_through_hip(handle_, code, plan.info, shape, list); };
    hip::on_device(driver_.ordinal(), std::cref(call), handle_);
  }

  // The queue is in order with the stream until end_section().
  void begin_section() {
    if (is_capturing())
      throw make_error(Errc::unsupported,
                       "the stream is being captured into a graph, which cannot hold work on aqlet's own queue; use "
                       "Stream::launch during capture");
    bridge_state().begin(*Access::state(queue()), bridge());
  }
  void end_section() { bridge_state().end(*Access::state(queue())); }

  void wait() {
    hip::on_device(driver_.ordinal(), [this] { AQLET_HIP(hipStreamSynchronize, handle_); }, handle_);
    std::unique_lock lock(mutex_);
    const std::optional<Queue> used = queue_;
    lock.unlock();
    if (used) used->wait();
  }

  hip::Bridge bridge() const { return bridge_state().choose(options_.bridge); }

  // Made when first needed: hardware queues are scarce, and plain launches use none.
  const Queue& queue() {
    const std::lock_guard lock(mutex_);
    if (queue_) return *queue_;
    queue_ = device.queue(options_.queue);
    runtime::Health& health = *Access::state(*queue_)->health();
    health.on_failure([&driver = driver_, &health] { driver.release_streams(health); });
    return *queue_;
  }

  const Device device;

 private:
  hip::BridgeState& bridge_state() const { return driver_.bridge_to(handle_); }

  bool is_capturing() const {
    int capturing = 0;
    hip::on_device(
        driver_.ordinal(),
        [&] {
          // The null stream answers with an error while another stream is being captured.
          if (hip::api().hipStreamIsCapturing(handle_, &capturing) == hip::kImplicitCapture) capturing = 1;
        },
        handle_);
    return capturing != 0;
  }

  const hip::StreamHandle handle_;
  const hip::StreamOptions options_;
  hip::Driver& driver_;
  std::mutex mutex_;
  std::optional<Queue> queue_;
};

}  // namespace detail

namespace hip {

Stream::Stream(ihipStream_t* stream, const StreamOptions& options)
    : state_(std::make_shared<detail::HipStream>(stream, options)) {}

const Device& Stream::device() const noexcept { return state_->device; }
void Stream::wait() const { state_->wait(); }
Bridge Stream::bridge() const { return state_->bridge(); }

void Stream::launch(const Kernel& kernel, const Launch& config, const Args& args) const {
  state_->launch(*Access::state(kernel), config, args);
}

void Stream::submit(const Recording& recording, std::span<const Setting> settings) const {
  const detail::Replay replay(*Access::state(recording), settings);
  StreamBatch section(*this);
  Access::state(state_->queue())->replay(replay, detail::QueueCore::Mode::ring);
  section.submit();
}

StreamBatch::StreamBatch(const Stream& stream) : state_(stream.state_) { state_->begin_section(); }

StreamBatch::~StreamBatch() {
  try {
    if (runtime::may_clean_up()) submit();
  } catch (const Error& error) {
    // The stream is no longer in order with the queue, and the next call must say so.
    Access::state(state_->queue())->health()->fail(error);
  }
}

void StreamBatch::launch(const Kernel& kernel, const Launch& config, const Args& args) {
  if (!is_open_) throw make_error(Errc::invalid_argument, "this batch has been submitted; make another");
  Access::state(state_->queue())
      ->launch_any(*Access::state(kernel), config, args, detail::QueueCore::Mode::defer_doorbell);
}

void StreamBatch::submit() {
  if (std::exchange(is_open_, false)) state_->end_section();
}

}  // namespace hip
}  // namespace aqlet
