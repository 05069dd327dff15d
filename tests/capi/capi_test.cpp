#include <regex>

#include "aqlet.h"
#include "harness/bytes.hpp"
#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

#define OK(call) ASSERT_EQ(call, AQLET_OK) << aqlet_error_message(aqlet_last_error())

aqlet_launch shape(uint64_t groups, uint64_t block) {
  aqlet_launch launch = AQLET_INIT(aqlet_launch);
  for (int axis = 0; axis < 3; ++axis) launch.groups[axis] = axis ? 1 : groups, launch.block[axis] = axis ? 1 : block;
  return launch;
}

aqlet_arg integer(const uint32_t& value) { return {AQLET_ARG_INTEGER, sizeof value, &value}; }
aqlet_arg buffer(const aqlet_buffer* handle) { return {AQLET_ARG_BUFFER, 0, handle}; }

class C : public testing::Test {
 protected:
  void SetUp() override {
    const char* const name = std::getenv("AQLET_TEST_DEVICE");
    OK(aqlet_device_open(name ? name : "sim:gfx90a", nullptr, &device_));
    OK(aqlet_module_load_path(device_, compile("test/runtime.hip").c_str(), &module_));
    OK(aqlet_module_kernel(module_, "add", &add_));
    OK(aqlet_queue_create(device_, nullptr, &queue_));
    OK(aqlet_buffer_allocate(device_, 64, &out_));
    OK(aqlet_buffer_fill(out_, "", 1));
  }
  void TearDown() override {
    aqlet_device_release(device_);
    aqlet_module_release(module_);
    aqlet_buffer_release(out_);
    aqlet_queue_release(queue_);
    aqlet_kernel_release(add_);
  }
  static uint32_t word(const aqlet_buffer* from, size_t index = 0) {
    uint32_t value = 0;
    EXPECT_EQ(aqlet_buffer_read(from, 4 * index, &value, 4), AQLET_OK);
    return value;
  }

  aqlet_device* device_ = nullptr;
  aqlet_module* module_ = nullptr;
  aqlet_kernel* add_ = nullptr;
  aqlet_queue* queue_ = nullptr;
  aqlet_buffer* out_ = nullptr;
  const aqlet_launch one_ = shape(1, 1);
  const uint32_t five_ = 5;
};

TEST(CHeader, IsPlainC99AndItsCodesAreThoseOfCxx) {
  output_of({"gcc", "-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I",
             source_dir() / "include",
             cached_file("#include <aqlet.h>\naqlet_launch launch = AQLET_INIT(aqlet_launch);\n", ".c")});
  const std::string text =
      output_of({"gcc", "-E", "-P", "-I", source_dir() / "include", source_dir() / "include/aqlet.h"});
  const std::regex code("AQLET_ERROR_(\\w+) = (\\d+)");
  int declared = 0, known = 0;
  for (auto match = std::sregex_iterator(text.begin(), text.end(), code); match != std::sregex_iterator();
       ++match, ++declared) {
    std::string name = (*match)[1];
    for (char& c : name) c = static_cast<char>(c == '_' ? '-' : std::tolower(c));
    EXPECT_EQ(aqlet_status_name(std::stoi((*match)[2])), name);
  }
  for (int status = 1; status < 256; ++status) known += std::string_view(aqlet_status_name(status)) != "unknown";
  EXPECT_EQ(declared, known);
}

// Programs have these sizes compiled in. A struct may grow, and its first size must then still be accepted.
TEST(CHeader, StructsKeepTheSizesOfTheFirstRelease) {
  EXPECT_THAT((std::array{sizeof(aqlet_arg), sizeof(aqlet_setting), sizeof(aqlet_launch), sizeof(aqlet_device_options),
                          sizeof(aqlet_queue_options), sizeof(aqlet_device_properties), sizeof(aqlet_kernel_properties),
                          sizeof(aqlet_arg_properties), sizeof(aqlet_plan)}),
              testing::ElementsAre(24, 40, 160, 40, 32, 80, 104, 72, 56));
}

TEST_F(C, LaunchesInEveryForm) {
  const aqlet_arg args[] = {buffer(out_), integer(five_)};
  const struct {
    void* out;
    uint32_t amount;
  } block{aqlet_buffer_data(out_), 100};
  const aqlet_arg packed{AQLET_ARG_PACKED, sizeof block, &block};
  aqlet_batch* batch = nullptr;
  int submitted = 0, idle = 0;
  OK(aqlet_queue_launch(queue_, add_, &one_, args, 2));
  OK(aqlet_queue_try_launch(queue_, add_, &one_, &packed, 1, &submitted));
  OK(aqlet_queue_batch(queue_, &batch));
  OK(aqlet_batch_launch(batch, add_, &one_, args, 2));
  OK(aqlet_batch_submit(batch));
  OK(aqlet_queue_wait(queue_, AQLET_DEFAULT_TIMEOUT));
  OK(aqlet_queue_idle(queue_, &idle));
  EXPECT_TRUE(submitted && idle);
  EXPECT_EQ(word(out_), 110);
}

