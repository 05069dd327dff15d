// The product as a stranger gets it: installed, moved, packaged, and used from other projects.
#include <fmt/format.h>

#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Package : public testing::Test {
 protected:
  // Installed in one place and then moved.
  Path install(const char* name) const {
    output_of({"cmake", "--install", build_dir(), "--prefix", dir_ / "first"});
    fs::rename(dir_ / "first", dir_ / name);
    return dir_ / name;
  }
  Path build_project(const Path& source, const Words& options) const {
    output_of(Words{"cmake", "-S", source, "-B", dir_ / "build", "-G", "Ninja"} + options);
    output_of({"cmake", "--build", dir_ / "build", "--parallel", "2"});
    return dir_ / "build";
  }

  const TempDir dir_;
  const Environment sim_ = {{"AQLET_DEVICE", "sim:gfx942"}, {"ROCR_VISIBLE_DEVICES", "99"}};
};

TEST_F(Package, TheExamplesBuildWithFindPackageAndRunOnBothDrivers) {
  const Path prefix = install("moved é prefix"), command = prefix / "bin/aqlet";
  const Path built = build_project(
      source_dir() / "examples", {"-DCMAKE_PREFIX_PATH=" + prefix.string(), "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"});
  const Path code = built / "reduce.hsaco";
  const Words mpirun = {"mpirun",
                        "--allow-run-as-root",
                        "--oversubscribe",
                        "--mca",
                        "btl",
                        "self,vader",
                        "--mca",
                        "oob_tcp_if_include",
                        "lo",
                        "-n",
                        "2"};

  for (const Words& on : {Words{}, Words{command, "exec", "--gpus", "2", "--"}}) {
    const auto output = [&](const Words& words) {
      return output_of(on + words, on.empty() ? sim_ : Environment{{"AQLET_DEVICE", ""}});
    };
    EXPECT_THAT(output({built / "first_launch", code}), AllOf(HasSubstr("The sum is 500"), HasSubstr("1048592 bytes")));
    EXPECT_THAT(output({built / "decode_loop"}),
                AllOf(HasSubstr("8000 launches"), HasSubstr("is right"), HasSubstr("element 512")));
    EXPECT_EQ(output({built / "c_interface", code}), "The sum is 128\n");
    EXPECT_THAT(output(mpirun + Words{built / "mpi_reduce", code}),
                AllOf(HasSubstr("is 768"), HasSubstr(on.empty() ? "Rank 1 has sim:" : "Rank 1 has gpu:1")));
  }
  const Words triton = {built / "triton_rms", triton_sample("gfx942", "rms", dir_.path())};
  EXPECT_THAT(output_of(triton, sim_), AllOf(HasSubstr("to ones"), HasSubstr("multiples of 16")));
  for (const Rocm& rocm : rocm_releases())
    if (rocm.major >= 6) EXPECT_THAT(exec(rocm, triton, {"--target", "gfx942"}).out, HasSubstr("to ones"));

  EXPECT_THAT(output_of({command, "conform", "--filter", "lowering/static/*"}, sim_), HasSubstr("28 passed"));
  EXPECT_THAT(output_of({"man", "--warnings", "--local-file", prefix / "share/man/man1/aqlet.1"}),
              HasSubstr("conform"));
}

TEST_F(Package, TheHipExamplesRun) {
  for (const Rocm& rocm : rocm_releases()) {
    EXPECT_EQ(exec(rocm, {build_hip_program({"examples/inside_hip.hip"}, rocm)}).out, "The result is 10011\n");
    const Path plain = build_hip_program({"examples/plain_hip.hip"}, rocm, "gfx90a", {"-g"});
    const Outcome buggy = exec(rocm, {plain}), fixed = exec(rocm, {plain, "fixed"});
    EXPECT_EQ(buggy.status, 1);
    EXPECT_THAT(buggy.err, AllOf(HasSubstr("plain_hip.hip:"), HasSubstr("400")));
    EXPECT_EQ(fixed.status, 0);
    EXPECT_EQ(fixed.out, "The first value is 99\n");
  }
}

