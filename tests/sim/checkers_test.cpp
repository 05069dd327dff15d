// Checks as plug-ins: any set of them can be on, and each finds its own faults only.
#include "gpu.hpp"

namespace aqlet::test {
namespace {

struct Sample {
  std::string_view check, kernel;
  Launch launch;
  uint32_t n;
  Errc code;
};

// Without `bounds`, the overruns stay within what hardware rounds up to, or are dropped.
const Sample kSamples[] = {
    {"bounds", "fill_dynamic", {.groups = 1, .block = 64, .lds = 252}, 0, Errc::lds_out_of_bounds},
    {"bounds", "private_overrun", {.groups = 1, .block = 1}, 1000, Errc::private_out_of_bounds},
    {"bounds", "traps", {.groups = 9, .block = 64}, 1000, Errc::global_out_of_bounds},
    {"lds-race", "read_races", {.groups = 2, .block = 256}, 0, Errc::lds_race},
    {"lds-init", "stored", {.groups = 1, .block = 128}, 100, Errc::lds_uninitialised},
    {"", "traps", {.groups = 1, .block = 1}, 0, Errc::trap},
};

TEST(Checks, WorkInEveryCombination) {
  const Path code = compile("test/sim/faulty.hip", {.target = "gfx942"});
  for (const Checks checks : {"none", "bounds", "lds-race", "lds-init", "bounds,lds-race", "bounds,lds-init",
                              "lds-race,lds-init", "bounds,lds-race,lds-init"}) {
    const Gpu gpu("gfx942", code, checks);
    const auto out = gpu.device.zeros<uint32_t>(512);
    for (const Sample& sample : kSamples) {
      SCOPED_TRACE(std::string(sample.kernel) + " with " + checks.text());
      if (sample.check.empty() || checks.has(sample.check))
        gpu.finding(sample.code, sample.kernel, sample.launch, out, sample.n);
      else
        gpu.run(sample.kernel, sample.launch, out, sample.n);
    }
  }
}

}  // namespace
}  // namespace aqlet::test
