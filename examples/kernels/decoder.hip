// The stand-in for a model. A token's state has 64 numbers, and each layer keeps a row of them for each position.
#define KERNEL extern "C" __attribute__((global)) void

static __attribute__((device)) unsigned item() { return __builtin_amdgcn_workitem_id_x(); }

KERNEL project(unsigned* out, const unsigned* state, unsigned weight, unsigned position) {
  out[item()] = state[item()] * weight + position + item();
}

// One group for each position so far.
KERNEL attend(unsigned* sums, const unsigned* query, const unsigned* keys) {
  const unsigned product = query[item()] * keys[__builtin_amdgcn_workgroup_id_x() * 64 + item()];
  __hip_atomic_fetch_add(&sums[item()], product, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
