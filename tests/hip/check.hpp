// For the HIP programs of these tests, which the HIP compiler builds without GoogleTest.
#pragma once

#include <hip/hip_runtime.h>

#include <aqlet/error.hpp>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#define CHECK(condition)                                                           \
  do {                                                                             \
    if (condition) break;                                                          \
    std::fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
    std::_Exit(10);                                                                \
  } while (false)
#define HIP_OK(call) CHECK((call) == hipSuccess)

using Scenarios = std::map<std::string, void (*)()>;

inline char** g_words;

// Usage: PROGRAM SCENARIO,SCENARIO... [ARGUMENT]...
inline int run_scenarios(const Scenarios& scenarios, int count, char** words) {
  CHECK(count > 1);
  g_words = words + 2;
  for (std::string rest = std::string(words[1]) + ","; !rest.empty(); rest.erase(0, rest.find(',') + 1)) {
    const std::string name = rest.substr(0, rest.find(','));
    scenarios.at(name)();
    std::printf("%s: ok\n", name.c_str());
    std::fflush(stdout);
  }
  return 0;
}

template <class T>
T* device_array(size_t count) {
  T* memory = nullptr;
  HIP_OK(hipMalloc(&memory, count * sizeof(T)));
  HIP_OK(hipMemset(memory, 0, count * sizeof(T)));
  HIP_OK(hipDeviceSynchronize());
  return memory;
}

template <class T>
T fetch(const T* on_device) {
  T value;
  HIP_OK(hipMemcpy(&value, on_device, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

inline hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  HIP_OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

inline int* pinned_flag() {
  int* flag = nullptr;
  HIP_OK(hipHostMalloc(&flag, sizeof(int)));
  *flag = 0;
  return flag;
}

inline int hip_major() {
  int version = 0;
  HIP_OK(hipRuntimeGetVersion(&version));
  return version / 10'000'000;
}

template <class Action>
aqlet::Error error_of(Action&& action) {
  try {
    action();
  } catch (const aqlet::Error& error) {
    return error;
  }
  CHECK(!"an error was thrown");
}
