#include "sim/device/pm4.hpp"

#include <string>

#include "sim/decode/disassembler.hpp"
#include "sim/isa/simd.hpp"
#include "support/error.hpp"

namespace aqlet::sim {
namespace {

constexpr uint32_t kNop = 0x10, kIndirectBuffer = 0x3f, kAcquireMem = 0x58;

// The first word of a command.
struct Header {
  explicit Header(const std::byte* at) : word(load_unaligned<uint32_t>(at)) {}

  // Every command of a compute queue is of type 3.
  bool is(uint32_t wanted) const { return word >> 30 == 3 && opcode() == wanted; }
  uint32_t opcode() const { return bit_field(word, 8, 8); }
  // With the header. The largest count means no body at all.
  uint32_t words() const { return (bit_field(word, 16, 14) + 1) % (1U << 14) + 1; }

  uint32_t word;
};

std::string name_of(Header header) {
  constexpr std::pair<uint32_t, std::string_view> kNames[] = {
      {0x15, "DISPATCH_DIRECT"}, {0x1e, "ATOMIC_MEM"}, {0x23, "PRED_EXEC"},       {0x37, "WRITE_DATA"},
      {0x3c, "WAIT_REG_MEM"},    {0x40, "COPY_DATA"},  {0x46, "EVENT_WRITE"},     {0x49, "RELEASE_MEM"},
      {0x50, "DMA_DATA"},        {0x76, "SET_SH_REG"}, {0x79, "SET_UCONFIG_REG"}, {kIndirectBuffer, "INDIRECT_BUFFER"}};
  for (const auto& [opcode, name] : kNames)
    if (header.is(opcode)) return std::string(name);
  return hexadecimal(header.word);
}

Error unsupported_command(Header header) {
  return make_error(Errc::unsupported,
                    "a vendor packet has the PM4 command {command}, and the software GPU runs only those that maintain "
                    "caches; turn off the profiler or the tool that sent it",
                    {{"command", name_of(header)}});
}

}  // namespace

std::optional<Error> find_unsupported_vendor_work(const abi::PacketSlot& slot, MemoryView& memory) {
  const abi::VendorFormat format = load_unaligned<abi::VendorPacket>(&slot).format;
  if (format != abi::VendorFormat::pm4)
    return make_error(Errc::unsupported,
                      "a vendor packet has the format {format}, and the software GPU knows only 1 (PM4) and 2 (a "
                      "barrier on a value)",
                      {{"format", static_cast<unsigned>(format)}});
  // The packet holds one command, which calls a buffer of further ones.
  if (const Header call(slot.body); !call.is(kIndirectBuffer)) return unsupported_command(call);
  const uint64_t address = align_down(load_unaligned<uint64_t>(&slot.body[4]) & low_bits(48), 4);
  const uint64_t bytes = uint64_t{4} * bit_field(load_unaligned<uint32_t>(&slot.body[12]), 0, 20);

  const MemoryView::Pin pin(memory);
  const std::byte* const commands = memory.mapped(address, bytes);
  if (!commands)
    return make_error(Errc::invalid_argument,
                      "a vendor packet has {size} bytes of PM4 at {address:x}, which are not mapped",
                      {{"size", bytes}, {"address", address}});
  for (uint64_t at = 0; at < bytes;) {
    const Header header(commands + at);
    if (!header.is(kNop) && !header.is(kAcquireMem)) return unsupported_command(header);
    at += uint64_t{4} * header.words();
  }
  return std::nullopt;
}

}  // namespace aqlet::sim
