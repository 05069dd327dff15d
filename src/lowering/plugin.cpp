// The entry point: names the passes for opt, and puts them into the pipelines of clang and lld.
#include <llvm/Config/llvm-config.h>
#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <functional>
#include <memory>

#include "lowering/passes.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr char kLowerLds[] = "aqlet-lower-lds";
constexpr char kLowerKernargs[] = "aqlet-lower-kernargs";
constexpr char kVerifyLds[] = "aqlet-verify-lds";

template <const char* Name>
struct NamedPass : PassInfoMixin<NamedPass<Name>> {
  explicit NamedPass(std::function<void(Module&)> action) : action_(std::move(action)) {}

  static StringRef name() { return Name; }
  // It runs at -O0 too.
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module& module, ModuleAnalysisManager& /*analyses*/) {
    action_(module);
    return targets_amdhsa(module) && Name != kVerifyLds ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

 private:
  std::function<void(Module&)> action_;
};

// Accepts NAME and NAME<PARAMETERS>.
std::optional<std::string> parameters_for(StringRef text, StringRef name) {
  if (!text.consume_front(name)) return std::nullopt;
  if (!text.empty() && !(text.consume_front("<") && text.consume_back(">"))) return std::nullopt;
  return text.str();
}

bool parse_pass(StringRef text, ModulePassManager& passes, ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
  if (const auto for_lds = parameters_for(text, kLowerLds))
    passes.addPass(NamedPass<kLowerLds>([=](Module& module) { lower_lds(module, Stage::request, *for_lds); }));
  else if (const auto for_kernargs = parameters_for(text, kLowerKernargs))
    passes.addPass(
        NamedPass<kLowerKernargs>([=](Module& module) { lower_kernargs(module, Stage::request, *for_kernargs); }));
  else if (text == kVerifyLds)
    passes.addPass(NamedPass<kVerifyLds>(verify_lds));
  else
    return false;
  return true;
}

// By now the module is inlined, and the target has added the attributes that lowering may have to take back.
void add_to_compiler(PassBuilder& builder) {
  builder.registerOptimizerLastEPCallback([](ModulePassManager& passes, auto...) {
    passes.addPass(NamedPass<kLowerLds>([](Module& module) { lower_lds(module, Stage::compile, ""); }));
    passes.addPass(NamedPass<kLowerKernargs>([](Module& module) { lower_kernargs(module, Stage::compile, ""); }));
  });
}

// In the linker, LLVM's own LDS pass comes just before the last point where a plugin can run, so it is held back. It
// gets its turn afterwards if we leave the module, which has to be lowered before it is split for code generation.
void add_to_linker(PassBuilder& builder) {
  const auto held_back = std::make_shared<bool>(false);
  if (PassInstrumentationCallbacks* callbacks = builder.getPassInstrumentationCallbacks())
    callbacks->registerShouldRunOptionalPassCallback([=](StringRef pass, const Any& /*unit*/) {
      return !(*held_back && pass.ends_with("AMDGPULowerModuleLDSPass"));
    });

  builder.registerFullLinkTimeOptimizationLastEPCallback([=, &builder](ModulePassManager& passes, auto...) {
    *held_back = true;
    passes.addPass(NamedPass<kLowerLds>([=](Module& module) { *held_back = lower_lds(module, Stage::link, ""); }));
    // Other targets have no such pass.
    consumeError(builder.parsePassPipeline(passes, "amdgpu-lower-module-lds"));
    passes.addPass(NamedPass<kLowerKernargs>([](Module& module) { lower_kernargs(module, Stage::link, ""); }));
  });
}

void register_passes(PassBuilder& builder) {
  builder.registerPipelineParsingCallback(parse_pass);
  add_to_compiler(builder);
  add_to_linker(builder);
}

}  // namespace
}  // namespace aqlet::lowering

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "aqlet-lower", AQLET_VERSION, aqlet::lowering::register_passes};
}
