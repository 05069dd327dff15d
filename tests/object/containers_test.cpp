#include <algorithm>

#include "samples.hpp"

namespace aqlet::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Words kernel_names(const File& file) {
  Words names;
  for (const CodeObject& code : file.code_objects())
    for (const KernelInfo& kernel : code.kernels()) names.emplace_back(kernel.name);
  return names;
}

Path clang_output(const Words& flags, int clang = 22) {
  const Path source = cached_file("extern \"C\" __attribute__((global)) void k(int* p) { *p = 1; }", ".hip");
  return cached_output(
      Words{"clang-" + std::to_string(clang), "-nogpuinc", "-nogpulib", "--cuda-device-only", source} + flags, {});
}

TEST(Containers, ClangsOwnBundlesOpenPlainAndCompressed) {
  for (const int clang : {19, 22}) {
    for (const Words& flags : {Words{}, Words{"--offload-compress"}}) {
      const Path path = clang_output(flags + Words{"--offload-arch=gfx90a:xnack-", "--offload-arch=gfx1100"}, clang);
      EXPECT_EQ(read_file(path).starts_with("CCOB"), !flags.empty());
      const File file = File::open(path);
      ASSERT_EQ(file.code_objects().size(), 2);
      EXPECT_EQ(file.kernel("k", Target::parse("gfx1100")).wave_size, 32);
      EXPECT_EQ(file.kernel("k", Target::parse("gfx90a")).wave_size, 64);
    }
  }
}

TEST(Containers, EveryKindOfBundleMixesInOneSection) {
  std::string section;
  Words expected;
  const auto add = [&](const auto& wrap, bool padded) {
    expected.push_back("k" + std::to_string(expected.size()));
    section += wrap(bundle_of(expected.back()));
    if (padded) section.resize(section.size() / 4096 * 4096 + 4096);
  };
  for (const int version : {1, 2, 3}) {
    add([](const std::string& plain) { return plain; }, true);
    add([&](const std::string& plain) { return compressed(plain, version, Codec::zlib); }, false);
    add([&](const std::string& plain) { return compressed(plain, version, Codec::zstd); }, true);
  }
  const std::string object = host_object({{".hip_fatbin", section}});
  const Path library = cached_output({"clang-22", "-shared", "-nostdlib", cached_file(object, ".o")}, {});
  for (const File& file : {open_bytes(object), File::open(library)}) {
    EXPECT_EQ(kernel_names(file), expected);
    EXPECT_EQ(file.code_objects().back().bundle(), 8);
  }
}

TEST(Containers, AMagicInsideAnEntryStartsNoBundle) {
  const std::string decoy = bundle(
      {{"host-x86_64-unknown-linux-gnu-", bundle_of("decoy")}, {"hip-amdgcn-amd-amdhsa-gfx90a", code_object("real")}});
  EXPECT_THAT(kernel_names(open_bytes(decoy)), ElementsAre("real"));
}

TEST(Containers, OnlyWhatIsAskedForIsParsed) {
  const File file = open_bytes(
      bundle({{"hipv4-amdgcn-amd-amdhsa--gfx1030", "rubbish"}, {"hipv4-amdgcn-amd-amdhsa--gfx90a", code_object()}}));
  EXPECT_EQ(file.kernel("k", Target::parse("gfx90a")).name, "k");
  expect_error(Errc::bad_file, [&] { file.kernel("k", Target::parse("gfx1030")); });
}

TEST(Containers, BorrowedBytesAreNotCopied) {
  const std::string bytes = code_object();
  EXPECT_EQ(File::borrow(span_of(bytes)).code_objects()[0].image().data(), span_of(bytes).data());
}

TEST(Containers, AKernelInfoOutlivesItsFile) {
  const KernelInfo kernel = open_bytes(compressed(bundle_of("lasting"), 3)).kernel("lasting", Target::parse("gfx90a"));
  EXPECT_EQ(kernel.symbol, "lasting.kd");
}

TEST(Containers, WhatWasReadOutlivesItsFileAndTheRestSaysThatItHasChanged) {
  const TempDir dir;
  const std::string large =
      bundle_of("a") + compressed(bundle_of("b"), 3) + bundle_of("c") + std::string(1 << 20, '\0');
  for (const std::string& later : {std::string(), std::string(large.size() + 1, '?')}) {
    write_file(dir / "code", large);
    const File file = File::open(dir / "code");
    const std::span<const CodeObject> codes = file.code_objects();
    const KernelInfo& kernel = codes[0].kernels()[0];
    const std::span<const std::byte> image = codes[2].image();
    write_file(dir / "code", later);
    EXPECT_EQ(kernel.symbol, "a.kd");
    EXPECT_EQ(codes[0].version(), 5);
    EXPECT_TRUE(std::ranges::equal(image, span_of(code_object("c"))));
    EXPECT_EQ(codes[2].kernels()[0].name, "c");
    EXPECT_THAT(expect_error(Errc::bad_file, [&] { codes[0].image(); }).what(), HasSubstr("written since"));
    EXPECT_THAT(expect_error(Errc::bad_file, [&] { codes[1].kernels(); }).what(), HasSubstr("written since"));
  }
}

