// All that the plugin does differently from one version of LLVM to another. cmake/AqletLlvmMajors.cmake lists them.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/CallingConv.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif
#if LLVM_VERSION_MAJOR >= 23
#include <llvm/TargetParser/AMDGPUTargetParser.h>
#else
#include <llvm/TargetParser/TargetParser.h>
#endif

namespace aqlet::lowering {

// CallingConv::AMDGPU_Gfx_WholeWave, a number that nothing has before 22.
constexpr llvm::CallingConv::ID kWholeWaveGraphics = 124;

// The tag by which a fence names the address spaces that it orders.
constexpr llvm::StringRef kFenceSpaceTag = LLVM_VERSION_MAJOR >= 22 ? "amdgpu-synchronize-as" : "amdgpu-as";

// How many LDS writes with different alias metadata the back end tells apart when it waits for a direct copy.
constexpr size_t kListedLdsWrites = LLVM_VERSION_MAJOR >= 22 ? 65535 : 8;

// Whether the back end makes a release fence for the work-group wait for direct copies.
constexpr bool kReleaseAwaitsCopies = LLVM_VERSION_MAJOR >= 22;

// Whether alias analysis calls a `local` argument and a generic pointer that was made from it disjoint.
constexpr bool kMisjudgesLocalArguments = LLVM_VERSION_MAJOR < 20;

}  // namespace aqlet::lowering
