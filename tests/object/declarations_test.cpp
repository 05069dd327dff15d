// The declared types of arguments, from each source. A wrong type would refuse a right launch.
#include "aqlet/declarations.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

#include "samples.hpp"

namespace aqlet::test {
namespace {

using Source = DeclaredArg::Source;
using testing::Each;
using testing::ElementsAre;
using testing::Field;

constexpr std::string_view kPrelude = R"(
#define GLOBAL __attribute__((global))
template <class T, unsigned N> struct HIP_vector_type { T lanes[N]; };
struct __half { unsigned short bits; };
struct __half2 { __half x, y; };
struct hip_bfloat16 { unsigned short bits; };
struct half { float not_one; };
typedef float three __attribute__((ext_vector_type(3)));
enum class Mode : unsigned short { a };
struct Wrapped { float* p; };
struct Triple { int a, b, c; };
struct Traits { using type = float; };
)";

KernelInfo kernel_of(std::string_view source, const Words& flags = {}, std::string_view extension = ".hip") {
  const std::string text = std::string(extension == ".hip" ? kPrelude : "").append(source);
  return File::open(compile_text(text, extension, {.flags = flags})).code_objects()[0].kernels()[0];
}

// As in "const float*: pointer f32".
Words summary(const KernelInfo& kernel) {
  Words lines;
  for (const DeclaredArg& arg : declared_args(kernel)) {
    const DeclaredType& type = arg.type;
    std::string line = fmt::format("{}: {}", type.text, to_string(type.form));
    if (type.element != ElementType::unknown) line += fmt::format(" {}", to_string(type.element));
    if (type.lanes != 0) line += fmt::format(" x{}", type.lanes);
    lines.push_back(line + (!type.sign_is_known ? "" : type.is_unsigned ? " unsigned" : " signed"));
  }
  return lines;
}

TEST(Declarations, DwarfAndTheMangledNameAgree) {
  constexpr std::string_view kSource = R"(GLOBAL void k(const float* __restrict__, const int, unsigned long, char, bool,
    _Float16, __bf16, __half, const hip_bfloat16*, __half2, void*, double* const*, const short (*)[4][2], int&, Triple,
    Triple*, half*) {})";
  for (const Words& flags : {Words{}, {"-g"}, {"-gdwarf-4"}, {"-g", "-gz"}}) {
    const KernelInfo kernel = kernel_of(kSource, flags);
    EXPECT_THAT(
        summary(kernel),
        ElementsAre("const float*: pointer f32", "int: scalar i32 signed", "unsigned long: scalar i64 unsigned",
                    "char: scalar i8", "bool: scalar bool", "_Float16: scalar f16", "__bf16: scalar bf16",
                    "__half: scalar f16", "const hip_bfloat16*: pointer bf16", "__half2: vector f16 x2",
                    "void*: pointer", "double* const*: pointer pointer", "const short (*)[4][2]: pointer i16 signed",
                    "int&: pointer i32 signed", "Triple: structure", "Triple*: pointer", "half*: pointer"));
    EXPECT_THAT(declared_args(kernel),
                Each(Field(&DeclaredArg::source, flags.empty() ? Source::mangled_name : Source::dwarf)));
  }
}

TEST(Declarations, OnlyDwarfSeesThroughEnumsAndDependentNames) {
  constexpr std::string_view kSource = R"(
template <class T> GLOBAL void k(Mode, Wrapped, half, typename T::type, typename T::type*, three,
                                 HIP_vector_type<unsigned, 3>, const HIP_vector_type<float, 4>*) {}
template GLOBAL void k<Traits>(Mode, Wrapped, half, float, float*, three, HIP_vector_type<unsigned, 3>,
                               const HIP_vector_type<float, 4>*);)";
  EXPECT_THAT(summary(kernel_of(kSource)),
              ElementsAre("Mode: unknown", "Wrapped: unknown", "half: unknown", "Traits::type: unknown",
                          "Traits::type*: pointer", "vector<float, 3>: vector f32 x3",
                          "HIP_vector_type<unsigned int, 3u>: vector i32 x3 unsigned",
                          "const HIP_vector_type<float, 4u>*: pointer f32 x4"));
  const KernelInfo kernel = kernel_of(kSource, {"-g"});
  EXPECT_THAT(summary(kernel),
              ElementsAre("Mode: scalar i16 unsigned", "Wrapped: unknown", "half: structure",
                          "Traits::type: scalar f32", "Traits::type*: pointer f32", "three: vector f32 x3",
                          "HIP_vector_type<unsigned int, 3U>: vector i32 x3 unsigned",
                          "const HIP_vector_type<float, 4U>*: pointer f32 x4"));
  EXPECT_EQ(declared_args(kernel)[4].type.resolved, "float*");
}

