// aqlet inspect, plan, doctor and the help.
#include <fmt/format.h>

#include "command.hpp"
#include "samples.hpp"

namespace aqlet::test {
namespace {

TEST(Inspect, JsonHasTheFixedFields) {
  const Json json = json_of({"inspect", compile("test/runtime.hip", {.target = "gfx90a:xnack-"}), "--kernel",
                             "reverse.kd", "--target", "GFX90A"});
  const Json& code = json["code_objects"].at(0);
  EXPECT_EQ(code["target"], "gfx90a:xnack-");
  EXPECT_EQ(code["version"], 5);
  ASSERT_EQ(code["kernels"].size(), 1);
  const Json& kernel = code["kernels"][0];
  for (const auto& [key, value] :
       Json{{"name", "reverse"}, {"static_lds", 8}, {"private_size", 0}, {"kernarg_size", 264}, {"kernarg_align", 8}}
           .get<Json::object_t>())
    EXPECT_EQ(kernel[key], value) << key;
  EXPECT_EQ(kernel["args"][1], (Json{{"kind", "hidden_block_count_x"}, {"offset", 8}, {"size", 4}}));
}

TEST(Inspect, PeopleGetDemangledNamesAndASummaryOfALargeFile) {
  EXPECT_THAT(expect_status(0, {"inspect", compile("test/runtime.hip")}).out,
              HasSubstr("void fill<float>(float*, float)"));
  std::string source;
  for (int i = 0; i < 100; ++i) source += fmt::format("kernel void k{}() {{}}\n", i);
  const Path many = compile_text(source, ".cl");
  const std::string summary = expect_status(0, {"inspect", many}).out;
  EXPECT_THAT(summary, AllOf(HasSubstr("100 kernels"), HasSubstr("--all"), Not(HasSubstr("k99"))));
  EXPECT_THAT(expect_status(0, {"inspect", many, "--all"}).out, HasSubstr("k99"));
}

TEST(Inspect, ShowsEveryStaticKernelOfANameOrTheOneThatIsPicked) {
  const std::string unit = bundle({{"gfx90a", read_file(compile_text("kernel void _ZL1kv() {}", ".cl"))}});
  const Path library = cached_file(unit + unit, ".bin");
  EXPECT_EQ(json_of({"inspect", library, "--kernel", "k"})["code_objects"].size(), 2);
  const Json picked = json_of({"inspect", library, "--kernel", "k@1"})["code_objects"];
  ASSERT_EQ(picked.size(), 1);
  EXPECT_EQ(picked[0]["bundle"], 1);
  EXPECT_THAT(expect_failure(2, "no-such-kernel", {"plan", library, "k"}), HasSubstr("_ZL1kv@1"));
}

TEST(Inspect, NamesFromAFileStayText) {
  const TempDir dir;
  std::string bytes = read_file(compile_text("kernel void aaaaaaaaaa() {}", ".cl"));
  while (bytes.find("aaaaaaaaaa") != std::string::npos) bytes = replaced(bytes, "aaaaaaaaaa", "\x1b[2J\"\\\xff\n<&");
  const Path path = dir / "two wörds.hsaco";
  write_file(path, bytes);
  EXPECT_EQ(json_of({"inspect", path})["code_objects"][0]["kernels"][0]["name"], "\x1b[2J\"\\\xef\xbf\xbd\n<&");
  EXPECT_THAT(expect_status(0, {"inspect", path}).out, AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(expect_failure(2, "no-such-kernel", {"inspect", path, "--kernel", "b"}),
              AllOf(HasSubstr("two wörds"), Not(HasSubstr("\x1b"))));

  const Words run = {aqlet_command(), "run", path, "\x1b[2J\"\\\xff\n<&", "--groups", "1", "--block", "1"};
  EXPECT_EQ(exec({}, run, {"--trace", dir / "trace.json"}).status, 0);
  EXPECT_THAT(Json::parse(read_file(dir / "trace.json")).dump(), HasSubstr("[2J"));
}

TEST(Inspect, ListsTheInstructionsThatTheSimulatorLacks) {
  const Path code = compile_text("kernel void k() { __asm volatile(\"ds_gws_barrier v0 gds\"); }", ".cl");
  EXPECT_THAT(expect_status(0, {"inspect", code, "--target", "gfx90a", "--unsupported"}).out,
              HasSubstr("ds_gws_barrier"));
  EXPECT_EQ(json_of({"inspect", compile("test/runtime.hip"), "--target", "gfx90a",
                     "--unsupported"})["code_objects"][0]["unsupported_instructions"],
            Json::array());
  expect_failure(3, "unsupported-instruction", {"run", code, "k", "--groups", "1", "--block", "1"});
}

TEST(Inspect, ALimitIsMetUnderAMemoryCap) {
  const TempDir dir;
  write_file(dir / "bomb", "CCOB" + bytes_of<uint16_t>(3) + bytes_of<uint16_t>(1) + bytes_of<uint64_t>(40) +
                               bytes_of(uint64_t{4} << 30) + std::string(16, 'x'));
  const Outcome outcome = run({"prlimit", "--as=1073741824", aqlet_command(), "inspect", dir / "bomb"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("error[limit-exceeded]"));
}

TEST(Inspect, RegistersSpillsAndOccupancyAreTheCompilers) {
  const Path source =
      cached_file(R"(extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256), CAP)) void k(float* y) {
    float a[90];
    _Pragma("unroll") for (int i = 0; i < 90; ++i) a[i] = ((volatile float*)y)[i];
    _Pragma("unroll") for (int i = 0; i < 90; ++i) ((volatile float*)y)[i] = a[89 - i];
  })",
                  ".hip");
  for (const std::string cap : {"used", "amdgpu_num_vgpr(20)"}) {
    const std::string remarks = run({"clang-22", "-xhip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-O2",
                                     "--offload-arch=gfx90a", "-S", "-o-", "-DCAP=" + cap, source})
                                    .out;
    const Json kernel =
        json_of({"inspect", compile(source, {.flags = {"-DCAP=" + cap}})})["code_objects"][0]["kernels"][0];
    for (const auto& [label, value] :
         std::map<std::string, Json>{{".vgpr_count:", kernel["vgpr_count"]},
                                     {".agpr_count:", kernel["agpr_count"]},
                                     {".sgpr_count:", kernel["sgpr_count"]},
                                     {".vgpr_spill_count:", kernel["vgpr_spills"]},
                                     {".sgpr_spill_count:", kernel["sgpr_spills"]},
                                     {"; Occupancy:", kernel["occupancy"]["waves_per_simd"]}})
      EXPECT_THAT(remarks, testing::ContainsRegex(label + " +" + value.dump() + "\n")) << cap;
    EXPECT_EQ(kernel["vgpr_spills"] != 0, cap != "used");
    EXPECT_EQ(kernel["occupancy"]["limited_by"], cap == "used" ? "vgprs" : "waves");
  }
}

TEST(Inspect, ShowsNamesTypesAndMembers) {
  const Path code =
      compile_text("struct P { int n; float a; }; extern \"C\" __attribute__((global)) void k(const float* in, P p) {}",
                   ".hip", {.flags = {"-g"}});
  EXPECT_THAT(expect_status(0, {"inspect", code, "--kernel", "k"}).out,
              AllOf(HasSubstr("global_buffer const float* in\n"), testing::ContainsRegex("\\+4 +4 +float \\.a\n")));
  const Json arg = json_of({"inspect", code})["code_objects"][0]["kernels"][0]["args"][1];
  EXPECT_EQ(arg["name"], "p");
  EXPECT_EQ(arg["declared"]["fields"][1], (Json{{"name", "a"}, {"type", "float"}, {"offset", 4}, {"size", 4}}));
}

TEST(Inspect, TakesFilesFoldersStaticLibrariesAndAGlob) {
  namespace fs = std::filesystem;
  const TempDir dir;
  fs::create_directories(dir / "lib/deep");
  write_file(dir / "odd.txt", "odd");
  write_file(dir / "a member with a long name.o", host_object({{".hip_fatbin", bundle_of("gemm_a")}}));
  write_file(dir / "host.o", host_object({{".data", "x"}}));
  write_file(dir / "b.hsaco", code_object("gemm_b"));
  output_of({"ar", "rcS", dir / "lib/deep/libk.a", dir / "odd.txt", dir / "a member with a long name.o", dir / "host.o",
             dir / "b.hsaco"});
  write_file(dir / "lib/z.so.1", bundle_of("scan"));
  fs::create_symlink("z.so.1", dir / "lib/z.so");
  fs::create_symlink("nowhere", dir / "lib/dangling");
  fs::copy(dir / "host.o", dir / "lib");
  fs::copy(dir / "odd.txt", dir / "lib");

  const auto found = [&](const Words& words) {
    Words names;
    for (const Json json = json_of(Words{"inspect"} + words); const Json& code : json["code_objects"])
      names.push_back(code["file"].get<std::string>() + ":" + code["kernels"][0]["name"].get<std::string>());
    return names;
  };
  EXPECT_THAT(found({dir / "lib"}), testing::ElementsAre("deep/libk.a:gemm_a", "deep/libk.a:gemm_b", "z.so.1:scan"));
  EXPECT_THAT(found({dir / "lib", dir / "b.hsaco", "--kernel", "*_[b-z]"}),
              testing::ElementsAre("deep/libk.a:gemm_b", "b.hsaco:gemm_b"));
  EXPECT_THAT(found({dir / "lib", "--kernel", "scan"}), testing::ElementsAre("z.so.1:scan"));
  expect_status(0, {"plan", dir / "lib/deep/libk.a", "gemm_b", "--groups", "1", "--block", "1", "--arg", "ptr=0"});
  expect_failure(2, "no-such-kernel", {"inspect", dir / "lib", "--kernel", "fft*"});
  expect_failure(2, "invalid-argument", {"inspect", dir / "lib", "--save", dir / "lib/z.so"});

  const std::string library = read_file(dir / "lib/deep/libk.a");
  write_file(dir / "lib/deep/libk.a", library.substr(0, library.size() - 100));
  EXPECT_THAT(expect_failure(2, "bad-file", {"inspect", dir / "lib"}), HasSubstr("libk.a: a static library's member"));
}

TEST(Plan, JsonHasTheFixedFields) {
  const Json json = json_of({"plan", compile("test/runtime.hip"), "reverse", "--groups", "4x2", "--block", "0x40",
                             "--lds", "1K", "--arg", "ptr=0x1122"});
  for (const auto& [key, value] :
       std::map<std::string, int>{{"static", 8}, {"dynamic_base", 8}, {"dynamic", 1024}, {"total", 1032}})
    EXPECT_EQ(json["lds"][key], value) << key;
  EXPECT_EQ(json["kernarg"].get<std::string>().size(), 2 * 264);
  EXPECT_THAT(json["kernarg"], testing::StartsWith("2211000000000000040000000200000001000000400001000100"));
  EXPECT_EQ(json["packet"]["grid"], (Json{256, 2, 1}));
  EXPECT_EQ(json["packet"]["workgroup"], (Json{64, 1, 1}));
  EXPECT_EQ(json["packet"]["group_segment_size"], 1032);
  EXPECT_EQ(json["packet"]["private_segment_size"], 0);
}

TEST(Plan, TheLayoutNoteDrawsTheMapAndDemandsDynamicLds) {
  const Path code =
      compile("test/runtime.hip", {.flags = {"-fpass-plugin=" + (build_dir() / "lib/aqlet-lower-22.so").string()}});
  const Words launch = {"plan", code, "reverse", "--groups", "1", "--block", "64", "--arg", "u32[64]"};
  EXPECT_THAT(expect_status(0, launch + Words{"--lds", "256"}).out,
              testing::ContainsRegex("0 +5 .*tag.*5 +3 .*padding.*8 +256 .*dynamic, aligned to 4"));
  EXPECT_THAT(expect_status(0, {"inspect", code, "--kernel", "reverse"}).out, HasSubstr("tag"));
  expect_failure(2, "lds-missing", launch);
  expect_status(0, launch + Words{"--lds", "0"});
}

TEST(Plan, EachRefusalHasItsCodeAndStatusTwo) {
  const Words file = {"plan", compile("test/runtime.hip")}, store = file + Words{"store", "--arg", "u32[1]"},
              one = {"--groups", "1", "--block", "1"};
  const Words whole = store + Words{"--arg", "u32=1"};
  expect_failure(2, "bad-file", Words{"plan", "absent", "k"} + one);
  expect_failure(2, "no-such-kernel", file + Words{"stroe"} + one);
  expect_failure(2, "no-matching-target", whole + one + Words{"--target", "gfx942"});
  expect_failure(2, "argument-count", store + one);
  expect_failure(2, "argument-size", store + one + Words{"--arg", "u64=1"});
  expect_failure(2, "lds-limit", whole + one + Words{"--lds", "65537"});
  expect_failure(2, "block-limit", whole + Words{"--groups", "1", "--block", "2048"});
  expect_failure(2, "grid-limit", whole + Words{"--groups", "16777216", "--block", "256"});
  expect_failure(2, "non-uniform-grid", whole + Words{"--items", "100", "--block", "64"});
  expect_failure(2, "invalid-argument", whole + one + Words{"--items", "1"});
  expect_failure(2, "invalid-argument", whole + one + Words{"--lds", "lots"});
  expect_failure(2, "invalid-argument", {"plot"});
}

TEST(Inspect, ShowsWhatTheCompilerKnewOfEachArgument) {
  const Path code =
      compile_text(R"(extern "C" __attribute__((global)) void k(float* y, const int* x, float a, void** box, void* p) {
                                      *y = a * *x;
                                      *box = p;
                                    })",
                   ".hip", {.flags = {"-fpass-plugin=" + (build_dir() / "lib/aqlet-lower-22.so").string()}});
  EXPECT_THAT(
      expect_status(0, {"inspect", code, "--kernel", "k"}).out,
      AllOf(HasSubstr("global_buffer; accessed as f32, only written\n"), HasSubstr("accessed as i32, only read\n"),
            HasSubstr("by_value; f32\n"), HasSubstr("type unknown, escapes (accesses unknown)\n")));
  const Json json = Json::parse(expect_status(0, {"inspect", code, "--json"}).out);
  EXPECT_EQ(
      json["code_objects"][0]["kernels"][0]["args"][1]["facts"],
      (Json{{"element", "i32"}, {"inferred", true}, {"may_read", true}, {"may_write", false}, {"may_escape", false}}));
}

