// Takes one part of a fence at a time out of kernels that hand data over, and counts the mutants that are caught.
#include <fmt/format.h>

#include "gpu.hpp"
#include "listing.hpp"

namespace aqlet::test {
namespace {

// Empty for an instruction that is no part of a fence.
std::string_view part_of(const Line& line) {
  if (line.is("buffer_wbl2")) return "write-back";
  if (line.is("buffer_gl0_inv") || line.is("global_inv scope:SCOPE_SE")) return "work-group invalidation";
  if (line.is("buffer_wbinvl1") || line.is("buffer_inv") || line.is("buffer_gl1_inv") || line.is("global_inv"))
    return "agent invalidation";
  if (line.is("s_waitcnt_vscnt") || line.is("s_wait_storecnt") || line.is("s_waitcnt vmcnt")) return "wait";
  return line.text == "s_barrier" || line.is("s_barrier_signal") ? "barrier" : "";
}

std::string without(std::string image, const Function& function, size_t index) {
  const Line& line = function[index];
  for (size_t at = 0; at < line.size; at += 4) image.replace(line.offset + at, 4, word_bytes(kNop));
  if (!line.is("s_barrier_signal")) return image;
  while (!function[index].is("s_barrier_wait")) ++index;
  return image.replace(function[index].offset, 4, word_bytes(kNop));
}

TEST(FenceMutation, EveryRemovedWriteBackAndAgentInvalidationIsCaught) {
  const std::pair<const char*, Launch> subjects[] = {{"passes_a_flag", {.groups = 2, .block = 32}},
                                                     {"relays", {.groups = 4, .block = 1}},
                                                     {"locks", {.groups = 4, .block = 1}},
                                                     {"last_group_sums", {.groups = 4, .block = 128}},
                                                     {"synchronises_its_grid", {.groups = 3, .block = 128}}};
  constexpr uint32_t kBothFences = 3;
  std::map<std::string_view, std::map<std::string_view, unsigned>> verdicts;
  for (const char* target : {"gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"}) {
    const Path code = compile("test/sim/ordering.hip", {.target = target, .flags = {"-fno-unroll-loops"}});
    const std::string image = read_file(code);
    const auto functions = disassemble(code);
    Gpu gpu(target, code, "global-race,stale-read");
    for (const auto& [kernel, launch] : subjects) {
      const Function& function = functions.at(kernel);
      for (size_t i = 0; i < function.size(); ++i) {
        const std::string_view part = part_of(function[i]);
        if (part.empty()) continue;
        const std::string mutant = without(image, function, i);
        gpu.module = gpu.device.load(File::from_memory(std::as_bytes(std::span(mutant))));
        const auto words = [&] { return gpu.device.zeros<uint32_t>(512); };
        const auto found = gpu.findings(kernel, launch, words(), words(), words(), kBothFences);
        ++verdicts[part][found.empty() ? "survived" : to_string(found.front().code())];
        if (!found.empty()) continue;
        const std::string place =
            fmt::format("`{}` before `{}` in {} on {}", function[i].text, function[i + 1].text, kernel, target);
        EXPECT_TRUE(part != "write-back" && part != "agent invalidation") << place;
        if (std::getenv("AQLET_TEST_SURVIVORS")) fmt::print("{}\n", place);
      }
    }
  }
  for (const auto& [part, counts] : verdicts)
    for (const auto& [verdict, count] : counts) fmt::print("{}: {} {}\n", part, count, verdict);
  EXPECT_GT(verdicts["wait"]["stale-read"], 10U);
  EXPECT_GT(verdicts["barrier"]["global-race"], 10U);
}

}  // namespace
}  // namespace aqlet::test
