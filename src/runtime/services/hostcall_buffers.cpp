#include "runtime/services/hostcall_buffers.hpp"

#include <algorithm>
#include <bit>

#include "object/code_object.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

using Lane = HostcallBuffer::Lane;
using Payload = Lane[HostcallBuffer::kLanes];

// Pinned memory that holds a control block, then a header and a payload for each packet.
template <class Control, class Header>
class Packets : public HostcallBuffer {
 public:
  uint64_t address() const override { return address_of(&control_); }

 protected:
  // `more` bytes follow the payloads.
  Packets(const std::shared_ptr<Context>& context, uint32_t count, size_t more = 0)
      : count_(count),
        memory_(allocate(context, MemoryKind::host, sizeof(Control) + count * (sizeof(Header) + sizeof(Payload)) + more,
                         Contents::zeros)),
        control_(*reinterpret_cast<Control*>(memory_.get())),
        headers_(reinterpret_cast<Header*>(&control_ + 1)),
        payloads_(reinterpret_cast<Payload*>(headers_ + count)) {}

  void serve_packet(uint64_t index, const Serve& serve) const {
    for (uint64_t lanes = headers_[index].active_lanes; lanes != 0; lanes &= lanes - 1)
      serve(headers_[index].service, payloads_[index][std::countr_zero(lanes)]);
  }

  const uint64_t count_;
  const std::shared_ptr<std::byte> memory_;
  Control& control_;
  Header* const headers_;
  Payload* const payloads_;
};

// The stacks hold packet indexes, with a tag above the index mask that guards against ABA. 0 is the empty stack.
struct StacksControl {
  uint64_t headers, payloads, doorbell, free_stack, ready_stack, index_mask, reserved[2];
};
struct StacksHeader {
  uint64_t next, active_lanes;
  uint32_t service, control;
};

class Stacks final : public Packets<StacksControl, StacksHeader> {
 public:
  Stacks(const std::shared_ptr<Context>& context, uint32_t count, SignalHandle doorbell) : Packets(context, count) {
    const uint64_t first_tag = std::bit_ceil(count_);
    for (uint64_t index = 0; index + 1 < count_; ++index) headers_[index].next = first_tag + index + 1;
    control_ = {address_of(headers_), address_of(payloads_), doorbell, first_tag, 0, first_tag - 1, {}};
  }

  bool skips_doorbells() const override { return false; }

  bool serve_ready(const Serve& serve) override {
    const uint64_t index_mask = std::bit_ceil(count_) - 1;
    // Acquire: pairs with the wave's push, which follows its writes to the packet.
    std::vector<uint64_t> ready;
    for (uint64_t link = std::atomic_ref(control_.ready_stack).exchange(0, std::memory_order_acquire); link != 0;
         link = headers_[ready.back()].next) {
      if ((link & index_mask) >= count_ || ready.size() == count_)
        throw make_error(Errc::queue_error, "a kernel has overwritten the hostcall buffer at {address:x}",
                         {{"address", address()}});
      ready.push_back(link & index_mask);
    }

    std::reverse(ready.begin(), ready.end());
    for (const uint64_t index : ready) {
      serve_packet(index, serve);
      // Release: pairs with the spinning wave's acquire, after which it reads the answers.
      std::atomic_ref(headers_[index].control).fetch_and(~1U, std::memory_order_release);
    }
    return !ready.empty();
  }
};

struct PhasesControl {
  uint64_t device_phases, host_phases, claimed, headers, payloads, doorbell, count, reserved;
};
struct PhasesHeader {
  uint64_t active_lanes;
  uint32_t service;
};

class Phases final : public Packets<PhasesControl, PhasesHeader> {
 public:
  Phases(const std::shared_ptr<Context>& context, uint32_t count, SignalHandle doorbell)
      : Packets(context, count, 2 * sizeof(uint32_t) * count),
        device_phases_(reinterpret_cast<uint32_t*>(payloads_ + count)),
        host_phases_(device_phases_ + count),
        // Waves use atomics on the bitmap that do not cross PCIe.
        claimed_(allocate(context, MemoryKind::device, sizeof(uint32_t) * ceil_div(count, 32), Contents::zeros)) {
    control_ = {address_of(device_phases_),
                address_of(host_phases_),
                address_of(claimed_.get()),
                address_of(headers_),
                address_of(payloads_),
                doorbell,
                count,
                0};
    context->gpu->host_writes.note_write();
  }

  bool skips_doorbells() const override { return true; }

  bool serve_ready(const Serve& serve) override {
    bool served = false;
    for (uint64_t index = 0; index < count_; ++index) {
      // Acquire and release: they pair with the wave's flip after its writes, and with its spin before its reads.
      const uint32_t phase = std::atomic_ref(device_phases_[index]).load(std::memory_order_acquire);
      const std::atomic_ref host_phase(host_phases_[index]);
      if (phase == host_phase.load(std::memory_order_relaxed)) continue;
      serve_packet(index, serve);
      host_phase.store(phase, std::memory_order_release);
      served = true;
    }
    return served;
  }

 private:
  uint32_t *const device_phases_, *const host_phases_;
  const std::shared_ptr<std::byte> claimed_;
};

}  // namespace

HostcallProtocol hostcall_protocol_of(const CodeObject& code) {
  const bool is_marked = !detail::Access::state(code)->variables_called(object::Name("last_signal_time")).empty();
  return is_marked ? HostcallProtocol::phases : HostcallProtocol::stacks;
}

std::unique_ptr<HostcallBuffer> HostcallBuffer::make(HostcallProtocol protocol, const std::shared_ptr<Context>& context,
                                                     uint32_t packets, SignalHandle doorbell) {
  if (protocol == HostcallProtocol::stacks) return std::make_unique<Stacks>(context, packets, doorbell);
  return std::make_unique<Phases>(context, packets, doorbell);
}

}  // namespace aqlet::runtime