TEST_F(Package, OneLineMakesTheDiffATest) {
  const Path prefix = install("prefix"), project = dir_ / "a project";
  fs::create_directories(project);
  write_file(project / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
      project(user NONE)
      enable_testing()
      find_package(aqlet REQUIRED)
      aqlet_add_kernels(kernels SOURCES k.cl TARGETS gfx90a OPTIONS -nogpulib -w)
      aqlet_add_diff_test(no-regression baseline.json kernels --threshold lds=64))");
  const auto passes_with = [&](int words) {
    write_file(project / "k.cl", fmt::format("kernel void k(int i) {{ volatile local int a[{}]; a[i] = 1; }}", words));
    const Path built = build_project(project, {"-DCMAKE_PREFIX_PATH=" + prefix.string()});
    if (!fs::exists(project / "baseline.json"))
      output_of({"cmake", "--build", built, "--target", "no-regression-baseline"});
    return run({"ctest", "--test-dir", built, "--no-tests=error"}).status == 0;
  };
  EXPECT_TRUE(passes_with(16));
  EXPECT_TRUE(passes_with(32));
  EXPECT_FALSE(passes_with(33));
}

TEST_F(Package, TheSolverGivesHipsBytesAtEachStepOfThePortingGuide) {
  const Path prefix = install("prefix"), built = dir_ / "solver";
  output_of({"cmake", "-S", source_dir() / "examples/solver", "-B", built, "-G", "Ninja", "-DCMAKE_CXX_COMPILER=hipcc",
             "-DGPU_TARGETS=gfx90a", "-DCMAKE_PREFIX_PATH=" + prefix.string()},
            {{"HIP_PLATFORM", "amd"}});
  output_of({"cmake", "--build", built}, {{"HIP_PLATFORM", "amd"}});
  for (const Rocm& rocm : rocm_releases()) {
    const Path solver = rocm.major < 6 ? built / "solver" : build_hip_program({"examples/solver/solver.hip"}, rocm);
    const Outcome outcome = exec(rocm, {solver});
    EXPECT_EQ(outcome.out, fmt::format("HIP: the middle is at 10, and 188 cells still warm up\nChecked launches: the "
                                       "same\n{}A recording: the same\n",
                                       rocm.major < 6 ? "" : "A captured graph: the same\n"))
        << outcome;
  }
}

TEST_F(Package, PkgConfigServesACProgram) {
  const Path prefix = install("prefix");
  output_of({"sh", "-c",
             fmt::format("cc -std=c99 '{}' $(pkg-config --cflags --libs aqlet) -Wl,-rpath,$(pkg-config "
                         "--variable=libdir aqlet) -o '{}'",
                         (source_dir() / "examples/c_interface.c").string(), (dir_ / "program").string())},
            {{"PKG_CONFIG_PATH", prefix / "lib/pkgconfig"}});
  EXPECT_EQ(
      output_of({dir_ / "program", compile(source_dir() / "examples/kernels/reduce.hip", {.target = "gfx942"})}, sim_),
      "The sum is 128\n");
}

// With clang, so that both compilers build the library. The software GPU takes minutes, so only a full run builds it.
TEST_F(Package, FetchContentBuildsTheLibraryAndNoTests) {
  const Path repository = dir_ / "repository", project = dir_ / "project";
  fs::create_directories(repository);
  fs::create_directories(project);
  for (const char* part : {"CMakeLists.txt", "cmake", "include", "src", "tests", "tools"})
    fs::copy(source_dir() / part, repository / part, fs::copy_options::recursive);
  for (const Words& step :
       {Words{"init", "--initial-branch=main"}, Words{"add", "."}, Words{"commit", "--message=Copy"}})
    output_of(Words{"git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"} + step);
  write_file(project / "CMakeLists.txt", fmt::format(R"(cmake_minimum_required(VERSION 3.22)
      project(user CXX)
      include(FetchContent)
      FetchContent_Declare(aqlet GIT_REPOSITORY "file://{}" GIT_TAG main)
      FetchContent_MakeAvailable(aqlet)
      add_subdirectory("{}" examples EXCLUDE_FROM_ALL)
      add_custom_target(wanted ALL)
      add_dependencies(wanted first_launch reduce))",
                                                     repository.string(), (source_dir() / "examples").string()));

  const Path built = build_project(project, {"-DCMAKE_CXX_COMPILER=clang++-22", "-DAQLET_WERROR=ON",
                                             "-DAQLET_BUILD_SIM=" + std::to_string(full_run())});
  EXPECT_THAT(output_of({"ninja", "-C", built, "-t", "targets", "all"}),
              AllOf(Not(HasSubstr("_tests")), Not(HasSubstr("aqlet-command"))));
  const Words launch = {built / "examples/first_launch", built / "examples/reduce.hsaco"};
  EXPECT_THAT(full_run() ? output_of(launch, sim_) : exec({}, launch).out, HasSubstr("The sum is 500"));
}

