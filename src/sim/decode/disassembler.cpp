#include "sim/decode/disassembler.hpp"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <string_view>
#include <utility>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::sim {
namespace {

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
  constexpr uint32_t kCompares = 0x100, kReadFirstLane = 0x142, kReadLane = 0x289;
  const uint32_t opcode = bit_field(first, 16, 10);
  const bool has_scalar_result = opcode < kCompares || opcode == kReadFirstLane || opcode == kReadLane;
  return bit_field(second, 0, 9) == kLiteral || bit_field(second, 9, 9) == kLiteral ||
         bit_field(second, 18, 9) == kLiteral || (has_scalar_result && bit_field(first, 0, 8) == kLiteral);
}

// The f8f6f4 matrix instructions of gfx950 have two three-bit fields with five meanings, and A and B in vector
// registers.
bool has_bad_format(uint32_t first, uint32_t second) {
  if (first >> 16 != 0xd3ad && first >> 16 != 0xd3ae) return false;
  return bit_field(first, 8, 3) > 4 || second >> 29 > 4 || !bit_field(second, 8, 1) || !bit_field(second, 17, 1);
}

// From gfx10 on, v_cmpx writes only EXEC and hardware ignores its destination field. clang 15 leaves that zero, and
// LLVM 22 wants it to name EXEC.
uint32_t with_usual_destination(unsigned major, uint32_t first) {
  constexpr uint32_t kVop3 = 0x35, kExecCode = 0x7e;
  const uint32_t opcode = bit_field(first, 16, 10);
  const bool is_cmpx = first >> 26 == kVop3 && opcode < 0x100 && (opcode & (major == 10 ? 0x10 : 0x80)) != 0;
  return major >= 10 && is_cmpx ? (first & ~0xffU) | kExecCode : first;
}

bool is_barrier_with_literal(uint32_t first) {
  constexpr uint32_t kSop1 = 0x17d, kFirstBarrier = 0x4e, kLastBarrier = 0x57;
  const uint32_t opcode = bit_field(first, 8, 8);
  return first >> 23 == kSop1 && opcode >= kFirstBarrier && opcode <= kLastBarrier && (first & 0xff) == kLiteral;
}

// LLVM 22 takes some invalid encodings to be unreachable, and crashes on them. A signal handler is no option inside
// somebody else's process, so they are recognised first. The decoder's tests search for more.
bool would_crash_llvm(unsigned major, std::span<const uint32_t> words) {
  if (major == 12) return is_barrier_with_literal(words[0]);
  if (major <= 10 && has_bad_selector(words[0], words[1])) return true;
  // A scaled matrix instruction is two instructions in one.
  constexpr uint32_t kLoadScale = 0xd3ac;
  const auto is_bad = [&](size_t at) {
    return has_misplaced_literal(words[at], words[at + 1]) || has_bad_format(words[at], words[at + 1]);
  };
  return major == 9 && (is_bad(0) || (words[0] >> 16 == kLoadScale && is_bad(2)));
}

}  // namespace

std::string hexadecimal(uint32_t value) {
  char digits[8];
  return "0x" + std::string(digits, std::to_chars(std::begin(digits), std::end(digits), value, 16).ptr);
}

Disassembler::Disassembler(const Isa& isa) : isa_(isa) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  std::string features = isa.lanes == 64 ? "+wavefrontsize64" : "+wavefrontsize32";
  // Without this, the half of a register that a 16-bit operand names is not printed.
  if (isa.has(abi::kHalfRegisters)) features += ",+real-true16";
  const std::string processor(isa.processor->name);
  context_ = LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", processor.c_str(), features.c_str(), nullptr, 0, nullptr,
                                         nullptr);
  if (!context_) throw make_error(Errc::unsupported, "LLVM has no disassembler for {target}", {{"target", processor}});
}

Disassembler::~Disassembler() { LLVMDisasmDispose(context_); }

Disassembler::Result Disassembler::print(Words words) {
  if (would_crash_llvm(isa_.processor->major, words)) return {"", 0};
  char buffer[512];
  const size_t size =
      LLVMDisasmInstruction(context_, reinterpret_cast<uint8_t*>(words.data()), sizeof words, 0, buffer, sizeof buffer);
  std::string_view text = size == 0 ? "" : buffer;
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return {std::string(text.substr(0, text.find_last_not_of(" \n") + 1)), size};
}

// LLVM 22 takes the constant of v_fmaak and its kin for an operand code if it is from 128 to 255. It then prints
// another number, or crashes. So it is shown a different constant, and the text is put right.
std::optional<Disassembler::Result> Disassembler::print_with_small_constant(Words words) {
  constexpr uint32_t kDual = 0x32, kStandIn = 0x1234;
  uint32_t& literal = words[isa_.processor->major >= 11 && words[0] >> 26 == kDual ? 2 : 1];
  if (literal < 128 || literal > 255) return std::nullopt;
  const std::string real = hexadecimal(std::exchange(literal, kStandIn)), shown = hexadecimal(kStandIn);
  Result result = print(words);
  std::string& text = result.text;
  if (text.find("ak_f") == std::string::npos && text.find("mk_f") == std::string::npos) return std::nullopt;
  for (size_t at = 0; (at = text.find(shown)) != std::string::npos;) text.replace(at, shown.size(), real);
  return result;
}

Disassembler::Result Disassembler::disassemble(std::span<const std::byte> code) {
  // Zeros stand in for bytes past the end, which LLVM would complain about on standard error.
  Words words{};
  const size_t available = std::min(code.size(), sizeof words);
  std::memcpy(words.data(), code.data(), available);
  words[0] = with_usual_destination(isa_.processor->major, words[0]);
  std::optional<Result> result = print_with_small_constant(words);
  if (!result) result = print(words);
  return result->size == 0 || result->size > available ? Result{"", 4} : *result;
}

}  // namespace aqlet::sim
