// The frame of the two load benchmarks. Each visits every kernel and argument of a code object, and the equal checksums
// show that they read the same things.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>

namespace aqlet::bench {

// Unlike getrusage, this does not count the process that started us.
inline double peak_mebibytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;)
    if (word == "VmHWM:") status >> kibibytes;
  return kibibytes / 1024;
}

// The time leaves out the program's start, which for comgr is mostly the loading of LLVM.
inline int time_reader(int count, char** words, uint64_t (*read)(const char* path)) {
  if (count != 2) return 2;
  const auto start = std::chrono::steady_clock::now();
  const uint64_t checksum = read(words[1]);
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("{\"ms\": %.3f, \"mib\": %.2f, \"checksum\": %lu}\n", elapsed.count(), peak_mebibytes(), checksum);
  return 0;
}

}  // namespace aqlet::bench
