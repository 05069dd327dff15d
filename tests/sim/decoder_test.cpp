// The decoder against everything that LLVM can print, and against bytes that are no instruction at all.
#include "sim/decode/decoder.hpp"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <regex>
#include <set>
#include <sstream>

#include "abi/simulated.hpp"
#include "harness/targets.hpp"
#include "sim/decode/spellings.hpp"
#include "sim/isa/observer.hpp"
#include "sim/memory/view.hpp"

namespace aqlet::abi {
void PrintTo(const SimulatedBoard& board, std::ostream* stream) { *stream << board.processor; }
}  // namespace aqlet::abi

namespace aqlet::sim {
namespace {

using Words = std::array<uint32_t, kLongestInstruction / 4>;

std::string mnemonic_of(std::string_view text) { return std::string(without_encoding(text.substr(0, text.find(' ')))); }

// Calls visit(first word, second word) for encodings that between them have every opcode with plain operands.
template <class Visit>
void for_each_encoding(const Isa& isa, Visit visit) {
  // One word. VOP1 and SOP1 have their opcodes low down, and the others at the top.
  for (const uint32_t operand : {0x0U, 0x1U, 0x80U, 0xc1U, 0x100U, 0xffffU})
    for (uint32_t opcode = 0; opcode < 256; ++opcode) {
      visit(0x7e00'0000 | opcode << 9 | (operand & 0x1ff), 0);
      visit(0xbe80'0000 | opcode << 8 | (operand & 0xff), 0);
      visit(0xbf00'0000 | opcode << 16 | operand, 0);
    }
  for (uint32_t top = 0; top < 0xc000; top += top < 0x8000 ? 2 : 0x80)
    for (const uint32_t operand : {0U, 1U}) visit(top << 16 | operand, 0);

  // Two words or more: vector operands, and each generation's codes for an address register that is left out.
  constexpr uint32_t kSecondWords[] = {0, 0x100, 0x2'0100, 0x402'0100, 0x1c02'0100, 0x7f'0000, 0x7d'0000, 0x7c'0000};
  for (uint32_t top = 0xc000'0000 >> 13; top < 0xf800'0000 >> 13; ++top) {
    const bool has_low_opcode = top >> 13 >= 0x37 || (top >> 13) % 2 == 1;
    // Bit 14 is part of the usual op_sel_hi.
    if (top % 8 != 0 && top % 8 != 2 && !has_low_opcode) continue;
    for (const uint32_t second : kSecondWords) visit(top << 13, second);
    if (isa.processor->major == 12) visit(top << 13 | 0x7c, 0);
  }
}

struct Sweep {
  // For each mnemonic, with nothing if any form of it can run.
  std::map<std::string, std::string> refusals;
  // One of each encoding of each mnemonic.
  std::vector<Words> samples;
};

Sweep sweep(const Isa& isa) {
  Disassembler disassembler(isa);
  Decoder decoder(isa);
  Sweep found;
  std::set<std::string> spellings;
  for_each_encoding(isa, [&](uint32_t first, uint32_t second) {
    const Words words{first, second};
    const auto code = std::as_bytes(std::span(words));
    const std::string text = disassembler.disassemble(code).text;
    if (text.empty()) return;
    if (spellings.insert(text.substr(0, text.find(' '))).second) found.samples.push_back(words);
    std::string& refusal = found.refusals.try_emplace(mnemonic_of(text), "untried").first->second;
    // Whether a scalar instruction is simulated can depend on its operand.
    const bool is_settled = refusal.empty() || (refusal.ends_with("not simulated") && !text.starts_with("s_"));
    if (!is_settled) refusal = decoder.decode(code).refusal;
  });
  return found;
}

// What docs/simulator.md lists as refused.
const std::regex kMayBeRefused(
    // Images and graphics.
    "^image_|_format_|^exp$|^export$|_interp_|_param_load|_direct_load|_bvh_|_gs_reg_|ordered|screen_partition|"
    "s_setkill|s_code_end|v_illegal|"
    // GWS and named barriers.
    "_gws_|^s_barrier_(init|join|leave)|s_get_barrier_state|"
    // Scalar scratch accesses, and one half of a scaled matrix instruction.
    "^s_scratch_|s_dcache_discard|_ld_scale_|"
    // Trap handlers.
    "^s_rfe_|s_endpgm_saved|s_sendmsghalt|"
    // Block transfers.
    "_block$|buffer_store_lds_dword|"
    // What no compiler emits.
    "_fork$|s_cbranch_join|s_subvector_loop|s_alloc_vgpr|ds_condxchg32|v_swaprel|v_mqsad_u32_u8|"
    "v_cvt_pkaccum|v_(exp|log)_legacy");

class Decoding : public testing::TestWithParam<abi::SimulatedBoard> {
 protected:
  const abi::Processor& processor = *abi::find_processor(GetParam().processor);
  const Isa isa{&processor, processor.wave_size};
};

TEST_P(Decoding, EveryInstructionRunsExceptThoseThatTheManualNames) {
  const std::map<std::string, std::string> refusals = sweep(isa).refusals;
  for (const auto& [mnemonic, refusal] : refusals)
    EXPECT_NE(refusal.empty(), std::regex_search(mnemonic, kMayBeRefused)) << mnemonic << ": " << refusal;

  // The mnemonics of some 800 builds of real kernels, for five instruction sets. gfx950 has all of gfx942's.
  if (processor.name == "gfx906" || processor.name == "gfx908") return;
  const std::string census(processor.name == "gfx950" ? "gfx942"
                           : processor.major == 11    ? "gfx1100"
                           : processor.major == 12    ? "gfx1201"
                                                      : processor.name);
  std::istringstream used(test::read_file(test::source_dir() / "tests/sim/census" / (census + ".txt")));
  size_t count = 0;
  for (std::string mnemonic; used >> mnemonic; ++count) {
    ASSERT_TRUE(refusals.contains(mnemonic)) << "the sweep misses " << mnemonic;
    EXPECT_TRUE(refusals.at(mnemonic).empty() || mnemonic.starts_with("ds_gws_")) << mnemonic;
  }
  EXPECT_GT(count, 300U);
}

// Uniform bits are mostly invalid in dull ways, so this damages a valid instruction, often with a special operand code.
Words random_instruction(std::span<const Words> samples, std::mt19937& random) {
  constexpr uint32_t kSpecial[] = {0x7d, 0xe9, 0xea, 0xeb, 0xf9, 0xfa, 0xfd, 0xfe, 0xff, 0xff};
  constexpr std::pair<unsigned, unsigned> kFields[] = {{0, 0}, {0, 0}, {0, 8},  {0, 9},  {0, 16}, {0, 17},
                                                       {1, 0}, {1, 9}, {1, 16}, {1, 18}, {1, 24}, {2, 0}};
  Words words = samples[random() % samples.size()];
  if (random() % 16 == 0) std::copy_n(samples[random() % samples.size()].begin(), 2, &words[2]);
  const unsigned thinning = random() % 5;
  for (size_t i = 0; i < words.size(); ++i) {
    uint32_t flipped = i == 0 && random() % 4 != 0 ? random() & 0xffff : random();
    for (unsigned round = 0; round < thinning; ++round) flipped &= random();
    words[i] ^= flipped;
  }
  while (random() % 2) {
    const auto [word, shift] = kFields[random() % std::size(kFields)];
    const uint32_t field = random() % 2 ? 0xff : 0x1ff;
    words[word] = (words[word] & ~(field << shift)) | kSpecial[random() % std::size(kSpecial)] << shift;
  }
  return words;
}

// A wave with a little of each memory, so that the sanitizers see whatever a random instruction does.
class Sandbox {
 public:
  explicit Sandbox(const Isa& isa) {
    space_.map({0, global_.data(), global_.size(), 1});
    wave_->lanes = isa.lanes;
    wave_->all_lanes = low_bits(isa.lanes);
    wave_->scratch = scratch_.data();
    wave_->around = &around_;
  }

  void run(const Instruction& instruction, std::mt19937& random) {
    const uint32_t kept = random() % 2 ? 0x3f : ~0U;
    for (uint32_t& value : wave_->s) value = random() & kept;
    for (const Operand& operand : instruction.src)
      for (unsigned word = 0; operand.is_vector() && word < operand.words; ++word)
        for (uint32_t& value : wave_->v[operand.reg + word].lane) value = random() & kept;
    wave_->mode.bits = random() % 2 ? Mode::kHostDefault : random();
    const MemoryView::Pin pin(view_, &dispatch_);
    try {
      if (instruction.run) instruction.run(*wave_, instruction);
      for (const Instruction& step : instruction.steps) step.run(*wave_, step);
    } catch (const Halt& halt) {
      EXPECT_TRUE(instruction.refusal.empty() || halt.cause == Halt::Cause::unsupported);
      return;
    }
    EXPECT_EQ(instruction.refusal, "") << "it did not halt";
  }

 private:
  std::vector<std::byte> global_{8192}, lds_{1024 + kLdsSlack};
  std::vector<Row> scratch_{64};
  AddressSpace space_;
  MemoryView view_{space_, 0, true};
  DispatchMemory dispatch_;
  Subscribers nobody_;
  Surroundings around_{
      .lds = lds_.data(), .lds_size = 1024, .private_size = 256, .memory = &view_, .subscribers = &nobody_};
  std::unique_ptr<Wave> wave_ = std::make_unique<Wave>();
};

TEST_P(Decoding, RandomBytesRunOrHaltButNeverCrash) {
  // --gtest_random_seed with --gtest_shuffle searches elsewhere.
  std::mt19937 random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0);
  const std::vector<Words> samples = sweep(isa).samples;
  size_t runnable = 0;
  for (int batch = 0; batch < (test::full_run() ? 100 : 2); ++batch) {
    const Isa any_size{&processor, batch % 2 ? kMaxLanes : processor.wave_size};
    Decoder decoder(any_size);
    Sandbox sandbox(any_size);
    for (int i = 0; i < 30'000; ++i) {
      const Words words = random_instruction(samples, random);
      const Instruction& instruction = decoder.decode(std::as_bytes(std::span(words)));
      runnable += instruction.refusal.empty();
      if (instruction.refusal.empty() || i % 64 == 0) sandbox.run(instruction, random);
    }
  }
  EXPECT_GT(runnable, 5000U);
}

TEST_P(Decoding, AMultiplyAddKeepsItsSmallConstant) {
  // v_madak_f16 or v_fmaak_f16.
  const uint32_t first_word = (processor.major == 9 ? 0x25 : 0x38) << 25;
  Decoder decoder(isa);
  for (uint32_t constant = 120; constant < 260; ++constant) {
    const Words words{first_word, constant};
    EXPECT_EQ(decoder.decode(std::as_bytes(std::span(words))).src[2].value, constant);
  }
}

std::vector<abi::SimulatedBoard> boards() {
  std::vector<abi::SimulatedBoard> all(std::begin(abi::kSimulatedBoards), std::end(abi::kSimulatedBoards));
  std::erase_if(all, [](const auto& board) { return !test::is_sampled(board.processor); });
  return all;
}

INSTANTIATE_TEST_SUITE_P(, Decoding, testing::ValuesIn(boards()),
                         [](const auto& target) { return std::string(target.param.processor); });

}  // namespace
}  // namespace aqlet::sim
