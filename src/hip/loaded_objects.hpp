// The code objects that ROCr holds for a GPU, whoever loaded them. Thread-safe.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "drivers/hsa/driver.hpp"

namespace aqlet::hip {

// A place in the order in which ROCr has made its executables, which is the order in which it lists them. Nothing else
// tells a new copy of some code from one that has just gone: ROCr reuses both the addresses and the handles.
class LoadMark {
 public:
  LoadMark();
  LoadMark(const LoadMark&) = delete;
  LoadMark& operator=(const LoadMark&) = delete;
  ~LoadMark();

  bool is(hsa_executable_t executable) const { return executable.handle == empty_.handle; }

 private:
  hsa_executable_t empty_{};
};

// Another thread may unload it at any time.
struct LoadedObject {
  uint64_t bias = 0;
  // What its loader gave to ROCr, and may have freed since. Read it only if that loader is known to keep it.
  std::span<const std::byte> storage;
  // Where the storage lay, if that was a mapped file.
  std::filesystem::path file = {};
  uint64_t file_offset = 0;
};

// Those that have `kernel`.
std::vector<LoadedObject> loaded_objects(const hsa::Driver& driver, std::string_view kernel);
std::vector<LoadedObject> loaded_since(const hsa::Driver& driver, const LoadMark& mark);

// Compares with ROCr's own copy of the code. False if that has gone.
bool is_copy_of(const hsa::Driver& driver, const LoadedObject& loaded, const CodeObject& code);

}  // namespace aqlet::hip
