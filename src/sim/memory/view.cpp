#include "sim/memory/view.hpp"

#include "support/bits.hpp"

namespace aqlet::sim {
namespace {

// Kernarg segments lie side by side in one pool, so the bounds of the pool say nothing about an overrun.
constexpr uint64_t kKernargGuard = 4096;

}  // namespace

MemoryView::Pin::Pin(MemoryView& view, const DispatchMemory* dispatch) : view_(view) {
  view.reader_.toggle_pin();
  view.dispatch_ = dispatch;
  view.known_ = 0;
  view.admitted_ = {};
}

std::span<const std::byte> MemoryView::code_at(uint64_t address) const {
  const Window found = mapped(address);
  if (!found.holds(address, 4)) return {};
  return {found.at(address), found.end - address};
}

// The guard stops short of anything that the kernel was given a pointer to: HIP keeps a fill's pattern in the pool.
uint64_t MemoryView::end_of_kernarg_guard() const {
  const uint64_t begin = dispatch_->kernarg + dispatch_->kernarg_size;
  const Window pool = space_.find(dispatch_->kernarg, gpu_, true);
  uint64_t end = std::min(begin + kKernargGuard, pool.end);
  const auto stop_at = [&](uint64_t pointer) { end = pointer >= begin ? std::min(end, pointer) : end; };
  stop_at(dispatch_->queue);
  for (uint64_t at = dispatch_->kernarg; at < begin && pool.holds(at, 8); at += 8)
    stop_at(load_unaligned<uint64_t>(pool.at(at)));
  return std::max(end, begin);
}

Window MemoryView::look_up(uint64_t address) {
  Window found;
  if (dispatch_->packet.holds(address)) {
    found = dispatch_->packet;
  } else if (dispatch_->kernarg_copy.holds(address)) {
    found = dispatch_->kernarg_copy;
  } else {
    const bool exact = exact_ && !dispatch_->is_loose;
    found = space_.find(address, gpu_, exact);
    const uint64_t kernarg_end = dispatch_->kernarg + dispatch_->kernarg_size;
    if (exact && dispatch_->kernarg_size != 0 && found.holds(dispatch_->kernarg))
      found = address < kernarg_end ? found.within(0, kernarg_end) : found.within(end_of_kernarg_guard(), found.end);
  }
  if (!found.holds(address)) return {};
  windows_[known_ < windows_.size() ? known_++ : replaced_++ % windows_.size()] = found;
  return found;
}

void MemoryView::admit(uint64_t buffer) {
  dispatch_->gate->admit(buffer);
  std::shift_right(admitted_.begin(), admitted_.end(), 1);
  admitted_[0] = buffer;
}

void MemoryView::note_stray(uint64_t address, bool is_store) const {
  StoreGate* const gate = dispatch_->gate;
  if (gate && !gate->is_closed()) gate->close(is_store ? diagnose(address).buffer : 0);
}

Diagnosis MemoryView::diagnose(uint64_t address) const {
  const uint64_t kernarg = dispatch_->kernarg, size = dispatch_->kernarg_size;
  // A buffer that is too small for the segment is overrun as any other is.
  const bool in_pool = space_.find(kernarg, gpu_, true).holds(kernarg, std::max<uint64_t>(size, 16) - 15);
  // The second case is a segment that has an allocation of its own.
  if (size != 0 && in_pool && address >= kernarg && (address < end_of_kernarg_guard() || address < kernarg + size + 16))
    return {Diagnosis::Cause::past_kernarg, kernarg, size};
  return space_.diagnose(address, gpu_);
}

}  // namespace aqlet::sim
