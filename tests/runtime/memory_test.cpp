#include <numeric>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

using Buffers = OnDevice;

TEST_F(Buffers, LargeAndOddTransfersArriveWhole) {
  std::vector<uint8_t> bytes((9 << 20) + 3);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(i * 7 + (i >> 12));
  const auto buffer = device_.upload(bytes), copy = device_.allocate<uint8_t>(bytes.size() + 1).slice(1, bytes.size());
  copy.copy_from(buffer);
  EXPECT_TRUE(copy.download() == bytes);
  EXPECT_THAT(buffer.slice(4097, 2).download(), ElementsAre(bytes[4097], bytes[4098]));
}

TEST_F(Buffers, AnyPatternFillsExactlyItsRange) {
  const auto check = [&]<class T>(T value, size_t skip_bytes, size_t count) {
    const auto whole = device_.zeros<uint8_t>(skip_bytes + count * sizeof(T) + 1);
    const Buffer<T> part(whole.slice_bytes(skip_bytes, count * sizeof(T)));
    part.fill(value);
    EXPECT_THAT(part.download(), Each(value));
    EXPECT_THAT(whole.slice(0, skip_bytes).download(), Each(0));
    EXPECT_EQ(whole.download().back(), 0);
  };
  check(uint8_t{7}, 0, 1027);
  check(uint8_t{7}, 1, 1027);
  check(uint16_t{0x1234}, 4, 513);
  check(1.5F, 4, 300);
  check(1.5, 8, 300);
  check(std::array<uint8_t, 3>{1, 2, 3}, 0, 400);
  check(std::array<uint8_t, 3>{5, 5, 5}, 0, 401);
}

TEST_F(Buffers, KernelsAndTheHostShareAHostBuffer) {
  const auto values = device_.allocate_host<float>(64);
  std::iota(values.begin(), values.end(), 0.0F);
  queue_.launch(kernel("scale"), {.groups = 1, .block = 64}, values, 2.0F);
  queue_.wait();
  EXPECT_EQ(values[63], 126);
}

TEST_F(Buffers, BorrowedMemoryIsUsedInPlaceAndKeptUntilItsWorkHasFinished) {
  auto owner = std::make_shared<std::vector<uint32_t>>(256, 0);
  const std::weak_ptr<void> alive = owner;
  uint32_t* const words = on_rocr() ? out_.data() : owner->data();
  {
    const Buffer<uint32_t> borrowed(device_.borrow(words + 1, 8, std::move(owner)));
    borrowed.fill(3);
    queue_.launch(kernel("add"), kOne, borrowed, 4U);
    EXPECT_THAT(borrowed.download(), ElementsAre(7, 3));
    EXPECT_EQ(on_rocr() ? out_.download()[1] : words[1], 7);
    hold(queue_, borrowed);
  }
  EXPECT_FALSE(alive.expired());
  release();
  queue_.wait();
  EXPECT_TRUE(eventually([&] { return alive.expired(); }));
}

TEST_F(Buffers, BorrowingKeepsToWhatTheDeviceCanReach) {
  std::vector<uint32_t> words(8);
  expect_error(Errc::invalid_argument, [&] { device_.borrow(nullptr, 4); });
  expect_error(Errc::invalid_argument, [&] { device_.borrow(words.data(), SIZE_MAX); });
  if (on_rocr()) {
    expect_error(Errc::invalid_argument, [&] { device_.borrow(words.data(), 16); });
    return;
  }
  queue_.launch(kernel("store"), {.groups = 1, .block = 5}, device_.borrow(words.data(), 16), 9U);
  EXPECT_EQ(expect_error(Errc::global_out_of_bounds, [&] { queue_.wait(); }).number("available"), 16);
  EXPECT_EQ(words[4], 0);
}

TEST_F(Buffers, ABadRangeIsRefusedWithTheNumbers) {
  EXPECT_EQ(
      expect_error(Errc::invalid_argument, [&] { out_.upload(std::vector<uint32_t>(2), 255); }).number("available"),
      1024);
  expect_error(Errc::invalid_argument, [&] { out_.slice(SIZE_MAX / 2, 2); });
  expect_error(Errc::invalid_argument, [&] { out_.copy_from(out_.slice(0, 4)); });
  expect_error(Errc::invalid_argument, [&] { queue_.copy(out_.slice(0, 4), out_.slice(3, 4)); });
  EXPECT_TRUE(device_.allocate<int>(0).download().empty());
}

TEST_F(Buffers, RunningOutOfMemoryLeavesTheDeviceUsable) {
  for (const size_t size : {size_t{1} << 46, SIZE_MAX}) {
    EXPECT_EQ(expect_error(Errc::out_of_memory, [&] { device_.allocate_bytes(size); }).number("size"), size);
    expect_error(Errc::out_of_memory, [&] { device_.allocate_host_bytes(size); });
  }
  EXPECT_THAT(device_.zeros<int>(2).download(), ElementsAre(0, 0));
}

TEST_F(Buffers, APeerMayUseMemoryOnceItIsShared) {
  const Device peer = second_device();
  const Queue peer_queue = peer.queue();
  const auto theirs = peer.zeros<uint32_t>(256);
  ASSERT_TRUE(peer.can_access(device_));
  expect_error(Errc::invalid_argument, [&] { peer_queue.copy(theirs, out_); });
  expect_error(Errc::invalid_argument, [&] { peer_queue.launch(kernel("store"), kOne, theirs, 1); });

  out_.share_with(peer);
  hold(queue_, out_, 40);
  peer_queue.after(queue_.mark());
  peer_queue.launch(load(peer, "test/runtime.hip").kernel("add"), kOne, out_, 2);
  peer_queue.copy(theirs, out_);
  EXPECT_FALSE(peer_queue.idle());
  release();
  EXPECT_EQ(theirs.download()[0], 42);
}

}  // namespace
}  // namespace aqlet::test
