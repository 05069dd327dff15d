#include "size.h"

__attribute__((device, noinline)) void callee(int i) {
  __attribute__((shared)) volatile int words[WORDS];
  words[i] = i;
}
