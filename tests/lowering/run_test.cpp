// Code that the plugin has lowered, on the software GPU.
#include "run.hpp"

#include <aqlet/aqlet.h>

#include "harness/errors.hpp"
#include "plugin.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

class Lowered : public PluginTest {
 protected:
  // `source` stands in for results.hip.
  static void expect_portable_hashes(const Build& build, const Path& source = "portable/results.hip") {
    SCOPED_TRACE(build.target + " " + build.optimise);
    for (const PortableCase& row : portable_cases()) {
      if (row.verdict != "clean") continue;
      const Loaded loaded(compile(row.source == "portable/results.hip" ? source : row.source, build), build.target);
      EXPECT_TRUE(loaded.info(row.kernel).lds_layout) << row.kernel;
      const Launch launch = {.groups = {row.groups[0], row.groups[1], row.groups[2]},
                             .block = {row.block[0], row.block[1], row.block[2]},
                             .lds = row.dynamic_lds};
      EXPECT_EQ(sha256(loaded.run(row.kernel, launch)), row.sha256) << row.kernel;
    }
  }

  static std::string bytes_of(const std::vector<uint32_t>& words) {
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
  }
};

TEST_P(Lowered, PortableKernelsKeepTheirHashes) {
  const Words targets =
      full_run() ? Words{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"} : Words{"gfx90a", "gfx1100"};
  for (const std::string& target : targets) {
    Build build = with_plugin(stock(target));
    expect_portable_hashes(build);
    build.optimise = "-O0";
    if (full_run() || target == "gfx90a") expect_portable_hashes(build);
  }
}

TEST_P(Lowered, PortableKernelsKeepTheirHashesWithGlobalIsel) {
  Build build = with_plugin(stock());
  build.flags = build.flags + Words{"-mllvm", "-global-isel"};
  expect_portable_hashes(build);
}

TEST_P(Lowered, PortableKernelsKeepTheirHashesWithTheOptions) {
  expect_portable_hashes(with_plugin(stock(), "lower-noalias,red-zones"), "test/lowering/restricted.hip");
}

TEST_P(Lowered, TwoUnitsAreRightWithAndWithoutThePluginInTheLinker) {
  const std::vector<uint32_t> in = portable_input();
  std::vector<uint32_t> across(kPortableWords), within(kPortableWords);
  for (uint32_t i = 0; i < 128; ++i) {
    across[i] = in[127 - i] * 3 + in[(i + 70) % 128];
    within[i] = in[127 - i];
  }

  Build build = with_plugin(stock());
  build.flags = build.flags + Words{"-fgpu-rdc", "-emit-llvm", "-c"};
  const Path caller = compile("test/lowering/rdc_caller.hip", build),
             callee = compile("test/lowering/rdc_callee.hip", build);
  for (const bool in_linker : {false, true}) {
    Words link = {tool("ld.lld"), "-shared", "--no-undefined", "-plugin-opt=mcpu=gfx90a", caller, callee};
    if (in_linker) link.push_back("--load-pass-plugin=" + plugin().string());
    const Loaded loaded(cached_output(link, {caller, callee, plugin()}), "gfx90a");
    EXPECT_EQ(loaded.info("across_units").lds_layout.has_value(), in_linker);
    EXPECT_EQ(loaded.info("across_units").static_lds, 1024);
    EXPECT_TRUE(loaded.run("across_units", {.groups = 1, .block = 128}) == bytes_of(across)) << in_linker;
    EXPECT_TRUE(loaded.run("within_unit", {.groups = 1, .block = 128}) == bytes_of(within)) << in_linker;
  }
}

TEST_P(Lowered, RedZonesShowAnOverrunThatIsSilentOtherwise) {
  const auto run_with = [](const std::string& options) {
    Loaded(compile("test/lowering/overrun.hip", with_plugin(stock(), options)), "gfx90a")
        .run("overrun", {.groups = 1, .block = 64});
  };
  EXPECT_NO_THROW(run_with("no-overlay"));
  EXPECT_THAT(expect_error(Errc::lds_out_of_bounds, [&] { run_with("red-zones"); }).what(),
              HasSubstr("overrun::front"));
}

TEST_P(Lowered, OverlayHidesNoReadOfUnwrittenBytes) {
  for (const std::string target : {"gfx942", "gfx1201"}) {
    const Device device = Device::open("sim:" + target, {.checks = Checks::all});
    const Buffer<uint32_t> in = device.upload(portable_input()), out = device.zeros<uint32_t>(128);
    const auto run = [&](const Kernel& kernel, uint32_t misreads) {
      const Queue queue = device.queue();
      queue.launch(kernel, {.groups = 2, .block = 128}, out, in, misreads);
      queue.wait();
    };
    const auto load = [&](const std::string& options) {
      return device.load(compile("test/lowering/unwritten.hip", with_plugin(stock(target), options)));
    };
    const Module overlaid = load(""), apart = load("no-overlay");
    for (const std::string name : {"padding", "carried", "late_wave", "first"}) {
      SCOPED_TRACE(name + " on " + target);
      ASSERT_LT(overlaid.kernel(name).info().static_lds, apart.kernel(name).info().static_lds);
      run(overlaid.kernel(name), 0);
      const auto misread_variable = [&](const Module& module) {
        const std::string message = expect_error(Errc::lds_uninitialised, [&] { run(module.kernel(name), 1); }).what();
        const size_t start = message.find("(in '");
        return message.substr(start, message.find(')', start) - start);
      };
      EXPECT_EQ(misread_variable(overlaid), misread_variable(apart));
    }
  }
}

TEST_P(Lowered, ALaunchWithoutTheDynamicLdsThatTheNoteRecordsIsRefused) {
  const Loaded loaded(compile("portable/results.hip", with_plugin(stock())), "gfx90a");
  expect_error(Errc::lds_missing, [&] { loaded.run("dynamic_in_callee", {.groups = 1, .block = 64}); });
}

TEST_P(Lowered, AnInternalArrayOfSizeZeroLiesBehindTheOthers) {
  std::vector<uint32_t> expected(kPortableWords);
  for (uint32_t i = 0; i < 64; ++i) expected[i] = (63 - i) * 101;
  const Path ir = optimise(source_dir() / "kernels/test/lowering/zero_size.ll", "aqlet-lower-lds,aqlet-verify-lds");
  EXPECT_TRUE(Loaded(generate(ir), "gfx90a").run("two_arrays", {.groups = 1, .block = 64, .lds = 256}) ==
              bytes_of(expected));
}

TEST_P(Lowered, AStoreToALocalArgumentThroughAGenericPointerArrives) {
  std::vector<uint32_t> expected(kPortableWords);
  std::fill_n(expected.begin(), 64, 2);
  Build build = with_plugin(stock());
  build.optimise = "-O3";
  const Path direct = compile("test/lowering/local_argument.cl", build);
  build.flags = build.flags + Words{"-c", "-emit-llvm"};
  for (const Path& object : {direct, generate(optimise(compile("test/lowering/local_argument.cl", build), "lto<O3>"))})
    for (const char* kernel : {"by_call", "by_volatile"})
      EXPECT_TRUE(Loaded(object, "gfx90a").run(kernel, {.groups = 1, .block = 64}, 256) == bytes_of(expected))
          << kernel;
}

TEST_P(Lowered, TheRuntimeReadsWhatTheCompilerKnew) {
  const std::vector<ArgInfo> args =
      Loaded(compile("test/lowering/local_argument.cl", with_plugin(stock())), "gfx90a").info("by_call").args;
  EXPECT_EQ(args[0].facts, (ArgFacts{ElementType::i32, false, false, true, false}));
  EXPECT_EQ(args[1].facts, (ArgFacts{ElementType::i32, false, false, false, false}));
  EXPECT_EQ(args[2].facts, ArgFacts{ElementType::i32});
  EXPECT_EQ(args[3].facts, (ArgFacts{ElementType::i32, false, true, true, false}));
  EXPECT_FALSE(Loaded(compile("test/lowering/local_argument.cl", stock()), "gfx90a").info("by_call").args[0].facts);
}

TEST_P(Lowered, ADeclarationThatTheNoteContradictsIsRefused) {
  const Device device = Device::open("sim:gfx90a");
  const Kernel sum = device.load(compile("test/typed.hip", with_plugin(stock()))).kernel("sum");
  const Buffer<uint32_t> a = device.zeros<uint32_t>(1);
  Recorder recorder(device);
  recorder.launch(sum, {.groups = 1, .block = 1}, writes(a), reads(a), writes(a));
  EXPECT_THAT(expect_error(Errc::argument_type,
                           [&] { recorder.launch(sum, {.groups = 1, .block = 1}, reads(a), reads(a), reads(a)); })
                  .what(),
              HasSubstr("argument 0"));
}

TEST_P(Lowered, TheCInterfaceGivesWhatTheCompilerKnew) {
  const auto facts_of_first = [](const Build& build) {
    aqlet_file* file = nullptr;
    const aqlet_kernel_info* info = nullptr;
    aqlet_arg_properties arg{};
    arg.struct_size = sizeof arg;
    EXPECT_EQ(aqlet_file_open(compile("test/lowering/local_argument.cl", build).c_str(), &file), AQLET_OK);
    EXPECT_EQ(aqlet_file_find_kernel(file, "by_call", "gfx90a", &info), AQLET_OK);
    EXPECT_EQ(aqlet_kernel_info_arg(info, 0, &arg), AQLET_OK);
    aqlet_file_release(file);
    return std::array{arg.has_facts, arg.element, arg.element_inferred, arg.may_read, arg.may_write, arg.may_escape};
  };
  EXPECT_THAT(facts_of_first(with_plugin(stock())), testing::ElementsAre(1, AQLET_ELEMENT_I32, 0, 0, 1, 0));
  EXPECT_THAT(facts_of_first(stock()), testing::ElementsAre(0, AQLET_ELEMENT_UNKNOWN, 0, 1, 1, 1));
}

TEST_P(Lowered, ArgumentsOfEveryShapeArrive) {
  struct alignas(16) Three {
    uint32_t x, y, z;
  };
  struct Pair {
    uint8_t tag;
    uint64_t value;
  };
  const Device device = Device::open("sim:gfx942", {.checks = Checks::all});
  // With preloading, the first arguments stay arguments and the rest become loads.
  for (const std::string preloaded : {"0", "4"}) {
    Build build = with_plugin(stock("gfx942"));
    build.flags = build.flags + Words{"-mllvm", "-amdgpu-kernarg-preload-count=" + preloaded};
    const Buffer<uint64_t> out = device.zeros<uint64_t>(10);
    device.queue().launch(device.load(compile("test/lowering/arguments.hip", build)).kernel("arguments"),
                          {.groups = 1, .block = 1}, uint8_t{201}, true, uint16_t{60001}, out, Three{4, 5, 6},
                          uint8_t{7}, Pair{8, uint64_t{9} << 40}, 10U);
    EXPECT_THAT(out.download(), testing::ElementsAre(201, 1, 60001, 4, 5, 6, 7, 8, uint64_t{9} << 40, 10)) << preloaded;
  }
}

AQLET_FOR_EACH_LLVM(Lowered);

}  // namespace
}  // namespace aqlet::test
