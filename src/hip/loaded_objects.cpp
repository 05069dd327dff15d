#include "loaded_objects.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringExtras.h>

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

// ROCr unloads nothing during a visit, and holds a lock that a query for a host address would wait for.
void visit_executables(const hsa::Driver& driver, llvm::function_ref<void(hsa_executable_t)> visit) {
  const auto call = [](hsa_executable_t executable, void* data) noexcept {
    // ROCr 5 also visits the places of executables that have been destroyed.
    if (executable.handle != 0) (*static_cast<decltype(visit)*>(data))(executable);
    return HSA_STATUS_SUCCESS;
  };
  hsa::check(driver.system().loader.hsa_ven_amd_loader_iterate_executables(call, &visit),
             "hsa_ven_amd_loader_iterate_executables");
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

  void add(hsa_executable_t executable) {
    driver.system().loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, visit_object, this);
  }

  const hsa::Driver& driver;
  std::vector<LoadedObject> found = {};
};

}  // namespace

LoadMark::LoadMark() {
  AQLET_HSA(hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr, &empty_);
}

LoadMark::~LoadMark() { hsa::api.hsa_executable_destroy(empty_); }

std::vector<LoadedObject> loaded_objects(const hsa::Driver& driver, std::string_view kernel) {
  const std::string name = std::string(kernel) + ".kd";
  Search search{driver};
  visit_executables(driver, [&](hsa_executable_t executable) {
    hsa_executable_symbol_t symbol{};
    if (hsa::api.hsa_executable_get_symbol_by_name(executable, name.c_str(), &driver.agent().gpu, &symbol) ==
        HSA_STATUS_SUCCESS)
      search.add(executable);
  });
  return search.found;
}

std::vector<LoadedObject> loaded_since(const hsa::Driver& driver, const LoadMark& mark) {
  Search search{driver};
  bool is_past = false;
  visit_executables(driver, [&](hsa_executable_t executable) {
    if (is_past) search.add(executable);
    is_past |= mark.is(executable);
  });
  return search.found;
}

// The first segment has the headers, the metadata, the symbols and the constants, and relocations change none of them.
bool is_copy_of(const hsa::Driver& driver, const LoadedObject& loaded, const CodeObject& code) {
  const auto host_copy = [&](uint64_t address) {
    const void* copy = nullptr;
    driver.system().loader.hsa_ven_amd_loader_query_host_address(pointer_to(loaded.bias + address), &copy);
    return static_cast<const char*>(copy);
  };
  const LoadMark mark;
  std::vector<std::string_view> ours, theirs;
  const std::span<const object::Segment> segments = detail::Access::state(code)->image().segments();
  for (const object::Segment& segment : segments) {
    if (segment.contents.empty() || (&segment != segments.data() && !segment.executable)) continue;
    const size_t last = segment.contents.size() - 1;
    const char* const start = host_copy(segment.address);
    if (!start || host_copy(segment.address + last) != start + last) return false;
    ours.emplace_back(segment.contents), theirs.emplace_back(start, last + 1);
  }

  // ROCr's copy may be read only during a visit, and only if it has been there since before the queries.
  bool is_past = false, is_copy = false;
  visit_executables(driver, [&](hsa_executable_t executable) {
    is_past |= mark.is(executable);
    Search search{driver};
    if (!is_past) search.add(executable);
    for (const LoadedObject& found : search.found) is_copy |= found.bias == loaded.bias && ours == theirs;
  });
  return is_copy;
}

}  // namespace aqlet::hip
