// A `local` argument is accessed both directly and through a generic pointer. Each kernel gives 2 for each work-item.

__attribute__((noinline)) static void put(uint* cells, uint i, uint value) { cells[i] = value; }

kernel void by_call(global uint* out, global const uint* in, uint n, local uint* cells) {
  const uint t = __builtin_amdgcn_workitem_id_x();
  cells[t] = 1;
  put(cells, t, 2);
  out[t] = cells[t];
}

kernel void by_volatile(global uint* out, global const uint* in, uint n, local uint* cells) {
  const uint t = __builtin_amdgcn_workitem_id_x(), zero = n >> 24;
  volatile uint* alias = cells;
  cells[t] = 1;
  alias[t + zero] = 2;
  out[t] = cells[t];
}
