#include "common/numbers.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "support/error.hpp"

namespace aqlet::cli {

void bad_value(std::string_view text, std::string_view what, std::string_view expected) {
  throw make_error(Errc::invalid_argument, "{what} is '{value}', and should be {expected}",
                   {{"what", what}, {"value", text}, {"expected", expected}});
}

uint64_t parse_count(std::string_view text, std::string_view what) {
  const std::string lower = lower_case(trim(text));
  std::string_view digits = lower;
  if (digits.starts_with('+')) digits.remove_prefix(1);
  const bool is_hex = digits.starts_with("0x");
  if (is_hex) digits.remove_prefix(2);

  uint64_t value = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value, is_hex ? 16 : 10);
  std::string_view suffix = trim({end, digits.end()});
  unsigned shift = 0;
  if (const size_t power = suffix.empty() ? std::string::npos : std::string_view("kmg").find(suffix[0]);
      power != std::string::npos) {
    shift = 10 * (power + 1);
    suffix.remove_prefix(suffix.substr(1) == "ib" ? 2 : 1);
  }
  if (failure == std::errc::result_out_of_range || value > UINT64_MAX >> shift)
    bad_value(text, what, "at most 18446744073709551615");
  if (failure != std::errc() || (!suffix.empty() && suffix != "b"))
    bad_value(text, what, "a whole number that is not negative, such as 1024, 0x400 or 1K");
  return value << shift;
}

Dim3 parse_sizes(std::string_view text, std::string_view what, uint64_t left_out) {
  std::string rest = lower_case(text);
  for (size_t at = 0; (at = rest.find("×")) != std::string::npos;) rest.replace(at, std::string_view("×").size(), ",");
  std::vector<uint64_t> sizes;
  // 0x starts a hexadecimal size at the beginning or after a comma. After an x it is a zero, as in 2x0x4.
  bool follows_x = false;
  for (std::string_view left = rest; sizes.size() <= 3;) {
    left = trim(left);
    const size_t end = left.find_first_of(",x", left.starts_with("0x") && !follows_x ? 2 : 0);
    sizes.push_back(parse_count(left.substr(0, end), what));
    if (end == std::string_view::npos) break;
    follows_x = left[end] == 'x';
    left.remove_prefix(end + 1);
  }
  if (sizes.size() > 3) bad_value(text, what, "one to three sizes, such as 256, 16,16 or 8x8x4");
  sizes.resize(3, left_out);
  return {sizes[0], sizes[1], sizes[2]};
}

double parse_real(std::string_view text, std::string_view what) {
  const std::string lower = lower_case(trim(text));
  llvm::StringRef digits = lower;
  const bool is_negative = !digits.consume_front("+") && digits.consume_front("-");
  const auto format = digits.consume_front("0x") ? std::chars_format::hex : std::chars_format::general;
  double value = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value, format);
  const std::string_view suffix(end, digits.end());
  if (failure != std::errc() || digits.starts_with("-") || (!suffix.empty() && suffix != "f"))
    bad_value(text, what, "a number that a double holds, such as 1.5 or 2e-3");
  return is_negative ? -value : value;
}

std::chrono::nanoseconds parse_duration(std::string_view text, std::string_view what) {
  std::string_view number = trim(text);
  double unit = 1;
  for (const auto& [suffix, seconds] : {std::pair<std::string_view, double>{"ms", 1e-3}, {"s", 1}, {"m", 60}}) {
    if (!number.ends_with(suffix)) continue;
    number.remove_suffix(suffix.size());
    unit = seconds;
    break;
  }
  const double seconds = parse_real(number, what) * unit;
  if (std::isnan(seconds) || seconds < 1e-9 || seconds > 1e9) bad_value(text, what, "a number of seconds above 0");
  return std::chrono::nanoseconds(std::llround(seconds * 1e9));
}

}  // namespace aqlet::cli
