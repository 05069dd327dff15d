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

// Programs have these compiled in. With no padding, the last field of the first release pins those before it.
TEST(CHeader, StructsKeepTheOffsetsOfTheFirstRelease) {
  EXPECT_EQ(sizeof(aqlet_arg), 24);
  EXPECT_EQ(sizeof(aqlet_setting), 40);
  EXPECT_THAT(
      (std::array{offsetof(aqlet_launch, lds_bytes), offsetof(aqlet_launch, flags),
                  offsetof(aqlet_launch, lds_parameter), offsetof(aqlet_device_options, flags),
                  offsetof(aqlet_queue_options, flags), offsetof(aqlet_device_properties, code_object_version),
                  offsetof(aqlet_code_object_properties, version), offsetof(aqlet_lds_variable, align),
                  offsetof(aqlet_kernel_properties, dynamic_lds_align), offsetof(aqlet_arg_properties, divisibility),
                  offsetof(aqlet_plan, private_size), offsetof(aqlet_occupancy, limited_by)}),
      testing::ElementsAre(104, 124, 152, 32, 24, 76, 48, 32, 100, 68, 52, 16));
}

// A struct as a program of the first release has it. What follows it is neither read nor written.
template <class Struct, size_t Size>
class FirstRelease {
 public:
  FirstRelease() {
    words_.fill(kOther);
    std::fill_n(words_.begin(), Size / 8, 0);
    words_[0] = Size;
  }
  ~FirstRelease() {
    EXPECT_EQ(words_[0], Size);
    EXPECT_THAT(std::span(words_).subspan(Size / 8), testing::Each(kOther));
  }
  Struct* operator->() { return reinterpret_cast<Struct*>(words_.data()); }
  operator Struct*() { return operator->(); }

 private:
  static constexpr uint64_t kOther = 0xeeeeeeeeeeeeeeee;
  std::array<uint64_t, sizeof(Struct) / 8 + 1> words_;
};

TEST_F(C, TakesEveryStructInItsFirstSize) {
  FirstRelease<aqlet_device_options, 40> device_options;
  FirstRelease<aqlet_queue_options, 32> queue_options;
  FirstRelease<aqlet_device_properties, 80> properties;
  FirstRelease<aqlet_kernel_properties, 104> kernel;
  FirstRelease<aqlet_arg_properties, 72> arg;
  FirstRelease<aqlet_launch, 160> launch;
  FirstRelease<aqlet_plan, 56> plan;
  FirstRelease<aqlet_occupancy, 24> occupancy;
  FirstRelease<aqlet_lds_variable, 40> variable;
  aqlet_device* device = nullptr;
  aqlet_queue* queue = nullptr;
  OK(aqlet_device_open("sim:gfx942", device_options, &device));
  OK(aqlet_queue_create(device, queue_options, &queue));
  OK(aqlet_device_get_properties(device, properties));
  EXPECT_STREQ(properties->name, "sim:gfx942");
  aqlet_queue_release(queue), aqlet_device_release(device);

  const aqlet_kernel_info* const info = aqlet_kernel_get_info(add_);
  const aqlet_arg args[] = {buffer(out_), integer(five_)};
  for (int axis = 0; axis < 3; ++axis) launch->groups[axis] = launch->block[axis] = 2;
  OK(aqlet_kernel_info_properties(info, kernel));
  OK(aqlet_kernel_info_arg(info, 1, arg));
  OK(aqlet_plan_launch(info, "gfx90a", launch, args, 2, plan, nullptr, 0));
  OK(aqlet_get_occupancy(info, "gfx90a", 64, 0, occupancy));
  EXPECT_THAT((std::array{kernel->wave_size, arg->offset, plan->items[2], occupancy->waves_per_simd}),
              testing::ElementsAre(64, 8, 4, 8));
  EXPECT_EQ(aqlet_kernel_info_lds_variable(info, 0, variable), AQLET_ERROR_INVALID_ARGUMENT) << "it has none";
}

