// What only the HSA driver does. rocr_test.cpp runs each of these under `aqlet exec`, with the options that it needs.
#include <dlfcn.h>
#include <hsa/hsa_ext_amd.h>

#include "../runtime/on_device.hpp"
#include "aqlet/hip.hpp"
#include "harness/rocm.hpp"
#include "testing/testing.hpp"

namespace aqlet::test {
namespace {

using OnRocr = OnDevice;

#define FROM_ROCR(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_NOLOAD), #name))

// ROCr would report no second fault, so that wait would never end.
TEST_F(OnRocr, AfterOneFaultEveryGpuIsLost) {
  const Device other = second_device();
  const Queue there = other.queue();
  const Kernel store = load(other, "test/runtime.hip").kernel("store");
  queue_.launch(kernel("store"), kOne, reinterpret_cast<void*>(0x123456000), 1);
  expect_error(Errc::memory_fault, [&] { queue_.wait(); });
  EXPECT_THAT(expect_error(Errc::memory_fault,
                           [&] {
                             there.launch(store, kOne, reinterpret_cast<void*>(0x123457000), 1);
                             there.wait(1min);
                           })
                  .what(),
              HasSubstr("another GPU"));
  expect_error(Errc::memory_fault, [&] { other.queue(); });
  expect_error(Errc::memory_fault, [&] { other.upload(std::array{1}); });
}

TEST_F(OnRocr, WithoutAtomicsPrintfFaultsAndSaysWhy) {
  EXPECT_FALSE(device_.info().host_atomics);
  const Kernel greet = device_.load(compile_with_hip("test/hostcall.hip")).kernel("greet");
  queue_.launch(greet, kOne, 0);
  queue_.wait();
  queue_.launch(greet, kOne, 1);
  EXPECT_THAT(expect_error(Errc::memory_fault, [&] { queue_.wait(); }).what(), HasSubstr("PCIe atomics"));
}

TEST_F(OnRocr, TransfersWaitForTheQueuesOfHipsDeviceToo) {
  const Device of_hip = hip::device(0);
  const auto value = of_hip.zeros<uint32_t>(1);
  hold(queue_, value, 7);
  const std::jthread releaser([&] { std::this_thread::sleep_for(50ms), release(); });
  EXPECT_THAT(value.download(), ElementsAre(7));
}

// Memory that is too large to be a fragment of one of ROCr's blocks has its own list of GPUs.
TEST_F(OnRocr, SharingKeepsThePeersThatOthersHaveAdded) {
  std::vector<hsa_agent_t> agents;
  const auto collect = [](hsa_agent_t agent, void* list) {
    static_cast<decltype(agents)*>(list)->push_back(agent);
    return HSA_STATUS_SUCCESS;
  };
  FROM_ROCR(hsa_iterate_agents)(collect, &agents);
  const auto large = device_.zeros<uint32_t>(1 << 20);
  const std::array first_and_last = {agents.at(agents.size() - 3), agents.back()};
  ASSERT_EQ(FROM_ROCR(hsa_amd_agents_allow_access)(2, first_and_last.data(), nullptr, large.data()),
            HSA_STATUS_SUCCESS);
  large.share_with(second_device());

  const Device last = Device::open("gpu:2");
  const Queue there = last.queue();
  there.launch(load(last, "test/runtime.hip").kernel("store"), kOne, large.data(), 5);
  there.wait();
  EXPECT_EQ(large.download()[0], 5);
}

template <class Function>
Function* from_tool(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(std::getenv("AQLET_TEST_TOOL"), RTLD_NOW | RTLD_NOLOAD), name));
}

TEST_F(OnRocr, AToolSeesOneThreadAtATimeWhereRocrMakesQueues) {
  const Device unused = second_device();
  const auto on_threads = [](const auto& work) {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) thread = std::jthread(work);
  };
  on_threads([&] { unused.load(module_.file()), unused.zeros<char>(1 << 20); });
  on_threads([&] { unused.queue(), unused.upload(std::array{1}); });
  EXPECT_EQ(from_tool<uint64_t()>("counted_overlaps")(), 0);
}

TEST_F(OnRocr, AToolSeesEveryPacketCounted) {
  const auto counted = from_tool<uint64_t(const void*)>("counted_packets");
  Batch batch = queue_.batch();
  for (int i = 0; i < 3; ++i) batch.launch(kernel("add"), kOne, out_, 1);
  batch.submit();
  EXPECT_EQ(counted(reinterpret_cast<void*>(aqlet::testing::queue_address(queue_))), 3);
  EXPECT_EQ(out_.download()[0], 3);
}

TEST_F(OnRocr, ASecondCopyOfRocrIsRefusedByName) {
  const TempDir dir;
  std::filesystem::copy(device_.info().runtime_path, dir / "libhsa-runtime64.so");
  ASSERT_TRUE(dlopen((dir / "libhsa-runtime64.so").c_str(), RTLD_NOW)) << dlerror();
  EXPECT_THAT(expect_error(Errc::driver_error, [&] { device_.queue(); }).what(),
              AllOf(HasSubstr(device_.info().runtime_path), HasSubstr(dir.path().string())));
}

}  // namespace
}  // namespace aqlet::test