TEST_F(C, ErrorsHaveCodesMessagesAndNumbers) {
  aqlet_launch launch = one_;
  launch.lds_bytes = 70000;
  ASSERT_EQ(aqlet_kernel_check_shape(add_, &launch), AQLET_ERROR_LDS_LIMIT);
  const aqlet_error* const error = aqlet_last_error();
  uint64_t limit = 0;
  EXPECT_EQ(aqlet_error_code(error), AQLET_ERROR_LDS_LIMIT);
  EXPECT_THAT(aqlet_error_message(error), HasSubstr("70000"));
  EXPECT_TRUE(aqlet_error_number(error, "limit", &limit) && limit == 65536);
  EXPECT_STREQ(aqlet_error_text(error, "kernel"), "add");
  EXPECT_STREQ(aqlet_error_field_name(error, 0), "total");
  EXPECT_EQ(aqlet_error_other(error, 0), nullptr);

  aqlet_kernel* kernel = add_;
  EXPECT_EQ(aqlet_module_kernel(module_, "absent", &kernel), AQLET_ERROR_NO_SUCH_KERNEL);
  EXPECT_EQ(kernel, nullptr);
  EXPECT_EQ(aqlet_kernel_check(add_, &one_, nullptr, 0), AQLET_ERROR_ARGUMENT_COUNT);
}

