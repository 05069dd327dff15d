// The list of cases. Each states its rule and where the rule comes from. Its kernel reports what it observed, and the
// case works out from the rule what that should be, never with aqlet's planner.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::conform {

class Trial;

// How the kernels were built. `any` is the first of the others that the device loads.
enum class Variant : uint8_t { any, v4, v5, v6, generic };
std::string_view to_string(Variant variant);

struct Rule {
  std::string_view text, source;
  // What is most likely wrong with a device that breaks it.
  std::string_view cause;
};

// A case about kernels passes only if one has left a mark. One about the host says nothing of the device.
enum class Tests : uint8_t { kernels, packets, host };

constexpr std::string_view kLlvmGuide = "LLVM, User Guide for AMDGPU Backend";
constexpr std::string_view kHsaRuntime = "HSA runtime interface (hsa.h)";
constexpr std::string_view kRocr = "ROCr, the queue error handler in amd_aql_queue.cpp";
constexpr std::string_view kHipRuntime = "the HIP runtime (ROCclr), rocvirtual.cpp";
constexpr std::string_view kLdsLowering = "LLVM, AMDGPULowerModuleLDSPass.cpp";

struct Case {
  std::string name;
  Rule rule;
  std::function<void(Trial&)> run;
  // A line of kernels/conform/units.txt, or empty for a case with no kernel.
  std::string unit = "main";
  Variant variant = Variant::any;
  // It could hang a real GPU, and runs on one only on request.
  bool hazardous = false;
  // It is about caches, which no simulated GPU has.
  bool needs_hardware_to_prove = false;
  Tests tests = Tests::kernels;
};

class Suite {
 public:
  void add(Case one) { cases_.push_back(std::move(one)); }
  // Once for each variant from `first` to `last`, whose name is appended.
  void add_variants(const Case& one, Variant first = Variant::v4, Variant last = Variant::generic);
  // In a fixed order.
  static std::vector<Case> all();

 private:
  std::vector<Case> cases_;
};

// The rungs that come before the cases, in order.
std::span<const Case> ladder(bool via_hip);
constexpr size_t kRungsWithoutHip = 3;

void add_lds_cases(Suite& suite);
void add_kernarg_cases(Suite& suite);
void add_dispatch_cases(Suite& suite);
void add_queue_cases(Suite& suite);

}  // namespace aqlet::conform
