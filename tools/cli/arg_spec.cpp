#include "cli/arg_spec.hpp"

#include <llvm/ADT/StringExtras.h>

#include <random>
#include <system_error>

#include "cli/npy.hpp"
#include "common/input_file.hpp"
#include "common/numbers.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

ArgSpec scalar(ValueType type, uint64_t bits, size_t size, bool is_signed = false) {
  ArgSpec spec;
  spec.type = type;
  spec.is_signed = is_signed;
  spec.bytes.assign(reinterpret_cast<const char*>(&bits), size);
  return spec;
}

ArgSpec raw_bytes(std::string_view text, std::string_view what) {
  std::string digits = lower_case(text);
  std::erase_if(digits, [](char c) { return c == ' ' || c == '_' || c == ':'; });
  if (digits.starts_with("0x")) digits.erase(0, 2);
  ArgSpec spec;
  // LLVM would put a zero before an odd number of digits, and so shift every byte.
  if (digits.size() % 2 != 0 || !llvm::tryGetFromHex(digits, spec.bytes))
    bad_value(text, what, "pairs of hexadecimal digits, in memory order");
  return spec;
}

ArgSpec buffer(const ScalarType& element, std::string_view count, std::optional<std::string_view> value,
               const std::string& what) {
  ArgSpec spec = scalar(ValueType::pointer, 0, sizeof(uint64_t));
  spec.element = &element;
  spec.count = parse_count(count, "the count in " + what);
  if (spec.count > INT64_MAX / element.size) bad_value(count, "the count in " + what, "a size that memory can hold");
  if (!value) return spec;
  const std::string word = lower_case(trim(*value));
  if (value->starts_with('@')) {
    spec.fill = ArgSpec::Fill::file;
    spec.path = value->substr(1);
  } else if (word == "iota" || word == "random") {
    spec.fill = word == "iota" ? ArgSpec::Fill::iota : ArgSpec::Fill::random;
  } else {
    spec.fill_value = element.parse(*value, "the value in " + what);
  }
  return spec;
}

std::string file_contents(const ArgSpec& spec) {
  const uint64_t most = spec.buffer_bytes() + kLongestNpyHeader + 1;
  std::string data = read_up_to(spec.path, most);
  const bool is_cut = data.size() >= most, has_header = is_npy(spec.path);
  if (!has_header && data.starts_with(kNpyMagic))
    throw make_error(Errc::bad_file,
                     "{file} holds NumPy data, whose header would be taken for raw bytes; give it a name that ends in "
                     ".npy, or write the bytes alone with tofile",
                     {{"file", spec.path.native()}});
  const size_t header = has_header ? check_npy_header(data, *spec.element, spec.count, spec.path.native()) : 0;
  data.erase(0, header);
  if (data.size() == spec.buffer_bytes()) return data;

  // A pipe has no size to ask for.
  std::error_code unknown;
  const uint64_t whole = std::filesystem::file_size(spec.path, unknown);
  throw make_error(
      Errc::bad_file, "{file} holds {at_least}{size} bytes of data, but {type}[{count}] takes {expected}; {remedy}",
      {{"file", spec.path.native()},
       {"at_least", is_cut && unknown ? "at least " : ""},
       {"size", is_cut && !unknown ? whole - header : data.size()},
       {"type", spec.element->name},
       {"count", spec.count},
       {"expected", spec.buffer_bytes()},
       {"remedy", has_header ? "its data does not fit its header, so save it again"
                             : "correct the count or the type, or give a .npy file: any other is read as raw bytes"}});
}

}  // namespace

ArgSpec ArgSpec::parse(std::string_view text) {
  const std::string what = "--arg " + std::string(text.substr(0, 100));
  const size_t equals = text.find('=');
  const std::string head = lower_case(trim(text.substr(0, equals)));
  const std::optional<std::string_view> value =
      equals == std::string_view::npos ? std::nullopt : std::optional(text.substr(equals + 1));
  const size_t bracket = head.find('[');
  const ScalarType* const type = find_scalar_type(trim(std::string_view(head).substr(0, bracket)));

  if (type && bracket != std::string::npos && head.ends_with(']'))
    return buffer(*type, std::string_view(head).substr(bracket + 1, head.size() - bracket - 2), value, what);
  if (value && bracket == std::string::npos) {
    const std::string part = "the value in " + what;
    if (type) return scalar(type->type, type->parse(*value, part), type->size, type->is_signed);
    if (head == "ptr") return scalar(ValueType::pointer, parse_count(*value, part), sizeof(uint64_t));
    if (head == "local") return scalar(ValueType::local, parse_count(*value, part), sizeof(uint64_t));
    if (head == "bytes") return raw_bytes(*value, part);
  }
  bad_value(text, "--arg",
            "TYPE=VALUE, ptr=ADDRESS, bytes=HEX, local=BYTES or TYPE[COUNT][=VALUE|=iota|=random|=@PATH], where TYPE "
            "is one of " +
                scalar_type_names());
}

Arg ArgSpec::to_arg() const {
  if (is_buffer()) return Arg::pointer(nullptr, element->as_element);
  if (type == ValueType::integer) return Arg::integer(bytes.data(), bytes.size(), is_signed);
  return {type, bytes.data(), bytes.size()};
}

std::string ArgSpec::contents(uint64_t seed) const {
  if (fill == Fill::file) return file_contents(*this);
  std::string data(buffer_bytes(), '\0');
  // A fixed seed, so that a run can be repeated.
  std::mt19937_64 random(seed);
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t bits = fill == Fill::iota     ? element->from_index(index)
                          : fill == Fill::random ? element->from_random(random())
                                                 : fill_value;
    std::memcpy(&data[index * element->size], &bits, element->size);
  }
  return data;
}

}  // namespace aqlet::cli
