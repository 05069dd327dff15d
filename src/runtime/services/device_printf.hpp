// Formats the messages of device printf. They come from a kernel, so nothing in them is trusted.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "aqlet/device.hpp"

namespace aqlet::runtime {

struct DeviceText {
  OutputStream stream = OutputStream::out;
  std::string text;
};

// A message is a control word, the format string, then one word for each number and padded bytes for each string.
// A conversion that is malformed, absurdly wide, lacks its argument or is %n appears in the text as it was written.
DeviceText format_device_message(std::span<const uint64_t> words);

// OpenCL's form: each argument takes as many bytes as `sizes` says, and a conversion may be of a vector.
std::string format_opencl_message(std::string_view format, std::span<const uint32_t> sizes, std::string_view bytes);

}  // namespace aqlet::runtime
