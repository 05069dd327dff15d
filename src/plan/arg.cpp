#include "aqlet/args.hpp"

#include "abi/descriptor.hpp"
#include "support/floats.hpp"

namespace aqlet {
namespace {

Arg narrowed(ValueType type, double value) {
  const auto bits = static_cast<uint16_t>(encode_float(type, value));
  return {type, &bits, sizeof bits};
}

}  // namespace

Arg Arg::f16(double value) noexcept { return narrowed(ValueType::f16, value); }
Arg Arg::bf16(double value) noexcept { return narrowed(ValueType::bf16, value); }

// A size that no kernel takes is more likely a mistake than readable memory. The launch refuses it unread.
void Arg::copy_bytes() {
  if (size() > abi::kMaxKernargBytes) return;
  const auto bytes = std::make_shared<std::byte[]>(size());
  std::memcpy(bytes.get(), data(), size());
  state_.bits = address_of(bytes.get());
  owner_ = bytes;
}

}  // namespace aqlet
