#include "runtime/services/hostcall.hpp"

#include <algorithm>

#include "runtime/services/device_printf.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

using namespace std::chrono_literals;

// A wave skips the doorbell for 10 microseconds after another's ring, so the host looks again for a little longer.
constexpr std::chrono::nanoseconds kPollAfterRing = 1ms;
constexpr std::chrono::nanoseconds kLongestSleep = 200ms, kLongestSleepWithSkips = 10ms;
constexpr uint32_t kPrintfService = 2;
constexpr size_t kLongestMessage = 1 << 17;

std::string_view name_of(uint32_t service) {
  switch (service) {
    case 1: return "host function calls";
    case 3: return "device malloc";
    case 4: return "the address sanitizer";
    default: return "an unknown service";
  }
}

}  // namespace

HostcallService::HostcallService(const std::shared_ptr<Context>& context, Health& health, HostcallProtocol protocol)
    : context_(*context),
      health_(health),
      packet_count_(std::max(context->driver->facts().max_waves, 2U)),
      doorbell_(context->take_signal(0, Wakes::yes)),
      buffer_(HostcallBuffer::make(protocol, context, packet_count_, *doorbell_)),
      listener_(start_thread("aqlet-hostcall", [this] { listen(); })) {}

HostcallService::~HostcallService() {
  stopping_ = true;
  context_.driver->store_signal(*doorbell_, -1);
  finish_thread(listener_);
}

std::string HostcallService::last_error_text() {
  const std::lock_guard lock(mutex_);
  return last_error_text_;
}

void HostcallService::listen() try {
  const HostcallBuffer::Serve serve_lane = [this](uint32_t service, Lane& lane) { serve(service, lane); };
  const bool skips = buffer_->skips_doorbells();
  for (Deadline quiet;;) {
    // Read first, so that a ring during the service below ends the next sleep at once.
    const int64_t seen = value_of(*doorbell_);
    if (stopping_) return;
    if (buffer_->serve_ready(serve_lane)) quiet = Deadline();
    if (!interrupts(*doorbell_) || (skips && quiet.elapsed() < kPollAfterRing))
      nap(quiet);
    else
      context_.driver->sleep_on_signal(*doorbell_, seen, skips ? kLongestSleepWithSkips : kLongestSleep);
  }
} catch (const Error& error) {
  health_.fail(error);
}

void HostcallService::serve(uint32_t service, Lane& lane) {
  if (service == kPrintfService) return add_printf_fragment(lane);
  // Zeros read as failure, so the kernel goes on and the wait reports it.
  lane[0] = lane[1] = 0;
  health_.add_finding(make_error(Errc::unsupported_service,
                                 "a kernel asked the host for {likely_cause} (hostcall service {service}), which aqlet "
                                 "does not offer; launch that kernel through HIP",
                                 {{"likely_cause", name_of(service)}, {"service", service}}));
}

// A fragment's first word has a begin bit, an end bit, a count of words and the message's ID, which the host assigns.
void HostcallService::add_printf_fragment(Lane& lane) {
  constexpr uint64_t kBegin = 1, kEnd = 2;
  const uint64_t descriptor = lane[0];
  const bool begins = (descriptor & kBegin) != 0;
  const uint64_t id = begins ? next_message_++ : descriptor >> 8;
  if (begins && messages_.size() < packet_count_ * HostcallBuffer::kLanes) messages_[id];
  const auto message = messages_.find(id);
  if (message == messages_.end() || message->second.size() > kLongestMessage) {
    messages_.erase(id);
    return health_.add_finding(make_error(Errc::unsupported_service,
                                          "a device printf was dropped: it is malformed or longer than {limit} bytes",
                                          {{"limit", kLongestMessage * 8}}));
  }
  message->second.insert(message->second.end(), lane + 1, lane + 1 + bit_field(descriptor, 5, 3));
  lane[0] = (descriptor & 0xff & ~kBegin) | id << 8;
  if ((descriptor & kEnd) == 0) return;

  const DeviceText result = format_device_message(message->second);
  messages_.erase(message);
  lane[0] = result.text.size();
  if (result.stream == OutputStream::err) {
    const std::lock_guard lock(mutex_);
    last_error_text_ = result.text.substr(0, std::min<size_t>(result.text.find_last_not_of('\n') + 1, 1000));
  }
  context_.output.print(result, health_);
}

}  // namespace aqlet::runtime
