// What the dynamic loader has put into this process. Any thread may call these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

struct link_map;

namespace aqlet {

// With links resolved.
std::filesystem::path path_of(const link_map& library);

// The path of the library or program that holds `address`; empty if none does.
std::filesystem::path file_holding(const void* address);
// The loadable segment that holds `address`; empty if none does.
std::span<const std::byte> segment_holding(const void* address);

// The paths of the loaded libraries whose file names start with `prefix`.
std::vector<std::filesystem::path> loaded_libraries(std::string_view prefix = {});

// Whether the path is where a distribution or ROCm installs its libraries.
bool is_system_library(const std::filesystem::path& path);

// How many libraries have been unloaded. While it stays the same, no address has changed its owner.
uint64_t unload_count();

struct Definition {
  std::filesystem::path file;
  const void* address;
};
// Each file's own definition of the symbol that is exported at `address`, in the order in which the files' constructors
// ran. Empty if nothing is exported there.
std::vector<Definition> definitions_in_start_order(const void* address);

}  // namespace aqlet
