#include <elf.h>
#include <fmt/format.h>

#include <random>

#include "aqlet/aqlet.hpp"
#include "samples.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

// True if it opens. Anything but a clean refusal fails the test.
bool survives(const std::string& bytes) {
  try {
    const File file = open_bytes(bytes);
    for (const CodeObject& code : file.code_objects()) code.kernels();
    return true;
  } catch (const Error& error) {
    EXPECT_THAT(error.code(), testing::AnyOf(Errc::bad_file, Errc::limit_exceeded)) << error.what();
    return false;
  }
}

std::vector<std::string> sound_files() {
  const std::string plain = bundle_of("k");
  return {code_object(),
          plain,
          compressed(plain, 1, Codec::zlib),
          compressed(plain, 2),
          compressed(plain, 3),
          host_object({{".hip_fatbin", plain}})};
}

TEST(Hostile, EveryTruncationIsRefused) {
  for (const std::string& bytes : sound_files()) {
    ASSERT_TRUE(survives(bytes));
    for (size_t size = 0; size < bytes.size(); size += size < 200 ? 1 : 7)
      EXPECT_FALSE(survives(bytes.substr(0, size))) << size;
  }
}

TEST(Hostile, RandomDamageEndsInAnErrorOrInAFile) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  for (const std::string& sound : sound_files()) {
    int refused = 0;
    for (int round = 0; round < 1500; ++round) {
      std::string bytes = sound;
      for (int hit = 0; hit < 8; ++hit)
        bytes[random() % bytes.size()] = static_cast<char>(random() % 2 ? 0xff : random());
      refused += !survives(bytes);
    }
    EXPECT_GT(refused, 0);
  }
}

TEST(Hostile, ACompressedBundleMustBeWhatItsHeaderSays) {
  const std::string plain = bundle_of("k"), sound = compressed(plain, 3);
  EXPECT_THAT(expect_refusal(with_value_at<uint64_t>(sound, 16, plain.size() + 1)).what(), HasSubstr("holds less"));
  EXPECT_THAT(expect_refusal(with_value_at<uint64_t>(compressed(plain + "!", 3), 16, plain.size())).what(),
              HasSubstr("holds more"));
  EXPECT_THAT(expect_refusal(with_value_at<uint64_t>(sound, 24, 0)).what(), HasSubstr("hash"));
  EXPECT_THAT(expect_refusal(compressed(sound, 3)).what(), HasSubstr("one plain offload bundle"));
  EXPECT_THAT(expect_refusal(bundle({{"hip-amdgcn-amd-amdhsa--gfx90a", plain}})).what(),
              HasSubstr("a bundle inside a bundle"));
  EXPECT_THAT(expect_refusal(bundle({{"hip-amdgcn-amd-amdhsa--gfx942", code_object()}})).what(),
              HasSubstr("holds gfx90a"));
}

TEST(Hostile, EachLimitIsRefusedWithItsNumbers) {
  const std::string sound = compressed(bundle_of("k"), 3);
  const auto claim = [](const char* key, uint32_t count) {
    return Packed::map({key, Packed::raw('\xdd' + bytes_of(__builtin_bswap32(count)))});
  };
  const std::vector<std::pair<std::string, uint64_t>> cases = {
      {with_value_at<uint64_t>(sound, 16, uint64_t{1} << 40), uint64_t{8} << 30},
      {with_value_at<uint64_t>(sound, 16, uint64_t{1} << 30), 1000},
      {with_value_at<uint64_t>(bundle_of("k"), 24, uint64_t{1} << 60), 4096},
      {with_notes({claim("amdhsa.kernels", UINT32_MAX)}), 1 << 20},
      {with_notes({metadata({claim(".args", UINT32_MAX)})}), 8192},
      {with_notes({metadata({kernel_entry("a", {}, 1 << 30)})}), 256 << 10},
      {with_notes({metadata({kernel_entry("a", {}, 8, {".kernarg_segment_align", 1 << 30})})}), 4096},
      {with_notes({Packed::map({"deep", Packed::raw(std::string(1 << 20, '\x91'))})}), 64},
  };
  for (const auto& [bytes, limit] : cases) {
    const Error error = expect_refusal(bytes, Errc::limit_exceeded);
    EXPECT_EQ(error.number("limit"), limit) << error.what();
    EXPECT_GT(error.number("amount"), limit);
  }
}

std::string repeated(const std::string& bytes, int count) {
  std::string all;
  while (count-- > 0) all += bytes;
  return all;
}

TEST(Hostile, SmallBundlesCannotAddUpToABomb) {
  for (const int version : {1, 3}) {
    const std::string one = compressed(bundle_of("k") + std::string(8 << 20, '\0'), version);
    EXPECT_EQ(open_bytes(repeated(one, 7)).code_objects().size(), 7);
    const Error error = expect_refusal(repeated(one, 9), Errc::limit_exceeded);
    EXPECT_EQ(error.number("limit"), 1000);
    EXPECT_EQ(error.number("offset"), 7 * one.size());
  }
  const std::string full = compressed(bundle(std::vector<BundleEntry>(128, {"gfx90a", "x"})), 3);
  EXPECT_EQ(expect_refusal(repeated(full, 1025), Errc::limit_exceeded).number("limit"), 1 << 17);
  std::string targets;
  for (int i = 0; i <= 256; ++i) targets += bundle({{"gfx" + std::to_string(i), "x"}});
  EXPECT_EQ(expect_refusal(targets, Errc::limit_exceeded).number("limit"), 256);
}

TEST(Hostile, APipeIsReadToItsEndOrToTheLimit) {
  const auto open_piped = [](const std::string& command) {
    // NOLINTNEXTLINE(bugprone-command-processor)
    const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
    return File::open(fmt::format("/dev/fd/{}", fileno(pipe.get())));
  };
  const Path large = cached_file(bundle({{"host-", std::string(3 << 20, 'x')}, {"gfx90a", code_object()}}), ".bin");
  EXPECT_EQ(open_piped("cat '" + large.string() + "'").code_objects()[0].kernels()[0].name, "k");
  EXPECT_EQ(expect_error(Errc::limit_exceeded, [&] { open_piped("cat /dev/zero"); }).number("limit"), 256 << 20);
}

// Found by tools/fuzz. The segment starts just past the loaded image, which the sanitized build checks.
TEST(Hostile, AnEmptyLastSegmentLoads) {
  const std::string sound = code_object();
  uint64_t at = value_at<Elf64_Ehdr>(sound, 0).e_phoff;
  while (value_at<Elf64_Phdr>(sound, at).p_type != PT_GNU_STACK) at += sizeof(Elf64_Phdr);
  const File file = open_bytes(with_value_at(sound, at, Elf64_Phdr{PT_LOAD, PF_R, 0, 0x8000, 0x8000, 0, 0, 1}));
  EXPECT_NO_THROW(Device::open("sim:gfx90a").load(file).kernel("k"));
}

TEST(Hostile, ANameThatWouldDemangleToTerabytesStaysMangled) {
  // Each parameter is a pair of the one before.
  std::string name = "_Z1f1PIiiE";
  for (int level = 0; level < 35; ++level)
    name += fmt::format("S_IS{0}_S{0}_E", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level]);
  EXPECT_EQ(demangle(name.substr(0, 20)), "f(P<int, int>, P<P<int, int>, P<int, int>>)");
  EXPECT_EQ(demangle(name), name);
  const std::string deep = "_Z1f" + std::string(1 << 20, 'P') + "i";
  EXPECT_EQ(demangle(deep), deep);
}

}  // namespace
}  // namespace aqlet::test
