#include <llvm/ADT/SmallVector.h>

#include <utility>

#include "bridge.hpp"
#include "cache.hpp"
#include "capture.hpp"
#include "launch.hpp"
#include "runtime/memory.hpp"
#include "runtime/recording/replay.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace detail {

class HipStream {
 public:
  HipStream(hip::StreamHandle handle, const hip::StreamOptions& options)
      : device(hip::device_of(handle)),
        handle_(hip::without_legacy(handle)),
        options_(options),
        driver_(hip::Driver::of(device)),
        bridge_(hip::is_per_thread(handle_) ? nullptr : &driver_.bridge_to(handle_)) {}

  // Whether another Stream with the same handle may share this state. A handle outlives its stream.
  bool serves(int ordinal, const hip::StreamOptions& options) const {
    return ordinal == driver_.ordinal() && options == options_ &&
           !(has_queue_ && Access::state(*queue_)->health()->failed());
  }
  bool has_queue() const { return has_queue_; }

  // HIP's stream waits for the work, so closing the device must not abandon it.
  ~HipStream() {
    if (!queue_ || !runtime::may_clean_up()) return;
    const std::shared_ptr<QueueCore> core = Access::state(*queue_)->shared_from_this();
    if (core->finished_up_to() < end_of_sections_)
      core->context().gpu->reclaimer.keep(core, end_of_sections_, Access::state(device));
  }

  // These need the stream's turn.

  void launch(const Kernel& kernel, const Launch& config, const Args& args) const {
    const KernelState& state = *Access::state(kernel);
    const plan::KernelPlan& plan = state.plan;
    plan::Shape shape = shape_of(state, config);
    llvm::SmallVector<std::byte, 1024> block;
    block.resize_for_overwrite(plan.block_bytes);
    if (!plan::write_rows(plan, plan::source_of(args), block.data()) || plan.parameters.size() != plan.required_count)
      plan::pack(plan, config, plan::source_of(args), shape, block.data());
    if (const std::string_view obstacle = hip::obstacle_to(state, config, shape); !obstacle.empty())
      hip::refuse_obstacle(state, obstacle);

    // HIP knows nothing of Triton's side files, so it counts the scratch pointers as the caller's.
    llvm::SmallVector<void*, 32> values;
    for (const plan::Parameter& parameter : plan.parameters) values.push_back(&block[parameter.info->offset]);
    const bool is_global_function = static_cast<const hip::HipCode*>(state.code)->host_function();
    const auto calls = [&] {
      // A program keeps its own functions, and its own memory.
      if (handle_ && (!is_global_function || runtime::has_allocations()) && hip::is_capturing(handle_))
        hip::keep_with_graph(handle_, kernel, kernel.plan(config, args).kernarg);
      hip::launch_through_hip(handle_, state, shape, values.data());
    };
    hip::on_stream(driver_.ordinal(), handle_, std::cref(calls),
                   hip::NeedsOnlyStream{is_global_function && !hip::api().is_before(6)});
  }

  // Runs `submit` with the queue in order with the stream.
  template <class Submit>
  void in_section(Submit&& submit) {
    begin_section();
    try {
      submit(queue());
    } catch (...) {
      end_section();
      throw;
    }
    end_section();
  }

  // True if the batch is a section of the queue. Otherwise its launches go one by one, through launch_in_order().
  bool begin_batch() {
    if (options_.guard_batches && (!hip::can_guard(handle_) || bridge_state().has_waiters())) {
      refuse_if_capturing();
      return false;
    }
    begin_section();
    try {
      if (options_.guard_batches) on_stream([&] { hip::begin_guard(handle_); });
    } catch (...) {
      end_section();
      throw;
    }
    return true;
  }

  void launch_in_order(const Kernel& kernel, const Launch& config, const Args& args) {
    const KernelState& state = *Access::state(kernel);
    if (hip::obstacle_to(state, config, shape_of(state, config)).empty()) return launch(kernel, config, args);
    in_section([&](QueueCore& core) { launch_any(core.quick, kernel, config, args, QueueCore::Mode::defer_doorbell); });
  }

  // The error, if HIP was used in the middle of the batch.
  std::optional<Error> end_guard() const {
    bool is_intact = true;
    if (options_.guard_batches) on_stream([&] { is_intact = hip::end_guard(handle_); });
    if (is_intact) return std::nullopt;
    return make_error(Errc::invalid_argument,
                      "HIP was given work on a stream, or asked to wait, while a batch was open on that stream, and "
                      "has not done it; submit the batch before that call, and open another after it");
  }

  void end_section() { end_of_sections_ = bridge_state().end(queue()); }

  // These do not.

  void wait() {
    std::optional<hip::BridgeState::Waiter> waiter(std::in_place, bridge_state());
    std::exception_ptr from_hip;
    try {
      on_stream([this] { AQLET_HIP(hipStreamSynchronize, handle_); });
    } catch (const Error&) {
      from_hip = std::current_exception();
    }
    waiter.reset();
    // The queue's own failure says more than HIP's echo of it.
    if (has_queue_ && (!from_hip || queue().health()->failed())) queue_->wait();
    if (from_hip) std::rethrow_exception(from_hip);
  }

  hip::Bridge bridge() const { return bridge_state().choose(options_.bridge); }
  hip::BridgeState& bridge_state() const { return bridge_ ? *bridge_ : driver_.bridge_to(handle_); }

  // Made when first needed: hardware queues are scarce, and plain launches use none.
  QueueCore& queue() {
    if (!has_queue_) make_queue();
    return *Access::state(*queue_);
  }

  const Device device;

