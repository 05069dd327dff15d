#include "harness/errors.hpp"
#include "harness/rocm.hpp"

namespace aqlet::test {
namespace {

TEST(InsideHip, ManagedVariablesAreWhereHipPutThem) {
  for (const Rocm& rocm : rocm_releases()) {
    // The program is its own module, as a second copy that HIP loads with hipModuleLoadData.
    const Path program = build_hip_program({"tests/hip/managed.hip"}, rocm);
    const Outcome outcome = exec(rocm, {program, "module,program", program});
    EXPECT_EQ(outcome.out, "module: ok\nprogram: ok\n") << rocm.name() << "\n" << outcome;
  }
}

}  // namespace
}  // namespace aqlet::test
