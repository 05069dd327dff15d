// Waves and launches that share global memory, rightly and wrongly. A comment that starts with @ marks a line that a
// finding has to name.
#include "../../device.h"

// `data` has a word for each work-item, and so has `out`. All start as zeros, as do the four words of `flags`.
#define ENTRY(name) KERNEL name(u32* out, u32* data, u32* flags, u32 n)

constexpr int kAgent = __HIP_MEMORY_SCOPE_AGENT;
// Bits of `n` in the kernels that hand data over.
constexpr u32 kReleases = 1, kAcquires = 2;

// Keeps the compiler from moving accesses, and does nothing else.
DEVICE_INLINE void keep_order() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
DEVICE_INLINE void release_if(u32 n) {
  if (n & kReleases) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  keep_order();
}
DEVICE_INLINE void acquire_if(u32 n) {
  keep_order();
  if (n & kAcquires) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}
template <int Scope = kAgent>
DEVICE_INLINE void set_flag(u32* flag, u32 value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELAXED, Scope);
}
template <int Scope = kAgent>
DEVICE_INLINE void await_flag(u32* flag, u32 least) {
  while (__hip_atomic_load(flag, __ATOMIC_RELAXED, Scope) < least) __builtin_amdgcn_s_sleep(1);
}
DEVICE_INLINE u32 groups() { return grid_size() / block_size(); }

// Races.

// The group `n` writes, and the other reads.
ENTRY(groups_race) {
  if (group_id() == n)
    data[item_id()] = 5;  // @group-write
  else
    out[item_id()] = data[item_id()] + 1;  // @group-read
}

ENTRY(waves_race) {
  data[item_id()] = 5;
  if (n) sync_group();
  keep_order();
  out[item_id()] = data[item_id() ^ 64];
}

ENTRY(stores_differ) { out[item_id()] = group_id() + 1; }

ENTRY(cleared_while_summed) {
  if (global_id() == n) flags[0] = 0;
  sync_group();
  if (item_id() == 1) atomic_add(flags, 1U);
}

// The counter orders nothing, because nobody looks at it.
ENTRY(races_beside_a_counter) {
  data[global_id()] = 5;
  release_if(kReleases);
  atomic_add(flags, 1U);
  acquire_if(kAcquires);
  out[global_id()] = data[(global_id() + block_size()) % grid_size()];
}

// All read, and then the group `n` writes.
ENTRY(overwrites_what_all_read) {
  out[global_id()] = data[item_id() % 2];
  sync_group();
  if (group_id() == n && item_id() == 0) data[0] = 9;
}

// Their look-alikes.

ENTRY(neighbouring_bytes) {
  u8* const mine = reinterpret_cast<u8*>(data) + item_id() * groups() + group_id();
  *mine = global_id();
  keep_order();
  out[global_id()] = mine[n];
}

ENTRY(same_value) {
  data[item_id() % 8] = 7;
  keep_order();
  out[global_id()] = data[item_id() % 8 + n];
}

ENTRY(atomics_only) {
  atomic_add(&data[item_id() % 8], 1U);
  out[global_id()] = atomic_add(&flags[0], 1U) + __hip_atomic_load(&data[0], __ATOMIC_RELAXED, kAgent);
  // As compilers expand the operations that hardware lacks.
  for (u32 seen = flags[1];
       !__hip_atomic_compare_exchange_weak(&flags[1], &seen, seen * 3 + 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED, kAgent);)
    continue;
}

// The first guess is a scalar load, and the loop need not run at all.
ENTRY(keeps_the_largest) {
  const u32 own = (4 - group_id()) * n;
  for (u32 seen = flags[0]; seen < own;)
    if (__hip_atomic_compare_exchange_weak(&flags[0], &seen, own, __ATOMIC_RELAXED, __ATOMIC_RELAXED, kAgent)) break;
}

// A store to other memory lies between the first guess and the compare-and-swap.
ENTRY(pushes_on_a_stack) {
  u32 head = flags[0];
  do data[global_id()] = head;
  while (!__hip_atomic_compare_exchange_weak(&flags[0], &head, global_id() + 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                             kAgent));
}

// Nothing here checks that the value is still true.
ENTRY(takes_a_ticket_in_two_steps) {
  data[global_id()] = flags[0];
  keep_order();
  atomic_add(&flags[0], 1U);
}

