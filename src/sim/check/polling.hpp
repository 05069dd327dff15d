// Tells atomic loads from ordinary ones.
//
// In machine code, an atomic load from LDS is an ordinary load, and a work-group fence is at most a wait. What gives it
// away is what the wave does with the value. So the first time a load runs, copies of the wave run ahead with made-up
// values for it and with no power to write. If one of them keeps coming back to the same address, the load is a poll.
// If the next thing that one does is an atomic operation there, the load is the start of a compare-and-swap loop.
// Writes elsewhere may come first, as in a push on a lock-free stack, if that operation itself compares.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "sim/exec/interpreter.hpp"
#include "sim/isa/observer.hpp"

namespace aqlet::sim {

enum class Role : uint8_t { ordinary, poll, prepares_atomic };

// A load in the code. An instruction with two addresses has two steps at one pc.
struct LoadSite {
  struct Hash {
    size_t operator()(const LoadSite& site) const { return site.pc / 4 + address_of(site.step) / 16; }
  };
  friend bool operator==(const LoadSite&, const LoadSite&) = default;

  uint64_t pc = 0;
  const Instruction* step = nullptr;
};

// Thread-safe. It rehearses each load once, until code is loaded or removed.
class PollDetector {
 public:
  // For a load from LDS or global memory that the wave is about to make. Only `lanes` run ahead.
  Role role_of(const Wave& wave, const Instruction& instruction, const Access& access, const CodeContext& code,
               LaneMask lanes = ~LaneMask{0});

 private:
  Role run_ahead(Interpreter& interpreter, const Wave& wave, const Access& access, const CodeContext& code,
                 LaneMask lanes, uint64_t made_up);

  std::mutex mutex_;
  std::unordered_map<LoadSite, Role, LoadSite::Hash> verdicts_;
  uint64_t generation_ = 0;
  std::unique_ptr<Wave> copy_;
  std::vector<Row> scratch_;
};

// A detector's recent verdicts, without its lock. One thread at a time uses it.
class PollCache {
 public:
  explicit PollCache(PollDetector& detector) : detector_(detector) {}

  // For any access to LDS or global memory that the wave is about to make.
  Role role_of(const Wave& wave, const Instruction& instruction, const Access& access, const CodeContext& code) {
    const bool is_candidate = instruction.dst && instruction.dst.reg < kFirstStaging && access.bytes <= 8;
    if (!is_candidate) return Role::ordinary;
    const LoadSite site{wave.pc, &instruction};
    Recent& recent = recent_[LoadSite::Hash()(site) % recent_.size()];
    if (recent.site != site || recent.generation != code.generation)
      recent = {site, code.generation, detector_.role_of(wave, instruction, access, code)};
    return recent.role;
  }

 private:
  struct Recent {
    LoadSite site;
    uint64_t generation = 0;
    Role role = Role::ordinary;
  };

  PollDetector& detector_;
  std::array<Recent, 512> recent_;
};

}  // namespace aqlet::sim
