#include "runtime/hostcall.hpp"

#include <algorithm>
#include <bit>

#include "runtime/device_printf.hpp"
#include "runtime/process.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {

// The stacks hold packet indexes, with a tag above the index mask that guards against ABA. 0 is the empty stack.
struct HostcallService::Control {
  uint64_t headers, payloads, doorbell, free_stack, ready_stack, index_mask, reserved[2];
};

struct HostcallService::Header {
  uint64_t next, active_lanes;
  uint32_t service, control;
};

namespace {

constexpr uint64_t kLanes = 64;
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

HostcallService::HostcallService(const std::shared_ptr<Context>& context, Health& health)
    : context_(*context),
      health_(health),
      // Each resident wave holds at most one packet, and a wave that finds none would corrupt the stack.
      packet_count_(std::max(context->driver->max_waves(), 2U)),
      memory_(allocate(context, MemoryKind::host,
                       sizeof(Control) + packet_count_ * (sizeof(Header) + kLanes * sizeof(Lane)))),
      control_(reinterpret_cast<Control*>(memory_.get())),
      headers_(reinterpret_cast<Header*>(control_ + 1)),
      lanes_(reinterpret_cast<Lane*>(headers_ + packet_count_)),
      doorbell_(context->take_signal()) {
  const uint64_t first_tag = std::bit_ceil(packet_count_);
  for (uint64_t index = 0; index < packet_count_; ++index)
    headers_[index] = {index + 1 < packet_count_ ? first_tag + index + 1 : 0, 0, 0, 0};
  *control_ = {address_of(headers_), address_of(lanes_), *doorbell_, first_tag, 0, first_tag - 1, {}};
  context_.driver->store_signal(*doorbell_, 0);
  listener_ = std::thread([this] { listen(); });
}

HostcallService::~HostcallService() {
  stopping_ = true;
  context_.driver->store_signal(*doorbell_, -1);
  listener_.join();
}

uint64_t HostcallService::buffer() const { return address_of(control_); }

std::string HostcallService::last_error_text() {
  const std::lock_guard lock(mutex_);
  return last_error_text_;
}

void HostcallService::listen() {
  block_signals_on_this_thread();
  for (;;) {
    // Read first, so that a ring during the service below ends the next sleep at once.
    const int64_t seen = context_.driver->load_signal(*doorbell_);
    if (stopping_) return;
    serve_ready_packets();
    context_.driver->wait_signal_change(*doorbell_, seen, std::chrono::milliseconds(200));
  }
}

void HostcallService::serve_ready_packets() {
  const uint64_t index_mask = std::bit_ceil(packet_count_) - 1;
  // Acquire: pairs with the wave's push, which follows its writes to the packet.
  std::vector<uint64_t> ready;
  for (uint64_t link = std::atomic_ref(control_->ready_stack).exchange(0, std::memory_order_acquire); link != 0;
       link = headers_[ready.back()].next) {
    if ((link & index_mask) >= packet_count_ || ready.size() == packet_count_)
      return health_.fail(make_error(Errc::queue_error, "a kernel has overwritten the hostcall buffer at {address:x}",
                                     {{"address", buffer()}}));
    ready.push_back(link & index_mask);
  }

  std::reverse(ready.begin(), ready.end());
  for (const uint64_t index : ready) {
    Header& header = headers_[index];
    for (uint64_t lanes = header.active_lanes; lanes != 0; lanes &= lanes - 1)
      serve(header.service, lanes_[index * kLanes + std::countr_zero(lanes)]);
    // Release: pairs with the spinning wave's acquire, after which it reads the answers.
    std::atomic_ref(header.control).fetch_and(~1U, std::memory_order_release);
  }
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
  if (begins && messages_.size() < packet_count_ * kLanes) messages_[id];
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
  if (!context_.output.write(result.stream, result.text))
    health_.add_finding(make_error(Errc::io_error, "the output sink threw an exception, so device output was lost"));
}

}  // namespace aqlet::runtime
