#include "cli/arg_spec.hpp"

#include <charconv>
#include <fstream>
#include <random>
#include <system_error>

#include "cli/npy.hpp"
#include "common/numbers.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

ArgSpec scalar(ValueType type, uint64_t bits, size_t size) {
  ArgSpec spec;
  spec.type = type;
  spec.bytes.assign(reinterpret_cast<const char*>(&bits), size);
  return spec;
}

ArgSpec raw_bytes(std::string_view text, std::string_view what) {
  std::string digits = lower_case(text);
  std::erase_if(digits, [](char c) { return c == ' ' || c == '_' || c == ':'; });
  ArgSpec spec;
  for (size_t at = digits.starts_with("0x") ? 2 : 0; at < digits.size(); at += 2) {
    const char *const pair = digits.data() + at, *const end = pair + std::min<size_t>(2, digits.size() - at);
    uint8_t byte = 0;
    if (std::from_chars(pair, end, byte, 16).ptr != pair + 2)
      bad_value(text, what, "pairs of hexadecimal digits, in memory order");
    spec.bytes += static_cast<char>(byte);
  }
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

// Reads at most `most` bytes, so that a wrong file costs no more memory than the right one.
std::string read_up_to(const std::filesystem::path& path, uint64_t most) {
  std::ifstream in(path, std::ios::binary);
  std::string data;
  std::vector<char> block(1 << 16);
  while (data.size() < most && (in.read(block.data(), static_cast<std::streamsize>(block.size())) || in.gcount() > 0))
    data.append(block.data(), in.gcount());
  if (!in.is_open() || in.bad())
    throw make_error(Errc::bad_file, "cannot read {file}: {cause}",
                     {{"file", path.native()}, {"cause", std::generic_category().message(errno)}});
  return data;
}

std::string file_contents(const ArgSpec& spec) {
  std::string data = read_up_to(spec.path, spec.buffer_bytes() + kLongestNpyHeader + 1);
  if (is_npy(spec.path)) data.erase(0, check_npy_header(data, *spec.element, spec.count, spec.path.native()));
  if (data.size() == spec.buffer_bytes()) return data;
  std::error_code failure;
  const uint64_t whole = std::filesystem::file_size(spec.path, failure);
  throw make_error(
      Errc::bad_file, "{file} holds {size} bytes of data, but {type}[{count}] takes {expected}; {remedy}",
      {{"file", spec.path.native()},
       {"size", failure || is_npy(spec.path) ? data.size() : whole},
       {"type", spec.element->name},
       {"count", spec.count},
       {"expected", spec.buffer_bytes()},
       {"remedy", is_npy(spec.path)
                      ? "its data does not fit its header, so save it again"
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
    if (type) return scalar(type->type, type->parse(*value, part), type->size);
    if (head == "ptr") return scalar(ValueType::pointer, parse_count(*value, part), sizeof(uint64_t));
    if (head == "local") return scalar(ValueType::local, parse_count(*value, part), sizeof(uint64_t));
    if (head == "bytes") return raw_bytes(*value, part);
  }
  bad_value(text, "--arg",
            "TYPE=VALUE, ptr=ADDRESS, bytes=HEX, local=BYTES or TYPE[COUNT][=VALUE|=iota|=random|=@PATH], where TYPE "
            "is one of " +
                scalar_type_names());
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