TEST_F(C, ChecksAndConvertsStatedTypes) {
  aqlet_kernel *bare = nullptr, *scale = nullptr, *refused = nullptr;
  constexpr uint32_t kFloats = AQLET_ARG_BUFFER | AQLET_ARG_OF(AQLET_ELEMENT_F32);
  const aqlet_arg types[] = {{kFloats, 0, nullptr}, {AQLET_ARG_F32, 4, nullptr}};
  OK(aqlet_module_kernel(module_, "scale", &bare));
  OK(aqlet_kernel_with_types(bare, types, 2, &scale));
  EXPECT_EQ(aqlet_kernel_with_types(bare, types, 1, &refused), AQLET_ERROR_ARGUMENT_COUNT);
  const float one = 1;
  const int64_t minus_two = -2;
  OK(aqlet_buffer_fill(out_, &one, sizeof one));
  const auto launch = [&](uint32_t buffer_type, aqlet_arg factor) {
    const aqlet_arg args[] = {{buffer_type, 0, out_}, factor};
    return aqlet_queue_launch(queue_, scale, &one_, args, 2);
  };
  // The quick path serves a thread only after some launches.
  for (int i = 0; i < 40; ++i) OK(launch(kFloats, {AQLET_ARG_F32, 4, &one}));
  OK(launch(kFloats, integer(five_)));
  OK(launch(AQLET_ARG_BUFFER, {AQLET_ARG_INTEGER | AQLET_ARG_SIGNED, 8, &minus_two}));
  EXPECT_EQ(launch(kFloats, {AQLET_ARG_INTEGER, 8, &minus_two}), AQLET_ERROR_ARGUMENT_VALUE) << "its sign is not known";
  EXPECT_EQ(launch(AQLET_ARG_BUFFER | AQLET_ARG_OF(AQLET_ELEMENT_F64), {AQLET_ARG_F32, 4, &one}),
            AQLET_ERROR_ARGUMENT_TYPE);
  EXPECT_EQ(launch(kFloats | AQLET_ARG_READS, {AQLET_ARG_F32, 4, &one}), AQLET_ERROR_ARGUMENT_TYPE);
  EXPECT_EQ(launch(kFloats, {AQLET_ARG_F32, 4, nullptr}), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(std::bit_cast<float>(word(out_)), -10);
  aqlet_kernel_release(bare), aqlet_kernel_release(scale);
}

TEST_F(C, RecordsAWholeStep) {
  aqlet_recorder* recorder = nullptr;
  aqlet_recording *layer = nullptr, *step = nullptr;
  aqlet_buffer* other = nullptr;
  OK(aqlet_buffer_allocate(device_, 8, &other));
  OK(aqlet_recorder_create(device_, &recorder));
  const uint32_t zero = 0, two = 2, four = 4;
  const auto name = [](const char* text, uint32_t flags = 0) {
    return aqlet_arg{AQLET_ARG_PARAMETER | flags, 0, text};
  };
  const auto define = [&](const char* text, uint32_t operation, std::vector<aqlet_arg> operands) {
    return aqlet_recorder_define(recorder, text, operation, operands.data(), operands.size());
  };
  const aqlet_arg initial = integer(zero), whole = buffer(other), place = name("place");
  OK(aqlet_recorder_fill(recorder, &whole, &five_, 4, AQLET_WHOLE_SIZE));
  OK(aqlet_recorder_finish(recorder, &layer));

  OK(aqlet_recorder_parameter(recorder, "position", &initial));
  OK(define("twice", AQLET_DEFINE_MULTIPLY, {name("position"), integer(two)}));
  OK(define("place", AQLET_DEFINE_OFFSET, {buffer(out_), integer(four), name("twice")}));
  OK(define("groups", AQLET_DEFINE_GRID, {integer(two)}));
  EXPECT_EQ(define("position", AQLET_DEFINE_ADD, {integer(two), integer(two)}), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(define("bad", AQLET_DEFINE_ADD, {name("place"), integer(two)}), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(define("bad", AQLET_DEFINE_ADD, {integer(two)}), AQLET_ERROR_INVALID_ARGUMENT);
  OK(aqlet_recorder_append(recorder, layer));
  OK(aqlet_recorder_copy(recorder, &place, &whole, AQLET_WHOLE_SIZE));
  aqlet_launch launch = one_;
  launch.groups_parameter = "groups";
  const aqlet_arg args[] = {
      name("place", AQLET_ARG_WRITES), {AQLET_ARG_BUFFER | AQLET_ARG_READS | AQLET_ARG_ALSO, 0, other}, name("twice")};
  OK(aqlet_recorder_launch(recorder, add_, &launch, args, 3));
  OK(aqlet_recorder_finish(recorder, &step));
  EXPECT_EQ(aqlet_recording_size(step), 3);

  const uint32_t eight = 8;
  const aqlet_setting inside{nullptr, 0, integer(four)}, outside{"position", 0, integer(eight)};
  OK(aqlet_queue_submit(queue_, step, &inside, 1));
  EXPECT_EQ(aqlet_queue_submit(queue_, step, &outside, 1), AQLET_ERROR_ARGUMENT_VALUE);
  EXPECT_THAT((std::array{word(out_, 7), word(out_, 8), word(out_, 9), word(out_, 10)}),
              testing::ElementsAre(0, 13, 13, 0));
  aqlet_recording_release(layer), aqlet_recording_release(step), aqlet_recorder_release(recorder),
      aqlet_buffer_release(other);
}

TEST_F(C, LoadsFilesAndSharesBuffers) {
  const std::string bytes = read_file(compile("test/runtime.hip"));
  aqlet_file *opened = nullptr, *copied = nullptr, *selected = nullptr;
  aqlet_module* module = nullptr;
  OK(aqlet_file_open(compile("test/runtime.hip").c_str(), &opened));
  OK(aqlet_file_from_memory(bytes.data(), bytes.size(), &copied));
  OK(aqlet_file_select(copied, aqlet_file_code_object_count(opened) - 1, &selected));
  FirstRelease<aqlet_code_object_properties, 56> code;
  OK(aqlet_file_code_object(selected, 0, code));
  EXPECT_EQ(code->image_size, bytes.size());
  OK(aqlet_module_load(device_, selected, &module));
  for (aqlet_file* file : {opened, copied, selected}) aqlet_file_release(file);
  aqlet_module_release(module);

  size_t gpus = 99;
  int can = 0;
  aqlet_device* peer = nullptr;
  aqlet_buffer* raw = nullptr;
  aqlet_recorder* recorder = nullptr;
  OK(aqlet_gpu_count(&gpus));
  EXPECT_THAT(aqlet_version(), testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
  OK(aqlet_device_open(std::getenv("AQLET_TEST_DEVICE") && gpus > 1 ? "gpu:1" : "sim:gfx90a", nullptr, &peer));
  OK(aqlet_device_can_access(peer, device_, &can));
  EXPECT_EQ(can, 1);
  OK(aqlet_buffer_uninitialised(device_, 8, &raw));
  OK(aqlet_buffer_share(raw, peer));
  OK(aqlet_buffer_write(raw, 4, &five_, 4));
  EXPECT_THAT((std::array<size_t, 2>{aqlet_buffer_size(raw), word(raw, 1)}), testing::ElementsAre(8, 5));
  OK(aqlet_recorder_create(device_, &recorder));
  OK(aqlet_recorder_keep(recorder, raw));
  aqlet_recorder_release(recorder), aqlet_buffer_release(raw), aqlet_device_release(peer);
}

TEST_F(C, ATimeThatHasRunOutExpiresAtOnce) {
  aqlet_kernel* held = nullptr;
  aqlet_event* event = nullptr;
  const aqlet_arg args[] = {buffer(out_), buffer(out_), integer(five_)};
  OK(aqlet_module_kernel(module_, "wait_then_store", &held));
  OK(aqlet_queue_launch(queue_, held, &one_, args, 3));
  OK(aqlet_queue_mark(queue_, &event));
  EXPECT_EQ(aqlet_queue_wait(queue_, -2), AQLET_ERROR_TIMEOUT);
  EXPECT_EQ(aqlet_event_wait(event, INT64_MIN), AQLET_ERROR_TIMEOUT);
  EXPECT_EQ(aqlet_device_synchronize(device_, -1000), AQLET_ERROR_TIMEOUT);
  int finished = 1, fired = 1;
  uint64_t done = 9, total = 9;
  OK(aqlet_queue_wait_for(queue_, 1000, &finished));
  OK(aqlet_event_wait_for(event, 1000, &fired));
  OK(aqlet_queue_progress(queue_, &done, &total));
  EXPECT_EQ(finished + fired + done, 0);
  OK(aqlet_queue_abort(queue_));
  EXPECT_EQ(aqlet_event_wait(event, AQLET_DEFAULT_TIMEOUT), AQLET_ERROR_QUEUE_ERROR);
  aqlet_event_release(event), aqlet_kernel_release(held);
}

TEST_F(C, WithoutThePluginAnArgumentHasNoFacts) {
  aqlet_arg_properties arg = AQLET_INIT(aqlet_arg_properties);
  OK(aqlet_kernel_info_arg(aqlet_kernel_get_info(add_), 0, &arg));
  EXPECT_THAT((std::array{arg.has_facts, arg.element, arg.may_read, arg.may_write, arg.may_escape}),
              testing::ElementsAre(0, AQLET_ELEMENT_UNKNOWN, 1, 1, 1));
}

TEST(COptions, ChecksMayBeAList) {
  aqlet_device_options options = AQLET_INIT(aqlet_device_options);
  aqlet_device* device = nullptr;
  options.check_list = "bounds,no-such-check";
  EXPECT_EQ(aqlet_device_open("sim:gfx90a", &options, &device), AQLET_ERROR_INVALID_ARGUMENT);
  options.check_list = "bounds,lds-race";
  OK(aqlet_device_open("sim:gfx90a", &options, &device));
  aqlet_device_release(device);
}

// The handler runs after the thread's own objects have been destroyed, and their memory given to the program.
class CDuringExit : public C {
 protected:
  void launch_and_fail() const {
    const aqlet_arg args[] = {buffer(out_), integer(five_)};
    if (aqlet_queue_launch(queue_, add_, &one_, args, 2) || !aqlet_queue_launch(queue_, add_, &one_, args, 1)) _exit(1);
  }
  [[noreturn]] void exit_with_a_handler() const {
    static const CDuringExit* const self = this;
    launch_and_fail();
    std::atexit([] {
      std::vector<std::string> reused;
      for (size_t size = 16; size < 600; ++size) reused.emplace_back(size, 'x');
      self->launch_and_fail();
      for (const std::string& text : reused)
        if (text.find_first_not_of('x') != std::string::npos) _exit(2);
      _exit(aqlet_error_code(aqlet_last_error()) == AQLET_ERROR_ARGUMENT_COUNT ? static_cast<int>(word(self->out_))
                                                                               : 3);
    });
    std::exit(0);
  }
};

TEST_F(CDuringExit, LaunchesAndErrorsWork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_a_handler(), testing::ExitedWithCode(10), "");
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

TEST_F(C, BorrowsMemoryAndSaysWhenItIsFree) {
  int releases = 0;
  const auto count = [](void* context) { ++*static_cast<int*>(context); };
  const uint32_t seven = 7;
  aqlet_buffer* borrowed = nullptr;
  OK(aqlet_buffer_borrow(device_, aqlet_buffer_data(out_), 4, count, &releases, &borrowed));
  OK(aqlet_buffer_write(borrowed, 0, &seven, 4));
  EXPECT_EQ(word(out_), 7);
  EXPECT_EQ(releases, 0);
  aqlet_buffer_release(borrowed);
  EXPECT_EQ(releases, 1);
  EXPECT_EQ(aqlet_buffer_borrow(device_, nullptr, 4, count, &releases, &borrowed), AQLET_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(releases, 2);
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

TEST(CFiles, GiveDeclarationsThatOutliveThem) {
  const Path path = compile_text(
      "struct P { int n; float a; }; extern \"C\" __attribute__((global)) void k(const unsigned* in, P p) {}", ".hip",
      {.flags = {"-g"}});
  aqlet_file* file = nullptr;
  const aqlet_kernel_info* info = nullptr;
  aqlet_declarations* declarations = nullptr;
  OK(aqlet_file_open(path.c_str(), &file));
  OK(aqlet_file_kernel_at(file, 0, 0, &info));
  OK(aqlet_kernel_info_declarations(info, &declarations));
  aqlet_file_release(file);

  EXPECT_EQ(aqlet_declarations_count(declarations), 2U);
  aqlet_declared_arg arg = AQLET_INIT(aqlet_declared_arg);
  OK(aqlet_declarations_arg(declarations, 0, &arg));
  EXPECT_STREQ(arg.name, "in");
  EXPECT_STREQ(arg.text, "const unsigned int*");
  EXPECT_THAT((std::array{arg.source, arg.form, arg.element, arg.is_unsigned}),
              testing::ElementsAre(AQLET_SOURCE_DWARF, AQLET_FORM_POINTER, AQLET_ELEMENT_I32, 1));
  aqlet_declared_field field = AQLET_INIT(aqlet_declared_field);
  OK(aqlet_declarations_field(declarations, 1, 1, &field));
  EXPECT_STREQ(field.name, "a");
  EXPECT_EQ(field.offset, 4U);
  EXPECT_EQ(aqlet_declarations_field(declarations, 1, 2, &field), AQLET_ERROR_INVALID_ARGUMENT);
  aqlet_declarations_release(declarations);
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