TEST(Declarations, TemplatesAndPacksAreExpanded) {
  EXPECT_THAT(summary(kernel_of(R"(
template <class T, int N, class... U, class... None> GLOBAL void k(T*, T (*)[N], T, const U*... u) {}
template GLOBAL void k<double, 3, int, float>(double*, double (*)[3], double, const int*, const float*);)")),
              ElementsAre("double*: pointer f64", "double (*)[3]: pointer f64", "double: scalar f64",
                          "const int*: pointer i32 signed", "const float*: pointer f32"));
}

// The name writes the kernel's `T*` as a reference to the `T*` of host<float>, and demanglers print float*.
TEST(Declarations, ATemplateParameterOfAnotherFunctionIsNotTaken) {
  const KernelInfo kernel = kernel_of(R"(
template <class T, class F> GLOBAL void k(T*, F) {}
template <class T> auto host(T*) { struct Local { int x[3]; }; return Local(); }
template GLOBAL void k(double*, decltype(host<float>(nullptr)));)");
  ASSERT_THAT(std::string(kernel.name), testing::HasSubstr("EvS"));
  EXPECT_THAT(summary(kernel), ElementsAre("double*: pointer f64", testing::EndsWith("Local: structure")));
}

TEST(Declarations, DwarfGivesNamesAndLayouts) {
  const std::vector<DeclaredArg> args = declared_args(kernel_of(R"(
namespace n { struct Base { short id; }; }
struct Params : n::Base { static int shared; unsigned low : 3, high : 9; union { int i; float f; }; Wrapped rows[2]; };
extern "C" GLOBAL void k(Params p, const Params* more) {})",
                                                                {"-g"}));
  ASSERT_EQ(args.size(), 2U);
  EXPECT_EQ(args[0].name, "p");
  EXPECT_THAT(args[0].type.fields,
              ElementsAre(DeclaredField{"id", "short", 0, 2}, DeclaredField{"low", "unsigned int", 2, 1, 0, 3},
                          DeclaredField{"high", "unsigned int", 2, 2, 3, 9}, DeclaredField{"i", "int", 4, 4},
                          DeclaredField{"f", "float", 4, 4}, DeclaredField{"rows", "Wrapped[2]", 8, 16},
                          DeclaredField{"rows[0].p", "float*", 8, 8}));
  EXPECT_EQ(args[1].type.fields, args[0].type.fields);
}

TEST(Declarations, OpenClTypeNamesAreRead) {
  const KernelInfo kernel = kernel_of(R"(typedef float real; typedef double float5;
kernel void k(global const uint4* in, local half* tile, char c, float3 v, real r, global float5* odd, sampler_t s) {})",
                                      {"-cl-kernel-arg-info"}, ".cl");
  EXPECT_THAT(summary(kernel),
              ElementsAre("const uint4*: pointer i32 x4 unsigned", "half*: pointer f16", "char: scalar i8 signed",
                          "float3: vector f32 x3", "real: unknown", "float5*: pointer", "sampler_t: unknown"));
  EXPECT_EQ(declared_args(kernel)[0].name, "in");
  EXPECT_EQ(declared_args(kernel)[0].source, Source::metadata);
}

KernelInfo by_hand(std::string_view name, std::vector<ArgInfo> args) {
  KernelInfo kernel;
  kernel.name = name;
  kernel.args = std::move(args);
  return kernel;
}

TEST(Declarations, ANameThatDoesNotFitTheArgumentsIsIgnored) {
  const ArgInfo pointer{.kind = ArgKind::global_buffer, .size = 8}, word{.size = 4};
  EXPECT_THAT(summary(by_hand("_Z1kPfi", {pointer, word})),
              ElementsAre("float*: pointer f32", "int: scalar i32 signed"));
  for (const char* name :
       {"_Z1kPf5Emptyi", "_Z1kPf", "_Z1kPfd", "_Z1kmi", "_Z1kPfPf", "_Z1kIJiiEEvPfDpT_", "_Z1k", "k"})
    EXPECT_THAT(declared_args(by_hand(name, {pointer, word})), ElementsAre(DeclaredArg(), DeclaredArg())) << name;
  EXPECT_THAT(declared_args(by_hand("k", {{.size = 8, .type_name = "float"}})), ElementsAre(DeclaredArg()));
}

