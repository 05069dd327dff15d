// Arguments of every shape, each written to a word of `out`.
#include "portable/portable.h"

typedef u32 Three __attribute__((ext_vector_type(3)));
struct Pair {
  unsigned char tag;
  u64 value;
};

extern "C" __global__ void arguments(unsigned char a, bool b, unsigned short c, u64* out, Three three, unsigned char d,
                                     Pair pair, u32 e) {
  const u64 values[] = {a, b, c, three.x, three.y, three.z, d, pair.tag, pair.value, e};
  for (u32 i = 0; i < 10; ++i) out[i] = values[i];
}
