// Explicit arguments, preloaded arguments and hidden arguments.
#include <algorithm>

#include "abi/descriptor.hpp"
#include "conform/packet_log.hpp"
#include "support/bits.hpp"
#include "testing/testing.hpp"

namespace aqlet::conform {
namespace {

constexpr Rule kLayout{
    "Arguments lie in order at their natural alignment, in a segment aligned to the largest of those and to 16",
    kLlvmGuide, "part of the kernarg segment does not reach the kernel"};
constexpr Rule kFresh{"Each dispatch reads the arguments that it was given", kHsaRuntime, kStaleArguments};
constexpr Rule kPreload{"Preloaded arguments reach the kernel in registers, ahead of the work-group IDs", kLlvmGuide,
                        "the firmware does not follow the descriptor's kernarg_preload"};
constexpr Rule kHidden{"Each hidden argument has its place in the block after the explicit ones, and its stated value",
                       kLlvmGuide, "the hidden arguments are misplaced or wrong"};
constexpr Launch kOne{.groups = 1, .block = 1};

Failure at_kernarg(uint64_t offset, std::string_view what) {
  return {.message = fmt::format("kernarg offset {}, {}", offset, what), .field = "kernarg", .offset = offset};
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
  expect_equal(at_kernarg(8, "the argument before the value"), before, bytes_at(seen, 0, 1));
  const uint32_t alignment = std::max(shape.align, 16U);
  expect_equal({.message = fmt::format("the kernarg_address modulo {}", alignment), .field = "kernarg_address"}, 0,
               bytes_at(seen, 8, 8) % alignment);
  for (uint32_t i = 0; i < shape.kept; ++i)
    expect_equal(at_kernarg(offset + i, fmt::format("byte {} of the value", i)), value[i],
                 bytes_at(seen, kTyped + i, 1));
  expect_equal(at_kernarg(size - 1, "the argument after the value"), after, bytes_at(seen, 1, 1));
  for (uint32_t i = 0; i < shape.kept; ++i)
    expect_equal(at_kernarg(offset + i, "read through the segment's pointer"), value[i],
                 bytes_at(seen, kRaw + offset + i, 1));
  expect_equal(at_kernarg(size - 1, "read through the segment's pointer"), after, bytes_at(seen, kRaw + size - 1, 1));
}

// The kernel stores each of its integers as 64 bits, and after them its first argument if that is `preloaded`.
void expect_integers(Trial& trial, const std::string& kernel, const std::vector<size_t>& sizes, bool preloaded) {
  const Output out = trial.output(2 * sizes.size() + 2);
  std::vector<uint64_t> values;
  std::vector<Arg> args = {out.buffer};
  for (const size_t size : sizes)
    args.emplace_back(ValueType::integer, &values.emplace_back(trial.random() >> (64 - 8 * size)), size);
  trial.launch(kernel, kOne, args);
  const Words seen = trial.read(out);
  const auto place = [&](uint64_t offset, size_t index) {
    Failure at =
        at_kernarg(offset, fmt::format("argument {}{}", index, preloaded ? " of a kernel with kernarg_preload" : ""));
    if (preloaded) at.field = "kernarg_preload";
    return at;
  };
  if (preloaded) expect_equal(place(0, 0), address_of(out.at(0)), bytes_at(seen, 8 * sizes.size(), 8));
  for (size_t i = 0, offset = 8; i < sizes.size(); offset += sizes[i++]) {
    offset = align_up(offset, sizes[i]);
    expect_equal(place(offset, i + 1), values[i], bytes_at(seen, 8 * i, 8));
  }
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
                        expect_integers(trial, "forty_arguments", sizes, false);
                      }});
  suite.add_variants({"kernarg/fresh-for-each-launch", kFresh, [](Trial& trial) {
                        PacketLog log(trial, 1, 100);
                        for (uint32_t i = 0; i < 100; ++i) log.launched(trial.launch("append", kOne, log.args(0, i)));
                        log.expect_each_once();
                      }});
}

void require_preload(const Trial& trial, const std::string& kernel) {
  const Memory descriptor = trial.module().global(kernel + ".kd");
  if (Buffer<abi::KernelDescriptor>(descriptor).download()[0].kernarg_preload == 0)
    throw Skip{"the compiler preloads no arguments for " + trial.processor()};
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
      [](Trial& trial, const char* kernel) { expect_integers(trial, kernel, {1, 2, 4, 8}, true); });
  add("more-than-fit", "preload_overflow",
      [](Trial& trial, const char* kernel) { expect_integers(trial, kernel, std::vector<size_t>(9, 8), true); });
  add("with-group-ids", "preload_with_ids", [](Trial& trial, const char* kernel) {
    const Words seen = trial.observe(kernel, {.groups = {3, 2}, .block = 1}, 6, {100});
    for (uint32_t i = 0; i < 6; ++i)
      expect_equal({.message = "kernarg offset 8, of a kernel with kernarg_preload",
                    .field = "kernarg_preload",
                    .offset = 8,
                    .group = {{i % 3, i / 3, 0}}},
                   100, seen[i]);
  });
}