TEST_F(Package, CpackMakesADebWithItsDependenciesAndATarball) {
  output_of({"cpack", "--config", build_dir() / "CPackConfig.cmake", "-B", dir_.path()});
  std::map<Path, Path> by_extension;
  for (const auto& entry : fs::directory_iterator(dir_.path())) by_extension[entry.path().extension()] = entry.path();
  EXPECT_THAT(output_of({"dpkg-deb", "--field", by_extension[".deb"], "Depends"}),
              AllOf(HasSubstr("libstdc++6"), HasSubstr("libzstd1"), Not(HasSubstr("llvm")), Not(HasSubstr("hsa")),
                    Not(HasSubstr("aqlet"))));
  output_of({"dpkg-deb", "--extract", by_extension[".deb"], dir_ / "deb"});
  fs::create_directory(dir_ / "tarball");
  output_of({"tar", "--extract", "--strip-components=1", "--file", by_extension[".gz"], "-C", dir_ / "tarball"});
  for (const Path& prefix : {dir_ / "deb/usr", dir_ / "tarball"}) {
    EXPECT_THAT(output_of({prefix / "bin/aqlet", "conform", "--filter", "queue/ring/*"}, sim_), HasSubstr("2 passed"));
    EXPECT_THAT(read_file(prefix / "share/doc/aqlet/notices/libfmt-dev"), HasSubstr("Copyright"));
  }
}

TEST(Libraries, ExportOnlyOurInterfaceAndNeedNoRocmOrLlvm) {
  const Path library = build_dir() / "lib/libaqlet.so";
  EXPECT_THAT(output_of({"objdump", "-p", library}), AllOf(testing::ContainsRegex("SONAME +libaqlet.so.0\n"),
                                                           Not(testing::ContainsRegex("NEEDED +lib(hsa|amd|LLVM)"))));
  std::istringstream symbols(
      output_of({"nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", library}));
  int count = 0;
  for (std::string symbol; std::getline(symbols, symbol); ++count) {
    EXPECT_THAT(symbol,
                testing::MatchesRegex("(aqlet_|AQLET_|aqlet::|(typeinfo|typeinfo name|vtable) for aqlet::Error).*"));
    EXPECT_THAT(symbol,
                Not(testing::MatchesRegex("aqlet::(abi|object|plan|runtime|hsa|sim|capi|detail::[A-Za-z]+)::.*")));
  }
  EXPECT_GT(count, 150);
}

// comgr brings its own LLVM, whose options would be registered twice if ours leaked.
TEST(Libraries, LoadBesideComgrInEitherOrder) {
  const char* const script = R"(
import ctypes, sys
loaded = {name: ctypes.CDLL(name, ctypes.RTLD_GLOBAL) for name in sys.argv[2:]}
aqlet, comgr = (next(library for name, library in loaded.items() if part in name) for part in ("libaqlet", "libamd_comgr"))
device, module, count = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
assert aqlet.aqlet_device_open(b"sim:gfx90a", None, ctypes.byref(device)) == 0
assert aqlet.aqlet_module_load_path(device, sys.argv[1].encode(), ctypes.byref(module)) == 0
assert comgr.amd_comgr_get_isa_count(ctypes.byref(count)) == 0
print(count.value > 0)
)";
  const std::string ours = build_dir() / "lib/libaqlet.so", comgr = "libamd_comgr.so";
  for (const Words& order : {Words{ours, comgr}, Words{comgr, ours}})
    EXPECT_EQ(output_of(Words{"python3", "-c", script, compile("test/runtime.hip")} + order), "True\n");
}

}  // namespace
}  // namespace aqlet::test
