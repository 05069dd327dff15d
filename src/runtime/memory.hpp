// What stands behind Memory. Thread-safe.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "aqlet/memory.hpp"
#include "runtime/context.hpp"

namespace aqlet::detail {

class Allocation {
 public:
  enum class Place : uint8_t { device, host, module, borrowed };

  // `bytes` owns the memory, or the module that holds it.
  Allocation(std::shared_ptr<DeviceState> device, std::shared_ptr<std::byte> bytes, size_t size, Place place);
  ~Allocation();

  runtime::Context& owner() const { return *device_->context; }
  std::byte* start() const { return bytes_.get(); }
  size_t size() const { return size_; }
  Place place() const { return place_; }

  // The owner first, then the devices that it has been shared with.
  std::vector<std::shared_ptr<runtime::Context>> users() const;
  // Those devices' GPUs, and any that somebody else has opened it to.
  std::vector<std::shared_ptr<runtime::Gpu>> gpus() const;
  void share_with(const std::shared_ptr<runtime::Context>& peer);

 private:
  const std::shared_ptr<DeviceState> device_;
  std::shared_ptr<std::byte> bytes_;
  const size_t size_;
  const Place place_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<runtime::Context>> users_;
};

}  // namespace aqlet::detail

namespace aqlet::runtime {

Memory make_memory(const std::shared_ptr<detail::DeviceState>& device, std::shared_ptr<std::byte> bytes, size_t size,
                   detail::Allocation::Place place);
// New memory for a user. If there is too little, it waits for dropped buffers that would make enough.
Memory allocate_buffer(const std::shared_ptr<detail::DeviceState>& device, size_t size, bool on_host,
                       Contents contents);

Memory borrow_buffer(const std::shared_ptr<detail::DeviceState>& device, void* address, size_t size,
                     std::shared_ptr<const void> owner);

// The live allocations into which an aligned word of `bytes` points, or just past which. For what outlives a call, and
// would otherwise keep only an address.
std::vector<std::shared_ptr<detail::Allocation>> allocations_named_in(std::span<const std::byte> bytes);

// False if there is none for that to find.
bool has_allocations();

// The rules of copies and fills, which throw invalid_argument. check_copy() is the three before it.
void check_pattern(uint64_t pattern_size, uint64_t size);
void check_same_size(uint64_t destination, uint64_t source);
void check_apart(uint64_t destination, uint64_t source, uint64_t size);
void check_reach(const Context& copier, const detail::Allocation& memory);
void check_copy(const Context& copier, const Memory& destination, const Memory& source);
inline CopyEnd end_of(const Memory& memory) { return {memory.data(), memory.on_host()}; }

// Waits for nothing, which is right for memory that no kernel has seen yet.
void write_now(const Memory& memory, const void* source);

}  // namespace aqlet::runtime
