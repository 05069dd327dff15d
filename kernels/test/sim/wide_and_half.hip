// Accesses of 2 and of 16 bytes, for gfx9.
#include "../../device.h"

using Record = u32 __attribute__((ext_vector_type(4)));

KERNEL load_high_half(u32* word) {
  u32 value = 0xdeadbeef;
  asm volatile("global_load_short_d16_hi %0, %1, off\ns_waitcnt vmcnt(0)" : "+v"(value) : "v"(word) : "memory");
  *word = value;
}

// Some groups publish records whose words are equal, as a scan does with a flag and a value, while all read them.
KERNEL publish(u32* torn, volatile Record* record) {
  for (u32 i = 1; i < 2000; ++i) {
    if (group_id() % 3 == 0) *record = Record{i, i, i, i};
    const Record seen = *record;
    Record scalar;
    asm volatile("s_load_dwordx4 %0, %1, 0 glc\ns_waitcnt lgkmcnt(0)" : "=s"(scalar) : "s"(record));
    if (seen.x != seen.w || scalar.x != scalar.w) atomic_add(torn, 1U);
  }
}
