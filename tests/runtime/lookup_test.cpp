// Finding kernels and variables in modules, and what a module needs from its file and its loader.
#include <fmt/format.h>

#include "aqlet.h"
#include "harness/rocm.hpp"
#include "on_device.hpp"
#include "samples.hpp"

namespace aqlet::test {
namespace {

// One translation unit of a library, whose number is UNIT.
constexpr std::string_view kUnit = R"(#include "device.h"
    inline __device__ __attribute__((used)) u32 setting = UNIT;
    static __device__ __attribute__((used)) u32 counter = 10 + UNIT;
    static __global__ void own(u32* out) { *out = 100 + UNIT; }
    template <int N> __global__ void shared(u32* out) { *out = N; }
    template __global__ void shared<5>(u32*);
    KERNEL NAME(u32* out) { *out = setting + counter++; }
    void* kept() { return reinterpret_cast<void*>(own); })";

class Lookups : public OnDevice {
 protected:
  std::string unit(const std::string& name, int number) const {
    const std::string& target = device_.info().target.processor;
    const Words flags = {"-DNAME=" + name, fmt::format("-DUNIT={}", number)};
    // The padding makes a file of two units large enough to be mapped.
    return bundle({{"host-", std::string(600 << 10, 'x')},
                   {target, read_file(compile_text(kUnit, ".hip", {.target = target, .flags = flags}))}});
  }
  Module library() const { return device_.load(open_bytes(unit("first", 1) + unit("second", 2))); }
  Module from_text(std::string_view text, std::string_view extension) const {
    return load(device_, cached_file(text, extension));
  }

  uint32_t result_of(const Kernel& kernel) const {
    queue_.launch(kernel, kOne, out_);
    return out_.download()[0];
  }
  static std::vector<uint32_t> words_of(const Memory& memory) { return Buffer<uint32_t>(memory).download(); }
};

TEST_F(Lookups, AStaticKernelOfTwoUnitsIsRefusedWithNamesThatPickOne) {
  const Module module = library();
  for (const char* name : {"own", "_ZL3ownPj", "_ZL3ownPj.kd"}) {
    const Error error = expect_error(Errc::no_such_kernel, [&] { module.kernel(name); });
    EXPECT_EQ(error.number("count"), 2);
    EXPECT_THAT(error.what(), AllOf(HasSubstr("_ZL3ownPj@0"), HasSubstr("_ZL3ownPj@1")));
  }
  EXPECT_EQ(result_of(module.kernel("_ZL3ownPj@0")), 101);
  EXPECT_EQ(result_of(module.kernel("own@1")), 102);
  expect_error(Errc::no_such_kernel, [&] { module.kernel("own@2"); });
  EXPECT_EQ(result_of(module.kernel("shared<5>")), 5) << "copies of a template are one kernel";
}

TEST_F(Lookups, AVariableOfTwoUnitsIsRefusedAndEachKernelHasItsOwn) {
  const Module module = library();
  for (const char* name : {"setting", "counter"})
    EXPECT_EQ(expect_error(Errc::no_such_symbol, [&] { module.global(name); }).number("count"), 2);
  const Kernel first = module.kernel("first"), second = module.kernel("second");
  Buffer<uint32_t>(second.global("setting")).upload(std::array{700U});
  EXPECT_EQ(result_of(first), 12);
  EXPECT_EQ(result_of(second), 712);
  EXPECT_THAT(words_of(module.global("counter@1")), ElementsAre(13));
  EXPECT_THAT(words_of(module.kernel("shared<5>@1").global("setting")), ElementsAre(700));
  EXPECT_THAT(words_of(library().kernel("second").global("counter")), ElementsAre(12)) << "it keeps its module";
}

TEST_F(Lookups, CHasAKernelsVariablesToo) {
  aqlet_device* device = nullptr;
  aqlet_module* module = nullptr;
  aqlet_kernel* second = nullptr;
  aqlet_buffer *counter = nullptr, *absent = nullptr;
  uint32_t value = 0;
  ASSERT_EQ(aqlet_device_open(device_name().c_str(), nullptr, &device), AQLET_OK);
  aqlet_module_load_path(device, cached_file(unit("first", 1) + unit("second", 2), ".bin").c_str(), &module);
  aqlet_module_kernel(module, "second", &second);
  EXPECT_EQ(aqlet_kernel_global(second, "counter", &counter), AQLET_OK);
  EXPECT_EQ(aqlet_kernel_global(second, "absent", &absent), AQLET_ERROR_NO_SUCH_SYMBOL);
  aqlet_buffer_read(counter, 0, &value, sizeof value);
  EXPECT_EQ(value, 12);
  aqlet_buffer_release(counter);
  aqlet_kernel_release(second);
  aqlet_module_release(module);
  aqlet_device_release(device);
}

TEST_F(Lookups, RelocatableCodeHasTheNamesOfItsSource) {
  const std::string& target = device_.info().target.processor;
  const auto bitcode = [&](std::string_view text, const char* id) {
    return compile_text(text, ".hip", {.target = target, .flags = {"-fgpu-rdc", "-emit-llvm", "-c", id}});
  };
  const Path a = bitcode(R"(#include "device.h"
      static __device__ u32 only = 3, twice = 4;
      namespace { __global__ void lone(u32* out) { *out = 7; } }
      void* kept(int i) { return i == 0 ? reinterpret_cast<void*>(lone) : i == 1 ? &only : &twice; })",
                         "-cuid=a");
  const Path b = bitcode(R"(#include "device.h"
      static __device__ u32 twice = 50;
      void* held() { return &twice; })",
                         "-cuid=b");
  const Module module = device_.load(cached_output({"ld.lld-22", "-shared", "-plugin-opt=mcpu=" + target, a, b}, {}));
  ASSERT_THAT(module.kernel("lone").info().name, HasSubstr(".intern."));
  EXPECT_EQ(result_of(module.kernel("lone(unsigned int*)")), 7);
  EXPECT_THAT(words_of(module.global("only")), ElementsAre(3));

  const Error error = expect_error(Errc::no_such_symbol, [&] { module.global("twice"); });
  EXPECT_EQ(error.number("count"), 2);
  const std::string_view candidates = error.text("nearest");
  EXPECT_THAT(words_of(module.global(candidates.substr(0, candidates.find(' ')))), ElementsAre(testing::AnyOf(4, 50)));
}

