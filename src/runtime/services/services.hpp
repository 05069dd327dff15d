// What the host does for the kernels of one queue. Each service starts when a launch first needs it.
// The queue's lock covers this object; the services themselves are thread-safe.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "runtime/services/host_steps.hpp"
#include "runtime/services/hostcall.hpp"
#include "runtime/services/printf_buffer.hpp"

namespace aqlet::runtime {

class Services {
 public:
  // Both outlive this object.
  Services(const std::shared_ptr<Context>& context, Health& health)
      : context_(context), health_(health), steps_(*context->driver, health) {}

  // Null without PCIe atomics, so that a real call faults at once instead of hanging. Most kernels never make one.
  uint64_t hostcall_buffer(HostcallProtocol protocol) {
    if (!context_->driver->info().host_atomics) return 0;
    std::unique_ptr<HostcallService>& service = hostcalls_[static_cast<size_t>(protocol)];
    if (!service) service = std::make_unique<HostcallService>(context_, health_, protocol);
    return service->buffer();
  }

  PrintfBuffer& printf_buffer() {
    if (!printf_buffer_) printf_buffer_ = std::make_unique<PrintfBuffer>(context_, health_);
    return *printf_buffer_;
  }

  HostSteps& host_steps() { return steps_; }

  // What a kernel last wrote to its error stream, such as the text of a failed assert.
  std::string last_error_text() const {
    for (const auto& service : hostcalls_)
      if (std::string text = service ? service->last_error_text() : ""; !text.empty()) return text;
    return {};
  }

 private:
  const std::shared_ptr<Context>& context_;
  Health& health_;
  std::array<std::unique_ptr<HostcallService>, 2> hostcalls_;
  std::unique_ptr<PrintfBuffer> printf_buffer_;
  // Last, so that its thread ends before the buffer that it prints.
  HostSteps steps_;
};

}  // namespace aqlet::runtime
