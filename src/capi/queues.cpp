// Queues, HIP streams, batches and events.
#include "capi/handles.hpp"

using namespace aqlet;
using namespace aqlet::capi;

namespace {

template <class Kind, class Owner>
aqlet_status make_batch(const Owner* owner, aqlet_batch** batch) {
  return create(batch, [&] {
    return decltype(aqlet_batch::value)(std::in_place_type<Kind>, required(owner, "the queue or stream")->value);
  });
}

}  // namespace

aqlet_status aqlet_queue_create(const aqlet_device* device, const aqlet_queue_options* options, aqlet_queue** queue) {
  return create(queue, [&] { return AQLET_VALUE(device).queue(to_queue_options(options)); });
}
void aqlet_queue_release(aqlet_queue* queue) { delete queue; }

aqlet_status aqlet_queue_copy(const aqlet_queue* queue, const aqlet_buffer* destination, const aqlet_buffer* source) {
  return guard([&] { AQLET_VALUE(queue).copy(AQLET_VALUE(destination), AQLET_VALUE(source)); });
}
aqlet_status aqlet_queue_wait(const aqlet_queue* queue, int64_t timeout) {
  return guard([&] { AQLET_VALUE(queue).wait(to_timeout(timeout)); });
}
aqlet_status aqlet_queue_wait_for(const aqlet_queue* queue, int64_t nanoseconds, int* finished) {
  return guard([&] { *AQLET_REQUIRED(finished) = AQLET_VALUE(queue).wait_for(std::chrono::nanoseconds(nanoseconds)); });
}
aqlet_status aqlet_queue_idle(const aqlet_queue* queue, int* idle) {
  return guard([&] { *AQLET_REQUIRED(idle) = AQLET_VALUE(queue).idle(); });
}
aqlet_status aqlet_queue_progress(const aqlet_queue* queue, uint64_t* groups_done, uint64_t* groups_total) {
  return guard([&] {
    const Progress progress = AQLET_VALUE(queue).progress();
    *AQLET_REQUIRED(groups_done) = progress.groups_done;
    *AQLET_REQUIRED(groups_total) = progress.groups_total;
  });
}
aqlet_status aqlet_queue_abort(const aqlet_queue* queue) {
  return guard([&] { AQLET_VALUE(queue).abort(); });
}

aqlet_status aqlet_queue_batch(const aqlet_queue* queue, aqlet_batch** batch) {
  return make_batch<Batch>(queue, batch);
}
aqlet_status aqlet_hip_stream_batch(const aqlet_hip_stream* stream, aqlet_batch** batch) {
  return make_batch<hip::StreamBatch>(stream, batch);
}

aqlet_status aqlet_batch_submit(aqlet_batch* batch) {
  const std::unique_ptr<aqlet_batch> owned(batch);
  return guard([&] { std::visit([](auto& open) { open.submit(); }, AQLET_VALUE(batch)); });
}

aqlet_status aqlet_queue_mark(const aqlet_queue* queue, aqlet_event** event) {
  return create(event, [&] { return AQLET_VALUE(queue).mark(); });
}
aqlet_status aqlet_queue_after(const aqlet_queue* queue, const aqlet_event* event) {
  return guard([&] { AQLET_VALUE(queue).after(AQLET_VALUE(event)); });
}
void aqlet_event_release(aqlet_event* event) { delete event; }

aqlet_status aqlet_event_ready(const aqlet_event* event, int* ready) {
  return guard([&] { *AQLET_REQUIRED(ready) = AQLET_VALUE(event).ready(); });
}
aqlet_status aqlet_event_wait(const aqlet_event* event, int64_t timeout) {
  return guard([&] { AQLET_VALUE(event).wait(to_timeout(timeout)); });
}
aqlet_status aqlet_event_wait_for(const aqlet_event* event, int64_t nanoseconds, int* finished) {
  return guard([&] { *AQLET_REQUIRED(finished) = AQLET_VALUE(event).wait_for(std::chrono::nanoseconds(nanoseconds)); });
}
aqlet_status aqlet_event_since(const aqlet_event* event, const aqlet_event* start, int64_t* nanoseconds) {
  return guard([&] { *AQLET_REQUIRED(nanoseconds) = AQLET_VALUE(event).since(AQLET_VALUE(start)).count(); });
}

aqlet_status aqlet_hip_stream_wrap(ihipStream_t* hip_stream, uint32_t bridge, const aqlet_queue_options* options,
                                   aqlet_hip_stream** stream) {
  return create(stream, [&] {
    const uint32_t kind = bridge & ~uint32_t{AQLET_HIP_RECOVER | AQLET_HIP_UNGUARDED_BATCHES};
    return hip::Stream(hip_stream,
                       {.bridge = static_cast<hip::Bridge>(below(kind, AQLET_HIP_BRIDGE_CALLBACKS + 1, "the bridge")),
                        .queue = to_queue_options(options),
                        .recover = (bridge & AQLET_HIP_RECOVER) != 0,
                        .guard_batches = (bridge & AQLET_HIP_UNGUARDED_BATCHES) == 0});
  });
}
void aqlet_hip_stream_release(aqlet_hip_stream* stream) { delete stream; }

aqlet_status aqlet_hip_stream_bridge(const aqlet_hip_stream* stream, uint32_t* bridge) {
  return guard([&] { *AQLET_REQUIRED(bridge) = static_cast<uint32_t>(AQLET_VALUE(stream).bridge()); });
}
aqlet_status aqlet_hip_stream_wait(const aqlet_hip_stream* stream) {
  return guard([&] { AQLET_VALUE(stream).wait(); });
}