TEST(Doctor, SaysWhichCompilerTakesWhichPlugin) {
  const TempDir dir;
  for (const auto& [name, banner] : {std::pair{"hipcc", "HIP version: 7.0; echo AMD clang version 22.0.0git"},
                                     {"amdclang", "AMD clang version 17.0.0"},
                                     {"clang-22", "Debian clang version 22.1.8"}}) {
    write_file(dir / name, std::string("#!/bin/sh\necho ") + banner);
    std::filesystem::permissions(dir / name, std::filesystem::perms::owner_all);
  }
  std::map<std::string, Json> checks;
  const Json json = Json::parse(expect_status(0, {"doctor", "--json"}, {{"PATH", dir.path()}}).out);
  for (const Json& check : json["checks"]) checks[check["name"]] = check;
  EXPECT_EQ(checks["plugin for clang-22"]["found"], true);
  EXPECT_THAT(checks["plugin for clang-22"]["detail"], testing::EndsWith("/aqlet-lower-22.so"));
  EXPECT_EQ(checks["plugin for hipcc"]["found"], false);
  EXPECT_THAT(checks["plugin for hipcc"]["detail"],
              AllOf(HasSubstr("AMD's LLVM 22"), HasSubstr("cmake -S src/lowering")));
  EXPECT_THAT(checks["plugin for amdclang"]["detail"], HasSubstr("takes no plugin"));
  EXPECT_FALSE(checks.contains("plugin for clang-19"));
}