TEST_F(Lookups, AManagedVariableStartsWithItsValueAndIsWhatTheKernelUses) {
  const Module module = from_text(R"(#include "device.h"
      __attribute__((managed)) u32 budget[4] = {11, 22, 33, 44}, spent;
      KERNEL spend(u32* out) { *out = budget[1]--, spent += 2; })",
                                  ".hip");
  EXPECT_EQ(result_of(module.kernel("spend")), 22);
  EXPECT_THAT(words_of(module.global("budget")), ElementsAre(11, 21, 33, 44));
  EXPECT_THAT(words_of(module.global("spent")), ElementsAre(2));
}

TEST_F(Lookups, TheHandleForDeviceEnqueueIsFilledIn) {
  const Module module = from_text(R"(
      int __enqueue_kernel_basic(queue_t queue, int flags, ndrange_t range, void* handle, void* block) {
        constant uint* const descriptor = *(constant uint* volatile*)handle;
        return descriptor[2];
      }
      kernel void parent(global int* out) {
        queue_t queue = 0;
        ndrange_t range;
        *out = enqueue_kernel(queue, 0, range, ^{ *out = 1; });
      })",
                                  ".cl");
  EXPECT_EQ(result_of(module.kernel("parent")), module.kernel("__parent_block_invoke_kernel").info().kernarg_size);
}

TEST_F(Lookups, AVariableThatNothingDefinesIsNamed) {
  const Path source = cached_file(R"(extern global int elsewhere __attribute__((visibility("default")));
      kernel void k(global int* out) { *out = elsewhere; })",
                                  ".cl");
  EXPECT_EQ(expect_error(Errc::bad_file, [&] { load(device_, source, {.flags = {"-Wl,-z,undefs"}}); }).text("symbol"),
            "elsewhere");
}

TEST_F(Lookups, AModuleOutlivesWhatHappensToItsFile) {
  const TempDir dir;
  const std::string first = unit("first", 1), second = unit("second", 2), filler(1 << 20, '\0');
  const std::string bare = read_file(compile("test/runtime.hip", {.target = device_.info().target.processor}));
  for (const bool truncates : {true, false}) {
    const auto load_and_spoil = [&](const std::string& bytes) {
      write_file(dir / "code", bytes);
      Module module = device_.load(dir / "code");
      write_file(dir / "code", truncates ? "" : std::string(bytes.size(), '?'));
      return module;
    };
    for (const std::string& bytes : {first + second, compressed(first, 3) + filler + compressed(second, 3)}) {
      const Module module = load_and_spoil(bytes);
      EXPECT_EQ(result_of(module.kernel("second")), 14);
      EXPECT_THAT(words_of(module.kernel("first").global("counter")), ElementsAre(11));
    }
    for (const std::string& bytes : {bare, bare + filler}) {
      const Module module = load_and_spoil(bytes);
      EXPECT_EQ(module.kernel("scale").info().symbol, "scale.kd");
      EXPECT_THAT(words_of(module.global("counter")), ElementsAre(5));
    }
  }
}

TEST_F(Lookups, ATritonKernelRunsByTheNameOfItsCodeObject) {
  const std::string& target = device_.info().target.processor;
  const TempDir dir;
  const Device device = target == "gfx942" || target == "gfx1100" ? device_ : Device::open("sim:gfx942");
  const Path code = triton_sample(device.info().target.processor, "rms", dir.path()).replace_extension(".hsaco");
  constexpr uint16_t kHalfOne = 0x3c00;
  const auto ones = device.upload(std::vector<uint16_t>(1024, kHalfOne));
  const auto result = device.zeros<uint16_t>(1024);
  device.queue().launch(device.load(code).kernel("rms"), {.groups = 1}, ones, ones, result, 1024, 0.0F);
  EXPECT_THAT(result.download(), Each(kHalfOne));
}

TEST_F(Lookups, ALargeFrameBehindAPointerFitsTheDefaultStack) {
  const Module module = from_text(R"(#include "device.h"
      __device__ __noinline__ u32 deep(u32 at) {
        volatile u32 frame[400];
        for (u32 i = 0; i < 400; ++i) frame[i] = i;
        return frame[at];
      }
      __device__ u32 (*callee)(u32) = deep;
      KERNEL call(u32* out) { *out = callee(399 - *out); })",
                                  ".hip");
  EXPECT_EQ(result_of(module.kernel("call")), 399);
}

}  // namespace
}  // namespace aqlet::test
