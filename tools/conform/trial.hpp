// What a case has to work with: the device, its kernels, and outputs that start poisoned. For one thread.
#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "conform/journal.hpp"
#include "conform/kernels.hpp"

namespace aqlet::conform {

// One process's hold on the device, which lasts for as long as its cases pass.
struct Bench {
  Device device;
  bool via_hip;
  const KernelSource& kernels;
  // The ladder has shown that the device runs kernels at all.
  bool runs_kernels;
  // Says what a crash in the rest of this case would mean.
  std::function<void(const Failure&)> announce = {};
  // A module, or why there is none.
  std::map<std::pair<std::string, Variant>, std::variant<Module, Skip>> modules = {};
};

// Words that hold kPoison until a kernel writes them. A kernel that counts adds to that.
struct Output {
  Buffer<uint32_t> buffer;
  size_t number;

  uint32_t* at(size_t word) const { return buffer.data() + word; }
};

class Trial {
 public:
  Trial(Bench& bench, Journal& journal, const Case& current, uint64_t seed);

  const Device& device() const { return bench_.device; }
  bool via_hip() const { return bench_.via_hip; }
  Journal& journal() const { return journal_; }
  // Of the code object.
  unsigned version() const { return variant_ == Variant::v4 ? 4 : variant_ == Variant::v5 ? 5 : 6; }
  const Module& module() const { return module_.value(); }
  Kernel kernel(const std::string& name) const { return module().kernel(name); }
  std::string processor() const;

  // The same for the same seed and case, whichever other cases run.
  uint64_t random(uint64_t least, uint64_t most) { return least + random_() % (most - least + 1); }
  uint64_t random() { return random_(); }

  Output output(size_t words);
  Output host_output(size_t words);
  // Waits for all work, and fails unless a kernel has changed the output. Only this proves that the device ran one.
  Words read(const Output& output);
  bool has_proof() const { return has_proof_; }

  // The one that launch() uses, unless that goes through HIP.
  const Queue& queue();
  // Through our queue, or through HIP with none of our checks.
  PacketId launch(const std::string& name, const Launch& launch, const std::vector<Arg>& args);
  // Launches with an output of `words` words as the first argument, and reads it.
  Words observe(const std::string& name, const Launch& launch, size_t words, std::vector<Arg> args = {});
  void expect_refusal(const std::string& name, const Launch& launch, std::vector<Arg> args, std::string_view what);

  // For cases about the queue itself, which are skipped through HIP.
  Queue make_queue(QueueOptions options = {});
  PacketId launch(const Queue& queue, const std::string& name, const Launch& launch, const std::vector<Arg>& args);
  // Any 64 bytes. `kernel` is the name of a dispatch's kernel.
  PacketId submit(const Queue& queue, const abi::PacketSlot& packet, const std::string& kernel = {});
  void wait(const Queue& queue);

 private:
  Module find_module(const std::string& unit, Variant variant);
  PacketId note(const Queue& queue, uint64_t index, const abi::PacketSlot& packet, const std::string& kernel);
  [[noreturn]] void fail_unmarked(size_t words);

  // An output that has been read, and the packet that wrote it.
  struct Earlier {
    Output output;
    Words words;
    std::optional<PacketId> packet;
  };

  Bench& bench_;
  Journal& journal_;
  Variant variant_;
  std::optional<Module> module_;
  std::mt19937_64 random_;
  std::optional<Queue> queue_;
  std::vector<Memory> kept_;
  std::map<size_t, Earlier> earlier_;
  uint64_t hip_launches_ = 0;
  bool has_proof_ = false;
};

constexpr const char* kStaleArguments = "a dispatch gets the arguments of an earlier one";

// `size` bytes of an output, from its byte `offset`.
uint64_t bytes_at(const Words& words, size_t offset, size_t size);
// What a kernel has left in two words with an atomic minimum, if anything.
std::optional<uint64_t> minimum_at(const Words& words, size_t word);

}  // namespace aqlet::conform
