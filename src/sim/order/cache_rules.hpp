// What each generation's cache bits and cache instructions mean at agent scope, as LLVM's SIMemoryLegalizer uses them.
#pragma once

#include <bitset>

#include "abi/architectures.hpp"
#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// The caches that may hold an old copy of what another compute unit has stored. Only RDNA 2 and 3 invalidate the two
// apart.
constexpr size_t kPrivateCaches = 2;
using Caches = std::bitset<kPrivateCaches>;

class CacheRules {
 public:
  explicit CacheRules(abi::CacheModel model = {}) : model_(model) {}

  // Otherwise an atomic store is an ordinary one.
  bool marks_stores() const { return model_ == scope_bits || model_ == scope_field; }

  // Volatile accesses look the same. Nontemporal ones have `glc` as well as `slc` on gfx9.
  bool is_atomic(const MemoryOp& op) const {
    const CachePolicy& policy = op.policy;
    if (model_ == scope_field) return policy.scope != 0;
    if (model_ == scope_bits) return policy.glc || policy.scc;
    return op.action == MemoryOp::Action::load && policy.glc && !policy.slc;
  }

  // Whether the access goes to memory that all compute units share. A scalar load has no scope bits.
  bool bypasses(const MemoryOp& op, bool is_scalar) const {
    if (op.action == MemoryOp::Action::atomic) return true;
    if (model_ == scope_field) return op.policy.scope >= kDeviceScope;
    return model_ == scope_bits && !is_scalar ? op.policy.scc : op.policy.glc;
  }

  // gfx942 and gfx950 have an L2 on each die. Elsewhere stores go through to the only one.
  bool lingers(const MemoryOp& op) const {
    return model_ == scope_bits && op.action == MemoryOp::Action::store && !op.policy.scc;
  }
  bool writes_back(const MemoryOp& op) const { return op.cache_action == CacheAction::write_back && op.policy.scc; }

  Caches invalidated_by(const MemoryOp& op) const {
    const Caches all = ~Caches();
    switch (op.cache_action) {
      case CacheAction::invalidate_gl0: return 1;
      case CacheAction::invalidate_gl1: return 2;
      case CacheAction::invalidate_l1:
      case CacheAction::invalidate_scalar: return all;
      case CacheAction::invalidate:
      case CacheAction::write_back_and_invalidate: return op.policy.scc || op.policy.scope >= kDeviceScope ? all : 0;
      default: return 0;
    }
  }

  // For advice.
  std::string_view invalidation() const {
    if (model_ == gl0_gl1) return "`buffer_gl1_inv` and `buffer_gl0_inv`";
    return model_ == l1           ? "`buffer_wbinvl1_vol`"
           : model_ == scope_bits ? "`buffer_inv sc1`"
                                  : "`global_inv scope:SCOPE_DEV`";
  }

 private:
  using enum abi::CacheModel;
  static constexpr uint8_t kDeviceScope = 2;

  abi::CacheModel model_;
};

}  // namespace aqlet::sim
