// The plugin's notes besides the layout note, as this and later releases may write them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "samples.hpp"

namespace aqlet::test {
namespace {

// A kernel with a pointer at 0 and an integer at 8, and one note of `type` with these words.
KernelInfo kernel_with_note(int type, std::initializer_list<uint32_t> words) {
  const std::string source = fmt::format(R"(
target triple = "amdgcn-amd-amdhsa"
module asm ".pushsection .note.aqlet.test, \22a\22, @note"
module asm ".p2align 2"
module asm ".long 6, {}, {}, 0x454c5141, 0x54, {}"
module asm ".popsection"
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {{ ret void }})",
                                         4 * words.size(), type, fmt::join(words, ", "));
  return File::open(compile_text(source, ".ll")).kernel("k", Target::parse("gfx90a"));
}

TEST(ArgumentNote, Version1IsRead) {
  const KernelInfo kernel = kernel_with_note(2, {1, 44, 1, 'k', 2, 12, 0, 8, 9, 12, 8, 4, 7});
  EXPECT_EQ(kernel.args[0].facts, (ArgFacts{ElementType::f32, true, true, false, false}));
  EXPECT_EQ(kernel.args[1].facts, ArgFacts{ElementType::i32});
  EXPECT_EQ(kernel.args[0].type, ValueType::bytes);
}

TEST(ArgumentNote, LaterFieldsTypesAndFlagsAreSkipped) {
  const KernelInfo kernel = kernel_with_note(2, {1, 52, 1, 'k', 2, 16, 0, 200, 0x102, 77, 12, 8, 4, 4, 77});
  EXPECT_EQ(kernel.args[0].facts, (ArgFacts{ElementType::unknown, false, false, true, false}));
  EXPECT_EQ(kernel.args[1].facts, ArgFacts{ElementType::i32}) << "what escapes may be read and written";
}

TEST(ArgumentNote, ALaterVersionOrAnUnknownNoteTypeIsSkipped) {
  for (const auto& [type, version] : {std::pair{2, 2U}, {99, 1U}})
    EXPECT_FALSE(kernel_with_note(type, {version, 28, 1, 'k', 1, 12, 0, 8, 9}).args[0].facts) << type;
  EXPECT_EQ(kernel_with_note(99, {0xffffffff}).name, "k");
}

TEST(ArgumentNote, RecordsOfOtherKernelsAndOffsetsAreIgnored) {
  EXPECT_FALSE(kernel_with_note(2, {1, 28, 1, 'j', 1, 12, 0, 8, 9}).args[0].facts);
  for (const ArgInfo& arg : kernel_with_note(2, {1, 28, 1, 'k', 1, 12, 4, 8, 9}).args) EXPECT_FALSE(arg.facts);
}

TEST(ArgumentNote, ARecordThatIsCutShortIsRefused) {
  EXPECT_THAT(expect_error(Errc::bad_file, [] { kernel_with_note(2, {1, 24, 1, 'k', 1, 8, 0, 8}); }).what(),
              testing::HasSubstr("the argument note is damaged"));
  expect_error(Errc::bad_file, [] { kernel_with_note(2, {1, 400, 1, 'k'}); });
}

}  // namespace
}  // namespace aqlet::test
