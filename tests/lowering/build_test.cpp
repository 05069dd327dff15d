// aqlet_add_kernels, from a project of its own.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "aqlet/aqlet.hpp"
#include "plugin.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

class AddKernels : public PluginTest {
 protected:
  AddKernels() { std::filesystem::copy(source_dir() / "tests/lowering/project", source_); }

  Outcome configure(const std::string& mistake = "", const Words& settings = {}) const {
    return run(Words{"cmake", "-S", source_, "-B", binary_, "-GNinja", "-DMAJOR=" + std::to_string(GetParam()),
                     "-DMODULE=" + (source_dir() / "cmake/AqletKernels.cmake").string(),
                     "-DPLUGIN=" + plugin().string(), "-DMISTAKE=" + mistake} +
               settings);
  }

  std::string build() const { return output_of({"cmake", "--build", binary_}); }

  File embedded() const {
    return File::from_memory(std::as_bytes(std::span<const char>(output_of({binary_ / "dump"}))));
  }

  const TempDir dir_;
  const Path source_ = dir_ / "my kernels", binary_ = dir_ / "my build";
  const Target gfx90a_ = Target::parse("gfx90a:xnack-"), gfx1100_ = Target::parse("gfx1100");
};

TEST_P(AddKernels, CompilesLinksBundlesEmbedsAndFollowsHeaders) {
  const Outcome configured = configure();
  ASSERT_EQ(configured.status, 0) << configured;
  EXPECT_THAT(build(), testing::Not(HasSubstr("warning: argument unused")));

  const File single = File::open(binary_ / "single.hsaco");
  EXPECT_EQ(single.code_objects()[0].version(), 4);
  EXPECT_EQ(single.kernel("single", gfx90a_).lds_layout.value().static_size, 32);
  EXPECT_FALSE(File::open(binary_ / "out put/stock.co").kernel("single", gfx90a_).lds_layout);
  EXPECT_EQ(embedded().code_objects().size(), 2);
  EXPECT_EQ(embedded().kernel("caller", gfx90a_).static_lds, 32 + 16);
  EXPECT_THAT(build(), HasSubstr("no work to do"));

  write_file(source_ / "size.h", "#define WORDS 20\n");
  build();
  EXPECT_EQ(File::open(binary_ / "single.hsaco").kernel("single", gfx90a_).static_lds, 80);
  EXPECT_EQ(embedded().kernel("caller", gfx1100_).static_lds, 80 + 16);

  EXPECT_THAT(configure("EMBED").err, HasSubstr("needs SOURCES and TARGETS"));
  EXPECT_THAT(configure("EMBED;gfx90a").err, HasSubstr("'gfx90a' follows no keyword"));
  EXPECT_THAT(configure("TARGETS;gfx90a;NO_PLUGIN;PLUGIN_OPTIONS;red-zones").err, HasSubstr("has PLUGIN_OPTIONS"));
}

TEST_P(AddKernels, CompilesOrdinaryHipWithItsHeadersAndLibraries) {
  const Outcome configured = configure("", {"-DORDINARY=ON"});
  ASSERT_EQ(configured.status, 0) << configured;
  output_of({"cmake", "--build", binary_, "--target", "ordinary"});
  for (const std::string target : {"gfx942", "gfx1100"}) {
    const Device device = Device::open("sim:" + target);
    const Kernel kernel = device.load(binary_ / "ordinary.hsaco").kernel("reversed_roots");
    EXPECT_EQ(kernel.info().lds_layout.value().static_size, 16);
    const Buffer<float> values = device.upload(std::vector<float>{1, 8, 27, 64});
    device.queue().launch(kernel, {.groups = 1, .block = 4}, values);
    EXPECT_THAT(values.download(), testing::Pointwise(testing::FloatEq(), {4, 3, 2, 1})) << target;
  }
}

TEST_P(AddKernels, AVendorsCompilerGetsAdviceOrThePluginThatIsNamed) {
  const Path vendor = dir_ / "amdclang";
  write_file(
      vendor,
      fmt::format("#!/bin/sh\n[ \"$1\" != --version ] || exec echo AMD clang version {}.0.0git\nexec {} \"$@\"\n",
                  GetParam(), tool("clang")));
  std::filesystem::permissions(vendor, std::filesystem::perms::owner_all);
  const Outcome refused = configure("", {"-DAQLET_CLANG=" + vendor.string()});
  EXPECT_THAT(refused.out, HasSubstr("the kernels single are compiled without it"));
  EXPECT_THAT(refused.err, testing::ContainsRegex("cmake -S src/lowering -B DIR -DLLVM_DIR=/.*/lib/cmake/llvm "));

  ASSERT_EQ(configure("", {"-DAQLET_PLUGIN=" + plugin().string()}).status, 0);
  output_of({"cmake", "--build", binary_, "--target", "single"});
  EXPECT_TRUE(File::open(binary_ / "single.hsaco").kernel("single", gfx90a_).lds_layout);
}

AQLET_FOR_EACH_LLVM(AddKernels);

}  // namespace
}  // namespace aqlet::test