 private:
  template <class Calls>
  void on_stream(const Calls& calls) const {
    hip::on_stream(driver_.ordinal(), handle_, std::cref(calls));
  }

  plan::Shape shape_of(const KernelState& kernel, const Launch& config) const {
    require_same_device(kernel, *Access::state(device)->context);
    return plan::shape_of(kernel.plan, config);
  }

  void refuse_if_capturing() const {
    on_stream([this] {
      if (hip::is_capturing(handle_))
        throw make_error(Errc::unsupported,
                         "the stream is being captured into a graph, which cannot hold work on aqlet's own queue; use "
                         "Stream::launch during capture");
    });
  }

  void begin_section() {
    refuse_if_capturing();
    bridge_state().begin(queue(), bridge());
  }

  void make_queue() {
    const std::lock_guard lock(mutex_);
    if (queue_) return;
    Queue made = device.queue(options_.queue);
    driver_.watch(*Access::state(made), options_.recover);
    queue_ = std::move(made);
    has_queue_ = true;
  }

  const hip::StreamHandle handle_;
  const hip::StreamOptions options_;
  hip::Driver& driver_;
  // Null for hipStreamPerThread, which has one for each thread.
  hip::BridgeState* const bridge_;
  std::mutex mutex_;
  std::optional<Queue> queue_;
  std::atomic<bool> has_queue_ = false;
  // The index after the last work that the stream waits for.
  std::atomic<uint64_t> end_of_sections_ = 0;
};

}  // namespace detail

namespace hip {

using detail::Access;
using detail::QueueCore;

namespace {

using SharedStream = std::shared_ptr<detail::HipStream>;
using StreamCache = Cache<SharedStream>;

// Takes out the states that no Stream has, if they are many or hold many of the GPU's few hardware queues.
std::vector<SharedStream> trim(StreamCache::Entries& entries) {
  constexpr size_t kMostStates = 256, kMostQueues = 16;
  const size_t queues = std::ranges::count_if(entries, [](const auto& entry) { return entry.second->has_queue(); });
  std::vector<SharedStream> unused;
  if (entries.size() < kMostStates && queues < kMostQueues) return unused;
  std::erase_if(entries,
                [&](const auto& entry) { return entry.second.use_count() == 1 && unused.emplace_back(entry.second); });
  return unused;
}

// With `recover`, errors wait for the Stream that caused them. Threads that shared a queue for hipStreamPerThread would
// wait for each other.
SharedStream state_for(StreamHandle stream, const StreamOptions& options) {
  if (options.recover || is_per_thread(stream)) return std::make_shared<detail::HipStream>(stream, options);
  const int ordinal = ordinal_of(stream);
  // Before the lock, so that they are dropped after it.
  std::vector<SharedStream> unused;
  StreamCache& cache = StreamCache::instance();
  std::unique_lock lock(cache.mutex);
  if (const auto found = cache.entries.find(stream);
      found != cache.entries.end() && found->second->serves(ordinal, options))
    return found->second;
  lock.unlock();

  SharedStream state = std::make_shared<detail::HipStream>(stream, options);
  StreamCache::empty_at_exit();
  lock.lock();
  unused = trim(cache.entries);
  unused.push_back(std::exchange(cache.entries[stream], state));
  return state;
}

}  // namespace

Stream::Stream(ihipStream_t* stream, const StreamOptions& options)
    : state_(state_for(without_legacy(stream), options)) {}

const Device& Stream::device() const noexcept { return state_->device; }
void Stream::wait() const { state_->wait(); }
Bridge Stream::bridge() const { return state_->bridge(); }

void Stream::launch(const Kernel& kernel, const Launch& config, const Args& args) const {
  const std::lock_guard turn(state_->bridge_state());
  state_->launch(kernel, config, args);
}

void Stream::submit(const Recording& recording, std::span<const Setting> settings) const {
  const detail::Replay replay(*Access::state(recording), settings);
  const std::lock_guard turn(state_->bridge_state());
  state_->in_section([&](QueueCore& queue) { queue.replay(replay, QueueCore::Mode::ring); });
}

StreamBatch::StreamBatch(const Stream& stream) : stream_(stream) {
  std::unique_lock turn(stream_.state_->bridge_state());
  if (stream_.state_->begin_batch()) queue_ = &stream_.state_->queue().quick;
  turn.release();
}

StreamBatch::~StreamBatch() {
  const detail::QuickQueue* const queue = queue_;
  try {
    if (runtime::may_clean_up()) end(true);
  } catch (const Error& error) {
    // The stream is no longer in order with the queue, and the next call must say so.
    if (queue) queue->core->health()->fail(error);
  }
}

void StreamBatch::launch(const Kernel& kernel, const Launch& config, const Args& args) {
  if (!is_open_) throw make_error(Errc::invalid_argument, "this batch has been submitted; make another");
  if (!queue_) return stream_.state_->launch_in_order(kernel, config, args);
  detail::launch_any(*queue_, kernel, config, args, QueueCore::Mode::defer_doorbell);
}

void StreamBatch::submit() { end(false); }

void StreamBatch::end(bool in_destructor) {
  if (!std::exchange(is_open_, false)) return;
  const std::lock_guard turn(stream_.state_->bridge_state(), std::adopt_lock);
  const detail::QuickQueue* const queue = std::exchange(queue_, nullptr);
  if (!queue) return;
  const std::optional<Error> misuse = stream_.state_->end_guard();
  // A destructor cannot throw, so the batch fails while the stream still waits for it.
  if (misuse && in_destructor) queue->core->health()->fail(*misuse);
  stream_.state_->end_section();
  if (misuse) throw Error(*misuse);
}

}  // namespace hip
}  // namespace aqlet
