#include "harness/errors.hpp"
#include "harness/rocm.hpp"

namespace aqlet::test {
namespace {

TEST(Sharing, OneBufferIsSeenByAnotherProcessAndAtAnotherAddress) {
  for (const Rocm& rocm : rocm_releases()) {
    const Outcome outcome = exec(rocm, {build_hip_program({"tests/hip/sharing.hip"}, rocm), "lend,dma_buffer"});
    EXPECT_EQ(outcome.out, "lend: ok\ndma_buffer: ok\n") << rocm.name() << "\n" << outcome;
    EXPECT_EQ(outcome.status, 0) << rocm.name() << "\n" << outcome;
  }
}

}  // namespace
}  // namespace aqlet::test
