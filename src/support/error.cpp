#include "support/error.hpp"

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
  return printable(text.append(pattern));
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

Error make_error(Errc code, std::string_view pattern, std::vector<Field> fields) {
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

}  // namespace aqlet
