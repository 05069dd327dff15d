#include "loaded_objects.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "object/code_object.hpp"
#include "support/access.hpp"
#include "support/bits.hpp"

namespace aqlet::hip {
namespace {

std::string unescaped(llvm::StringRef path) {
  std::string text;
  for (; !path.empty(); path = path.substr(path[0] == '%' ? 3 : 1))
    text += path[0] == '%' ? llvm::fromHex(path.substr(1, 2)) : path.take_front().str();
  return text;
}

struct Search {
  uint64_t ask(hsa_loaded_code_object_t loaded, hsa_ven_amd_loader_loaded_code_object_info_t attribute) const {
    uint64_t value = 0;
    driver.system().loader.hsa_ven_amd_loader_loaded_code_object_get_info(loaded, attribute, &value);
    return value;
  }

  LoadedObject describe(hsa_loaded_code_object_t loaded) const {
    LoadedObject object{
        ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA),
        {pointer_to<std::byte>(ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE)),
         ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE)}};
    std::string uri(ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH), '\0');
    driver.system().loader.hsa_ven_amd_loader_loaded_code_object_get_info(
        loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI, uri.data());
    // It reads file://PATH#offset=N&size=N, or starts with memory://.
    auto [path, offset] = llvm::StringRef(uri).rsplit("#offset=");
    if (path.consume_front("file://") && !offset.consumeInteger(0, object.file_offset)) object.file = unescaped(path);
    return object;
  }

  static hsa_status_t visit_object(hsa_executable_t, hsa_loaded_code_object_t loaded, void* data) noexcept {
    auto& self = *static_cast<Search*>(data);
    if (self.ask(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT) == self.driver.agent().gpu.handle)
      self.found.push_back(self.describe(loaded));
    return HSA_STATUS_SUCCESS;
  }

  static hsa_status_t visit_executable(hsa_executable_t executable, void* data) noexcept {
    const auto& self = *static_cast<Search*>(data);
    // ROCr 5 also visits the places of executables that have been destroyed.
    if (executable.handle == 0) return HSA_STATUS_SUCCESS;
    hsa_executable_symbol_t symbol{};
    if (!self.symbol.empty() &&
        hsa::api.hsa_executable_get_symbol_by_name(executable, self.symbol.c_str(), &self.driver.agent().gpu,
                                                   &symbol) != HSA_STATUS_SUCCESS)
      return HSA_STATUS_SUCCESS;
    return self.driver.system().loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable,
                                                                                                 visit_object, data);
  }

  const hsa::Driver& driver;
  std::string symbol;
  std::vector<LoadedObject> found = {};
};

}  // namespace

std::vector<LoadedObject> loaded_objects(const hsa::Driver& driver, std::string_view kernel) {
  Search search{driver, kernel.empty() ? "" : std::string(kernel) + ".kd"};
  hsa::check(driver.system().loader.hsa_ven_amd_loader_iterate_executables(Search::visit_executable, &search),
             "hsa_ven_amd_loader_iterate_executables");
  return search.found;
}

// The first segment has the headers, the metadata, the symbols and the constants, and relocations change none of them.
bool is_copy_of(const hsa::Driver& driver, const LoadedObject& loaded, const CodeObject& code) {
  const auto host_copy = [&](uint64_t address) {
    const void* copy = nullptr;
    driver.system().loader.hsa_ven_amd_loader_query_host_address(pointer_to(loaded.bias + address), &copy);
    return static_cast<const char*>(copy);
  };
  const std::span<const object::Segment> segments = detail::Access::state(code)->image().segments();
  return std::all_of(segments.begin(), segments.end(), [&](const object::Segment& segment) {
    if (segment.contents.empty() || (&segment != segments.data() && !segment.executable)) return true;
    const size_t last = segment.contents.size() - 1;
    const char* const start = host_copy(segment.address);
    return start && host_copy(segment.address + last) == start + last &&
           segment.contents == std::string_view(start, last + 1);
  });
}

}  // namespace aqlet::hip