// As a lock-free stack reads the link of a node that another wave has taken, and then discards it.
ENTRY(reads_a_reused_link) {
  if (global_id() == n) data[0] = 5;
  out[global_id()] = __hip_atomic_load(&data[0], __ATOMIC_RELAXED, kAgent);
}

template <class Flag>
DEVICE_INLINE void pass_within_group(u32* out, u32* data, Flag* flag) {
  constexpr int kGroup = __HIP_MEMORY_SCOPE_WORKGROUP;
  if (item_id() == 64) {
    data[group_id()] = 5;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    set_flag<kGroup>(flag, 1);
  }
  if (item_id() != 0) return;
  await_flag<kGroup>(flag, 1);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  out[group_id()] = data[group_id()];
}
ENTRY(flag_in_lds) {
  __shared__ u32 flag;
  flag = 0;
  sync_group();
  pass_within_group(out, data, &flag);
}
ENTRY(flag_in_one_group) { pass_within_group(out, data, &data[groups() + group_id()]); }

// Hand-overs, which are right with both fences.

ENTRY(passes_a_flag) {
  if (group_id() == 1) {
    data[item_id()] = 5;  // @flag-write
    release_if(n);
    set_flag(flags, 1);
  } else {
    await_flag(flags, 1);
    acquire_if(n);
    out[item_id()] = data[item_id()];  // @flag-read
  }
}

// Each group reads the word of the group two before it, whose flag it never sees.
ENTRY(relays) {
  u32* const ready = &data[groups()];
  if (group_id() != 0) await_flag(&ready[group_id() - 1], 1);
  acquire_if(n);
  data[group_id()] = (group_id() < 2 ? 0 : data[group_id() - 2 + item_id()]) + 1;
  release_if(n);
  set_flag(&ready[group_id()], 1);
}

DEVICE_INLINE void add_under_lock(u32* total, u32* lock, u32 n) {
  while (__hip_atomic_exchange(lock, 1U, __ATOMIC_RELAXED, kAgent) != 0) __builtin_amdgcn_s_sleep(1);
  acquire_if(n);
  total[item_id()] += 1;
  release_if(n);
  set_flag(lock, 0);
}
ENTRY(locks) { add_under_lock(data, flags, n); }
ENTRY(takes_another_lock) { add_under_lock(data, &flags[group_id() % 2], n); }

// One work-item fences for its whole group, on both sides.
ENTRY(last_group_sums) {
  __shared__ u32 is_last;
  data[global_id()] = 1;
  if (block_size() > 32) sync_group();
  if (item_id() == 0) {
    release_if(n);
    is_last = atomic_add(flags, 1U) == groups() - 1;
    acquire_if(n);
  }
  sync_group();
  if (!is_last) return;
  u32 sum = 0;
  for (u32 group = 0; group < groups(); ++group) sum += data[group * block_size() + item_id()];
  out[item_id()] = sum;
  flags[0] = 0;
}

ENTRY(synchronises_its_grid) {
  for (u32 round = 1; round <= 6; ++round) {
    if (round % 2)
      data[global_id()] = round;
    else
      out[global_id()] += data[(global_id() + block_size()) % grid_size()];
    sync_group();
    if (item_id() == 0) {
      release_if(n);
      atomic_add(flags, 1U);
      await_flag(flags, round * groups());
      acquire_if(n);
    }
    sync_group();
  }
}

// As ROCm's own does it: with a fence before the wait, and none after.
ENTRY(fences_before_its_grid_barrier) {
  data[global_id()] = 1;
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  sync_group();
  if (item_id() == 0) {
    if (atomic_add(flags, 1U) == groups() - 1)
      atomic_add(flags, 0x10000U);
    else
      await_flag(flags, 0x10000);
  }
  sync_group();
  out[global_id()] = data[(global_id() + block_size()) % grid_size()];
}

// Between launches.

KERNEL put(u32* to, u32 value) { to[global_id()] = value; }                    // @put
KERNEL get(u32* to, const u32* from) { to[global_id()] = from[global_id()]; }  // @get
KERNEL count(u32* total) { atomic_add(total, 1U); }

KERNEL put_and_tell(u32* to, u32* flag) {
  to[global_id()] = 5;
  atomic_store(flag, 1U);
}
KERNEL hear_and_get(u32* to, const u32* from, const u32* flag) {
  while (atomic_load(flag) == 0) __builtin_amdgcn_s_sleep(1);
  to[global_id()] = from[global_id()];
}
