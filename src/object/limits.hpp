// What the reader accepts. Each limit is far above what shipped ROCm libraries need; docs/files.md lists them.
#pragma once

#include <cstdint>
#include <string_view>

#include "abi/descriptor.hpp"
#include "object/errors.hpp"

namespace aqlet::object {

struct Limit {
  std::string_view what;
  uint64_t most;
  std::string_view remedy;

  // `offset` is where the file states the amount.
  void check(uint64_t amount, uint64_t offset) const {
    if (amount > most) [[unlikely]]
      throw make_error(Errc::limit_exceeded,
                       "{what} is {amount} at offset {offset}, and the limit is {limit}; {remedy}",
                       {{"what", what}, {"amount", amount}, {"offset", offset}, {"limit", most}, {"remedy", remedy}});
  }
};

constexpr std::string_view kSplit = "if the file is not damaged, split it into smaller ones";
constexpr std::string_view kRebuild = "no compiler writes this, so copy or build the file again";
constexpr std::string_view kUseBuffer = "if the file is not damaged, pass the data in a buffer";

constexpr Limit kPipedBytes{"the size of piped input", 256 << 20, "save it to a file and open that"};
constexpr Limit kUnpackedBytes{"the size of a decompressed bundle", uint64_t{8} << 30, kSplit};
// It holds for a file's bundles together. A few small ones are exempt, since padding alone can compress that well.
constexpr Limit kCompressionRatio{"the compression ratio of more than 64 MiB of bundles", 1000,
                                  "if the file is not damaged, build it without --offload-compress"};
constexpr uint64_t kAnyRatioBytes = 64 << 20;
constexpr Limit kBundleEntries{"the number of entries in a bundle", 4096, kSplit};
constexpr Limit kCodeObjects{"the number of code objects in a file", 1 << 17, kSplit};
constexpr Limit kTargets{"the number of different targets in a file", 256, kSplit};
constexpr Limit kLoadedBytes{"the loaded size of a code object", uint64_t{64} << 30, kUseBuffer};
constexpr Limit kNesting{"the depth of nesting", 64, kRebuild};
constexpr Limit kKernels{"the number of kernels in a code object", 1 << 20, kSplit};
constexpr Limit kArguments{"the number of arguments of a kernel", 8192, kUseBuffer};
constexpr Limit kKernargBytes{"the size of a kernarg segment", abi::kMaxKernargBytes, kUseBuffer};
constexpr Limit kKernargAlignment{"the alignment of a kernarg segment", 4096, kUseBuffer};
constexpr Limit kTritonJsonBytes{"the size of a Triton .json file", 1 << 20, "open the NAME.json of Triton's cache"};
constexpr Limit kTtirBytes{"the size of a .ttir file", 16 << 20, "remove it, or keep only the kernel's signature"};

}  // namespace aqlet::object
