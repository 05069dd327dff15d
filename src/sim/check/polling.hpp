// Tells atomic loads from ordinary ones. It belongs to one thread.
//
// In machine code, an atomic load from LDS is an ordinary load, and a work-group fence is at most a wait. What gives it
// away is what the wave does with the value. So the first time a load runs, copies of the wave run ahead with made-up
// values for it and with no power to write. If one of them keeps coming back to the same address, the load is a poll.
// If the next thing that one does is an atomic operation there, the load is the start of a compare-and-swap loop.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/exec/interpreter.hpp"
#include "sim/isa/observer.hpp"

namespace aqlet::sim {

enum class Role : uint8_t { ordinary, poll, prepares_atomic };

class PollDetector {
 public:
  // For an access to LDS or global memory that the wave is about to make.
  Role role_of(const Wave& wave, const Instruction& instruction, const Access& access, const CodeContext& code) {
    const bool is_candidate = instruction.dst && instruction.dst.reg < kFirstStaging && access.bytes <= 8;
    if (!is_candidate) return Role::ordinary;
    const Site site{wave.pc, &instruction};
    Recent& recent = recent_[Hash()(site) % recent_.size()];
    if (recent.site != site || recent.generation != code.generation)
      recent = {site, code.generation, look_up(wave, instruction, access, code)};
    return recent.role;
  }

 private:
  // An instruction with two addresses has two steps at one pc.
  using Site = std::pair<uint64_t, const Instruction*>;
  struct Hash {
    size_t operator()(const Site& site) const { return site.first / 4 + address_of(site.second) / 16; }
  };
  struct Recent {
    Site site;
    uint64_t generation;
    Role role;
  };

  Role look_up(const Wave& wave, const Instruction& instruction, const Access& access, const CodeContext& code);
  Role run_ahead(const Wave& wave, const Access& access, const CodeContext& code, uint64_t made_up);

  std::unordered_map<Site, Role, Hash> verdicts_;
  uint64_t generation_ = 0;
  std::array<Recent, 512> recent_{};
  Interpreter interpreter_;
  std::unique_ptr<Wave> copy_;
  std::vector<Row> scratch_;
};

}  // namespace aqlet::sim
