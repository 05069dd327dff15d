// libFuzzer's entry points. AQLET_FUZZ_TARGET names the target, and without it the program lists them. If
// AQLET_FUZZ_SEEDS names a folder, the target's seeds are written there first.
#include <cstdlib>
#include <iostream>

#include "harness/process.hpp"
#include "support/error.hpp"
#include "targets.hpp"

namespace {

const aqlet::test::FuzzTarget* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace aqlet::test;
  const char* const name = std::getenv("AQLET_FUZZ_TARGET");
  for (const FuzzTarget& target : fuzz_targets()) {
    if (!name) std::cout << target.name << '\n';
    if (name && target.name == name) chosen = &target;
  }
  if (name && !chosen) std::cerr << "There is no fuzz target '" << name << "'.\n";
  if (!chosen) std::exit(name ? 2 : 0);

  const char* const folder = std::getenv("AQLET_FUZZ_SEEDS");
  const Words seeds = chosen->seeds();
  for (size_t i = 0; folder && i < seeds.size(); ++i) write_file(Path(folder) / ("seed" + std::to_string(i)), seeds[i]);
  // A target compiles what it needs on its first call, which must not count as a slow input.
  chosen->read(seeds.front());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chosen->read({reinterpret_cast<const char*>(data), size});
  } catch (const aqlet::Error& error) {
    if (aqlet::printable(error.what()) != error.what()) throw;
  }
  return 0;
}
