// Evaluating formulas, and saying why a value is refused.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "plan/arguments.hpp"
#include "runtime/memory.hpp"
#include "runtime/recording/formulas.hpp"
#include "support/error.hpp"

namespace aqlet::detail {

using plan::Wide;

void Formulas::evaluate(std::span<const Value> values, Inputs changed, Results& results) const {
  for (uint32_t node = 0; node < nodes_.size(); ++node)
    if ((nodes_[node].inputs & changed) != 0) results.nodes[node] = value_of(node, values, results);
  for (const Argument& argument : arguments_)
    if ((argument.inputs & changed) != 0) results.words[argument.word] = value_of(argument, values, results);
  for (size_t shape = 0; shape < shapes_.size(); ++shape)
    if ((shapes_[shape].inputs & changed) != 0) evaluate(shape, values, results);
  for (const Apart& apart : aparts_) check(apart, results);
}

Wide Formulas::value_of(uint32_t index, std::span<const Value> values, const Results& results) const {
  const Node& node = nodes_[index];
  if (node.kind == Term::Kind::parameter)
    return *plan::integer_of(plan::signed_if_unknown(std::get<ArgView>(values[node.left])));
  const Wide right = results.nodes[node.right];
  if (const std::optional<Wide> value = apply(node.operation, results.nodes[node.left], right)) [[likely]]
    return *value;
  throw make_error(
      Errc::argument_value, "the expression {expression} {problem}; submit other values",
      {{"expression", text_of(index, results)}, {"problem", right == 0 ? "divides by zero" : "overflows 64 bits"}});
}

uint64_t Formulas::value_of(const Argument& argument, std::span<const Value> values, const Results& results) const {
  ArgView view;
  if (argument.kind == Argument::Kind::parameter) {
    view = std::get<ArgView>(values[argument.source]);
  } else {
    const Wide value = results.nodes[argument.source];
    if (!argument.range.holds(value)) [[unlikely]]
      refuse_range(argument, results);
    view = plan::integer_view(argument.type, argument.base + argument.scale * static_cast<uint64_t>(value));
  }
  const plan::KernelPlan& plan = *argument.plan;
  const bool is_right = argument.index < plan.rows.size() && plan.rows[argument.index].takes(view);
  return is_right ? view.bits : plan::checked_value(plan, argument.index, view).bits;
}

void Formulas::evaluate(size_t index, std::span<const Value> values, Results& results) const {
  const Shape& formula = shapes_[index];
  // A negative one becomes the largest, which every limit refuses.
  const auto axis = [&](const Field& field, size_t at) {
    const Wide value = at < field.nodes.size() ? results.nodes[field.nodes[at]] : 1;
    return value < 0 ? UINT64_MAX : static_cast<uint64_t>(value);
  };
  const auto set_grid = [&](const Field& field, Dim3& grid) {
    if (field.parameter) grid = std::get<Dim3>(values[*field.parameter]);
    if (!field.nodes.empty()) grid = {axis(field, 0), axis(field, 1), axis(field, 2)};
  };
  Launch launch = formula.launch;
  set_grid(formula.groups, launch.groups);
  set_grid(formula.items, launch.items);
  if (formula.lds.parameter) launch.lds = std::get<DynamicLds>(values[*formula.lds.parameter]);
  if (!formula.lds.nodes.empty()) launch.lds = {axis(formula.lds, 0), launch.lds.align};

  const plan::Shape& shape = results.shapes[index] = plan::shape_of(*formula.plan, launch);
  uint64_t* const words = &results.words[formula.first_word];
  for (unsigned at = 0; at < 3; ++at)
    words[at] = shape.full_groups[at], words[3 + at] = plan::axis_of(shape.remainder, at);
  words[6] = shape.dynamic_lds;
}

void Formulas::check(const Apart& apart, const Results& results) {
  runtime::check_apart(results.words[apart.destination], results.words[apart.source], apart.size);
}

std::string Formulas::text_of(uint32_t root, const Results& results) const {
  static constexpr std::string_view kForms[] = {"({} + {})",       "({} - {})",      "({} * {})",
                                                "({} / {})",       "({} % {})",      "ceil_divide({}, {})",
                                                "minimum({}, {})", "maximum({}, {})"};
  std::set<std::string> values;
  const auto text = [&](const auto& self, uint32_t index) -> std::string {
    const Node& node = nodes_[index];
    if (node.kind == Term::Kind::constant) return fmt::to_string(results.nodes[index]);
    if (node.kind == Term::Kind::operation)
      return fmt::format(fmt::runtime(kForms[static_cast<size_t>(node.operation)]), self(self, node.left),
                         self(self, node.right));
    values.insert(fmt::format("{} = {}", parameters_.name(node.left), results.nodes[index]));
    return parameters_.name(node.left);
  };
  const std::string whole = text(text, root);
  return values.empty() ? whole : fmt::format("{} with {}", whole, fmt::join(values, " and "));
}

void Formulas::refuse_range(const Argument& argument, const Results& results) const {
  std::vector<aqlet::Field> fields = {{"expression", text_of(argument.source, results)},
                                      {"value", fmt::to_string(results.nodes[argument.source])}};
  std::string_view problem = "is too long for its buffer at any offset; ask for fewer elements";
  if (argument.kind == Argument::Kind::integer) {
    problem = "is {expression}, which gives {value} and overflows {expected}; submit other values";
    fields.emplace_back("expected", plan::phrase_of(argument.type));
  } else if (argument.range.most >= 0) {
    problem =
        "is at element {value} of its buffer, from {expression}, and must be at 0 to {limit}; submit other values, or "
        "record a larger buffer";
    fields.emplace_back("limit", static_cast<uint64_t>(argument.range.most));
  }
  plan::refuse_argument(*argument.plan, argument.index, Errc::argument_value, problem, std::move(fields));
}

}  // namespace aqlet::detail
