#include "runtime/queue/queue_errors.hpp"

#include <algorithm>

#include "runtime/queue/suspects.hpp"
#include "runtime/queue_core.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

// The cause is the first failure of the chain, however many queues lie between.
Error inherited_failure(const Error& source) {
  const bool is_inherited = !source.text("first_code").empty();
  return make_error(Errc::queue_error, "this queue waits for an event of a queue that has failed: {cause}",
                    {{"cause", is_inherited ? source.text("cause") : source.what()},
                     {"first_code", is_inherited ? source.text("first_code") : to_string(source.code())}});
}

}  // namespace

std::vector<SignalUse> QueueErrors::take_finished() {
  std::vector<SignalUse> finished;
  for (; !uses_.empty() && uses_.front().index < submitter_.checkpoints.retired().packet; uses_.pop_front())
    finished.push_back(std::move(uses_.front()));
  return finished;
}

Error QueueErrors::describe(const Error& error) const {
  if (!knows_kernels_) return error;
  std::vector<const plan::KernelPlan*> kernels;
  for (uint64_t index = submitter_.checkpoints.retired().packet; index < submitter_.packets.write_index(); ++index)
    if (const plan::KernelPlan* kernel = submitter_.packets.kernel_at(index)) kernels.push_back(kernel);
  return name_suspects(error, kernels, device_);
}

// A finding is named before its kernel retires, and a failure after all that had finished has.
void QueueErrors::retire() {
  if (failed()) submitter_.retire();
  health_.describe_news([this](const Error& error) {
    const std::string said = error.code() == Errc::trap ? services_.last_error_text() : "";
    const Error named = describe(error);
    return said.empty() ? named : extend(named, "; the device last wrote: {device_text}", {{"device_text", said}});
  });
  submitter_.retire();
}

const SignalUse* QueueErrors::blocking_event() const {
  const uint64_t index = submitter_.checkpoints.retired().packet;
  const auto use = std::partition_point(uses_.begin(), uses_.end(), [&](auto& other) { return other.index < index; });
  return use != uses_.end() && use->index == index && use->source_health ? &*use : nullptr;
}

// Nobody may be waiting on the source, so this looks after it too, and through it after the whole chain.
void QueueErrors::update() {
  retire();
  const SignalUse* const use = failed() ? nullptr : blocking_event();
  if (!use || value_of(*use->signal) <= 0) return;
  {
    const SignalUse event = *use;
    const Unlocked unlocked(lock_);
    if (const auto source = event.source.lock()) source->update();
    // The failure first: a queue that has failed fires nothing more.
    if (const std::optional<Error> failure = event.source_health->failure(); failure && value_of(*event.signal) > 0)
      health_.fail(inherited_failure(*failure));
  }
  retire();
}

Error QueueErrors::timeout(const Deadline& deadline, std::string_view what) const {
  return describe(make_error(Errc::timeout,
                             "waited {milliseconds} ms for {what} on {device}, with the read index at {read_index} and "
                             "the write index at {write_index}",
                             {{"milliseconds", deadline.milliseconds()},
                              {"what", what},
                              {"device", device_.name},
                              {"read_index", submitter_.packets.read_index()},
                              {"write_index", submitter_.packets.write_index()}}));
}

void QueueErrors::throw_timeout(const Deadline& deadline, std::string_view what, Asker asker) {
  std::vector<Error> errors = health_.errors_for(asker);
  errors.insert(errors.begin(), timeout(deadline, what));
  throw combine(std::move(errors));
}

void QueueErrors::report(Asker asker) {
  retire();
  if (std::vector<Error> errors = health_.errors_for(asker); !errors.empty()) throw combine(std::move(errors));
}

void QueueErrors::throw_failure() {
  report(Asker::owner);
  // A queue that has no handle keeps its errors for Gpu::take_orphans_errors().
  throw Error(*health_.failure());
}

}  // namespace aqlet::runtime
