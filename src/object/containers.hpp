// Finds the code objects in a file, by content, without looking into them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "aqlet/target.hpp"
#include "object/bytes.hpp"
#include "object/compression.hpp"

namespace aqlet::object {

struct Entry {
  // From the bundle's index. A bare code object has none.
  std::optional<Target> target;
  size_t bundle = 0;

  // Either the bytes themselves, or a range of a compressed bundle.
  Bytes plain = {};
  std::shared_ptr<CompressedBundle> compressed = {};
  uint64_t offset = 0, size = 0;

  // These throw bad_file if the file has changed.
  Bytes bytes() const;
  // Copies what bytes() needs out of a mapped file.
  void detach();
};

struct Contents {
  // Never empty.
  std::vector<Entry> entries;
  // The IDs of entries that are not AMDGPU machine code, such as SPIR-V.
  std::vector<std::string> foreign;
};

Contents find_code_objects(const Bytes& file);

}  // namespace aqlet::object