TEST(Containers, ASmallFileOrOneThatWasReplacedStaysReadable) {
  const TempDir dir;
  write_file(dir / "small", bundle_of("a"));
  write_file(dir / "large", bundle_of("b") + std::string(1 << 20, '\0'));
  const File small = File::open(dir / "small"), large = File::open(dir / "large");
  write_file(dir / "small", "");
  std::filesystem::rename(dir / "small", dir / "large");
  EXPECT_THAT(kernel_names(small) + kernel_names(large), ElementsAre("a", "b"));
}

TEST(Containers, TheBestFitOfEachBundleIsChosen) {
  std::vector<BundleEntry> entries = {{"hip-spirv64-amd-amdhsa--amdgcnspirv", "\x03\x02\x23\x07"}};
  for (const std::string target : {"gfx9-4-generic", "gfx942:xnack+", "gfx942:xnack-"})
    entries.push_back({"hipv4-amdgcn-amd-amdhsa--" + target, code_object("k", {.target = target, .version = 6})});
  const File file = open_bytes(bundle(entries));
  const auto chosen = [&](const char* device) { return file.code_objects(Target::parse(device)).at(0).target().id(); };
  EXPECT_EQ(chosen("gfx942:sramecc+:xnack+"), "gfx942:xnack+");
  EXPECT_EQ(chosen("gfx942"), "gfx942:xnack-");
  EXPECT_EQ(chosen("gfx950"), "gfx9-4-generic");
  EXPECT_THAT(expect_error(Errc::no_matching_target, [&] { chosen("gfx1100"); }).what(),
              AllOf(HasSubstr("gfx942:xnack+"), HasSubstr("amdgcnspirv"), HasSubstr("--offload-arch=gfx1100")));
}

TEST(Containers, WhatCannotBeLaunchedIsRefusedByName) {
  const Path opencl = cached_file("kernel void k() {}", ".cl");
  const Words compiler = {"clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-c", opencl};
  const std::vector<std::array<std::string, 3>> cases = {
      {with_value_at<uint8_t>(code_object(), 8, 0), "v2", "-mcode-object-version"},
      {with_value_at<uint8_t>(code_object(), 8, 5), "v7", "-mcode-object-version"},
      {with_value_at<uint8_t>(code_object(), 7, 65), "OS ABI 65", "amdhsa"},
      {read_file(cached_output(compiler, {})), "unlinked", "ld.lld -shared"},
      {read_file(cached_output(compiler + Words{"-emit-llvm"}, {})), "bitcode", "compile and link"},
      {read_file(clang_output({"--offload-arch=gfx90a", "-fgpu-rdc", "--gpu-bundle-output", "-c"})), "bitcode", "link"},
      {std::string("\x03\x02\x23\x07\0\0", 6), "SPIR-V", "--offload-arch"},
      {bundle({{"hip-spirv64-amd-amdhsa--amdgcnspirv", "x"}}), "SPIR-V", "--offload-arch"},
      {"!<arch>\n", "static library with no", "-x hip"},
      {"!<thin>\n", "thin", "ar t"},
      {"\x50\xed\x55\xba", "CUDA", "AMD GPU"},
      {"\x10\xff\x10\xad", "offload binary", "-fgpu-rdc"},
      {"KPAK....", "kpack", "extract"},
      {host_object({{".hip_fatbin", ""}, {".rocm_kpack_ref", "x"}}), "kpack stub", "extract"},
      {host_object({{"__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx90a", "x"}}), "unlinked", "-fgpu-rdc"},
      {host_object({{".llvm.offloading", "x"}}), "unlinked", "-fgpu-rdc"},
      {host_object({}), "no .hip_fatbin", "-x hip"},
      {with_value_at<uint16_t>(compressed(bundle_of("k"), 3), 6, 9), "version 3 and codec 9", "--offload-compress"},
      {"__global__ void k() {}\n", "text", "compile"},
      {"// edited\n{}", "text", "start with '{'"},
      {std::string("\xff\xfe{\0}\0", 6), "UTF-16", "UTF-8"},
      {"", "empty", "build"},
  };
  for (const auto& [bytes, what, remedy] : cases)
    EXPECT_THAT(expect_refusal(bytes).what(), AllOf(HasSubstr(what), HasSubstr(remedy)));
}

TEST(Containers, APathThatCannotBeReadIsNamed) {
  const TempDir dir;
  EXPECT_THAT(expect_error(Errc::bad_file, [&] { File::open(dir / "absent é.hsaco"); }).what(),
              AllOf(HasSubstr("absent é.hsaco"), HasSubstr("No such file")));
  EXPECT_THAT(expect_error(Errc::bad_file, [&] { File::open(dir.path()); }).what(), HasSubstr("directory"));
  expect_error(Errc::bad_file, [&] { File::open("/dev/zero"); });
}

}  // namespace
}  // namespace aqlet::test
