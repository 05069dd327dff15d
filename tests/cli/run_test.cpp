#include <fmt/format.h>

#include <cmath>

#include "cli/scalar_type.hpp"
#include "command.hpp"
#include "harness/portable.hpp"

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class Run : public testing::Test {
 protected:
  static Words launch(const char* kernel, const Words& more, const std::string& target = "gfx942") {
    return Words{"run", compile("test/runtime.hip", {.target = target}), kernel, "--groups", "1"} + more;
  }
  std::string save(int index, const char* name) const {
    return fmt::format("--save={}={}", index, (dir_ / name).string());
  }
  size_t files() const { return std::distance(fs::directory_iterator(dir_.path()), {}); }

  const TempDir dir_;
  // So that a machine that has a GPU takes the same path.
  const Environment no_gpu_ = {{"ROCR_VISIBLE_DEVICES", "99"}, {"AQLET_DEVICE", ""}};
  // Its one buffer ends up as the four letters of "word".
  const Words store_word_ =
      launch("store", {"--device", "sim:gfx942", "--block", "1", "--arg", "u32[1]", "--arg", "u32=0x64726f77"});
  const Words forever_ = launch("wait_then_store", {"--device", "sim:gfx942", "--block", "1", "--arg", "u32[1]",
                                                    "--arg", "u32[1]", "--arg", "u32=1"});
};

TEST_F(Run, FallsBackToASimulatorThatFitsAndSaysSo) {
  const Words scale = {"--block", "4", "--arg", "f32[4]=iota", "--arg", "f32=1.5"};
  const Outcome outcome = expect_status(0, launch("scale", scale, "gfx1100"), no_gpu_);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("sim:gfx1100"), HasSubstr("simulated")));
  EXPECT_THAT(outcome.out, HasSubstr("0 1.5 3 4.5"));
  EXPECT_THAT(expect_status(3, launch("scale", scale, "gfx900"), no_gpu_).err,
              AllOf(HasSubstr("no-such-device"), HasSubstr("gfx900")));
  expect_status(3, launch("scale", scale + Words{"--device", "gpu:0"}), no_gpu_);
  EXPECT_THAT(expect_status(2, launch("scale", scale), {{"AQLET_DEVICE", "sim:gfx90a"}}).err,
              HasSubstr("no-matching-target"));
}

TEST_F(Run, ArgumentsTakeTheKernelsTypesOrAreRefused) {
  const auto scale = [](const char* buffer, const char* factor, const char* count) {
    return Words{"run",        compile("test/typed.hip"),
                 "scale",      "--device",
                 "sim:gfx90a", "--groups",
                 "1",          "--block",
                 "4",          "--arg",
                 buffer,       "--arg",
                 factor,       "--arg",
                 count};
  };
  EXPECT_THAT(expect_status(0, scale("f32[4]=iota", "i32=-2", "u64=4")).out, HasSubstr("-2 -4 -6"));
  EXPECT_THAT(expect_failure(2, "argument-type", scale("f32[4]", "i32=4", "f32=2")), HasSubstr("argument 2 (int)"));
  EXPECT_THAT(expect_failure(2, "argument-type", scale("f64[4]", "f32=2", "i32=4")), HasSubstr("a pointer to f64"));
}

TEST_F(Run, GivesTheHashesAndVerdictsOfThePortableKernels) {
  write_file(dir_ / "in.bin", bytes_of(portable_input()));
  for (const PortableCase& row : portable_cases()) {
    const Words command = {"run",
                           compile(row.source, {.target = "gfx942"}),
                           row.kernel,
                           "--device",
                           "sim:gfx942",
                           "--check",
                           "all",
                           "--groups",
                           fmt::to_string(fmt::join(row.groups, ",")),
                           "--block",
                           fmt::to_string(fmt::join(row.block, ",")),
                           "--lds",
                           std::to_string(row.dynamic_lds),
                           "--arg",
                           "u32[16384]",
                           "--arg",
                           "u32[16384]=@" + (dir_ / "in.bin").string(),
                           "--arg",
                           "u32=16384",
                           save(0, "out.bin")};
    if (row.verdict != "clean") {
      expect_failure(1, row.verdict, command);
      continue;
    }
    expect_status(0, command);
    EXPECT_EQ(sha256(read_file(dir_ / "out.bin")), row.sha256) << row.kernel;
  }
}

TEST_F(Run, NpyGoesOutAndComesBack) {
  const auto scale = [&](const std::string& input, const char* output) {
    expect_status(0, launch("scale", {"--block", "3", "--arg", "f32[3]=" + input, "--arg", "f32=2", save(0, output)}),
                  no_gpu_);
  };
  scale("iota", "a é=.npy");
  scale("@" + (dir_ / "a é=.npy").string(), "b.bin");
  EXPECT_THAT(read_file(dir_ / "a é=.npy"), HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }"));
  EXPECT_THAT(values_of<float>(read_file(dir_ / "b.bin")), ElementsAre(0, 4, 8));
}

