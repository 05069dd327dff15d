#include "runtime/services/device_printf.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <optional>

#include "support/floats.hpp"

namespace aqlet::runtime {
namespace {

constexpr int kWidest = 4096;
// A short format can ask for a great deal of padding.
constexpr size_t kLongestText = 16 << 20;

// How a conversion wants its argument.
struct Wanted {
  bool is_real = false;
  // For OpenCL's vectors; 0 for a scalar.
  unsigned elements = 0, element_bytes = 0;
};

class Arguments {
 public:
  virtual ~Arguments() = default;
  // One word for each element, and a real as the bits of a double. Empty if the argument is missing or does not fit.
  virtual std::vector<uint64_t> numbers(const Wanted& wanted) = 0;
  virtual std::optional<std::string_view> text() = 0;

  std::optional<uint64_t> number() {
    const std::vector<uint64_t> one = numbers({});
    return one.empty() ? std::nullopt : std::optional(one[0]);
  }
};

class HipArguments final : public Arguments {
 public:
  explicit HipArguments(std::span<const uint64_t> words) : words_(words) {}

  std::vector<uint64_t> numbers(const Wanted& wanted) override {
    if (words_.empty() || wanted.elements != 0) return {};
    return {std::exchange(words_, words_.subspan(1)).front()};
  }

  std::optional<std::string_view> text() override {
    if (words_.empty()) return std::nullopt;
    const std::string_view bytes(reinterpret_cast<const char*>(words_.data()), words_.size_bytes());
    const std::string_view value = bytes.substr(0, bytes.find('\0'));
    words_ = words_.subspan(std::min(words_.size(), value.size() / 8 + 1));
    return value;
  }

 private:
  std::span<const uint64_t> words_;
};

class OpenClArguments final : public Arguments {
 public:
  OpenClArguments(std::span<const uint32_t> sizes, std::string_view bytes) : sizes_(sizes), bytes_(bytes) {}

  std::vector<uint64_t> numbers(const Wanted& wanted) override {
    const std::optional<std::string_view> bytes = next();
    const size_t count = std::max(wanted.elements, 1U);
    // A vector of three takes the room of four.
    const size_t width = wanted.element_bytes ? wanted.element_bytes : bytes.value_or("").size() / std::bit_ceil(count);
    if (!bytes || width == 0 || width > 8 || count * width > bytes->size() || (wanted.is_real && width == 1)) return {};
    std::vector<uint64_t> words(count);
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(&words[i], bytes->data() + i * width, width);
      if (wanted.is_real && width != 8) words[i] = std::bit_cast<uint64_t>(widen(words[i], width));
    }
    return words;
  }

  std::optional<std::string_view> text() override {
    const std::optional<std::string_view> bytes = next();
    return bytes ? std::optional(bytes->substr(0, bytes->find('\0'))) : std::nullopt;
  }

 private:
  static double widen(uint64_t bits, size_t width) {
    return width == 2 ? decode_float(ValueType::f16, bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
  }

  std::optional<std::string_view> next() {
    if (sizes_.empty() || sizes_.front() > bytes_.size()) return std::nullopt;
    const std::string_view bytes = bytes_.substr(0, std::exchange(sizes_, sizes_.subspan(1)).front());
    bytes_.remove_prefix(bytes.size());
    return bytes;
  }

  std::span<const uint32_t> sizes_;
  std::string_view bytes_;
};

// One conversion. The host's snprintf gets only a format that is rebuilt from these checked parts.
class Conversion {
 public:
  // Consumes what follows a '%'.
  Conversion(std::string_view& format, Arguments& arguments) : arguments_(arguments) {
    for (const char flag : take_while(format, "-+ #0"))
      if (flags_.find(flag) == std::string::npos) flags_ += flag;
    width_ = amount(format);
    if (format.starts_with('.')) {
      format.remove_prefix(1);
      precision_ = amount(format);
    }
    if (format.starts_with('v')) {
      format.remove_prefix(1);
      elements_ = static_cast<unsigned>(amount(format));
    }
    length_ = take_while(format, "hlLjzt");
    if (format.empty()) return;
    kind_ = format.front();
    format.remove_prefix(1);
  }

