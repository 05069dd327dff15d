#include "cli/arg_spec.hpp"
#include "cli/npy.hpp"
#include "common/input_file.hpp"
#include "common/junit.hpp"
#include "common/numbers.hpp"
#include "harness/bytes.hpp"
#include "harness/errors.hpp"
#include "harness/process.hpp"

namespace aqlet::test {
namespace {

using namespace std::chrono_literals;
using cli::ArgSpec;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Numbers, AreReadAsPeopleTypeThem) {
  for (const char* text : {"65536", "64K", "64k", "64KiB", "64 KB", "0x10000", " +065536 "})
    EXPECT_EQ(cli::parse_count(text, "n"), 65536) << text;
  for (const char* text : {"16,8", "16x8", "16X8", "16 x 8", "16×8", "0x10x8", "16,0x8,1"})
    EXPECT_EQ(cli::parse_sizes(text, "n"), Dim3(16, 8)) << text;
  EXPECT_EQ(cli::parse_sizes("0x400", "n"), Dim3(1024));
  EXPECT_EQ(cli::parse_sizes("10x4", "n"), Dim3(10, 4));
  EXPECT_EQ(cli::parse_sizes("2x0x4", "n"), Dim3(2, 0, 4));
  for (const char* text : {"0.125", "+.125", "1.25E-1f", " 0x1p-3"})
    EXPECT_EQ(cli::parse_real(text, "n"), 0.125) << text;
  EXPECT_EQ(cli::parse_duration("1.5", "n"), 1500ms);
  EXPECT_EQ(cli::parse_duration("250ms", "n"), 250ms);
}

TEST(Numbers, WhatIsAmbiguousOrTooLargeIsNamed) {
  for (const char* text : {"", "-1", "1.5K", "1e3", "12abc", "0x", "18446744073709551616", "17179869184G"})
    EXPECT_EQ(expect_error(Errc::invalid_argument, [&] { cli::parse_count(text, "--lds"); }).text("what"), "--lds")
        << text;
  for (const char* text : {"1,2,3,4", "16,", "x16"})
    expect_error(Errc::invalid_argument, [&] { cli::parse_sizes(text, "n"); });
  for (const char* text : {"0", "-1", "nan", "soon"})
    expect_error(Errc::invalid_argument, [&] { cli::parse_duration(text, "n"); });
}

TEST(ArgSpecs, ScalarsHaveTheirBytes) {
  const std::vector<std::pair<const char*, std::string>> cases = {{"bool=true", "\1"},
                                                                  {"i8=-128", "\x80"},
                                                                  {"I32=0xffffffff", "\xff\xff\xff\xff"},
                                                                  {"u16=1K", bytes_of<uint16_t>(1024)},
                                                                  {"i64=-9223372036854775808", bytes_of(INT64_MIN)},
                                                                  {"f16=42", "\x40\x51"},
                                                                  {"bf16=-2", bytes_of<uint16_t>(0xc000)},
                                                                  {"f32=1.5f", bytes_of(1.5F)},
                                                                  {"f64=-inf", bytes_of(-HUGE_VAL)},
                                                                  {"ptr=0x1000", bytes_of<uint64_t>(4096)},
                                                                  {"bytes=01 fF", "\x01\xff"}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(ArgSpec::parse(text).bytes, bytes) << text;
}

TEST(ArgSpecs, NothingIsCutToFit) {
  for (const char* text : {"u8=256",   "u32=-1",  "i8=128",    "i32=1.5",   "f16=70000",
                           "f32=1e39", "f32=1,5", "f32=--1",   "f32=+-1",   "f64=1e999",
                           "f32=",     "bool=2",  "bytes=abc", "bytes=-1",  "u32",
                           "int=1",    "u32[4",   "u32[]",     "u8[4]=300", "u64[4611686018427387904]",
                           "local[4]"})
    expect_error(Errc::invalid_argument, [&] { ArgSpec::parse(text); });
}

TEST(ArgSpecs, BuffersAreFilled) {
  EXPECT_THAT(values_of<float>(ArgSpec::parse("f32[3]=iota").contents(1)), ElementsAre(0, 1, 2));
  EXPECT_THAT(values_of<int16_t>(ArgSpec::parse("i16[2]=-3").contents(1)), ElementsAre(-3, -3));
  const ArgSpec random = ArgSpec::parse("f64[50]=random");
  EXPECT_THAT(values_of<double>(random.contents(1)), testing::Each(testing::AllOf(testing::Gt(0), testing::Lt(1))));
  EXPECT_EQ(random.contents(1), random.contents(1));
  EXPECT_NE(random.contents(1), random.contents(2));
}

std::string contents_from(const std::string& name, const std::string& bytes) {
  const TempDir dir;
  write_file(dir / name, bytes);
  return ArgSpec::parse("u16[6]=@" + (dir / name).string()).contents(0);
}

std::string npy(const std::string& dictionary, const std::string& data = "abcdefghijkl", char version = 1) {
  return std::string("\x93NUMPY") + version + '\0' +
         bytes_of<uint32_t>(dictionary.size()).substr(0, version == 1 ? 2 : 4) + dictionary + data;
}

TEST(Npy, AnyShapeVersionAndKeyOrderIsRead) {
  EXPECT_EQ(contents_from("a.npy", cli::npy_header(*cli::find_scalar_type("u16"), 6) + "abcdefghijkl"), "abcdefghijkl");
  EXPECT_EQ(contents_from("a.NPY",
                          npy("{\"shape\":(2L, 3L),\"fortran_order\":False,\"descr\":\"<u2\"}\n", "abcdefghijkl", 3)),
            "abcdefghijkl");
  EXPECT_EQ(contents_from("a.npy", npy("{'descr': '<u2', 'fortran_order': True, 'shape': (6, 1), }")), "abcdefghijkl");
}

TEST(Npy, WhatWouldBeMisreadIsRefused) {
  const std::vector<std::pair<std::string, const char*>> cases = {
      {npy("{'descr': '<f2', 'fortran_order': False, 'shape': (6,), }"), "'<f2'"},
      {npy("{'descr': '>u2', 'fortran_order': False, 'shape': (6,), }"), "'>u2'"},
      {npy("{'descr': [('a', '<u2')], 'fortran_order': False, 'shape': (6,), }"), "records"},
      {npy("{'descr': '<u2', 'fortran_order': True, 'shape': (2, 3), }"), "Fortran"},
      {npy("{'descr': '<u2', 'fortran_order': False, 'shape': (7,), }"), "7 elements"},
      {npy("{'descr': '<u2', 'fortran_order': False, 'shape': (6,), }", "abc"), "3 bytes"},
      {npy("{'descr': '<u2', 'fortran_order': False, 'shape': (99999999999, 99999999999"), "shape"},
      {npy("{}", "", 9) + "....", "version 9"},
      {"abcdefghijkl", "numpy.save"},
  };
  for (const auto& [bytes, cause] : cases)
    EXPECT_THAT(expect_error(Errc::bad_file, [&, data = bytes] { contents_from("a.npy", data); }).what(),
                HasSubstr(cause));
  EXPECT_EQ(expect_error(Errc::bad_file, [] { contents_from("a.bin", std::string(200000, 'x')); }).number("size"),
            200000);
  EXPECT_THAT(expect_error(Errc::bad_file, [] { contents_from("a.csv", "1,2,3,4,5,6"); }).what(),
              HasSubstr("read as raw bytes"));
}

TEST(Npy, ItsDataIsKnownUnderAnyNameAndMeasuredWhole) {
  const std::string header = cli::npy_header(*cli::find_scalar_type("u16"), 6);
  for (const std::string& bytes : {header + "abcdefghijkl", header.substr(0, 12)})
    EXPECT_THAT(expect_error(Errc::bad_file, [&] { contents_from("a.bin", bytes); }).what(), HasSubstr("NumPy data"));
  EXPECT_EQ(
      expect_error(Errc::bad_file, [&] { contents_from("a.npy", header + std::string(500000, 'x')); }).number("size"),
      500000);
}

TEST(Npy, NoAdviceWouldChangeTheData) {
  const auto advice = [](const char* held, const char* type) -> std::string {
    const std::string file = npy(std::string("{'descr': '") + held + "', 'fortran_order': False, 'shape': (6,), }");
    return expect_error(Errc::bad_file, [&] { cli::check_npy_header(file, *cli::find_scalar_type(type), 6, "a"); })
        .what();
  };
  const std::vector<std::array<const char*, 3>> cases = {{"<f4", "bf16", "top 16 bits"}, {"<f4", "u16", "bfloat16"},
                                                         {"<f4", "u8", "float8"},        {"|V1", "u8", "view as 'u1'"},
                                                         {"<f1", "f16", "view as 'u1'"}, {"<V2", "f16", "view as 'u2'"},
                                                         {"<c8", "f32", "both parts"}};
  for (const auto& [held, type, remedy] : cases)
    EXPECT_THAT(advice(held, type), testing::AllOf(HasSubstr(remedy), testing::Not(HasSubstr("astype"))));
  EXPECT_THAT(advice("<f8", "f32"), HasSubstr("'<f4' with astype"));
}

TEST(Lists, HaveTheSameRulesHoweverTheyWereSaved) {
  const TempDir dir;
  const auto rules_of = [&](const std::string& bytes) {
    write_file(dir / "list", bytes);
    std::string all;
    for (const cli::RuleLine& rule : cli::read_rules(dir / "list")) all += std::to_string(rule.number) + rule.text;
    return all;
  };
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = "# known" + end + " a/* # why" + end + end + "b";
    std::string wide = "\xff\xfe";
    for (const char c : text) wide += {c, '\0'};
    for (const std::string& bytes : {text, "\xef\xbb\xbf" + text + end, wide}) EXPECT_EQ(rules_of(bytes), "2a/*4b");
  }
  expect_error(Errc::limit_exceeded, [] { cli::read_rules("/dev/zero"); });
  expect_error(Errc::bad_file, [&] { cli::read_rules(dir.path()); });
}

TEST(Junit, AnyTextStaysText) {
  const TempDir dir;
  const std::string text = "<a b=\"&\">\x1b\xff";
  write_file(dir / "xml", cli::to_xml({"s", {{"p", text}}, {{"g", "n", cli::JunitCase::Outcome::failed, text, text}}}));
  const char* const script = R"(import sys, xml.etree.ElementTree as x
suite = x.parse(sys.argv[1]).find("testsuite")
failure = suite.find("testcase/failure")
print(suite.get("failures"), *{suite.find("*/property").get("value"), failure.get("message"), failure.text}))";
  EXPECT_EQ(output_of({"python3", "-c", script, dir / "xml"}), "1 <a b=\"&\">\\x1b\\xff\n");
}

}  // namespace
}  // namespace aqlet::test