TEST_F(Run, ResultsAreSavedAfterAnLdsFindingAndNotAfterAFault) {
  const Words device = {"--device", "sim:gfx942", "--block", "64", save(0, "out")};
  expect_failure(1, "global-out-of-bounds", launch("store", device + Words{"--arg", "u32[63]", "--arg", "u32=1"}));
  EXPECT_EQ(files(), 0);
  const Words short_of_lds = launch("reverse", device + Words{"--lds", "252", "--arg", "u32[64]"});
  EXPECT_THAT(expect_failure(1, "lds-out-of-bounds", short_of_lds), HasSubstr("256"));
  EXPECT_EQ(files(), 1);
  write_file(dir_ / "out", "earlier");
  EXPECT_THAT(expect_failure(1, "lds-out-of-bounds", short_of_lds), HasSubstr("is left as it was"));
  EXPECT_EQ(read_file(dir_ / "out"), "earlier");
  expect_status(0, short_of_lds + Words{"--check", "none"});
  EXPECT_EQ(read_file(dir_ / "out").size(), 256);
}

TEST_F(Run, TwoResultsCannotGoToOneFile) {
  fs::create_symlink("out", dir_ / "link");
  for (const char* saves :
       {"--save 0=out --save 0=./out", "--save 0=out --save 0=link", "--save 0=out --save 0=/dev/fd/3 3>>out"}) {
    const Outcome outcome = in_shell(dir_.path(), std::string("\"$@\" ") + saves, store_word_);
    EXPECT_EQ(outcome.status, 2) << saves;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("are one file"), Not(HasSubstr("Device:"))));
  }
  EXPECT_EQ(expect_status(0, store_word_ + Words{"--save", "0=/dev/stdout", "--save", "0=/dev/stdout"}).out,
            "wordword");
}

TEST_F(Run, ResultsGoThroughLinksAndDescriptors) {
  fs::create_directory(dir_ / "100%");
  fs::create_symlink("100%/absent", dir_ / "link");
  fs::create_symlink("/dev/fd/4", dir_ / "alias");
  write_file(dir_ / "log", "earlier ");
  const Outcome outcome = in_shell(
      dir_.path(), R"({ "$@" --save 0=link --save 0=/dev/fd/3 --save 0=alias; echo -n ' later' >&4; } 3>>log 4>new)",
      store_word_);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(fs::is_symlink(dir_ / "link"));
  EXPECT_EQ(read_file(dir_ / "100%/absent"), "word");
  EXPECT_EQ(read_file(dir_ / "log"), "earlier word");
  EXPECT_EQ(read_file(dir_ / "new"), "word later");
  for (const char* script : {R"("$@" --save 0=/dev/fd/3 3<log)", R"("$@" --save 0=/dev/fd/9)"})
    EXPECT_THAT(in_shell(dir_.path(), script, store_word_).err,
                AllOf(HasSubstr("io-error"), Not(HasSubstr("Device:"))));
  in_shell(dir_.path(), R"(exec 3>>log; "$@" --save 0=/proc/$$/fd/3; true)", store_word_);
  EXPECT_EQ(read_file(dir_ / "log"), "earlier wordword");
}

TEST_F(Run, ALostNoticeStopsNothing) {
  // The last leaves a pipe that nobody reads.
  for (const char* script : {R"("$@" 2>&-)", R"("$@" 2>/dev/full)", R"(exec 3> >(true); wait $!; "$@" 2>&3)"}) {
    fs::remove(dir_ / "out");
    EXPECT_EQ(in_shell(dir_.path(), script, store_word_ + Words{save(0, "out")}).status, 0) << script;
    EXPECT_EQ(read_file(dir_ / "out"), "word");
  }
  EXPECT_EQ(in_shell(dir_.path(), R"("$@" >&-)", store_word_).status, 2) << "lost output is an error";
}

TEST_F(Run, NumPyDataIsKnownInAPipe) {
  expect_status(0, store_word_ + Words{save(0, "in.npy")});
  const Words piped = launch("store", {"--block", "1", "--arg", "u32[1]=@/dev/stdin", "--arg", "u32=1"});
  EXPECT_THAT(in_shell(dir_.path(), R"(cat in.npy | "$@" --device sim:gfx942)", piped).err, HasSubstr("NumPy data"));
}

TEST_F(Run, AKernelThatNeverEndsTimesOutOnBothDrivers) {
  EXPECT_THAT(expect_failure(1, "timeout", forever_ + Words{"--timeout", "0.2"}), HasSubstr("wait_then_store"));
  Words on_rocr = Words{"exec", "--", aqlet_command()} + forever_ + Words{"--timeout", "0.2"};
  on_rocr[4] = compile("test/runtime.hip");
  *std::find(on_rocr.begin(), on_rocr.end(), "sim:gfx942") = "gpu:0";
  EXPECT_THAT(expect_failure(1, "timeout", on_rocr), HasSubstr("wait_then_store"));
}

