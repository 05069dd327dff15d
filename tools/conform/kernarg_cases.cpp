// Explicit arguments, preloaded arguments and hidden arguments.
#include <algorithm>
#include <cstring>

#include "abi/descriptor.hpp"
#include "conform/trial.hpp"
#include "support/bits.hpp"

namespace aqlet::conform {
namespace {

constexpr Rule kLayout{
    "Arguments lie in order at their natural alignment, in a segment aligned to the largest of those and to 16",
    kLlvmGuide};
constexpr Rule kFresh{"Each dispatch reads the arguments that it was given", kHsaRuntime};
constexpr Rule kPreload{"Preloaded arguments reach the kernel in registers, ahead of the work-group IDs", kLlvmGuide};
constexpr Rule kHidden{"Each hidden argument has its place in the block after the explicit ones, and its stated value",
                       kLlvmGuide};
constexpr Launch kOne{.groups = 1, .block = 1};

uint64_t read(const Words& words, size_t offset, size_t size) {
  uint64_t value = 0;
  std::memcpy(&value, reinterpret_cast<const char*>(words.data()) + offset, size);
  return value;
}

struct Shape {
  const char *group, *name;
  uint32_t size, align;
  // A vector of three has the size of four, and the compiler need not keep the fourth.
  uint32_t kept = size;
};

constexpr Shape kShapes[] = {
    {"scalar", "bool", 1, 1},
    {"scalar", "i8", 1, 1},
    {"scalar", "u16", 2, 2},
    {"scalar", "i32", 4, 4},
    {"scalar", "u64", 8, 8},
    {"scalar", "f16", 2, 2},
    {"scalar", "f32", 4, 4},
    {"scalar", "f64", 8, 8},
    {"scalar", "pointer", 8, 8},
    {"vector", "char2", 2, 2},
    {"vector", "char4", 4, 4},
    {"vector", "short3", 8, 8, 6},
    {"vector", "half4", 8, 8},
    {"vector", "int2", 8, 8},
    {"vector", "float3", 16, 16, 12},
    {"vector", "float4", 16, 16},
    {"vector", "double2", 16, 16},
    {"vector", "int8", 32, 32},
    {"vector", "float16", 64, 64},
    {"struct", "three_bytes", 3, 1},
    {"struct", "odd_halves", 26, 2},
    {"struct", "padded", 24, 8},
    {"struct", "with_pointer", 16, 8},
    {"struct", "nested", 56, 8},
    {"struct", "aligned_32", 32, 32},
    {"struct", "aligned_64", 64, 64},
    {"struct", "aligned_256", 256, 256},
    {"large", "bytes_1024", 1024, 4},
    {"large", "bytes_3600", 3600, 4},
};

// The kernel's parameters are (pointer, u8 before, value, u8 after, u32 size).
void expect_echo(Trial& trial, const Shape& shape) {
  std::vector<uint8_t> value(shape.size);
  for (uint8_t& byte : value) byte = std::string_view(shape.name) == "bool" ? 1 : trial.random(1, 255);
  const auto before = static_cast<uint8_t>(trial.random(1, 255)), after = static_cast<uint8_t>(trial.random(1, 255));
  const auto offset = static_cast<uint32_t>(align_up(9, shape.align));
  const uint32_t size = offset + shape.size + 1;
  constexpr size_t kTyped = 16, kRaw = 8192;

  const Words seen = trial.observe(fmt::format("echo_{}", shape.name), {.groups = 1, .block = 64}, 4096,
                                   {before, Arg(ValueType::bytes, value.data(), value.size()), after, size});
  expect_equal("the argument before", before, read(seen, 0, 1));
  expect_equal("the argument after", after, read(seen, 1, 1));
  const uint32_t alignment = std::max(shape.align, 16U);
  expect_equal(fmt::format("the segment's address modulo {}", alignment), 0, read(seen, 8, 8) % alignment);
  for (uint32_t i = 0; i < shape.kept; ++i) {
    expect_equal(fmt::format("byte {} of the value", i), value[i], read(seen, kTyped + i, 1));
    expect_equal(fmt::format("byte {} of the segment", offset + i), value[i], read(seen, kRaw + offset + i, 1));
  }
  expect_equal(fmt::format("byte {} of the segment", size - 1), after, read(seen, kRaw + size - 1, 1));
}

// The kernel stores each of its integers as 64 bits.
void expect_integers(Trial& trial, const std::string& kernel, const std::vector<size_t>& sizes) {
  std::vector<uint64_t> values;
  std::vector<Arg> args;
  for (const size_t size : sizes)
    args.emplace_back(ValueType::integer, &values.emplace_back(trial.random() >> (64 - 8 * size)), size);
  const Words seen = trial.observe(kernel, kOne, 2 * sizes.size(), args);
  for (size_t i = 0; i < sizes.size(); ++i)
    expect_equal(fmt::format("argument {}", i + 1), values[i], read(seen, 8 * i, 8));
}

void add_explicit(Suite& suite) {
  for (const Shape& shape : kShapes) {
    std::string name = fmt::format("kernarg/{}/{}", shape.group, shape.name);
    std::replace(name.begin(), name.end(), '_', '-');
    suite.add_variants({name, kLayout, [&shape](Trial& trial) { expect_echo(trial, shape); }});
  }
  suite.add_variants({"kernarg/large/forty-arguments", kLayout, [](Trial& trial) {
                        std::vector<size_t> sizes;
                        for (int i = 0; i < 8; ++i) sizes.insert(sizes.end(), {1, 8, 2, 4, 1});
                        expect_integers(trial, "forty_arguments", sizes);
                      }});
  suite.add_variants({"kernarg/fresh-for-each-launch", kFresh, [](Trial& trial) {
                        const Buffer<uint32_t> out = trial.device().zeros<uint32_t>(100);
                        const auto base = static_cast<uint32_t>(trial.random(1, 1 << 30));
                        for (uint32_t i = 0; i < 100; ++i) trial.launch("store_at", kOne, {out, i, base + i});
                        const Words seen = out.download();
                        for (uint32_t i = 0; i < 100; ++i)
                          expect_equal(fmt::format("what launch {} stored", i), base + i, seen[i]);
                      }});
}

void require_preload(const Trial& trial, const std::string& kernel) {
  const Memory descriptor = trial.module().global(kernel + ".kd");
  if (Buffer<abi::KernelDescriptor>(descriptor).download()[0].kernarg_preload == 0)
    throw Skip{"the compiler preloads no arguments for " + trial.code().target().processor};
}

void add_preload(Suite& suite) {
  const auto add = [&](const char* name, const char* kernel, const std::function<void(Trial&, const char*)>& body) {
    suite.add_variants({fmt::format("kernarg/preload/{}", name), kPreload,
                        [=](Trial& trial) {
                          require_preload(trial, kernel);
                          body(trial, kernel);
                        },
                        "tuned"});
  };
  add("mixed-sizes", "preload_mixed",
      [](Trial& trial, const char* kernel) { expect_integers(trial, kernel, {1, 2, 4, 8}); });
  add("more-than-fit", "preload_overflow",
      [](Trial& trial, const char* kernel) { expect_integers(trial, kernel, std::vector<size_t>(9, 8)); });
  add("with-group-ids", "preload_with_ids", [](Trial& trial, const char* kernel) {
    const Words seen = trial.observe(kernel, {.groups = {3, 2}, .block = 1}, 6, {100});
    for (uint32_t i = 0; i < 6; ++i) expect_equal(fmt::format("what group {} stored", i), 100 + i, seen[i]);
  });
}

// A launch in which every hidden number differs from the others.
struct HiddenBlock {
  uint64_t block[3] = {7, 5, 3}, full[3] = {}, remainder[3] = {6, 4, 2};
  Launch launch;
  Words words;