TEST(Declarations, TritonAndTheNoteFillIn) {
  const KernelInfo kernel = by_hand(
      "k", {{.kind = ArgKind::global_buffer, .type = ValueType::pointer, .size = 8, .type_name = "!tt.ptr<bf16>"},
            {.type = ValueType::integer, .size = 4, .type_name = "i32"},
            {.kind = ArgKind::global_buffer, .size = 8, .facts = ArgFacts{ElementType::f32, true}},
            {.size = 16, .facts = ArgFacts{ElementType::f32}},
            {.size = 8, .type_name = "real", .facts = ArgFacts{ElementType::f64}},
            {.kind = ArgKind::hidden_triton_scratch, .size = 8}});
  EXPECT_THAT(summary(kernel), ElementsAre("!tt.ptr<bf16>: pointer bf16", "i32: scalar i32", ": pointer f32",
                                           ": vector f32", "real: scalar f64"));
  std::vector<Source> sources;
  for (const DeclaredArg& arg : declared_args(kernel)) sources.push_back(arg.source);
  EXPECT_THAT(sources,
              ElementsAre(Source::side_files, Source::side_files, Source::inferred, Source::note, Source::note));
}

std::string with_dwarf() {
  return read_file(compile_text(std::string(kPrelude) + "extern \"C\" GLOBAL void k(Triple t, float* y) {}", ".hip",
                                {.flags = {"-g"}}));
}

TEST(Declarations, ACopyOfAKernelOutlivesBorrowedBytesOnAnyThread) {
  std::string bytes = with_dwarf();
  const KernelInfo kernel = File::borrow(span_of(bytes)).code_objects()[0].kernels()[0];
  bytes.assign(bytes.size(), '\0');
  const auto check = [&] { EXPECT_THAT(summary(kernel), ElementsAre("Triple: structure", "float*: pointer f32")); };
  const std::jthread other(check);
  check();
}

TEST(Declarations, TheDwarfOfAMappedFileIsUsedOnlyWhileThatIsUnchanged) {
  const TempDir dir;
  write_file(dir / "large", with_dwarf() + std::string(2 << 20, '\0'));
  const auto open = [&] { return File::open(dir / "large").code_objects()[0].kernels()[0]; };
  const KernelInfo asked = open(), unasked = open();
  const Words types = summary(asked);
  EXPECT_EQ(types[0], "Triple: structure");
  std::filesystem::resize_file(dir / "large", 0);
  EXPECT_EQ(summary(asked), types);
  EXPECT_THAT(summary(unasked), Each(": unknown"));
}

TEST(Declarations, DamagedDwarfIsLeftOut) {
  const std::string sound = with_dwarf();
  // The first unit's version, type and address size.
  const size_t info = sound.find(std::string("\5\0\1\10\0\0\0\0", 8)) - 4;
  size_t left_out = 0;
  for (size_t at = info; at < info + value_at<uint32_t>(sound, info); ++at)
    for (const uint8_t byte : {0x00, 0x30, 0xff}) {
      const auto args = declared_args(open_bytes(with_value_at(sound, at, byte)).code_objects()[0].kernels()[0]);
      ASSERT_EQ(args.size(), 2U);
      left_out += args[0].source == Source::none;
    }
  EXPECT_GT(left_out, 50U);
}

TEST(Declarations, AStructWithMillionsOfMembersIsLeftOut) {
  const KernelInfo kernel = kernel_of(R"(
template <int N> struct Tree { Tree<N - 1> left, right; };
template <> struct Tree<0> { char leaf; };
extern "C" GLOBAL void k(Tree<22>* tree) {})",
                                      {"-g", "-fstandalone-debug"});
  EXPECT_THAT(summary(kernel), ElementsAre("Tree<22>*: pointer"));
  EXPECT_THAT(declared_args(kernel)[0].type.fields, testing::IsEmpty());
}

}  // namespace
}  // namespace aqlet::test
