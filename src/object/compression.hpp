// Compressed offload bundles (CCOB), versions 1 to 3, with zlib or zstd.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "object/bytes.hpp"

namespace aqlet::object {

// The sizes of a file's compressed bundles so far. Many small bundles can claim as much memory as one large one.
struct CompressedTotals {
  uint64_t packed = 0, unpacked = 0;
};

// Thread-safe. Throws bad_file or limit_exceeded.
class CompressedBundle {
 public:
  // `bytes` starts at the magic, and may go on past the bundle. Adds the bundle to `totals`.
  CompressedBundle(const Bytes& bytes, CompressedTotals& totals);

  // How much of `bytes` is this bundle.
  uint64_t packed_size() const { return packed_size_; }
  uint64_t unpacked_size() const { return unpacked_size_; }

  // At most `count` bytes from the start: enough to list the entries without unpacking them.
  Bytes head(uint64_t count);
  // All of it, checked against the hash. It is shared for as long as somebody holds it.
  Bytes unpack();
  // Copies the compressed bytes out of a mapped file.
  void detach();

 private:
  uint64_t packed_size_ = 0, unpacked_size_ = 0, hash_ = 0;
  bool is_zstd_ = false;

  std::mutex mutex_;
  Bytes stream_;
  std::weak_ptr<const void> unpacked_;
};

}  // namespace aqlet::object
