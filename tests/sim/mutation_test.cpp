// Takes one wait, nop or barrier at a time out of compiler output, and counts the mutants that the checks catch.
//
// Compilers are cautious, so many survive. What must be caught is decided from the disassembly, by a rule that shares
// nothing with the checker. AQLET_TEST_SURVIVORS=1 prints each survivor with the code around it.
#include <fmt/format.h>

#include <cstring>
#include <map>
#include <regex>
#include <set>

#include "gpu.hpp"
#include "harness/portable.hpp"
#include "listing.hpp"

namespace aqlet::test {
namespace {

// For each operand, such as "v3" or "s[4:7]".
std::vector<std::set<std::string>> registers_in(const Line& line) {
  static const std::regex kRegister(R"(\b([vsa])\[?(\d+)(:(\d+))?)");
  std::vector<std::set<std::string>> operands;
  for (std::sregex_iterator match(line.text.begin(), line.text.end(), kRegister), end; match != end; ++match) {
    operands.emplace_back();
    for (int reg = std::stoi(match->str(2)); reg <= std::stoi(match->str((*match)[4].matched ? 4 : 2)); ++reg)
      operands.back().insert(match->str(1) + std::to_string(reg));
  }
  return operands;
}

// Whether, in the straight code around a wait and with no other wait between, a load comes before it and a read of the
// same register after it.
bool guards_a_read(const Function& function, size_t wait) {
  const auto is_straight = [](const Line& line) {
    return !line.is_wait() && !line.is_branch() && line.text.find("exec") == line.text.npos && !line.is("v_cmpx");
  };
  std::set<std::string> loaded;
  for (size_t i = wait; i > 0 && !function[i].is_target && is_straight(function[i - 1]); --i) {
    const std::string& text = function[i - 1].text;
    const bool loads = text.find("_load_") != text.npos || text.starts_with("ds_read");
    if (loads && text.find("lds") == text.npos && text.find("d16") == text.npos)
      loaded.merge(registers_in(function[i - 1]).at(0));
  }
  for (size_t i = wait + 1; i < function.size() && is_straight(function[i]); ++i) {
    const auto operands = registers_in(function[i]);
    const bool stores = function[i].text.find("_store_") != std::string::npos || function[i].is("ds_write");
    for (size_t operand = stores ? 0 : 1; operand < operands.size(); ++operand)
      if (std::ranges::any_of(operands[operand], [&](const auto& reg) { return loaded.contains(reg); })) return true;
  }
  return false;
}

struct Mutant {
  std::string kind;
  // What replaces the code from the instruction on.
  std::string bytes;
};

// Adds one to the first count of a wait. Nothing for counters that guard no register.
std::optional<uint32_t> weakened(const Line& line, uint32_t word, const std::string& target) {
  const bool has_new_fields = target.starts_with("gfx11");
  if (line.is("s_waitcnt vmcnt")) return word + (has_new_fields ? 1 << 10 : 1);
  if (line.is("s_waitcnt lgkmcnt")) return word + (has_new_fields ? 1 << 4 : 1 << 8);
  if (line.is("s_wait_loadcnt") || line.is("s_wait_dscnt") || line.is("s_wait_kmcnt")) return word + 1;
  return std::nullopt;
}

std::vector<Mutant> mutants_at(const Function& function, size_t index, const std::string& image, const Build& build) {
  const Line& line = function[index];
  uint32_t word = 0;
  std::memcpy(&word, &image[line.offset], sizeof word);
  if (line.is_wait()) {
    std::vector<Mutant> mutants = {{"wait removed", word_bytes(kNop)}};
    if (const auto weaker = weakened(line, word, build.target))
      mutants.push_back({"wait weakened", word_bytes(*weaker)});
    return mutants;
  }
  // A split barrier's wait follows its signal.
  if (line.text == "s_barrier") return {{"barrier removed", word_bytes(kNop)}};
  if (line.is("s_barrier_signal") && function[index + 1].is("s_barrier_wait"))
    return {{"barrier removed", word_bytes(kNop) + word_bytes(kNop)}};
  if (line.is("v_nop")) return {{"nop shortened", word_bytes(kNop)}};
  if (!line.is("s_nop") || !is_cdna(build.target) || index + 1 == function.size()) return {};
  if (word != kNop) return {{"nop shortened", word_bytes(word - 1)}};
  // The shortest nop goes behind the next instruction, so that no address changes.
  const Line& next = function[index + 1];
  if (next.is_target || next.is("s_")) return {};
  return {{"nop shortened", image.substr(next.offset, next.size) + word_bytes(kNop)}};
}

struct Subject {
  Path source;
  std::string kernel;
  Launch launch;
  // The last argument, if there is one.
  std::optional<uint32_t> n;
};

std::vector<Subject> subjects() {
  std::vector<Subject> all;
  for (const PortableCase& row : portable_cases())
    if (row.verdict == "clean")
      all.push_back({row.source,
                     row.kernel,
                     {.groups = 1, .block = {row.block[0], row.block[1], row.block[2]}, .lds = row.dynamic_lds},
                     row.kernel == "histogram" ? 400 : kPortableWords});
  for (const char* kernel : {"ping_pong", "producer_and_consumers", "products_and_lanes"})
    all.push_back({"test/sim/waves.hip", kernel, {.groups = 1, .block = 256}, 3});
  if (full_run())
    for (const char* kernel : {"by_lane_4", "by_lane_8", "by_lane_9"})
      all.push_back({"test/sim/arithmetic.hip", kernel, {.groups = 1, .block = 64}, std::nullopt});
  return all;
}

struct Tally {
  unsigned mutants = 0, never_run = 0, caught = 0;
  std::map<std::string_view, unsigned> by_code;
};

class Mutation : public testing::Test {
 protected:
  // Takes every `stride`th mutant, and all of the few barriers.
  void mutate(const Build& build, unsigned stride) {
    SCOPED_TRACE(testing::PrintToString(build));
    const std::vector<Subject> all = subjects();
    Gpu gpu(build.target, compile(all.front().source, build), "missing-wait,missing-nop,barrier-mismatch,lds-race");
    out_ = gpu.device.zeros<uint32_t>(kPortableWords);
    in_ = gpu.device.upload(portable_input());
    std::map<Path, std::map<std::string, Function>> listings;
    for (const Subject& subject : all) {
      const Path code = compile(subject.source, build);
      if (!listings.contains(code)) listings[code] = disassemble(code);
      const Function& function = listings[code].at(subject.kernel);
      const std::string image = read_file(code);
      ASSERT_EQ(first_finding(gpu, subject, image, 0, ""), std::nullopt) << subject.kernel;
      for (size_t i = 0; i < function.size(); ++i)
        for (const Mutant& mutant : mutants_at(function, i, image, build))
          if (++made_ % stride == 0 || mutant.kind == "barrier removed")
            judge(gpu, subject, image, function, i, mutant, build);
    }
  }

