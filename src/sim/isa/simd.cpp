#include "sim/isa/simd.hpp"

#include <cstdlib>
#include <string_view>

namespace aqlet::sim {

bool uses_avx2() {
#ifdef AQLET_SIM_AVX2
  static const bool answer = [] {
    const char* choice = std::getenv("AQLET_SIM_SIMD");
    if (choice && std::string_view(choice) == "baseline") return false;
    // Every processor with these three also has the other extensions that with_avx2 names.
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  }();
  return answer;
#else
  return false;
#endif
}

}  // namespace aqlet::sim
