#include "runtime/recording/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>

#include "plan/conversion.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

// Spread over all 32 bits, so that a Parameter's bytes look like no ordinary data.
uint32_t next_recording_id() {
  static std::atomic<uint32_t> last = 0;
  return ++last * 0x9e3779b1;
}

Value value_of(const ParameterValue& value) {
  const auto& held = Access::state(value);
  if (const Arg* arg = std::get_if<Arg>(&held)) return view_of(*arg);
  if (const Dim3* grid = std::get_if<Dim3>(&held)) return *grid;
  return *std::get_if<DynamicLds>(&held);
}

std::string phrase_of(const Value& value) {
  const ArgView* const arg = std::get_if<ArgView>(&value);
  if (!arg) return std::holds_alternative<Dim3>(value) ? "a grid" : "a size of LDS";
  return fmt::format("{} of {} bytes", plan::phrase_of(arg->type), arg->type.size());
}

}  // namespace

ParameterTable::ParameterTable() : id_(next_recording_id()) {}

uint32_t ParameterTable::add(std::string_view name, const ParameterValue& initial) {
  const Value value = value_of(initial);
  const auto* const arg = std::get_if<ArgView>(&value);
  const bool is_local = arg && arg->type.value() == ValueType::local;
  if (is_local || by_name_.contains(name))
    throw make_error(Errc::invalid_argument, "parameter '{parameter}' {problem}",
                     {{"parameter", name}, {"problem", is_local ? "cannot be a __local block" : "is declared twice"}});
  const auto index = static_cast<uint32_t>(size());
  by_name_.emplace(name, index);
  // The copy shares the bytes of a large value with `initial`.
  records_.push_back({std::string(name), initial});
  initial_values_.push_back(value);
  return index;
}

void ParameterTable::merge(const ParameterTable& other) {
  std::vector<uint32_t> places;
  for (const auto& [name, initial] : other.records_) {
    const auto found = by_name_.find(name);
    places.push_back(found == by_name_.end() ? add(name, initial) : found->second);
    const std::string ours = phrase_of(initial_values_[places.back()]), theirs = phrase_of(value_of(initial));
    if (ours != theirs)
      refuse(places.back(), Errc::invalid_argument,
             "is {expected} here, and {given} in the recording to be appended; give both one type, or rename one",
             {{"expected", ours}, {"given", theirs}});
  }
  for (auto [id, theirs] : other.appended_) {
    for (uint32_t& place : theirs) place = places[place];
    appended_[id] = std::move(theirs);
  }
  appended_[other.id_] = std::move(places);
}

Parameter ParameterTable::handle(uint32_t index) const { return Access::make<Parameter>(ParameterId{id_, index}); }

std::optional<uint32_t> ParameterTable::find(ParameterId parameter) const {
  if (parameter.recording == id_ && parameter.index < size()) return parameter.index;
  const auto found = appended_.find(parameter.recording);
  if (found == appended_.end() || parameter.index >= found->second.size()) return std::nullopt;
  return found->second[parameter.index];
}

uint32_t ParameterTable::index_of(ParameterId parameter) const {
  if (const std::optional<uint32_t> index = find(parameter)) return *index;
  throw make_error(Errc::invalid_argument, "a parameter of another recording was used; each recording has its own");
}

uint32_t ParameterTable::index_of(std::string_view name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  std::vector<std::string_view> names;
  for (size_t i = 0; i < std::min<size_t>(size(), 16); ++i) names.emplace_back(records_[i].name);
  throw make_error(Errc::invalid_argument, "the recording has no parameter '{parameter}'; its {count} are: {names}",
                   {{"parameter", name}, {"count", size()}, {"names", fmt::to_string(fmt::join(names, ", "))}});
}

Value ParameterTable::checked(uint32_t index, const ParameterValue& given) const {
  const Value &declared = initial_values_[index], value = value_of(given);
  const auto* const arg = std::get_if<ArgView>(&value);
  if (value.index() == declared.index()) return arg ? checked(index, std::get<ArgView>(declared).type, *arg) : value;

  const std::optional<plan::Wide> integer = arg ? plan::integer_of(plan::signed_if_unknown(*arg)) : std::nullopt;
  if (!integer)
    refuse(index, Errc::argument_type, "is {expected} and was given {given}",
           {{"expected", phrase_of(declared)}, {"given", phrase_of(value)}});
  // A negative one becomes huge, which every limit refuses.
  const auto count = static_cast<uint64_t>(*integer);
  if (const auto* lds = std::get_if<DynamicLds>(&declared)) return DynamicLds(count, lds->align);
  return Dim3(count);
}

ArgView ParameterTable::checked(uint32_t index, ArgType declared, ArgView given) const {
  const ValueType type = given.type.value();
  if (given.type.size() == declared.size() && type != ValueType::local) {
    const bool says_less = type == ValueType::integer && declared.value() == type && !given.type.has_sign();
    if (type == ValueType::bytes || says_less) return {given.bits, {declared.bits & ~ArgType::kLargeBuffer}};
    if (declared.value() == ValueType::bytes) return given;
    if (declared.value() == type && !plan::would_misread(declared.element(), given.type.element())) return given;
  }
  const bool is_number = plan::is_convertible(declared, given.type);
  if (const std::optional<ArgView> converted = is_number ? plan::convert(declared, given) : std::nullopt)
    return *converted;

  const std::vector<Field> types = {{"expected", plan::phrase_of(declared)}, {"given", plan::phrase_of(given.type)}};
  if (is_number)
    refuse(index, Errc::argument_value, "is {expected} and was given {given}, {value}, which it cannot hold",
           {types[0], types[1], {"value", plan::text_of(given)}});
  if (given.type.size() != declared.size())
    refuse(index, Errc::argument_size,
           "has the wrong size: {given} bytes given, {expected} expected; pass the type of its initial value",
           {{"given", given.type.size()}, {"expected", declared.size()}});
  refuse(index, Errc::argument_type, "is {expected} and was given {given}; pass the type of its initial value", types);
}

void ParameterTable::refuse(uint32_t index, Errc code, std::string_view problem, std::vector<Field> fields) const {
  fields.emplace_back("parameter", name(index));
  throw make_error(code, "parameter '{parameter}' " + std::string(problem), std::move(fields));
}

}  // namespace aqlet::detail
