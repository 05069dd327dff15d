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

}  // namespace aqlet::lowering
