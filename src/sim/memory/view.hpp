// Global memory as one GPU thread sees it. It belongs to that thread.
//
// Windows are remembered while the view is pinned, which is for one time slice at most. A change to the address space
// therefore reaches a running kernel within a slice, and unmapping waits no longer than that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "sim/memory/address_space.hpp"
#include "sim/memory/store_gate.hpp"

namespace aqlet::sim {

// What one dispatch adds to the address space, or takes from it.
struct DispatchMemory {
  // Copies that the device keeps in its own memory.
  Window packet, kernarg_copy;
  // The size is rounded up to 16, and is zero if it is not known.
  uint64_t kernarg = 0, kernarg_size = 0;
  uint64_t queue = 0;
  // Null unless a stray access ends the dispatch.
  StoreGate* gate = nullptr;
  // Only mappings bound its accesses, also in an exact view.
  bool is_loose = false;
};

class MemoryView {
 public:
  // Host pointers from the view are valid while this exists.
  class Pin {
   public:
    explicit Pin(MemoryView& view, const DispatchMemory* dispatch = nullptr);
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { view_.reader_.toggle_pin(); }

   private:
    MemoryView& view_;
  };

  // With `exact`, a kernel's accesses are bounded by allocations and by its kernarg segment.
  MemoryView(AddressSpace& space, unsigned gpu, bool exact) : space_(space), reader_(space), gpu_(gpu), exact_(exact) {}

  // For a kernel's access.
  Window window(uint64_t address) {
    for (unsigned i = 0; i < known_; ++i)
      if (windows_[i].holds(address)) return windows_[i];
    return look_up(address);
  }
  // Whether a kernel's store to this result of window() takes place. Throws Postponed.
  bool may_store(const Window& window) {
    StoreGate* const gate = dispatch_->gate;
    if (!gate) return true;
    if (gate->is_closed()) return window.begin == gate->meant();
    if (std::ranges::find(admitted_, window.begin) == admitted_.end()) admit(window.begin);
    return true;
  }
  // A kernel's access at this address has no window.
  void note_stray(uint64_t address, bool is_store) const;

  // For the device's own accesses, which only a mapping bounds.
  Window mapped(uint64_t address) const { return space_.find(address, gpu_, false); }
  // Null unless all the bytes are mapped.
  std::byte* mapped(uint64_t address, uint64_t size) const {
    const Window found = mapped(address);
    return found.holds(address, size) ? found.at(address) : nullptr;
  }
  // From `address` to the end of its mapping; empty if no word is there.
  std::span<const std::byte> code_at(uint64_t address) const;

  Diagnosis diagnose(uint64_t address) const;
  BufferInfo buffer_at(uint64_t address) const { return space_.buffer_at(address); }

 private:
  Window look_up(uint64_t address);
  void admit(uint64_t buffer);
  uint64_t end_of_kernarg_guard() const;

  AddressSpace& space_;
  AddressSpace::Reader reader_;
  const unsigned gpu_;
  const bool exact_;
  const DispatchMemory* dispatch_ = nullptr;
  std::array<Window, 8> windows_;
  unsigned known_ = 0, replaced_ = 0;
  // Buffers that the gate has admitted lately, the latest first.
  std::array<uint64_t, 4> admitted_{};
};

}  // namespace aqlet::sim
