// A base for types that are aligned to a cache line, and come and go with each queue. Thread-safe.
//
// Before 2.38, glibc's memalign cannot reuse the blocks that it has given out, so its heap would grow without end.
#pragma once

#include <cstddef>
#include <new>

#include "support/bits.hpp"

namespace aqlet {

struct LineAligned {
  // The word before the object has the address of the whole block.
  static void* operator new(size_t size, std::align_val_t alignment) {
    const auto line = static_cast<size_t>(alignment);
    const uint64_t block = address_of(::operator new(size + line)), object = align_up(block + sizeof block, line);
    store_unaligned(pointer_to(object - sizeof block), block);
    return pointer_to(object);
  }
  static void operator delete(void* object, std::align_val_t) noexcept {
    if (object)
      ::operator delete(pointer_to(load_unaligned<uint64_t>(pointer_to(address_of(object) - sizeof(uint64_t)))));
  }
};

}  // namespace aqlet
