// What the hosts have said about the code that is loaded: names, metadata and source lines. Only checks and reports
// use it. Thread-safe; whatever is handed out stays valid after its code has been removed.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "abi/record_notes.hpp"
#include "aqlet/file.hpp"
#include "sim/check/code_image.hpp"

namespace aqlet::sim {

struct LoadedKernel {
  KernelInfo info;
  // One entry for each byte of static LDS, set if no variable covers it. Empty without a layout note, or without gaps.
  std::vector<bool> lds_gaps;
  // Where overlaid variables begin their lives. The addresses are as loaded, and the variables are in the layout.
  std::vector<abi::LifeMark> life_marks;
  // The names in `info` point into it.
  std::shared_ptr<const CodeImage> image;
  // What the code object was built for.
  Feature sram_ecc = Feature::any;
};

class LoadedCode {
 public:
  void add(uint64_t load_bias, std::span<const std::byte> image);
  void remove(uint64_t load_bias);

  // Changes with every add() and remove().
  uint64_t generation() const { return generation_.load(std::memory_order_acquire); }
  // By the address of the descriptor; null if it is not known.
  std::shared_ptr<const LoadedKernel> kernel_at(uint64_t address);
  // Null if no code object holds the address.
  std::shared_ptr<const CodeImage> image_at(uint64_t address);

 private:
  struct Object {
    std::shared_ptr<const CodeImage> image;
    // Read when the first kernel is asked for.
    std::optional<CodeObject> metadata = {};
    std::unordered_map<uint64_t, const KernelInfo*> by_descriptor = {};
  };
  using Objects = std::map<uint64_t, Object>;

  Objects::iterator object_at(uint64_t address);

  std::mutex mutex_;
  Objects objects_;
  std::unordered_map<uint64_t, std::shared_ptr<const LoadedKernel>> kernels_;
  std::atomic<uint64_t> generation_ = 1;
};

}  // namespace aqlet::sim