TEST_F(Run, CtrlCEndsItAndLeavesNoResult) {
  const Outcome outcome = run(Words{"timeout", "--preserve-status", "--signal=INT", "0.5", aqlet_command()} + forever_ +
                              Words{save(1, "out")});
  EXPECT_EQ(outcome.status, 130);
  EXPECT_EQ(files(), 0);
}

TEST_F(Run, ALongRunShowsProgressOnlyOnATerminal) {
  const Words slow = Words{aqlet_command()} + forever_ + Words{"--timeout", "1.2"};
  const Outcome terminal =
      run({"script", "--quiet", "--command", fmt::format("'{}'", fmt::join(slow, "' '")), "/dev/null"});
  EXPECT_THAT(terminal.out, HasSubstr("0 of 1 work-groups"));
  EXPECT_THAT(run(slow).err, Not(HasSubstr("work-groups")));
}

TEST_F(Run, AFullDiskKeepsTheEarlierResult) {
  const Words store =
      launch("store", {"--device", "sim:gfx942", "--block", "1", "--arg", "u32[100000]", "--arg", "u32=1"});
  write_file(dir_ / "out", "earlier");
  const Outcome limited = run(Words{"prlimit", "--fsize=4096", aqlet_command()} + store + Words{save(0, "out")});
  EXPECT_EQ(limited.status, 2);
  EXPECT_THAT(limited.err, HasSubstr("error[io-error]"));
  EXPECT_EQ(read_file(dir_ / "out"), "earlier");
  EXPECT_EQ(files(), 1);
  EXPECT_THAT(expect_failure(2, "io-error", store + Words{"--save", "0=/dev/full"}), HasSubstr("No space"));
  EXPECT_THAT(expect_failure(2, "io-error", store + Words{save(0, "absent/out")}), Not(HasSubstr("Device:")))
      << "before the run";
  expect_failure(2, "invalid-argument", store + Words{save(1, "out")});
  expect_failure(2, "out-of-memory",
                 launch("store", {"--device", "sim:gfx942", "--block", "1", "--arg", "u32[1000G]", "--arg", "u32=1"}));
}

// Triton's samples, against host code.

class RunTriton : public Run, public testing::WithParamInterface<std::string> {
 protected:
  Outcome run_sample(const std::string& name, const Words& more) const {
    return expect_status(0, Words{"run", triton_sample(GetParam(), name, dir_.path()), name, "--device",
                                  "sim:" + GetParam(), "--check", "all"} +
                                more);
  }
  std::vector<double> halves(const char* name) const {
    std::vector<double> values;
    for (const uint16_t bits : values_of<uint16_t>(read_file(dir_ / name)))
      values.push_back(std::stod(cli::find_scalar_type("f16")->to_text(bits)));
    return values;
  }
};

TEST_P(RunTriton, Rms) {
  constexpr size_t kColumns = 496;
  run_sample("rms", {"--groups", "3", "--arg", "f16[1488]=random", "--arg", "f16[496]=random", "--arg", "f16[1488]",
                     "--arg", "i32=496", "--arg", "f32=0.01", save(0, "x"), save(1, "w"), save(2, "y")});
  const std::vector<double> x = halves("x"), w = halves("w"), y = halves("y");
  ASSERT_EQ(y.size(), 3 * kColumns);
  for (size_t row = 0; row < y.size(); row += kColumns) {
    double squares = 0;
    for (size_t i = 0; i < kColumns; ++i) squares += x[row + i] * x[row + i];
    for (size_t i = 0; i < kColumns; ++i)
      ASSERT_NEAR(y[row + i], x[row + i] * w[i] / std::sqrt(squares / kColumns + 0.01), 2e-3) << row + i;
  }
}

TEST_P(RunTriton, Mm) {
  run_sample("mm", {"--groups", "1", "--arg", "f16[8192]=random", "--arg", "f16[8192]=random", "--arg", "f32[4096]",
                    "--arg", "i32=128", save(0, "a"), save(1, "b"), save(2, "c")});
  const std::vector<double> a = halves("a"), b = halves("b");
  const std::vector<float> c = values_of<float>(read_file(dir_ / "c"));
  for (size_t i = 0; i < 4096; ++i) {
    double sum = 0;
    for (size_t k = 0; k < 128; ++k) sum += a[i / 64 * 128 + k] * b[k * 64 + i % 64];
    ASSERT_NEAR(c.at(i), sum, 1e-3) << i;
  }
}

TEST_P(RunTriton, Scal) {
  run_sample("scal", {"--groups", "2", "--arg", "f32[3]", "--arg", "bool=true", "--arg", "f32=42", save(0, "o")});
  EXPECT_THAT(values_of<float>(read_file(dir_ / "o")), ElementsAre(0, 0, 42));
}

TEST_P(RunTriton, Prn) {
  EXPECT_THAT(run_sample("prn", {"--groups", "2", "--arg", "f32[1]=2.5"}).out,
              HasSubstr("pid (1, 0, 0) idx () v: 2.500000\n"));
}

INSTANTIATE_TEST_SUITE_P(, RunTriton, testing::Values("gfx942", "gfx1100"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace aqlet::test
