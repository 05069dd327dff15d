#include "sim/decode/syntax.hpp"

#include <algorithm>
#include <charconv>

#include "sim/decode/spellings.hpp"
#include "sim/isa/floats.hpp"
#include "sim/machine.hpp"

namespace aqlet::sim {
namespace {

[[noreturn]] void refuse_operand(std::string_view text) {
  throw Refusal{"the operand '" + std::string(text) + "' is not supported here"};
}

// Splits at the spaces that are outside brackets.
std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : ' ';
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (c != ' ' || depth != 0) continue;
    if (i > start) words.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

bool unwrap(std::string_view& text, std::string_view open, char close) {
  if (text.size() <= open.size() || !text.ends_with(close) || !consume(text, open)) return false;
  text.remove_suffix(1);
  return true;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_number(std::string_view text) {
  consume(text, "-");
  return !text.empty() && is_digit(text[0]);
}

// An inline constant such as 0.5 takes the format of the operand.
uint64_t float_constant(std::string_view text, Type type) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  // 1/(2 pi) is printed with as few digits as a float needs.
  constexpr double kInverseTwoPi = 0x1.45f306dc9c882p-3;
  if (text.starts_with("0.159")) value = kInverseTwoPi;
  if (is_64_bit(type) || type == Type::mask) return bits_of(value);
  const auto single = static_cast<float>(value);
  return type == Type::f16 ? to_half(single) : type == Type::bf16 ? bits_of(single) >> 16 : bits_of(single);
}

uint64_t constant_bits(std::string_view text, Type type) {
  if (text.find('.') != std::string_view::npos) return float_constant(text, type);
  const auto value = static_cast<uint64_t>(parse_integer(text));
  // Inline integers are printed in decimal, and 32-bit literals in hexadecimal.
  if (!text.starts_with("0x") || value >> 32) return value;
  return type == Type::f64 ? value << 32 : type == Type::i64 ? int64_t{static_cast<int32_t>(value)} : value;
}

std::optional<Operand> named_operand(std::string_view name) {
  struct Named {
    std::string_view name;
    Operand operand;
  };
  const auto aperture_limit = [](uint64_t base) { return Operand::constant(base | 0xffff'ffff); };
  const Named known[] = {
      {"vcc", Operand::scalar(kVcc, 2)},
      {"exec", Operand::scalar(kExec, 2)},
      {"flat_scratch", Operand::scalar(kFlatScratch, 2)},
      {"xnack_mask", Operand::scalar(kXnackMask, 2)},
      {"m0", Operand::scalar(kM0)},
      {"src_scc", Operand::scalar(kScc)},
      {"null", Operand::constant(0)},
      {"src_shared_base", Operand::constant(kLdsAperture)},
      {"src_private_base", Operand::constant(kPrivateAperture)},
      {"src_shared_limit", aperture_limit(kLdsAperture)},
      {"src_private_limit", aperture_limit(kPrivateAperture)},
  };
  for (const Named& entry : known) {
    std::string_view rest = name;
    if (!consume(rest, entry.name)) continue;
    if (rest.empty()) return entry.operand;
    if (rest == "_lo" || rest == "_hi") return entry.operand.slice(rest == "_hi");
  }
  return std::nullopt;
}

// Takes "v7", "v7.h", "s[4:5]" and the like.
std::optional<Operand> numbered_register(std::string_view text) {
  struct File {
    std::string_view prefix;
    Operand first;
    unsigned size;
  };
  const File files[] = {{"v", Operand::vector(0), kVgprs},
                        {"a", Operand::vector(kFirstAgpr), kVgprs},
                        {"s", Operand::scalar(0), kGeneralSgprs},
                        {"ttmp", Operand::scalar(kTtmp), kM0 - kTtmp}};
  for (const File& file : files) {
    std::string_view rest = text;
    if (!consume(rest, file.prefix)) continue;
    const bool is_range = unwrap(rest, "[", ']');
    if (!is_number(rest)) continue;
    const int64_t first = parse_integer(split_off(rest, is_range ? ':' : '.'));
    const int64_t last = is_range ? parse_integer(rest) : first;
    if (first < 0 || last < first || last >= file.size) return std::nullopt;
    Operand operand = file.first.slice(first, last - first + 1);
    if (rest == "h") operand.shift = 16;
    return operand;
  }
  return std::nullopt;
}

Operand parse_operand(std::string_view text, Type type) {
  const std::string_view whole = text;
  const bool neg = unwrap(text, "neg(", ')') || (!is_number(text) && consume(text, "-"));
  const bool abs = unwrap(text, "|", '|');
  const bool sign_extends = unwrap(text, "sext(", ')');
  unwrap(text, "lit(", ')');

  std::optional<Operand> operand = is_number(text) ? Operand::constant(constant_bits(text, type)) : named_operand(text);
  if (!operand) operand = numbered_register(text);
  if (!operand) refuse_operand(whole);
  operand->type = type;
  operand->neg = neg;
  operand->abs = abs;
  operand->sign_extends = sign_extends;
  return *operand;
}

}  // namespace

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view split_off(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

int64_t parse_integer(std::string_view text) {
  std::string_view digits = text;
  const bool negative = consume(digits, "-");
  const int base = consume(digits, "0x") ? 16 : 10;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size()) refuse_operand(text);
  return static_cast<int64_t>(negative ? -value : value);
}

std::optional<Type> type_named(std::string_view name) {
  constexpr std::pair<std::string_view, Type> kTypes[] = {
      {"u32", Type::u32}, {"b32", Type::u32}, {"i32", Type::i32},   {"f32", Type::f32},  {"u64", Type::u64},
      {"b64", Type::u64}, {"i64", Type::i64}, {"f64", Type::f64},   {"u16", Type::u16},  {"b16", Type::u16},
      {"i16", Type::i16}, {"f16", Type::f16}, {"bf16", Type::bf16}, {"mask", Type::mask}};
  for (const auto& [text, type] : kTypes)
    if (text == name) return type;
  return std::nullopt;
}

Syntax::Syntax(const Isa& isa, std::string_view text, uint32_t first_word)
    : isa_(isa), first_word_(first_word), name_(canonical_name(split_off(text, ' '))) {
  bool is_operand = true;
  for (std::string_view word : split_words(text)) {
    const bool continues = word.ends_with(',');
    if (continues) word.remove_suffix(1);
    (is_operand ? operands_ : modifiers_).push_back(word);
    is_operand = continues;
  }
}

std::string_view Syntax::next_operand() {
  if (operands_left() == 0) throw Refusal{"it has too few operands"};
  return operands_[next_++];
}

Operand Syntax::take(Type type) {
  const std::string_view text = next_operand();
  Operand operand = parse_operand(text, type);
  const unsigned words = type == Type::mask ? isa_.mask_words() : is_64_bit(type) ? 2 : 1;
  // The register after SCC stays zero, so that SCC can be read as 64 bits.
  if (operand.is_register() && operand.words < words && text != "src_scc") refuse_operand(text);
  return operand;
}

Operand Syntax::take_vector(unsigned words, Type type) {
  const Operand operand = take(type);
  if (!operand.is_vector() || (words != 0 && operand.words != words)) refuse_operand(operands_[next_ - 1]);
  return operand;
}

Operand Syntax::take_uniform(Type type) {
  const Operand operand = take(type);
  if (operand.is_vector()) refuse_operand(operands_[next_ - 1]);
  return operand;
}

Operand Syntax::take_scalar_result(Type type) {
  const Operand operand = take_uniform(type);
  const std::string_view text = operands_[next_ - 1];
  if (text == "null") return Operand::scalar(kNull, 2, type);
  if (!operand.is_register() || operand.reg == kScc) refuse_operand(text);
  return operand;
}

Operand Syntax::take_scalars(unsigned words) {
  const Operand operand = take_uniform();
  if (!operand.is_register() || (words != 0 && operand.words != words)) refuse_operand(operands_[next_ - 1]);
  return operand;
}

bool Syntax::take_off() {
  const bool is_off = operands_left() != 0 && operands_[next_] == "off";
  next_ += is_off;
  return is_off;
}

std::optional<std::string_view> Syntax::text(std::string_view modifier) {
  for (auto entry = modifiers_.begin(); entry != modifiers_.end(); ++entry) {
    std::string_view value = *entry;
    if (split_off(value, ':') != modifier) continue;
    modifiers_.erase(entry);
    return value;
  }
  return std::nullopt;
}

int64_t Syntax::number(std::string_view modifier, int64_t otherwise) {
  const auto value = text(modifier);
  return value ? parse_integer(*value) : otherwise;
}

std::vector<unsigned> Syntax::list(std::string_view modifier) {
  std::vector<unsigned> numbers;
  std::string_view rest = text(modifier).value_or("");
  unwrap(rest, "[", ']');
  while (!rest.empty()) numbers.push_back(parse_integer(split_off(rest, ',')));
  return numbers;
}

unsigned Syntax::bits(std::string_view modifier, unsigned otherwise) {
  const std::vector<unsigned> numbers = list(modifier);
  unsigned value = 0;
  for (size_t i = 0; i < numbers.size(); ++i) value |= numbers[i] << i;
  return numbers.empty() ? otherwise : value;
}

void Syntax::expect_no_operands() {
  modifiers_ = words();
  next_ = operands_.size();
}

std::vector<std::string_view> Syntax::words() const {
  std::vector<std::string_view> all(operands_.begin() + static_cast<ptrdiff_t>(next_), operands_.end());
  all.insert(all.end(), modifiers_.begin(), modifiers_.end());
  return all;
}

void Syntax::ignore_rest() {
  next_ = operands_.size();
  modifiers_.clear();
}

void Syntax::finish() const {
  if (operands_left() != 0) refuse_operand(operands_[next_]);
  if (!modifiers_.empty())
    throw Refusal{"the modifier '" + std::string(modifiers_.front()) + "' is not supported here"};
}

}  // namespace aqlet::sim