// A launch in which every hidden number differs from the others.
struct HiddenBlock {
  uint64_t block[3] = {7, 5, 3}, full[3] = {}, remainder[3] = {6, 4, 2};
  Launch launch;
  Words words;

  HiddenBlock(Trial& trial, bool with_offset, bool follows_queue = false) {
    for (size_t axis = 0; axis < 3; ++axis) full[axis] = 8 + 2 * axis + trial.random(0, 1);
    const auto items = [&](size_t axis) { return full[axis] * block[axis] + remainder[axis]; };
    launch = {.items = {items(0), items(1), items(2)},
              .block = {block[0], block[1], block[2]},
              .lds = trial.random(1000, 2000)};
    if (with_offset) launch.global_offset = {trial.random(), trial.random(), trial.random()};
    words = trial.observe("hidden_block", launch, 68, {trial.version() == 4 ? 56 : 256, uint32_t{follows_queue}});
    // It is written after the block, so no case takes the poison for a value. The block's unused bytes may hold
    // anything.
    expect_that(words[67] != kPoison, {.message = "the last word of the kernel's report"}, "a value", kPoison);
  }
};

struct Hidden {
  std::string name;
  // In v4 and from v5 on; -1 where there is none.
  int v4_offset, offset;
  size_t size;
  std::function<void(Trial&, const HiddenBlock&, const Failure& at, uint64_t actual)> check;
};

// After the kernel's own arguments.
constexpr uint64_t kHiddenStart = 16;

Failure at_hidden(uint64_t offset, std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  Failure at = at_kernarg(kHiddenStart + offset, "hidden_" + name);
  at.field = "hidden_" + name;
  return at;
}

// Says where a value went, if the block has it in exactly one other place.
void expect_hidden(const HiddenBlock& block, Failure at, uint64_t expected, uint64_t actual) {
  const size_t size = expected > UINT32_MAX ? 8 : 2;
  std::vector<uint64_t> places;
  for (size_t offset = 0; expected != 0 && offset + size <= 256; offset += 2)
    if (bytes_at(block.words, offset, size) == expected) places.push_back(kHiddenStart + offset);
  if (places.size() == 1) at.hint = fmt::format("the kernel found that value at kernarg offset {}", places[0]);
  expect_equal(std::move(at), expected, actual);
}

std::vector<Hidden> hidden_arguments() {
  const auto equals = [](auto expected) {
    return [expected](const Trial&, const HiddenBlock& block, const Failure& at, uint64_t actual) {
      expect_hidden(block, at, expected(block), actual);
    };
  };
  const auto is_null = equals([](const HiddenBlock&) { return 0; });
  std::vector<Hidden> all = {
      {"grid-dims", -1, 64, 2, equals([](const HiddenBlock&) { return 3; })},
      {"printf-buffer", -1, 72, 8,
       [](const Trial& trial, const HiddenBlock&, const Failure& at, uint64_t value) {
         if (trial.via_hip()) throw Skip{"only OpenCL's printf declares it, and HIP leaves undeclared bytes unset"};
         expect_equal(at, 0, value);
       }},
      {"hostcall-buffer", 24, 80, 8,
       [](const Trial&, const HiddenBlock&, const Failure& at, uint64_t value) {
         expect_that(value != 0, at, "an address", value);
       }},
      {"multigrid-sync", 48, 88, 8, is_null},
      {"heap", -1, 96, 8,
       [](const Trial& trial, const HiddenBlock&, const Failure& at, uint64_t value) {
         expect_that((value != 0) == trial.via_hip(), at, trial.via_hip() ? "an address" : "null, as aqlet has no heap",
                     value != 0);
       }},
      {"default-queue", 32, 104, 8, is_null},
      {"completion-action", 40, 112, 8, is_null},
      {"dynamic-lds-size", -1, 120, 4, equals([](const HiddenBlock& block) { return block.launch.lds.bytes; })},
      {"queue-pointer", -1, 200, 8,
       [](Trial& trial, const HiddenBlock& first, Failure at, uint64_t value) {
         if (!trial.via_hip()) expect_hidden(first, at, testing::queue_address(trial.queue()), value);
         const HiddenBlock block(trial, false, true);
         at.message += ": the LDS aperture in the queue that it points to";
         expect_equal(at, block.words[64], block.words[67]);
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
                          const int offset = trial.version() == 4 ? hidden.v4_offset : hidden.offset;
                          hidden.check(trial, block, at_hidden(offset, hidden.name),
                                       bytes_at(block.words, offset, hidden.size));
                        }},
                       hidden.v4_offset < 0 ? Variant::v5 : Variant::v4);
  suite.add_variants({"kernarg/hidden/apertures", kHidden,
                      [](Trial& trial) {
                        if (!trial.processor().starts_with("gfx8"))
                          throw Skip{"only gfx8 has its apertures in hidden arguments"};
                        const HiddenBlock block(trial, false, true);
                        expect_equal(at_hidden(192, "private_base"), block.words[66], bytes_at(block.words, 192, 4));
                        expect_equal(at_hidden(196, "shared_base"), block.words[67], bytes_at(block.words, 196, 4));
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