  std::optional<std::string> render() {
    if (kind_ == '%') return "%";
    if (kind_ == 's') {
      const std::optional<std::string_view> text = arguments_.text();
      if (!text || !valid_) return std::nullopt;
      return padded(text->substr(0, precision_ < 0 ? text->size() : precision_));
    }
    if (std::string_view("diouxXfFeEgGaAcpn").find(kind_) == std::string_view::npos) return std::nullopt;
    const bool is_real = std::string_view("fFeEgGaA").find(kind_) != std::string_view::npos;
    const unsigned stated_bytes = length_.empty() ? 0 : integer_bytes();
    const std::vector<uint64_t> words = arguments_.numbers({is_real, elements_, elements_ ? stated_bytes : 0});
    if (words.empty() || !valid_ || kind_ == 'n') return std::nullopt;
    std::string text;
    for (const uint64_t& word : words) text += (&word == words.data() ? "" : ",") + render_number(word);
    return text;
  }

 private:
  unsigned integer_bytes() const {
    return length_ == "hh" ? 1 : length_ == "h" ? 2 : length_.empty() || length_ == "hl" ? 4 : 8;
  }

  std::string render_number(uint64_t word) const {
    const unsigned unused_bits = 64 - 8 * integer_bytes();
    switch (kind_) {
      case 'c': return padded(std::string(1, static_cast<char>(word)));
      case 'p': return padded(word ? print("%#*.*llx", 0, -1, static_cast<unsigned long long>(word)) : "(nil)");
      case 'd':
      case 'i': return number("ll", static_cast<long long>(word << unused_bits) >> unused_bits);
      case 'o':
      case 'u':
      case 'x':
      case 'X': return number("ll", static_cast<unsigned long long>(word << unused_bits >> unused_bits));
      default: return number("", std::bit_cast<double>(word));
    }
  }

  static std::string_view take_while(std::string_view& format, std::string_view allowed) {
    const std::string_view taken = format.substr(0, format.find_first_not_of(allowed));
    format.remove_prefix(taken.size());
    return taken;
  }

  int amount(std::string_view& format) {
    int64_t value = 0;
    if (format.starts_with('*')) {
      format.remove_prefix(1);
      const std::optional<uint64_t> word = arguments_.number();
      value = word ? static_cast<int32_t>(*word) : INT32_MAX;
    } else {
      for (const char digit : take_while(format, "0123456789"))
        value = std::min<int64_t>(value * 10 + digit - '0', INT32_MAX);
    }
    valid_ &= std::abs(value) <= kWidest;
    return valid_ ? static_cast<int>(value) : 0;
  }

  template <class Value>
  static std::string print(const std::string& format, int width, int precision, Value value) {
    std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), width, precision, value), 0), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
    return text;
  }

  template <class Value>
  std::string number(const char* length, Value value) const {
    return print("%" + flags_ + "*.*" + length + kind_, width_, precision_, value);
  }

  std::string padded(std::string_view text) const {
    const std::string spaces(std::max<size_t>(std::abs(width_), text.size()) - text.size(), ' ');
    const bool left = width_ < 0 || flags_.find('-') != std::string::npos;
    return left ? std::string(text) + spaces : spaces + std::string(text);
  }

  Arguments& arguments_;
  std::string flags_;
  int width_ = 0, precision_ = -1;
  unsigned elements_ = 0;
  std::string_view length_;
  char kind_ = 0;
  bool valid_ = true;
};

std::string format_with(std::string_view format, Arguments& arguments) {
  std::string text;
  for (size_t percent = 0; text.size() < kLongestText && (percent = format.find('%')) != std::string_view::npos;) {
    text += format.substr(0, percent);
    const std::string_view written = format.substr(percent);
    format.remove_prefix(percent + 1);
    const std::optional<std::string> rendered = Conversion(format, arguments).render();
    text += rendered ? std::string_view(*rendered) : written.substr(0, written.size() - format.size());
  }
  return text.append(format);
}

}  // namespace

DeviceText format_device_message(std::span<const uint64_t> words) {
  HipArguments arguments(words);
  const OutputStream stream = arguments.number().value_or(0) & 1 ? OutputStream::err : OutputStream::out;
  const std::string_view format = arguments.text().value_or("");
  return {stream, format_with(format, arguments)};
}

std::string format_opencl_message(std::string_view format, std::span<const uint32_t> sizes, std::string_view bytes) {
  OpenClArguments arguments(sizes, bytes);
  return format_with(format, arguments);
}

}  // namespace aqlet::runtime
