// For generated kernels and launches, aqlet's packet and every declared kernarg field equal what the real HIP writes,
// apart from the differences that docs/hip.md lists.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "aqlet/file.hpp"
#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using Json = nlohmann::json;

constexpr int kKernels = 40;

std::string generated_source(unsigned seed) {
  const Words types = {"char",     "short", "int",    "u64",    "float",  "double",
                       "_Float16", "u32*",  "Bytes3", "Padded", "Float4", "Wide"};
  const Words bodies = {
      "",
      "*out = block_size(1) + grid_size(2);",
      "__shared__ volatile char s[13]; s[item_id() % 13] = 1;",
      "extern __shared__ double d[]; __shared__ volatile char s[5]; s[0] = 1; *out = (u64)d + block_size();",
      "volatile int own[50]; own[item_id() % 50] = 1;",
      "if (fall(item_id() % 3) > 3) *out = 1;",
      "asm volatile(\"\" ::\"v\"(__builtin_amdgcn_implicitarg_ptr()));"};
  std::string text = R"(#include "device.h"
      struct Bytes3 { char c[3]; };
      struct Padded { char c; double d; short s; };
      struct alignas(32) Wide { int i[9]; };
      typedef float Float4 __attribute__((ext_vector_type(4)));
      __device__ __noinline__ u32 fall(u32 n) { volatile u32 kept = n; return n ? fall(n - 1) + kept : 0; }
  )";
  std::mt19937 random(seed);
  for (int kernel = 0; kernel < kKernels; ++kernel) {
    text += fmt::format("KERNEL k{}(u64* out", kernel);
    for (unsigned left = random() % 9; left > 0; --left) text += ", " + types[random() % types.size()];
    text += fmt::format(") {{ {} }}\n", bodies[kernel % bodies.size()]);
  }
  return text;
}

void compare(const KernelInfo& kernel, const Json& hip, const Json& ours, std::set<ArgKind>& compared) {
  for (const char* field : {"setup", "grid", "workgroup", "group_segment_size"})
    EXPECT_EQ(ours[field], hip[field]) << field;
  // Each widens a fence to system scope when it sees fit.
  EXPECT_EQ(ours["header"].get<int>() & 0x1ff, hip["header"].get<int>() & 0x1ff);
  if (kernel.dynamic_stack)
    EXPECT_GE(ours["private_segment_size"], hip["private_segment_size"]);
  else
    EXPECT_EQ(ours["private_segment_size"], hip["private_segment_size"]);

  for (const ArgInfo& arg : kernel.args) {
    const auto field = [&](const Json& packet) {
      return packet["kernarg"].get<std::string>().substr(2 * arg.offset, 2 * arg.size);
    };
    const std::string null(2 * arg.size, '0');
    compared.insert(arg.kind);
    if (arg.kind == ArgKind::hidden_none || arg.kind == ArgKind::hidden_heap_v1)
      EXPECT_EQ(field(ours), null);
    else if (arg.kind == ArgKind::hidden_hostcall_buffer || arg.kind == ArgKind::hidden_queue_ptr)
      EXPECT_TRUE(field(ours) != null && field(hip) != null) << to_string(arg.kind);
    else
      EXPECT_EQ(field(ours), field(hip)) << to_string(arg.kind) << " at " << arg.offset;
  }
}

TEST(Differential, PacketsAndKernargsEqualHips) {
  const unsigned seed = full_run() ? std::random_device()() : 1;
  for (const Rocm& rocm : rocm_releases()) {
    for (const int version : rocm.major < 6 ? std::vector{4} : std::vector{4, 5, 6}) {
      SCOPED_TRACE(fmt::format("{}, v{}, seed {}", rocm.name(), version, seed));
      const Build build{.clang = rocm.major < 6 ? 15 : 22,
                        .version = version,
                        .flags = rocm.major < 6 ? Words{} : Words{"-fno-offload-uniform-block"}};
      const Path code = compile_text(generated_source(seed), ".hip", build);
      const TempDir dir;
      const Outcome outcome = exec(rocm, {build_dir() / "tests/bin/hip_differential", code, std::to_string(seed)},
                                   {"--trace", dir / "trace.json"});
      ASSERT_EQ(outcome.status, 0) << outcome;

      std::vector<Json> events = Json::parse(read_file(dir / "trace.json"))["traceEvents"];
      std::erase_if(events, [](const Json& event) { return !event["name"].get<std::string>().starts_with('k'); });
      ASSERT_EQ(events.size(), kKernels * 4 * 2);
      const File file = File::open(code);
      std::set<ArgKind> compared;
      for (size_t i = 0; i < events.size(); i += 2) {
        SCOPED_TRACE(events[i]["name"]);
        ASSERT_NE(events[i]["tid"], events[i + 1]["tid"]);
        compare(file.kernel(events[i]["name"].get<std::string>(), {"gfx90a"}), events[i]["args"], events[i + 1]["args"],
                compared);
      }
      EXPECT_GE(compared.size(), version == 4 ? 7 : 22);
    }
  }
}

}  // namespace
}  // namespace aqlet::test
