// The two layouts in which the ROCm device libraries pass hostcalls. A buffer is for one thread, and is writable by
// kernels, so nothing that is read from it is trusted.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "runtime/context.hpp"

namespace aqlet::runtime {

enum class HostcallProtocol : uint8_t {
  // A wave takes a packet from a free stack, pushes it on a ready stack, and spins until the host clears a bit in it.
  stacks,
  // A wave claims a packet in a bitmap and flips its device phase. The packet is the host's while its phases differ.
  phases,
};

// By the variable that only the device library's code for `phases` has.
HostcallProtocol hostcall_protocol_of(const CodeObject& code);

class HostcallBuffer {
 public:
  using Lane = uint64_t[8];
  // Answers one lane's request, in place.
  using Serve = std::function<void(uint32_t service, Lane& lane)>;
  static constexpr uint64_t kLanes = 64;

  // With a packet for each resident wave, since a wave that found none would corrupt the stack.
  static std::unique_ptr<HostcallBuffer> make(HostcallProtocol protocol, const std::shared_ptr<Context>& context,
                                              uint32_t packets, SignalHandle doorbell);
  virtual ~HostcallBuffer() = default;

  virtual uint64_t address() const = 0;
  // Serves the packets that are ready, and returns whether there were any. Throws queue_error for a damaged buffer.
  virtual bool serve_ready(const Serve& serve) = 0;
  // True if waves may leave the doorbell out, soon after another has rung it.
  virtual bool skips_doorbells() const = 0;
};

}  // namespace aqlet::runtime
