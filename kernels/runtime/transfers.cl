// The copies and fills of recordings. Any address and size will do: GPUs under amdhsa allow unaligned accesses.

typedef ulong Chunk __attribute__((ext_vector_type(2), aligned(1)));

#define TRANSFER kernel __attribute__((reqd_work_group_size(256, 1, 1))) void

static ulong item_index(void) {
  return (ulong)__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
}

TRANSFER aqlet_copy(global void* destination, global const void* source, ulong size, ulong items) {
  for (ulong at = item_index(); at < size / 16; at += items)
    ((global Chunk*)destination)[at] = ((global const Chunk*)source)[at];
  const ulong tail = size / 16 * 16 + item_index();
  if (tail < size) ((global uchar*)destination)[tail] = ((global const uchar*)source)[tail];
}

// For a pattern whose size divides 16.
TRANSFER aqlet_fill(global void* destination, ulong low, ulong high, ulong size, ulong items) {
  for (ulong at = item_index(); at < size / 16; at += items) ((global Chunk*)destination)[at] = (Chunk)(low, high);
  const ulong tail = size / 16 * 16 + item_index();
  if (tail < size) ((global uchar*)destination)[tail] = (tail % 16 < 8 ? low : high) >> 8 * (tail % 8);
}

TRANSFER aqlet_repeat(global void* destination, global const uchar* pattern, ulong period, ulong size, ulong items) {
  for (ulong at = item_index(); at < size; at += items) ((global uchar*)destination)[at] = pattern[at % period];
}
