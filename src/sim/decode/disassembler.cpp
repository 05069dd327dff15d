#include "sim/decode/disassembler.hpp"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>

#include "abi/bits.hpp"
#include "abi/error.hpp"

namespace aqlet::sim {
namespace {

using abi::bit_field;

constexpr uint32_t kLiteral = 0xff, kSdwa = 0xf9;

// SDWA has three-bit selectors with seven meanings, and a two-bit field with three.
bool has_bad_selector(uint32_t first, uint32_t second) {
  if (first >> 31 || bit_field(first, 0, 9) != kSdwa) return false;
  const bool is_compare = first >> 25 == 0x3e;
  const bool bad_destination = bit_field(second, 8, 3) == 7 || bit_field(second, 11, 2) == 3;
  return bit_field(second, 16, 3) == 7 || bit_field(second, 24, 3) == 7 || (bad_destination && !is_compare);
}

// Before gfx10, no eight-byte encoding takes a literal.
bool has_misplaced_literal(uint32_t first, uint32_t second) {
  constexpr uint32_t kVop3 = 0x34, kBuffer = 0x38, kTypedBuffer = 0x3a;
  const uint32_t encoding = first >> 26;
  if (encoding == kBuffer || encoding == kTypedBuffer) return second >> 24 == kLiteral;
  if (encoding != kVop3) return false;
  const bool is_compare = bit_field(first, 16, 10) < 0x100;
  return bit_field(second, 0, 9) == kLiteral || bit_field(second, 9, 9) == kLiteral ||
         bit_field(second, 18, 9) == kLiteral || (is_compare && bit_field(first, 0, 8) == kLiteral);
}

bool is_barrier_with_literal(uint32_t first) {
  constexpr uint32_t kSop1 = 0x17d, kFirstBarrier = 0x4e, kLastBarrier = 0x57;
  const uint32_t opcode = bit_field(first, 8, 8);
  return first >> 23 == kSop1 && opcode >= kFirstBarrier && opcode <= kLastBarrier && (first & 0xff) == kLiteral;
}

// LLVM 22 takes some invalid encodings to be unreachable, and crashes on them. A signal handler is no option inside
// somebody else's process, so they are recognised first. The decoder's tests search for more.
bool would_crash_llvm(unsigned major, uint32_t first, uint32_t second) {
  return (major <= 10 && has_bad_selector(first, second)) || (major == 9 && has_misplaced_literal(first, second)) ||
         (major == 12 && is_barrier_with_literal(first));
}

}  // namespace

Disassembler::Disassembler(const Isa& isa) : isa_(isa) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  std::string features = isa.lanes == 64 ? "+wavefrontsize64" : "+wavefrontsize32";
  // Without this, the half of a register that a 16-bit operand names is not printed.
  if (isa.major() >= 11) features += ",+real-true16";
  const std::string processor(isa.processor->name);
  context_ = LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", processor.c_str(), features.c_str(), nullptr, 0, nullptr,
                                         nullptr);
  if (!context_) throw abi::error(Errc::unsupported, "LLVM has no disassembler for {target}", {{"target", processor}});
}

Disassembler::~Disassembler() { LLVMDisasmDispose(context_); }

Disassembler::Result Disassembler::disassemble(std::span<const std::byte> code) {
  std::array<uint32_t, kLongestInstruction / 4> words{};
  const size_t available = std::min(code.size(), sizeof words);
  std::memcpy(words.data(), code.data(), available);
  if (would_crash_llvm(isa_.major(), words[0], words[1])) return {"", 4};

  char buffer[512];
  // Zeros stand in for bytes past the end, which LLVM would complain about on standard error.
  const size_t size =
      LLVMDisasmInstruction(context_, reinterpret_cast<uint8_t*>(words.data()), sizeof words, 0, buffer, sizeof buffer);
  if (size == 0 || size > available) return {"", 4};
  std::string_view text = buffer;
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return {std::string(text.substr(0, text.find_last_not_of(" \n") + 1)), size};
}

}  // namespace aqlet::sim