  std::map<std::string, Tally> tallies;

 private:
  std::optional<Errc> first_finding(Gpu& gpu, const Subject& subject, std::string image, size_t offset,
                                    const std::string& bytes) const {
    image.replace(offset, bytes.size(), bytes);
    gpu.module = gpu.device.load(File::from_memory(std::as_bytes(std::span(image))));
    const auto findings = subject.n ? gpu.findings(subject.kernel, subject.launch, *out_, *in_, *subject.n)
                                    : gpu.findings(subject.kernel, subject.launch, *out_, *in_);
    return findings.empty() ? std::nullopt : std::optional(findings.front().code());
  }

  void judge(Gpu& gpu, const Subject& subject, const std::string& image, const Function& function, size_t index,
             const Mutant& mutant, const Build& build) {
    const size_t offset = function[index].offset;
    const bool must_be_caught = mutant.kind == "wait removed" && guards_a_read(function, index);
    const std::optional<Errc> code = first_finding(gpu, subject, image, offset, mutant.bytes);
    const uint32_t trap = is_from_gfx11(build) ? 0xbf90'0002 : 0xbf92'0002;
    const bool is_run = code || first_finding(gpu, subject, image, offset, word_bytes(trap));
    for (const std::string& kind :
         must_be_caught ? Words{mutant.kind, "wait removed before a read"} : Words{mutant.kind}) {
      Tally& tally = tallies[kind];
      ++tally.mutants;
      tally.never_run += !is_run;
      tally.caught += code.has_value();
      if (code) ++tally.by_code[to_string(*code)];
    }
    if (!is_run || code == Errc::missing_wait) return;
    std::string context = fmt::format("{} in {} on {}:\n", mutant.kind, subject.kernel, testing::PrintToString(build));
    for (size_t i = index - std::min<size_t>(index, 3); i < std::min(index + 4, function.size()); ++i)
      context += fmt::format("  {} {}\n", i == index ? '>' : ' ', function[i].text);
    EXPECT_FALSE(must_be_caught) << context;
    if (!code && std::getenv("AQLET_TEST_SURVIVORS")) fmt::print("{}", context);
  }

  static bool is_from_gfx11(const Build& build) { return !is_cdna(build.target) && !build.target.starts_with("gfx10"); }

  std::optional<Buffer<uint32_t>> out_, in_;
  unsigned made_ = 0;
};

TEST_F(Mutation, EveryRemovedWaitWhoseRegisterIsThenReadIsCaught) {
  for (const char* target : {"gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"}) {
    mutate({.target = target}, full_run() ? 1 : 7);
    if (full_run()) mutate({.target = target, .optimise = "-O0"}, 11);
  }
  for (const auto& [kind, tally] : tallies) {
    const unsigned run = tally.mutants - tally.never_run;
    fmt::print("{}: {} mutants, {} run, {} caught ({} %)", kind, tally.mutants, run, tally.caught,
               100 * tally.caught / run);
    for (const auto& [code, count] : tally.by_code) fmt::print(", {} as {}", count, code);
    fmt::print("\n");
  }
  EXPECT_GT(tallies["wait removed before a read"].caught, 20U);
  EXPECT_GT(tallies["wait weakened"].by_code["missing-wait"], 20U);
  EXPECT_GT(tallies["nop shortened"].by_code["missing-nop"], 0U);
  EXPECT_GT(tallies["barrier removed"].by_code["barrier-mismatch"], 0U);
}

}  // namespace
}  // namespace aqlet::test
