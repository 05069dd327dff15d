#include "object/code_object.hpp"
#include "samples.hpp"
#include "support/access.hpp"

namespace aqlet::test {
namespace {

using Language = object::PrintfFormat::Language;

std::vector<object::PrintfFormat> formats_of(const std::string& bytes) {
  const File file = open_bytes(bytes);
  const auto formats = detail::Access::state(file.code_objects()[0])->printf_formats();
  return {formats.begin(), formats.end()};
}

TEST(PrintfFormats, OpenClStatesTheSizesAndEscapesTheText) {
  const auto formats = formats_of(read_file(compile_text(R"(
      global char* __printf_alloc(uint size) { return 0; }
      kernel void k(int a, long b) { printf("a:%d\t%ld\n", a, b); })",
                                                         ".cl", {.flags = {"-Wl,-z,undefs"}})));
  ASSERT_EQ(formats.size(), 1);
  EXPECT_EQ(formats[0].language, Language::opencl);
  EXPECT_EQ(formats[0].id, 1);
  EXPECT_THAT(formats[0].argument_sizes, testing::ElementsAre(4, 8));
  EXPECT_EQ(formats[0].text, "a:%d\t%ld\n");
}

TEST(PrintfFormats, HipStatesAHashAndEntriesOfNeitherFormAreSkipped) {
  const auto formats =
      formats_of(with_notes({Packed::map({"amdhsa.printf", Packed::array({"", "1:4000000000:4:x", "0:0:no hash",
                                                                          "0:0:efb3197d0adef3f7,a: %d, \\n\n"})})}));
  ASSERT_EQ(formats.size(), 1);
  EXPECT_EQ(formats[0].language, Language::hip);
  EXPECT_EQ(formats[0].id, 0xefb3197d0adef3f7);
  EXPECT_EQ(formats[0].text, "a: %d, \\n\n");
}

}  // namespace
}  // namespace aqlet::test
