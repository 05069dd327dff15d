#include "runtime/memory.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/process.hpp"
#include "support/access.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace {

using detail::Access;
using detail::Allocation;

bool can_reach(const runtime::Context& context, const Allocation& memory) {
  const auto gpus = memory.gpus();
  return std::count(gpus.begin(), gpus.end(), context.gpu) != 0;
}

// The wait ends with a system-scope release, which is what makes the kernels' results visible to a transfer.
void wait_for_users(const Memory& memory) {
  runtime::check_not_forked();
  for (const auto& gpu : Access::state(memory)->gpus()) gpu->synchronize();
  for (const auto& user : Access::state(memory)->users()) user->driver->wait_for_others();
}

void note_written(const Memory& memory) {
  if (!memory.on_host()) Access::state(memory)->owner().driver->note_written(memory.data(), memory.size_bytes());
  for (const auto& user : Access::state(memory)->users()) user->gpu->host_writes.note_write();
}

void fill_now(const Memory& memory, const void* pattern, size_t pattern_size) {
  constexpr size_t kStagingBytes = 1 << 20;
  const size_t size = memory.size_bytes();
  const auto repeated = [&](size_t length) {
    std::vector<std::byte> bytes(length);
    for (size_t at = 0; at < length; at += pattern_size) std::memcpy(&bytes[at], pattern, pattern_size);
    return bytes;
  };

  // The device fills whole aligned words by itself. Anything else is uploaded.
  size_t done = 0;
  if (!memory.on_host() && size >= 4 && address_of(memory.data()) % 4 == 0) {
    const std::vector<std::byte> sample = repeated(4 * pattern_size);
    if (std::equal(sample.begin() + 4, sample.end(), sample.begin()) && (4 % pattern_size == 0 || size % 4 == 0)) {
      Access::state(memory)->owner().driver->fill(memory.data(), load_unaligned<uint32_t>(sample.data()), size / 4);
      note_written(memory);
      done = size / 4 * 4;
    }
  }
  const std::vector<std::byte> staging = repeated(std::min<size_t>(size - done, round_up(kStagingBytes, pattern_size)));
  for (; done < size; done += staging.size())
    runtime::write_now(memory.slice_bytes(done, std::min(staging.size(), size - done)), staging.data());
}

}  // namespace

namespace runtime {

void check_same_size(uint64_t destination, uint64_t source) {
  if (destination != source)
    throw make_error(Errc::invalid_argument,
                     "cannot copy {source_size} bytes into {destination_size}; slice the larger one to the same size",
                     {{"source_size", source}, {"destination_size", destination}});
}

void check_apart(uint64_t destination, uint64_t source, uint64_t size) {
  if (std::max(destination, source) - std::min(destination, source) < size)
    throw make_error(Errc::invalid_argument,
                     "the two ends of a copy of {size} bytes overlap; copy through another buffer", {{"size", size}});
}

void check_reach(const Context& copier, const Allocation& memory) {
  if (!can_reach(copier, memory))
    throw make_error(Errc::invalid_argument,
                     "{device} cannot copy memory that belongs to another device ({owner}); share it first",
                     {{"device", copier.driver->info().name}, {"owner", memory.owner().driver->info().name}});
}

void check_copy(const Context& copier, const Memory& destination, const Memory& source) {
  check_same_size(destination.size_bytes(), source.size_bytes());
  check_apart(address_of(destination.data()), address_of(source.data()), source.size_bytes());
  for (const Memory* end : {&destination, &source}) check_reach(copier, *Access::state(*end));
}

void check_pattern(uint64_t pattern_size, uint64_t size) {
  if (pattern_size == 0 || size % pattern_size != 0)
    throw make_error(Errc::invalid_argument, "a pattern of {pattern_size} bytes does not divide a buffer of {size}",
                     {{"pattern_size", pattern_size}, {"size", size}});
}

void write_now(const Memory& memory, const void* source) {
  if (memory.size_bytes() == 0) return;
  if (memory.on_host())
    std::memmove(memory.data(), source, memory.size_bytes());
  else
    Access::state(memory)->owner().driver->write(memory.data(), source, memory.size_bytes());
  note_written(memory);
}

}  // namespace runtime

bool Memory::on_host() const noexcept { return state_->place() == Allocation::Place::host; }

Memory Memory::slice_bytes(size_t offset, size_t size) const {
  if (!fits(offset, size, size_))
    throw make_error(Errc::invalid_argument, "{size} bytes at offset {offset} do not fit in a buffer of {available}",
                     {{"size", size}, {"offset", offset}, {"available", size_}});
  return {state_, static_cast<std::byte*>(data_) + offset, size};
}

void Memory::write(size_t offset, const void* source, size_t size) const {
  const Memory range = slice_bytes(offset, size);
  wait_for_users(range);
  runtime::write_now(range, source);
}

void Memory::read(size_t offset, void* destination, size_t size) const {
  const Memory range = slice_bytes(offset, size);
  wait_for_users(range);
  if (size == 0) return;
  if (on_host())
    std::memmove(destination, range.data(), size);
  else
    state_->owner().driver->read(destination, range.data(), size);
}

void Memory::fill_with(const void* pattern, size_t pattern_size) const {
  runtime::check_pattern(pattern_size, size_);
  wait_for_users(*this);
  fill_now(*this, pattern, pattern_size);
}

void Memory::copy_from(const Memory& source) const {
  runtime::check_not_forked();
  runtime::Context& copier = can_reach(state_->owner(), *source.state_) ? state_->owner() : source.state_->owner();
  runtime::check_copy(copier, *this, source);
  wait_for_users(source);
  wait_for_users(*this);
  if (size_ == 0) return;
  copier.driver->copy(runtime::end_of(*this), runtime::end_of(source), size_);
  note_written(*this);
}

void Memory::share_with(const Device& peer) const {
  runtime::check_not_forked();
  state_->share_with(Access::state(peer)->context);
}

}  // namespace aqlet