TEST_F(C, NullsAndBadStructsAreErrors) {
  const aqlet_arg empty[] = {{AQLET_ARG_BUFFER, 0, nullptr}, {99, 4, &five_}};
  EXPECT_EQ(aqlet_queue_launch(nullptr, add_, &one_, nullptr, 0), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(aqlet_queue_launch(queue_, add_, nullptr, nullptr, 0), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(aqlet_queue_launch(queue_, add_, &one_, nullptr, 2), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(aqlet_queue_launch(queue_, add_, &one_, empty, 1), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(aqlet_queue_launch(queue_, add_, &one_, empty + 1, 1), AQLET_ERROR_ARGUMENT_TYPE);
  EXPECT_EQ(aqlet_buffer_allocate(device_, 1, nullptr), AQLET_ERROR_INVALID_ARGUMENT);

  struct {
    aqlet_launch known;
    uint64_t from_a_later_release;
  } larger{one_, 0};
  larger.known.struct_size = sizeof larger;
  OK(aqlet_kernel_check_shape(add_, &larger.known));
  larger.from_a_later_release = 1;
  EXPECT_EQ(aqlet_kernel_check_shape(add_, &larger.known), AQLET_ERROR_UNSUPPORTED);
  larger.known.struct_size = 0;
  EXPECT_EQ(aqlet_kernel_check_shape(add_, &larger.known), AQLET_ERROR_INVALID_ARGUMENT);
}

TEST_F(C, RecordsAndReplays) {
  const uint64_t one_group[] = {1, 1, 1}, three_groups[] = {3, 1, 1};
  const uint32_t seven = 7;
  const aqlet_arg amount = integer(five_), grid{AQLET_ARG_GRID, 0, one_group},
                  args[] = {buffer(out_), {AQLET_ARG_PARAMETER, 0, "amount"}};
  aqlet_launch launch = one_;
  launch.groups_parameter = "grid";
  aqlet_recorder* recorder = nullptr;
  aqlet_recording* recording = nullptr;
  OK(aqlet_recorder_create(device_, &recorder));
  OK(aqlet_recorder_parameter(recorder, "grid", &grid));
  OK(aqlet_recorder_parameter(recorder, "amount", &amount));
  OK(aqlet_recorder_launch(recorder, add_, &launch, args, 2));
  OK(aqlet_recorder_finish(recorder, &recording));
  aqlet_recorder_release(recorder);

  const aqlet_setting settings[] = {{"grid", 0, {AQLET_ARG_GRID, 0, three_groups}}, {nullptr, 1, integer(seven)}};
  int submitted = 0;
  OK(aqlet_queue_submit(queue_, recording, settings, 2));
  OK(aqlet_queue_try_submit(queue_, recording, nullptr, 0, &submitted));
  EXPECT_EQ(aqlet_recording_size(recording), 1);
  aqlet_recording_release(recording);
  EXPECT_EQ(word(out_), 12);
  EXPECT_EQ(word(out_, 2), 7);
  EXPECT_EQ(aqlet_kernel_check_shape(add_, &launch), AQLET_ERROR_INVALID_ARGUMENT);
}

TEST_F(C, HasEventsCopiesAndGlobals) {
  aqlet_buffer *global = nullptr, *host = nullptr, *part = nullptr;
  aqlet_event *start = nullptr, *end = nullptr;
  int64_t elapsed = -1;
  int ready = 0;
  OK(aqlet_module_global(module_, "counter", &global));
  OK(aqlet_buffer_allocate_host(device_, 4, &host));
  OK(aqlet_buffer_slice(out_, 8, 4, &part));
  OK(aqlet_buffer_copy(part, global));
  OK(aqlet_queue_mark(queue_, &start));
  OK(aqlet_queue_after(queue_, start));
  OK(aqlet_queue_copy(queue_, host, part));
  OK(aqlet_queue_mark(queue_, &end));
  OK(aqlet_event_since(end, start, &elapsed));
  OK(aqlet_event_ready(end, &ready));
  EXPECT_TRUE(ready && elapsed > 0);
  EXPECT_EQ(*static_cast<uint32_t*>(aqlet_buffer_data(host)), 5);
  for (aqlet_buffer* handle : {global, host, part}) aqlet_buffer_release(handle);
  for (aqlet_event* handle : {start, end}) aqlet_event_release(handle);
}

TEST_F(C, DeviceOutputGoesToTheSink) {
  std::string text;
  aqlet_module* module = nullptr;
  aqlet_kernel* greet = nullptr;
  const aqlet_arg count = integer(five_);
  OK(aqlet_device_set_output(
      device_,
      [](void* to, int, const char* line, size_t length) { static_cast<std::string*>(to)->append(line, length); },
      &text));
  OK(aqlet_module_load_path(device_, compile_with_hip("test/hostcall.hip").c_str(), &module));
  OK(aqlet_module_kernel(module, "greet", &greet));
  OK(aqlet_queue_launch(queue_, greet, &one_, &count, 1));
  aqlet_module_release(module);
  aqlet_kernel_release(greet);
  OK(aqlet_device_synchronize(device_, AQLET_DEFAULT_TIMEOUT));
  EXPECT_THAT(text, HasSubstr("item 0 of 5"));
}

TEST(CFiles, InspectPlanAndOccupancyNeedNoDevice) {
  const std::string bytes = read_file(compile("test/runtime.hip"));
  aqlet_file* file = nullptr;
  const aqlet_kernel_info* info = nullptr;
  aqlet_code_object_properties code = AQLET_INIT(aqlet_code_object_properties);
  aqlet_kernel_properties kernel = AQLET_INIT(aqlet_kernel_properties);
  aqlet_arg_properties arg = AQLET_INIT(aqlet_arg_properties);
  OK(aqlet_file_borrow(bytes.data(), bytes.size(), &file));
  OK(aqlet_file_code_object(file, 0, &code));
  EXPECT_STREQ(code.target, "gfx90a");
  EXPECT_EQ(aqlet_file_kernel_at(file, 0, code.kernel_count, &info), AQLET_ERROR_INVALID_ARGUMENT);
  OK(aqlet_file_find_kernel(file, "reverse", "gfx90a", &info));
  OK(aqlet_kernel_info_properties(info, &kernel));
  OK(aqlet_kernel_info_arg(info, 1, &arg));
  EXPECT_EQ(std::string_view(kernel.name, kernel.name_length), "reverse");
  EXPECT_STREQ(arg.kind, "hidden_block_count_x");

  aqlet_launch launch = shape(3, 64);
  launch.lds_bytes = 20000;
  const void* const pointer = nullptr;
  const aqlet_arg null{AQLET_ARG_POINTER, 8, &pointer};
  aqlet_plan plan = AQLET_INIT(aqlet_plan);
  std::string kernarg(kernel.kernarg_size, 'x');
  EXPECT_EQ(aqlet_plan_launch(info, "gfx90a", &launch, &null, 1, &plan, kernarg.data(), 8),
            AQLET_ERROR_INVALID_ARGUMENT);
  OK(aqlet_plan_launch(info, "gfx90a", &launch, &null, 1, &plan, kernarg.data(), kernarg.size()));
  EXPECT_EQ(plan.total_lds, 20008);
  EXPECT_EQ(value_at<uint32_t>(kernarg, arg.offset), 3);

  aqlet_occupancy occupancy = AQLET_INIT(aqlet_occupancy);
  uint32_t most = 0, block = 0;
  OK(aqlet_get_occupancy(info, "gfx90a", 64, 20000, &occupancy));
  OK(aqlet_max_dynamic_lds(info, "gfx90a", 1, &most));
  OK(aqlet_suggest_block_size(info, "gfx90a", 0, 4, &block));
  EXPECT_STREQ(occupancy.limited_by, "lds");
  EXPECT_THAT((std::array{occupancy.groups_per_unit, most, block}), testing::ElementsAre(3, 65528, 1024));
  aqlet_file_release(file);
}

}  // namespace
}  // namespace aqlet::test
