#include "object/ttir.hpp"

#include <llvm/ADT/StringRef.h>

#include <bit>
#include <optional>

#include "object/bytes.hpp"
#include "object/limits.hpp"

namespace aqlet::object {
namespace {

using llvm::StringRef;

struct ScalarType {
  std::string_view name;
  ValueType type;
  uint32_t size;
};

constexpr ScalarType kScalars[] = {
    {"i1", ValueType::boolean, 1},  {"i8", ValueType::integer, 1},  {"i16", ValueType::integer, 2},
    {"i32", ValueType::integer, 4}, {"i64", ValueType::integer, 8}, {"f16", ValueType::f16, 2},
    {"bf16", ValueType::bf16, 2},   {"f32", ValueType::f32, 4},     {"f64", ValueType::f64, 8},
};

// The length of `text` up to the first of `stops` that is outside brackets and quotes, or npos.
size_t find_outside_brackets(StringRef text, StringRef stops) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted) {
      if (c == '\\') ++i;
      quoted = c != '"';
    } else if (depth == 0 && stops.contains(c)) {
      return i;
    } else {
      quoted = c == '"';
      depth += StringRef("(<[{").contains(c) - StringRef(")>]}").contains(c);
    }
  }
  return StringRef::npos;
}

// As in: %n: i32 {tt.divisibility = 16 : i32} loc("n")
TritonParameter parse_parameter(StringRef text, uint64_t offset) {
  auto [name, rest] = text.trim().split(':');
  rest = rest.trim();
  if (!name.consume_front("%") || rest.empty()) throw damaged(offset, "a parameter should be written %name: type");

  TritonParameter parameter{name.trim().str(), rest.take_front(find_outside_brackets(rest, " \t\r\n{")).str()};
  if (parameter.type_name.starts_with("!tt.ptr<")) {
    parameter.type = ValueType::pointer;
    parameter.size = 8;
  }
  for (const ScalarType& scalar : kScalars) {
    if (scalar.name != parameter.type_name) continue;
    parameter.type = scalar.type;
    parameter.size = scalar.size;
  }

  const StringRef attributes = rest.drop_front(parameter.type_name.size()).split("loc(").first;
  const auto attribute = [&](StringRef key) -> std::optional<uint32_t> {
    StringRef value = attributes.split(key).second.ltrim(" \t\r\n=");
    uint32_t number = 0;
    if (value.empty()) return std::nullopt;
    if (value.consumeInteger(10, number) || !std::has_single_bit(number))
      throw damaged(offset, key.str() + " should be a power of two");
    return number;
  };
  parameter.divisibility = attribute("tt.divisibility").value_or(1);
  parameter.small_buffer = parameter.type == ValueType::pointer && attribute("tt.pointer_range") == 32;
  return parameter;
}

}  // namespace

std::vector<TritonParameter> read_ttir_signature(std::string_view ttir, std::string_view kernel) {
  const std::string opening = "tt.func public @" + std::string(kernel) + "(";
  size_t at = ttir.find(opening);
  if (at == std::string_view::npos)
    throw make_error(
        Errc::bad_file,
        "it has no '{opening}', so it is cut off, is not UTF-8 or belongs to another kernel; remove or replace it",
        {{"opening", opening}});
  at += opening.size();

  std::vector<TritonParameter> parameters;
  for (bool more = true; more;) {
    const StringRef rest = ttir.substr(at);
    const size_t length = find_outside_brackets(rest, ",)");
    if (length == StringRef::npos) throw damaged(at, "the parameter list does not end");
    more = rest[length] == ',';
    if (more || !rest.take_front(length).trim().empty())
      parameters.push_back(parse_parameter(rest.take_front(length), at));
    kArguments.check(parameters.size(), at);
    at += length + 1;
  }
  return parameters;
}

}  // namespace aqlet::object
