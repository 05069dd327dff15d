// Containers and code objects for the reader's tests, written from the formats' descriptions.
#pragma once

#include <string>
#include <vector>

#include "aqlet/file.hpp"
#include "harness/bytes.hpp"
#include "harness/errors.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {

// A code object with the one kernel `name`.
std::string code_object(const std::string& name = "k", const Build& build = {});

struct BundleEntry {
  std::string id, bytes;
};
std::string bundle(const std::vector<BundleEntry>& entries);
// One for gfx90a, with the one kernel `name`.
std::string bundle_of(const std::string& name);

enum class Codec : uint16_t { zlib, zstd };
std::string compressed(const std::string& payload, int version, Codec codec = Codec::zstd);

// A host object with these sections, each given as its name and its bytes.
std::string host_object(const std::vector<std::pair<std::string, std::string>>& sections);

// MessagePack, for metadata that no compiler would write.
struct Packed {
  Packed(const char* text) : Packed(std::string(text)) {}
  Packed(const std::string& text);
  Packed(int64_t number);
  Packed(int number) : Packed(int64_t{number}) {}
  static Packed array(const std::vector<Packed>& values);
  // Keys and values in turn.
  static Packed map(const std::vector<Packed>& entries);
  static Packed raw(const std::string& bytes);

  std::string bytes;
};
Packed argument(const char* kind, int offset, int size);
// `more` holds further keys and values.
Packed kernel_entry(const std::string& name, const std::vector<Packed>& args, int kernarg_size,
                    const std::vector<Packed>& more = {});
Packed metadata(const std::vector<Packed>& kernels);
// An assembled code object with these metadata notes, and descriptors for the kernels "a" and "b".
std::string with_notes(const std::vector<Packed>& notes);

File open_bytes(const std::string& bytes);
// Opens it and reads every kernel.
Error expect_refusal(const std::string& bytes, Errc code = Errc::bad_file);

}  // namespace aqlet::test
