#include <gtest/gtest.h>

#include "targets.hpp"

namespace aqlet::test {
namespace {

// A seed that is refused leads the fuzzer no further than the refusal.
TEST(Fuzz, EveryTargetAcceptsItsSeeds) {
  for (const FuzzTarget& target : fuzz_targets()) {
    const std::vector<std::string> seeds = target.seeds();
    EXPECT_FALSE(seeds.empty()) << target.name;
    for (size_t i = 0; i < seeds.size(); ++i) EXPECT_NO_THROW(target.read(seeds[i])) << target.name << ", seed " << i;
  }
}

}  // namespace
}  // namespace aqlet::test
