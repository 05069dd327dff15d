#include "drivers/hsa/api.hpp"

#include <cstdlib>
#include <sstream>

#include "support/error.hpp"
#include "support/link_map.hpp"
#include "virtual_device/names.hpp"

namespace aqlet::hsa {

const SharedLibrary& library() {
  static constexpr const char* kNames[] = {"libhsa-runtime64.so.1"};
  static const SharedLibrary loaded = SharedLibrary::from_rocm(kNames);
  return loaded;
}

std::string library_version() { return "ROCr " + library().version(); }

Api api;

void load_api() {
  static const bool loaded = [] {
#define AQLET_BIND(name) library().bind(api.name, #name);
    AQLET_HSA_FUNCTIONS(AQLET_BIND)
#undef AQLET_BIND
    return true;
  }();
  std::ignore = loaded;
}

std::string describe(hsa_status_t status) {
  const char* text = nullptr;
  if (api.hsa_status_string(status, &text) != HSA_STATUS_SUCCESS || !text) return "status " + std::to_string(status);
  const std::string_view full = text;
  return std::string(full.substr(0, full.find(':')));
}

void check(hsa_status_t status, const char* call) {
  if (status == HSA_STATUS_SUCCESS) return;
  throw make_error(status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? Errc::out_of_memory : Errc::driver_error,
                   "{call} failed with {cause}",
                   {{"call", call}, {"cause", describe(status)}, {"status", int{status}}});
}

void require_one_rocr() {
  for (const std::filesystem::path& other : loaded_libraries("libhsa-runtime64"))
    if (other != library().path())
      throw make_error(
          Errc::driver_error,
          "this process has loaded two copies of ROCr, {library} and {other}, and the driver serves only "
          "one; load the library that brings the second before aqlet opens a GPU, so that aqlet uses it too",
          {{"library", library().path().native()}, {"other", other.native()}});
}

bool is_hip_loaded() { return !loaded_libraries("libamdhip64").empty(); }

// ROCm's own tools register through rocprofiler-sdk, and older ones are listed for ROCr to load.
bool is_tool_loaded() {
  const char* const listed = std::getenv("HSA_TOOLS_LIB");
  std::istringstream tools(listed ? listed : "");
  for (std::string tool; tools >> tool;)
    if (!tool.ends_with(virtual_device::kLibrary)) return true;
  return !loaded_libraries("librocprofiler-sdk").empty();
}

}  // namespace aqlet::hsa
