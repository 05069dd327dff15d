// The entry point: names the passes for opt, and puts them into the pipelines of clang and lld.
#include <llvm-c/Core.h>
#include <llvm/Passes/PassBuilder.h>

#include <functional>
#include <memory>

#include "lowering/passes.hpp"
#include "lowering/shield.hpp"
#include "lowering/versions.hpp"

// A compiler that was linked statically may lack it.
#pragma weak LLVMGetVersion

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr char kLowerLds[] = "aqlet-lower-lds";
constexpr char kLowerKernargs[] = "aqlet-lower-kernargs";
constexpr char kShieldArguments[] = "aqlet-shield-arguments";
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

// Accepts NAME and NAME<PARAMETERS>. The pass reads its parameters itself, together with those of each kernel.
template <const char* Name, class Action>
bool add_requested(StringRef text, ModulePassManager& passes, Action action) {
  if (!PassBuilder::checkParametrizedPassName(text, Name)) return false;
  const auto as_text = [](StringRef inner) -> Expected<std::string> { return inner.str(); };
  const std::string parameters = cantFail(PassBuilder::parsePassParameters(as_text, text, Name));
  passes.addPass(NamedPass<Name>([=](Module& module) { action(module, Stage::request, parameters); }));
  return true;
}

bool parse_pass(StringRef text, ModulePassManager& passes, ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
  if (text != kVerifyLds)
    return add_requested<kLowerLds>(text, passes, lower_lds) ||
           add_requested<kLowerKernargs>(text, passes, lower_kernargs);
  passes.addPass(NamedPass<kVerifyLds>(verify_lds));
  return true;
}

void add_to_compiler(PassBuilder& builder) {
  if (kMisjudgesLocalArguments)
    builder.registerPipelineStartEPCallback([](ModulePassManager& passes, auto...) {
      passes.addPass(NamedPass<kShieldArguments>(shield_local_arguments));
    });
  // By now the module is inlined, and the target has added the attributes that lowering may have to take back.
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

// Versions that share the plugin interface load each other's plugins, which then crash or worse.
void check_version() {
  unsigned major = LLVM_VERSION_MAJOR;
  if (LLVMGetVersion) LLVMGetVersion(&major, nullptr, nullptr);
  if (major != LLVM_VERSION_MAJOR)
    report_fatal_error("aqlet: this plugin is for LLVM " + Twine(LLVM_VERSION_MAJOR) + ", and LLVM " + Twine(major) +
                           " has loaded it; use aqlet-lower-" + Twine(major) + ".so",
                       false);
}

void register_passes(PassBuilder& builder) {
  check_version();
  builder.registerPipelineParsingCallback(parse_pass);
  add_to_compiler(builder);
  add_to_linker(builder);
}

}  // namespace
}  // namespace aqlet::lowering

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "aqlet-lower", LLVM_VERSION_STRING, aqlet::lowering::register_passes};
}
