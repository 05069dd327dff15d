__attribute__((device)) void callee(int i);

extern "C" __attribute__((global)) void caller(int i) { callee(i); }
