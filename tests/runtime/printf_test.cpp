#include <gtest/gtest.h>

#include <bit>

#include "harness/bytes.hpp"
#include "runtime/services/device_printf.hpp"

namespace aqlet::test {
namespace {

std::string words_of(std::string text) { return text.append(8 - text.size() % 8, '\0'); }
std::string words_of(const char* text) { return words_of(std::string(text)); }
std::string words_of(double value) { return bytes_of(value); }
std::string words_of(std::integral auto value) { return bytes_of(static_cast<uint64_t>(value)); }

template <class... Values>
std::string formatted(const char* format, Values... values) {
  return runtime::format_device_message(
             values_of<uint64_t>(((words_of(0) + words_of(format)) + ... + words_of(values))))
      .text;
}

TEST(DevicePrintf, FormatsAsCDoes) {
  EXPECT_EQ(formatted("%d %u %hhd %hx %lld %zu", 0xffffffffU, -1, 0x1ff, 0x12345, INT64_MIN, UINT64_MAX),
            "-1 4294967295 -1 2345 -9223372036854775808 18446744073709551615");
  EXPECT_EQ(formatted("[%+05d] [%-4x] [%#o] [%*.*f] [%e] [%Lg]", 42, 255, 8, 8, 2, 3.14159, 1e10, 0.5),
            "[+0042] [ff  ] [010] [    3.14] [1.000000e+10] [0.5]");
  EXPECT_EQ(formatted("%5s|%-5.2s|%c|%p|%p|100%%|%d", "eight ch", "abc", 'z', 0x1000, 0, 7),
            "eight ch|ab   |z|0x1000|(nil)|100%|7");
}

TEST(DevicePrintf, WhatIsDangerousOrMalformedIsShownAsWritten) {
  EXPECT_EQ(formatted("a%nb%d", 0x1000, 5), "a%nb5");
  EXPECT_EQ(formatted("%d %s %*d %", 1), "1 %s %*d %");
  EXPECT_EQ(formatted("%2147483648d %.99999f %*d %d", 1, 1.0, INT32_MIN, 3, 4), "%2147483648d %.99999f %*d 4");
  EXPECT_EQ(formatted("%1$s %m %'d %S", 1), "%1$s %m %'d %S");
}

TEST(DevicePrintf, AMessageNeedsNoTerminator) {
  EXPECT_EQ(runtime::format_device_message({}).text, "");
  const runtime::DeviceText result =
      runtime::format_device_message(values_of<uint64_t>(words_of(1) + words_of("%s") + "no nul!!"));
  EXPECT_EQ(result.text, "no nul!!");
  EXPECT_EQ(result.stream, OutputStream::err);
}

}  // namespace
}  // namespace aqlet::test
