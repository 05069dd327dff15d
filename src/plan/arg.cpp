#include "aqlet/args.hpp"

#include "abi/descriptor.hpp"

namespace aqlet {

// A size that no kernel takes is more likely a mistake than readable memory. The launch refuses it unread.
void Arg::copy_bytes() {
  if (size() > abi::kMaxKernargBytes) return;
  const auto bytes = std::make_shared<std::byte[]>(size());
  std::memcpy(bytes.get(), data(), size());
  state_.bits = address_of(bytes.get());
  owner_ = bytes;
}

}  // namespace aqlet
