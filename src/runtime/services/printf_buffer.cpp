#include "runtime/services/printf_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "object/code_object.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

using object::PrintfFormat;

// As much as ROCm's OpenCL offers.
constexpr uint32_t kCapacity = 4 << 20;
// A kernel drops a record that does not fit, and leaves no mark. With less room than this left, one may have.
constexpr uint32_t kNearlyFull = 1024;

const PrintfFormat* find_format(std::span<const PrintfFormat> formats, uint64_t id) {
  const auto found = std::find_if(formats.begin(), formats.end(), [&](auto& format) { return format.id == id; });
  return found == formats.end() ? nullptr : &*found;
}

// These take one record from the front of `records`. Empty if it is malformed.

// A record is the format's ID and the arguments.
std::optional<DeviceText> take_opencl_record(std::string_view& records, std::span<const PrintfFormat> formats) {
  const PrintfFormat* const format = find_format(formats, load_unaligned<uint32_t>(records.data()));
  if (!format) return std::nullopt;
  const uint64_t size = std::accumulate(format->argument_sizes.begin(), format->argument_sizes.end(), uint64_t{4});
  if (size > records.size()) return std::nullopt;
  const std::string_view arguments = records.substr(4, size - 4);
  records.remove_prefix(size);
  return DeviceText{OutputStream::out, format_opencl_message(format->text, format->argument_sizes, arguments)};
}

// A record's first word has the stream, whether a hash stands for the format, and the size. The rest is as in hostcall.
std::optional<DeviceText> take_hip_record(std::string_view& records, std::span<const PrintfFormat> formats) {
  const auto control = load_unaligned<uint32_t>(records.data());
  const size_t size = control >> 2;
  if (size < 12 || size > records.size()) return std::nullopt;
  std::string message(records.substr(4, size - 4));
  records.remove_prefix(size);
  if (control & 2) {
    const PrintfFormat* const format = find_format(formats, load_unaligned<uint64_t>(message.data()));
    if (!format) return std::nullopt;
    message.replace(0, 8, format->text + std::string(8 - format->text.size() % 8, '\0'));
  }
  std::vector<uint64_t> words(1 + message.size() / 8, control & 1);
  std::memcpy(&words[1], message.data(), message.size() / 8 * 8);
  return format_device_message(words);
}

}  // namespace

struct PrintfBuffer::Header {
  uint32_t used, capacity;
};

PrintfBuffer::PrintfBuffer(const std::shared_ptr<Context>& context, Health& health)
    : context_(*context),
      health_(health),
      memory_(allocate(context, MemoryKind::host, sizeof(Header) + kCapacity, Contents::overwritten)) {
  store_unaligned(memory_.get(), Header{0, kCapacity});
  context->gpu->host_writes.note_write();
}

void PrintfBuffer::print(const CodeObject& code) {
  const std::span<const PrintfFormat> formats = detail::Access::state(code)->printf_formats();
  const bool is_opencl = !formats.empty() && formats.front().language == PrintfFormat::Language::opencl;
  const uint32_t used = std::min(load_unaligned<Header>(memory_.get()).used, kCapacity);
  const auto lose = [&](std::string_view cause) {
    health_.add_finding(make_error(Errc::unsupported_service, "the rest of a launch's printf output is lost: {cause}",
                                   {{"cause", cause}, {"limit", kCapacity}}));
  };

  for (std::string_view records(reinterpret_cast<const char*>(memory_.get() + sizeof(Header)), used);
       records.size() >= 4;) {
    const std::optional<DeviceText> text = (is_opencl ? take_opencl_record : take_hip_record)(records, formats);
    if (!text) {
      lose("a record in the buffer is damaged");
      break;
    }
    context_.output.print(*text, health_);
  }
  if (kCapacity - used < kNearlyFull) lose("it filled the buffer of 4 MiB; print less in one launch");
  store_unaligned(memory_.get(), Header{0, kCapacity});
}

}  // namespace aqlet::runtime
