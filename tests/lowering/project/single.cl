#include "size.h"

kernel void single(int i) {
  local volatile int words[WORDS];
  words[i] = i;
}
