#include "runtime/device_printf.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <optional>

namespace aqlet::runtime {
namespace {

constexpr int kWidest = 4096;
// A short format can ask for a great deal of padding.
constexpr size_t kLongestText = 16 << 20;

class Arguments {
 public:
  explicit Arguments(std::span<const uint64_t> words) : words_(words) {}

  std::optional<uint64_t> number() {
    if (words_.empty()) return std::nullopt;
    const uint64_t word = words_.front();
    words_ = words_.subspan(1);
    return word;
  }

  std::optional<std::string_view> text() {
    if (words_.empty()) return std::nullopt;
    const std::string_view bytes(reinterpret_cast<const char*>(words_.data()), words_.size_bytes());
    const std::string_view value = bytes.substr(0, bytes.find('\0'));
    words_ = words_.subspan(std::min(words_.size(), value.size() / 8 + 1));
    return value;
  }

 private:
  std::span<const uint64_t> words_;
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
    length_ = take_while(format, "hlLjzt");
    if (format.empty()) return;
    kind_ = format.front();
    format.remove_prefix(1);
  }

  std::optional<std::string> render() {
    if (kind_ == '%') return "%";
    if (kind_ == 's') {
      const std::optional<std::string_view> text = arguments_.text();
      return text ? padded(text->substr(0, precision_ < 0 ? text->size() : precision_)) : std::nullopt;
    }
    if (std::string_view("diouxXfFeEgGaAcpn").find(kind_) == std::string_view::npos) return std::nullopt;
    const std::optional<uint64_t> word = arguments_.number();
    if (!word || !valid_ || kind_ == 'n') return std::nullopt;

    const int unused_bits = length_ == "hh" ? 56 : length_ == "h" ? 48 : length_.empty() ? 32 : 0;
    switch (kind_) {
      case 'c': return padded(std::string(1, static_cast<char>(*word)));
      case 'p': return padded(*word ? print("%#*.*llx", 0, -1, static_cast<unsigned long long>(*word)) : "(nil)");
      case 'd':
      case 'i': return number("ll", static_cast<long long>(*word << unused_bits) >> unused_bits);
      case 'o':
      case 'u':
      case 'x':
      case 'X': return number("ll", static_cast<unsigned long long>(*word << unused_bits >> unused_bits));
      default: return number("", std::bit_cast<double>(*word));
    }
  }

 private:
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

  std::optional<std::string> padded(std::string_view text) const {
    if (!valid_) return std::nullopt;
    const std::string spaces(std::max<size_t>(std::abs(width_), text.size()) - text.size(), ' ');
    const bool left = width_ < 0 || flags_.find('-') != std::string::npos;
    return left ? std::string(text) + spaces : spaces + std::string(text);
  }

  Arguments& arguments_;
  std::string flags_;
  int width_ = 0, precision_ = -1;
  std::string_view length_;
  char kind_ = 0;
  bool valid_ = true;
};

}  // namespace

DeviceText format_device_message(std::span<const uint64_t> words) {
  Arguments arguments(words);
  DeviceText result;
  result.stream = arguments.number().value_or(0) & 1 ? OutputStream::err : OutputStream::out;
  std::string_view format = arguments.text().value_or("");
  for (size_t percent = 0;
       result.text.size() < kLongestText && (percent = format.find('%')) != std::string_view::npos;) {
    result.text += format.substr(0, percent);
    const std::string_view written = format.substr(percent);
    format.remove_prefix(percent + 1);
    const std::optional<std::string> rendered = Conversion(format, arguments).render();
    result.text += rendered ? std::string_view(*rendered) : written.substr(0, written.size() - format.size());
  }
  result.text += format;
  return result;
}

}  // namespace aqlet::runtime