  HiddenBlock(Trial& trial, bool with_offset) {
    for (size_t axis = 0; axis < 3; ++axis) full[axis] = 8 + 2 * axis + trial.random(0, 1);
    const auto items = [&](size_t axis) { return full[axis] * block[axis] + remainder[axis]; };
    launch = {.items = {items(0), items(1), items(2)},
              .block = {block[0], block[1], block[2]},
              .lds = trial.random(1000, 2000)};
    if (with_offset) launch.global_offset = {trial.random(), trial.random(), trial.random()};
    words = trial.observe("hidden_block", launch, 68, {trial.version() == 4 ? 56 : 256});
  }
};

struct Hidden {
  std::string name;
  // In v4 and from v5 on; -1 where there is none.
  int v4_offset, offset;
  size_t size;
  std::function<void(const Trial&, const HiddenBlock&, uint64_t)> check;
};

std::vector<Hidden> hidden_arguments() {
  const auto equals = [](auto expected) {
    return [expected](const Trial&, const HiddenBlock& block, uint64_t actual) {
      expect_equal("its value", expected(block), actual);
    };
  };
  const auto is_null = equals([](const HiddenBlock&) { return 0; });
  std::vector<Hidden> all = {
      {"grid-dims", -1, 64, 2, equals([](const HiddenBlock&) { return 3; })},
      {"printf-buffer", -1, 72, 8,
       [](const Trial& trial, const HiddenBlock&, uint64_t value) {
         if (trial.via_hip()) throw Skip{"only OpenCL's printf declares it, and HIP leaves undeclared bytes unset"};
         expect_equal("its value", 0, value);
       }},
      {"hostcall-buffer", 24, 80, 8,
       [](const Trial&, const HiddenBlock&, uint64_t value) {
         expect_that(value != 0, "its value", "an address", value);
       }},
      {"multigrid-sync", 48, 88, 8, is_null},
      {"heap", -1, 96, 8,
       [](const Trial& trial, const HiddenBlock&, uint64_t value) {
         expect_that((value != 0) == trial.via_hip(), "its value",
                     trial.via_hip() ? "an address" : "null, as aqlet has no heap", value != 0);
       }},
      {"default-queue", 32, 104, 8, is_null},
      {"completion-action", 40, 112, 8, is_null},
      {"dynamic-lds-size", -1, 120, 4, equals([](const HiddenBlock& block) { return block.launch.lds.bytes; })},
      {"queue-pointer", -1, 200, 8,
       [](const Trial&, const HiddenBlock& block, uint64_t) {
         expect_equal("the LDS aperture in the queue that it points to", block.words[64], block.words[67]);
       }},
  };
  for (int axis = 0; axis < 3; ++axis) {
    const auto named = [&](const char* name) { return fmt::format("{}-{}", name, "xyz"[axis]); };
    all.push_back(
        {named("block-count"), -1, 4 * axis, 4, equals([axis](const HiddenBlock& block) { return block.full[axis]; })});
    all.push_back({named("group-size"), -1, 12 + 2 * axis, 2,
                   equals([axis](const HiddenBlock& block) { return block.block[axis]; })});
    all.push_back({named("remainder"), -1, 18 + 2 * axis, 2,
                   equals([axis](const HiddenBlock& block) { return block.remainder[axis]; })});
    all.push_back({named("global-offset"), 8 * axis, 40 + 8 * axis, 8,
                   equals([axis](const HiddenBlock& block) { return block.launch.global_offset[axis]; })});
  }
  return all;
}

void add_hidden(Suite& suite) {
  for (const Hidden& hidden : hidden_arguments())
    suite.add_variants({"kernarg/hidden/" + hidden.name, kHidden,
                        [hidden](Trial& trial) {
                          const HiddenBlock block(trial, !trial.via_hip());
                          hidden.check(
                              trial, block,
                              read(block.words, trial.version() == 4 ? hidden.v4_offset : hidden.offset, hidden.size));
                        }},
                       hidden.v4_offset < 0 ? Variant::v5 : Variant::v4);
  suite.add_variants({"kernarg/hidden/apertures", kHidden,
                      [](Trial& trial) {
                        if (!trial.code().target().processor.starts_with("gfx8"))
                          throw Skip{"only gfx8 has its apertures in hidden arguments"};
                        const HiddenBlock block(trial, false);
                        expect_equal("hidden_private_base", block.words[66], read(block.words, 192, 4));
                        expect_equal("hidden_shared_base", block.words[67], read(block.words, 196, 4));
                      }},
                     Variant::v5, Variant::v6);
}

}  // namespace

void add_kernarg_cases(Suite& suite) {
  add_explicit(suite);
  add_preload(suite);
  add_hidden(suite);
}

}  // namespace aqlet::conform
