// What the reader accepts. Each limit is far above what shipped ROCm libraries need; docs/files.md lists them.
#pragma once

#include <cstdint>
#include <string_view>

#include "abi/error.hpp"

namespace aqlet::object {

struct Limit {
  std::string_view what;
  uint64_t most;

  // `offset` is where the file states the amount.
  void check(uint64_t amount, uint64_t offset) const {
    if (amount > most) [[unlikely]]
      throw abi::error(Errc::limit_exceeded,
                       "{what} is {amount} at offset {offset}, and the limit is {limit}; if the file is not damaged, "
                       "split it into smaller ones",
                       {{"what", what}, {"amount", amount}, {"offset", offset}, {"limit", most}});
  }
};

constexpr Limit kUnpackedBytes{"the size of a decompressed bundle", uint64_t{8} << 30};
// Small bundles are exempt, since padding alone can compress that well.
constexpr Limit kCompressionRatio{"the compression ratio of a bundle of more than 64 MiB", 1000};
constexpr uint64_t kAnyRatioBytes = 64 << 20;
constexpr Limit kBundleEntries{"the number of entries in a bundle", 4096};
constexpr Limit kLoadedBytes{"the loaded size of a code object", uint64_t{64} << 30};
constexpr Limit kNesting{"the depth of nesting", 64};
constexpr Limit kKernels{"the number of kernels in a code object", 1 << 20};
constexpr Limit kArguments{"the number of arguments of a kernel", 8192};
constexpr Limit kKernargBytes{"the size of a kernarg segment", 256 << 10};
constexpr Limit kKernargAlignment{"the alignment of a kernarg segment", 4096};
constexpr Limit kSideFileBytes{"the size of a Triton side file", 16 << 20};

}  // namespace aqlet::object
