#include "cli/npy.hpp"

#include <fmt/format.h>

#include <charconv>

#include "common/numbers.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

// The header is a Python dictionary with three keys, in any order.
class Header {
 public:
  Header(std::string_view data, std::string_view file) : data_(data), file_(file) {
    if (!data.starts_with(kNpyMagic) || data.size() < 12)
      fail(0, "it does not start as a .npy file does; save it with numpy.save");
    if (data[6] < 1 || data[6] > 3) fail(6, fmt::format("it has format version {}, not 1 to 3", int{data[6]}));
    const size_t start = data[6] == 1 ? 10 : 12;
    const size_t length = data[6] == 1 ? load_unaligned<uint16_t>(&data[8]) : load_unaligned<uint32_t>(&data[8]);
    if (!fits(start, length, std::min(data.size(), kLongestNpyHeader)))
      fail(8, fmt::format("its header of {} bytes is cut off or too long", length));
    text_ = data.substr(start, length);
  }

  size_t end() const { return text_.end() - data_.begin(); }

  // What follows the key and its colon.
  std::string_view value(std::string_view key) const {
    const size_t at = text_.find(key), colon = text_.find(':', at);
    if (at == std::string_view::npos || colon == std::string_view::npos)
      fail(end(), fmt::format("its header has no '{}'", key));
    return trim(text_.substr(colon + 1));
  }

  std::string_view descriptor() const {
    const std::string_view rest = value("descr");
    if (rest.empty() || (rest[0] != '\'' && rest[0] != '"')) fail(rest, "it holds records, not plain numbers");
    return rest.substr(1, rest.find(rest[0], 1) - 1);
  }

  // Also counts the axes that are longer than 1.
  uint64_t element_count(unsigned& long_axes) const {
    std::string_view rest = value("shape");
    if (!rest.starts_with('(')) fail(rest, "its shape is not a tuple");
    uint64_t count = 1;
    for (rest.remove_prefix(1); !(rest = trim(rest)).starts_with(')');) {
      uint64_t length = 0;
      const auto [after, failure] = std::from_chars(rest.begin(), rest.end(), length);
      if (failure != std::errc() || __builtin_mul_overflow(count, length, &count)) fail(rest, "its shape is damaged");
      long_axes += length > 1;
      rest = {after, rest.end()};
      rest.remove_prefix(std::min(rest.find_first_not_of("L ,"), rest.size()));
    }
    return count;
  }

  [[noreturn]] void fail(std::string_view at, const std::string& cause) const {
    fail(at.begin() - data_.begin(), cause);
  }
  [[noreturn]] void fail(size_t offset, const std::string& cause) const {
    throw make_error(Errc::bad_file, "{file}, at offset {offset}: {cause}",
                     {{"file", file_}, {"offset", offset}, {"cause", cause}});
  }

 private:
  std::string_view data_, file_, text_;
};

// What to do with an array of `kind`, such as "f4", that is not the buffer's. A conversion by value is the wrong advice
// wherever one side is only bits: NumPy has no bf16 and no 8-bit floats, and would drop an imaginary part.
std::string remedy_for(std::string_view kind, const ScalarType& element) {
  const bool is_float = kind.starts_with('f'), is_opaque = kind.starts_with('V') || kind == "f1";
  if (kind.starts_with('c'))
    return "save its view as real numbers of half the size, and count both parts of each element";
  if (is_opaque)
    return fmt::format("to pass its bits, save its view as 'u{0}' and give a buffer of such integers", kind.substr(1));
  if (element.type == ValueType::bf16)
    return "save it as ml_dtypes.bfloat16, or save the top 16 bits of each float32 as '<u2'";
  if (is_float && element.type == ValueType::integer && element.size <= 2)
    return fmt::format("change the type; or if the kernel reads {} floats, save ml_dtypes' {} viewed as '{}'",
                       element.size == 1 ? "8-bit" : "16-bit", element.size == 1 ? "float8" : "bfloat16",
                       element.numpy);
  return fmt::format("convert it to '<{}' with astype, or change the type", element.numpy);
}

}  // namespace

bool is_npy(const std::filesystem::path& path) { return lower_case(path.extension().native()) == ".npy"; }

std::string npy_header(const ScalarType& element, uint64_t count) {
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                 element.size == 1 ? '|' : '<', element.numpy, count);
  constexpr size_t kPrefix = 10;
  text.resize(align_up(kPrefix + text.size() + 1, 64) - kPrefix - 1, ' ');
  text += '\n';
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size()) + static_cast<char>(text.size() >> 8) +
         text;
}

size_t check_npy_header(std::string_view data, const ScalarType& element, uint64_t count, std::string_view file) {
  const Header header(data, file);
  const std::string_view descriptor = header.descriptor(),
                         kind = descriptor.substr(std::min<size_t>(1, descriptor.size()));
  // Libraries that add bf16 to NumPy save it as two opaque bytes.
  const bool is_right_kind = kind == element.numpy || (element.type == ValueType::bf16 && kind == "V2");
  if (!is_right_kind || (descriptor[0] == '>' && element.size > 1))
    header.fail(descriptor, fmt::format("it holds '{}', and the buffer holds {}; {}", descriptor.substr(0, 20),
                                        element.name, remedy_for(kind.substr(0, 20), element)));
  unsigned long_axes = 0;
  if (const uint64_t held = header.element_count(long_axes); held != count)
    header.fail(header.value("shape"),
                fmt::format("it holds {} elements, and the buffer has {}; correct the count", held, count));
  if (long_axes > 1 && header.value("fortran_order").starts_with("True"))
    header.fail(header.value("fortran_order"), "it is in Fortran order; save numpy.ascontiguousarray of it");
  return header.end();
}

}  // namespace aqlet::cli
