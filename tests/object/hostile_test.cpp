#include <fmt/format.h>

#include <random>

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
