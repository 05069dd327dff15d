# Reduces assembly to its functions, direct copies, waits for memory, LDS accesses and barriers.
s/^([a-z_]+):.*/\1:/p
s/.*_load_(lds_.*|.* lds)$/copy/p
s/.*(vmcnt\([0-9]+\)).*/\1/p
s/\s+ds_(read|write).*/\1/p
s/\s+s_barrier.*/barrier/p