TEST(Doctor, SaysWhatIsFoundAndWhatToDo) {
  const Outcome bare = expect_status(0, {"doctor"}, {{"ROCR_VISIBLE_DEVICES", "99"}});
  EXPECT_THAT(bare.out, AllOf(HasSubstr("libhsa-runtime64.so.1."), HasSubstr("libamdhip64"), HasSubstr("sim:gfx1201"),
                              HasSubstr("With no GPU")));
  for (const Rocm& rocm : rocm_releases()) {
    const Json json = Json::parse(exec(rocm, {aqlet_command(), "doctor", "--json"}, {"--gpus", "2"}).out);
    ASSERT_EQ(json["gpus"].size(), 2);
    EXPECT_EQ(json["gpus"][1]["target"], "gfx90a:sramecc+:xnack-");
    EXPECT_EQ(json["gpus"][1]["simulated"], true);
    EXPECT_EQ(json["gpus"][1]["code_object_version"], rocm.versions().back());
    EXPECT_THAT(json["checks"].dump(), HasSubstr(rocm.prefix.string() + "/"));
  }
}

TEST(Help, EveryCommandHasExamplesAndEveryOptionIsInTheManual) {
  EXPECT_THAT(expect_status(0, {"--version"}).out, testing::MatchesRegex("aqlet [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(expect_status(2, {}).err, HasSubstr("inspect"));
  const std::string manual = read_file(source_dir() / "docs/cli.md");
  std::string man_page = read_file(source_dir() / "docs/aqlet.1");
  std::erase(man_page, '\\');
  for (const char* command : {"inspect", "diff", "plan", "run", "exec", "conform", "doctor"}) {
    std::istringstream help(expect_status(0, {command, "--help"}).out);
    EXPECT_THAT(help.str(), HasSubstr("Example"));
    for (std::string word; help >> word && !word.starts_with("Example");) {
      if (!word.starts_with("--") || word.size() < 4) continue;
      word.erase(word.find_last_of("abcdefghijklmnopqrstuvwxyz") + 1);
      EXPECT_NE(manual.find(word), std::string::npos) << word;
      EXPECT_NE(man_page.find(word), std::string::npos) << word;
    }
  }
}

}  // namespace
}  // namespace aqlet::test
