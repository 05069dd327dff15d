// The life of a buffer: finding room for it, finding it by its address, and giving it back.
#include <algorithm>
#include <map>

#include "runtime/held_buffers.hpp"
#include "runtime/memory.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace {

using detail::Allocation;
using runtime::MemoryKind;

// Each Module::global() makes an Allocation, so several may start at one address.
struct LiveAllocations {
  struct Entry {
    const Allocation* identity;
    size_t size;
    std::weak_ptr<Allocation> allocation;
  };
  std::mutex mutex;
  std::multimap<uint64_t, Entry> by_start;
  // Its size, for a reader without the lock.
  std::atomic<size_t> count = 0;
};

// Never destroyed: handles in static storage may be dropped at any time.
LiveAllocations& live() {
  static auto* const instance = new LiveAllocations;
  return *instance;
}

std::atomic<uint64_t>& dropped_bytes(runtime::Gpu& gpu, bool on_host) {
  return on_host ? gpu.dropped_host_bytes : gpu.dropped_device_bytes;
}

// A buffer between its drop and its release.
class Dropped {
 public:
  Dropped(std::shared_ptr<runtime::Gpu> gpu, std::shared_ptr<std::byte> bytes, size_t size, bool on_host)
      : gpu_(std::move(gpu)), bytes_(std::move(bytes)), size_(size), count_(dropped_bytes(*gpu_, on_host)) {
    count_ += size_;
  }
  ~Dropped() {
    bytes_.reset();
    count_ -= size_;
  }

 private:
  const std::shared_ptr<runtime::Gpu> gpu_;
  std::shared_ptr<std::byte> bytes_;
  const size_t size_;
  std::atomic<uint64_t>& count_;
};

// Null if there is too little memory.
std::shared_ptr<std::byte> try_allocate(const std::shared_ptr<runtime::Context>& context, MemoryKind kind, size_t size,
                                        runtime::Contents contents) try {
  // An empty buffer still has an address of its own, so that a kernel that touches it is caught.
  return runtime::allocate(context, kind, std::max<size_t>(size, 1), contents);
} catch (const Error& error) {
  if (error.code() != Errc::out_of_memory) throw;
  return nullptr;
}

// A wait is of use only if the dropped bytes would make enough. Drivers do not all say what is free, so it is tried.
bool is_worth_waiting(const std::shared_ptr<runtime::Context>& context, MemoryKind kind, size_t size,
                      uint64_t dropped) {
  if (dropped == 0 || (kind == MemoryKind::device && size > context->driver->info().memory_bytes)) return false;
  return dropped >= size || try_allocate(context, kind, size - dropped, runtime::Contents::overwritten);
}

}  // namespace

namespace detail {

Allocation::Allocation(std::shared_ptr<DeviceState> device, std::shared_ptr<std::byte> bytes, size_t size, Place place)
    : device_(std::move(device)), bytes_(std::move(bytes)), size_(size), place_(place), users_{device_->context} {}

Allocation::~Allocation() {
  {
    const std::lock_guard lock(live().mutex);
    auto [entry, end] = live().by_start.equal_range(address_of(start()));
    entry = std::find_if(entry, end, [this](const auto& other) { return other.second.identity == this; });
    if (entry != end) live().by_start.erase(entry);
    live().count = live().by_start.size();
  }
  if (place_ != Place::host && users_.size() > 1)
    for (const auto& user : users_) user->gpu->host_writes.remove_unseen_writer();
  // A module sees to its own memory.
  if (place_ == Place::module) return;
  const std::vector<std::shared_ptr<runtime::Gpu>> reaching = gpus();
  if (place_ == Place::borrowed) {
    runtime::release_after_work(reaching, std::move(bytes_));
    return;
  }
  runtime::release_after_work(reaching,
                              std::make_shared<Dropped>(owner().gpu, std::move(bytes_), size_, place_ == Place::host));
}

std::vector<std::shared_ptr<runtime::Context>> Allocation::users() const {
  const std::lock_guard lock(mutex_);
  return users_;
}

std::vector<std::shared_ptr<runtime::Gpu>> Allocation::gpus() const {
  std::vector<std::shared_ptr<runtime::Gpu>> found;
  const auto add = [&](std::shared_ptr<runtime::Gpu> gpu) {
    if (gpu && std::count(found.begin(), found.end(), gpu) == 0) found.push_back(std::move(gpu));
  };
  for (const auto& user : users()) add(user->gpu);
  for (const runtime::GpuId id : owner().driver->other_users(start())) add(runtime::Gpu::find(id));
  return found;
}

void Allocation::share_with(const std::shared_ptr<runtime::Context>& peer) {
  const std::lock_guard lock(mutex_);
  if (std::any_of(users_.begin(), users_.end(), [&](const auto& user) { return user->gpu == peer->gpu; })) return;
  runtime::require_same_system(owner(), *peer, "memory");
  if (place_ == Place::borrowed)
    throw make_error(Errc::unsupported, "borrowed memory cannot be shared; borrow it for {peer} too",
                     {{"peer", peer->driver->info().name}});
  if (place_ == Place::module || (place_ == Place::device && !peer->driver->can_access(*owner().driver)))
    throw make_error(Errc::unsupported, "{peer} cannot access {what} of {device}; copy it through a host buffer",
                     {{"peer", peer->driver->info().name},
                      {"what", place_ == Place::module ? "the globals" : "the memory"},
                      {"device", owner().driver->info().name}});

  users_.reserve(users_.size() + 1);
  owner().driver->share(start(), *peer->driver);
  // From now on each of them may write it without the others' queues knowing. No GPU's L2 holds host memory.
  if (place_ != Place::host && users_.size() == 1) owner().gpu->host_writes.add_unseen_writer();
  if (place_ != Place::host) peer->gpu->host_writes.add_unseen_writer();
  users_.push_back(peer);
}

}  // namespace detail

