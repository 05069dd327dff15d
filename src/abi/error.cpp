#include "abi/error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace aqlet {

struct Error::Data {
  Errc code;
  std::string message;
  std::vector<Field> fields;
  std::vector<Error> others;
};

namespace {

const Field* find_field(std::span<const Field> fields, std::string_view name) {
  const auto found = std::find_if(fields.begin(), fields.end(), [&](const Field& field) { return field.name == name; });
  return found == fields.end() ? nullptr : &*found;
}

std::string fill_in(std::string_view pattern, std::span<const Field> fields) {
  std::string text;
  for (size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    const size_t close = pattern.find('}', open);
    if (close == std::string_view::npos) break;
    std::string_view name = pattern.substr(open + 1, close - open - 1);
    const bool hexadecimal = name.ends_with(":x");
    if (hexadecimal) name.remove_suffix(2);
    const Field* field = find_field(fields, name);
    text += pattern.substr(0, field ? open : close + 1);
    if (field) text += hexadecimal ? fmt::format("{:#x}", field->number.value_or(0)) : field->text;
    pattern.remove_prefix(close + 1);
  }
  return abi::printable(text.append(pattern));
}

// The length of the printable UTF-8 character at the start of `text`, or 0.
size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f;
  const size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (length == 0 || length > text.size()) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  // Two-byte characters below 0xa0 are the C1 controls, which some terminals obey.
  constexpr uint32_t kSmallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool valid = code >= kSmallest[length] && code < 0x110000 && (code < 0xd800 || code > 0xdfff);
  // These would reorder the text after them.
  const bool is_directional = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return valid && !is_directional && code != 0xfffe && code != 0xffff ? length : 0;
}

}  // namespace

Error::Error(Errc code, std::string message, std::vector<Field> fields, std::vector<Error> others)
    : data_(std::make_shared<const Data>(Data{code, std::move(message), std::move(fields), std::move(others)})) {}
Error::~Error() = default;

Errc Error::code() const noexcept { return data_->code; }
const char* Error::what() const noexcept { return data_->message.c_str(); }
std::span<const Field> Error::fields() const noexcept { return data_->fields; }
std::span<const Error> Error::others() const noexcept { return data_->others; }

std::optional<uint64_t> Error::number(std::string_view field) const noexcept {
  const Field* found = find_field(data_->fields, field);
  return found ? found->number : std::nullopt;
}

std::string_view Error::text(std::string_view field) const noexcept {
  const Field* found = find_field(data_->fields, field);
  return found ? std::string_view(found->text) : std::string_view();
}

std::string_view to_string(Errc code) noexcept {
  switch (code) {
    case Errc::invalid_argument: return "invalid-argument";
    case Errc::io_error: return "io-error";
    case Errc::bad_file: return "bad-file";
    case Errc::limit_exceeded: return "limit-exceeded";
    case Errc::no_such_kernel: return "no-such-kernel";
    case Errc::no_such_symbol: return "no-such-symbol";
    case Errc::no_matching_target: return "no-matching-target";
    case Errc::argument_count: return "argument-count";
    case Errc::argument_size: return "argument-size";
    case Errc::argument_type: return "argument-type";
    case Errc::argument_value: return "argument-value";
    case Errc::lds_limit: return "lds-limit";
    case Errc::lds_alignment: return "lds-alignment";
    case Errc::lds_missing: return "lds-missing";
    case Errc::block_limit: return "block-limit";
    case Errc::grid_limit: return "grid-limit";
    case Errc::non_uniform_grid: return "non-uniform-grid";
    case Errc::private_limit: return "private-limit";
    case Errc::lds_out_of_bounds: return "lds-out-of-bounds";
    case Errc::lds_race: return "lds-race";
    case Errc::lds_uninitialised: return "lds-uninitialised";
    case Errc::global_out_of_bounds: return "global-out-of-bounds";
    case Errc::private_out_of_bounds: return "private-out-of-bounds";
    case Errc::trap: return "trap";
    case Errc::timeout: return "timeout";
    case Errc::memory_fault: return "memory-fault";
    case Errc::queue_error: return "queue-error";
    case Errc::unsupported_service: return "unsupported-service";
    case Errc::no_such_device: return "no-such-device";
    case Errc::unsupported_instruction: return "unsupported-instruction";
    case Errc::unsupported: return "unsupported";
    case Errc::out_of_memory: return "out-of-memory";
    case Errc::driver_error: return "driver-error";
    case Errc::forked: return "forked";
  }
  return "unknown";
}

namespace abi {

Error error(Errc code, std::string_view pattern, std::vector<Field> fields) {
  std::string message = fill_in(pattern, fields);
  return {code, std::move(message), std::move(fields)};
}

Error extend(const Error& base, std::string_view more, std::vector<Field> fields) {
  std::string message = base.what() + fill_in(more, fields);
  fields.insert(fields.begin(), base.fields().begin(), base.fields().end());
  return {base.code(), std::move(message), std::move(fields), {base.others().begin(), base.others().end()}};
}

Error combine(std::vector<Error> errors) {
  const Error first = errors.front();
  errors.erase(errors.begin());
  return {first.code(), first.what(), {first.fields().begin(), first.fields().end()}, std::move(errors)};
}

bool same_finding(const Error& one, const Error& other) {
  if (one.code() != other.code()) return false;
  if (!one.number("pc")) return std::string_view(one.what()) == other.what();
  return one.number("pc") == other.number("pc") && one.text("kernel") == other.text("kernel");
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (length)
      safe += text.substr(0, length);
    else
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

}  // namespace abi
}  // namespace aqlet
