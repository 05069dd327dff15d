// The code objects that ROCr holds for a GPU, whoever loaded them. Thread-safe.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "drivers/hsa/driver.hpp"

namespace aqlet::hip {

struct LoadedObject {
  uint64_t bias = 0;
  // What its loader gave to ROCr, and may have freed since. Read it only if that loader is known to keep it.
  std::span<const std::byte> storage;
  // Where the storage lay, if that was a mapped file.
  std::filesystem::path file = {};
  uint64_t file_offset = 0;
};

// With a `kernel`, only those that have it.
std::vector<LoadedObject> loaded_objects(const hsa::Driver& driver, std::string_view kernel = {});

// Compares with ROCr's own copy of the code.
bool is_copy_of(const hsa::Driver& driver, const LoadedObject& loaded, const CodeObject& code);

}  // namespace aqlet::hip
