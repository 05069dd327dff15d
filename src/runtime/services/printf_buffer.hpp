// The buffer of OpenCL's printf, and of HIP's with -mprintf-kind=buffered. Kernels append records to it, and the host
// prints them after each launch. One belongs to one queue, whose order keeps the two apart.
#pragma once

#include <memory>

#include "runtime/context.hpp"

namespace aqlet::runtime {

class PrintfBuffer {
 public:
  // `health` outlives the buffer.
  PrintfBuffer(const std::shared_ptr<Context>& context, Health& health);

  uint64_t address() const { return address_of(memory_.get()); }
  // Prints and removes the records, whose format strings are in `code`. Kernels wrote them, so none is trusted.
  void print(const CodeObject& code);

 private:
  struct Header;

  Context& context_;
  Health& health_;
  const std::shared_ptr<std::byte> memory_;
};

}  // namespace aqlet::runtime