namespace runtime {

Memory make_memory(const std::shared_ptr<detail::DeviceState>& device, std::shared_ptr<std::byte> bytes, size_t size,
                   Allocation::Place place) {
  void* const start = bytes.get();
  auto allocation = make_guarded<Allocation>(device, std::move(bytes), size, place);
  const std::lock_guard lock(live().mutex);
  live().by_start.emplace(address_of(start), LiveAllocations::Entry{allocation.get(), size, allocation});
  ++live().count;
  return detail::Access::make<Memory>(std::move(allocation), start, size);
}

Memory allocate_buffer(const std::shared_ptr<detail::DeviceState>& device, size_t size, bool on_host,
                       Contents contents) {
  check_not_forked();
  const std::shared_ptr<Context>& context = device->context;
  Gpu& gpu = *context->gpu;
  const MemoryKind kind = on_host ? MemoryKind::host : MemoryKind::device;
  const std::atomic<uint64_t>& dropped = dropped_bytes(gpu, on_host);

  for (const Deadline deadline(context->options.drain_timeout);;) {
    gpu.reclaimer.collect();
    const uint64_t waiting = dropped;
    if (std::shared_ptr<std::byte> bytes = try_allocate(context, kind, size, contents)) {
      gpu.host_writes.note_write();
      return make_memory(device, std::move(bytes), size, on_host ? Allocation::Place::host : Allocation::Place::device);
    }
    // Bytes that an earlier attempt has waited for in vain are not waited for again.
    if (waiting != gpu.awaited_in_vain && is_worth_waiting(context, kind, size, waiting)) {
      while (dropped >= waiting && !deadline.passed()) {
        nap(deadline);
        gpu.reclaimer.collect();
      }
      gpu.awaited_in_vain = dropped >= waiting ? waiting : 0;
    }
    if (dropped < waiting) continue;
    const Error error = out_of_memory_error(context->driver->info(), kind, size);
    if (waiting == 0) throw Error(error);
    throw extend(error, "; {waiting} bytes have been dropped, and wait for work that is still running",
                 {{"waiting", waiting}});
  }
}

Memory borrow_buffer(const std::shared_ptr<detail::DeviceState>& device, void* address, size_t size,
                     std::shared_ptr<const void> owner) {
  check_not_forked();
  const std::shared_ptr<Context>& context = device->context;
  const bool is_range = address && size <= UINTPTR_MAX / 2 - std::min(address_of(address), UINTPTR_MAX / 2);
  void* const borrowed = is_range ? context->driver->borrow(address, size) : nullptr;
  if (!borrowed)
    throw make_error(Errc::invalid_argument, "{device} cannot reach {size} bytes at {address:x}; upload a copy of them",
                     {{"device", context->driver->info().name}, {"size", size}, {"address", address_of(address)}});
  auto give_back = [context, owner = std::move(owner)](std::byte* memory) mutable {
    if (may_clean_up()) context->driver->give_back(memory);
    owner.reset();
  };
  context->gpu->host_writes.note_write();
  return make_memory(device, {static_cast<std::byte*>(borrowed), std::move(give_back)}, size,
                     Allocation::Place::borrowed);
}

// A handle that was dropped during exit has left its entry behind.
std::vector<uint64_t> held_buffers(const Driver& driver) {
  std::vector<uint64_t> addresses;
  const std::lock_guard lock(live().mutex);
  for (const auto& [start, entry] : live().by_start) {
    if (entry.allocation.expired() || entry.identity->owner().driver.get() != &driver) continue;
    const Allocation::Place place = entry.identity->place();
    if (place == Allocation::Place::device || place == Allocation::Place::host) addresses.push_back(start);
  }
  return addresses;
}

bool has_allocations() { return live().count.load(std::memory_order_relaxed) != 0; }

std::vector<std::shared_ptr<Allocation>> allocations_named_in(std::span<const std::byte> bytes) {
  // Before the lock, so that a last reference is never dropped under it.
  std::vector<std::shared_ptr<Allocation>> found;
  found.reserve(bytes.size() / sizeof(uint64_t));
  const std::lock_guard lock(live().mutex);
  for (size_t offset = 0; offset + sizeof(uint64_t) <= bytes.size(); offset += sizeof(uint64_t)) {
    const auto word = load_unaligned<uint64_t>(&bytes[offset]);
    const auto after = live().by_start.upper_bound(word);
    if (after == live().by_start.begin()) continue;
    const auto& [start, entry] = *std::prev(after);
    if (word - start > entry.size) continue;
    if (auto allocation = entry.allocation.lock()) found.push_back(std::move(allocation));
  }
  return found;
}

}  // namespace runtime
}  // namespace aqlet
