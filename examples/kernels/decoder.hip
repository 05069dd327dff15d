// The stand-in for a model: many small layers, and a step that looks at the whole history.
#define KERNEL extern "C" __attribute__((global)) void

KERNEL layer(unsigned* state, unsigned weight, unsigned position) {
  const unsigned i = __builtin_amdgcn_workitem_id_x();
  state[i] = state[i] * weight + position + i;
}

// One group for each position so far.
KERNEL attend(unsigned* history, const unsigned* state) {
  history[__builtin_amdgcn_workgroup_id_x()] += state[0] % 1000;
}
