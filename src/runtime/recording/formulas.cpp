// Building formulas. evaluation.cpp has the rest.
#include "runtime/recording/formulas.hpp"

#include <algorithm>

#include "plan/arguments.hpp"
#include "support/access.hpp"

namespace aqlet::detail {
namespace {

// C++'s usual arithmetic conversions.
ArgType common_type(ArgType a, ArgType b) {
  const size_t size = std::max({a.size(), b.size(), sizeof(int)});
  const auto is_unsigned = [size](ArgType type) { return type.size() == size && type.has(ArgType::kUnsigned); };
  return ArgType::integer(size, !is_unsigned(a) && !is_unsigned(b));
}

// The type whose range an expression must keep to. A parameter that is no integer converts or refuses it afterwards.
ArgType type_for(ArgType wanted, ArgType natural) {
  if (wanted.value() != ValueType::integer || !plan::is_convertible(wanted, natural)) return natural;
  return wanted.has_sign() ? wanted : ArgType::integer(wanted.size(), natural.has(ArgType::kSigned));
}

}  // namespace

uint32_t Formulas::add_words(size_t count) {
  initial_.words.resize(initial_.words.size() + count);
  return static_cast<uint32_t>(initial_.words.size() - count);
}

uint32_t Formulas::add_node(const Term& term) {
  Node node{0, term.kind, term.operation, 0, 0, term.constant.type};
  if (term.kind == Term::Kind::parameter) {
    node.left = parameters_.index_of(term.parameter);
    node.inputs = input_of(node.left);
    const auto* const arg = std::get_if<ArgView>(&parameters_.initial_values()[node.left]);
    if (!arg || !plan::integer_of(plan::signed_if_unknown(*arg)))
      parameters_.refuse(node.left, Errc::invalid_argument,
                         "is no integer, so it cannot be used here; declare it with one");
    node.type = plan::signed_if_unknown(*arg).type;
  } else if (term.kind == Term::Kind::operation) {
    node.left = add_node(*term.left);
    node.right = add_node(*term.right);
    node.inputs = nodes_[node.left].inputs | nodes_[node.right].inputs;
    node.type = common_type(nodes_[node.left].type, nodes_[node.right].type);
  }

  const auto [known, is_new] =
      known_nodes_.try_emplace({static_cast<uint64_t>(node.kind), static_cast<uint64_t>(node.operation), node.left,
                                node.right, node.type.bits, term.constant.bits},
                               nodes_.size());
  if (is_new) {
    nodes_.push_back(node);
    initial_.nodes.push_back(term.kind == Term::Kind::constant
                                 ? *plan::integer_of(term.constant)
                                 : value_of(known->second, parameters_.initial_values(), initial_));
  }
  return known->second;
}

Formulas::Word Formulas::add_argument(const plan::KernelPlan& plan, size_t index, const Operand& operand) {
  const Expression expression = operand.expression.value_or(0);
  const Term& term = *Access::state(expression);
  const plan::Parameter& wanted = plan.parameters[index];
  Argument argument{.inputs = 0,
                    .word = 0,
                    .source = 0,
                    .kind = Argument::Kind::parameter,
                    .range = {},
                    .base = 0,
                    .scale = 1,
                    .type = {},
                    .plan = &plan,
                    .index = index};
  if (!operand.value && term.kind == Term::Kind::parameter) {
    argument.source = parameters_.index_of(term.parameter);
    argument.inputs = input_of(argument.source);
    if (!std::holds_alternative<ArgView>(parameters_.initial_values()[argument.source]))
      parameters_.refuse(argument.source, Errc::invalid_argument, "is a grid or an LDS size, not an argument");
  } else {
    argument.source = add_node(term);
    argument.inputs = nodes_[argument.source].inputs;
    argument.kind = operand.value ? Argument::Kind::offset : Argument::Kind::integer;
  }
  if (argument.kind == Argument::Kind::integer) {
    argument.type = type_for(wanted.type, nodes_[argument.source].type);
    argument.range = plan::range_of(argument.type);
  } else if (argument.kind == Argument::Kind::offset) {
    const ArgView pointer = view_of(*operand.value);
    const uint64_t extent = operand.extent.value_or(UINT64_MAX), length = operand.length.value_or(operand.element_size);
    argument.range = {0, length > extent ? -1 : plan::Wide{(extent - length) / operand.element_size}};
    argument.base = pointer.bits, argument.scale = operand.element_size, argument.type = pointer.type;
  }

  const auto [known, is_new] = known_arguments_.try_emplace(
      {static_cast<uint64_t>(argument.kind), argument.source, static_cast<uint64_t>(argument.range.most), argument.base,
       argument.scale, argument.type.bits, wanted.type.bits, wanted.info->divisibility, wanted.info->small_buffer},
      arguments_.size());
  if (is_new) {
    argument.word = add_words(1);
    initial_.words.back() = value_of(argument, parameters_.initial_values(), initial_);
    arguments_.push_back(argument);
  }
  return {arguments_[known->second].word, argument.inputs};
}

template <class Kind>
Formulas::Field Formulas::add_field(std::span<const Expression> axes, Inputs& inputs, std::vector<uint64_t>& key) {
  Field field;
  for (const Expression& axis : axes) {
    const Term& term = *Access::state(axis);
    if (axes.size() == 1 && term.kind == Term::Kind::parameter) {
      const uint32_t index = parameters_.index_of(term.parameter);
      if (std::holds_alternative<Kind>(parameters_.initial_values()[index])) field.parameter = index;
    }
    if (!field.parameter) field.nodes.push_back(add_node(term));
    inputs |= field.parameter ? input_of(*field.parameter) : nodes_[field.nodes.back()].inputs;
  }
  key.insert(key.end(), {field.parameter.value_or(UINT32_MAX), field.nodes.size()});
  key.insert(key.end(), field.nodes.begin(), field.nodes.end());
  return field;
}

Formulas::ShapeId Formulas::add_shape(const plan::KernelPlan& plan, const Launch& launch,
                                      const LaunchParameters& parameters) {
  std::vector<uint64_t> key = {address_of(&plan), launch.lds.bytes, launch.lds.align, launch.stack, launch.dimensions};
  for (const Dim3& size : {launch.groups, launch.items, launch.block}) key.insert(key.end(), {size.x, size.y, size.z});
  Shape shape{0, 0, &plan, launch, {}, {}, {}};
  shape.groups = add_field<Dim3>(Access::state(parameters.groups), shape.inputs, key);
  shape.items = add_field<Dim3>(Access::state(parameters.items), shape.inputs, key);
  shape.lds = add_field<DynamicLds>(parameters.lds ? std::span(&*parameters.lds, 1) : std::span<const Expression>(),
                                    shape.inputs, key);

  const auto [known, is_new] = known_shapes_.try_emplace(std::move(key), shapes_.size());
  if (is_new) {
    shape.first_word = add_words(std::size(kShapeWords));
    shapes_.push_back(std::move(shape));
    initial_.shapes.emplace_back();
    evaluate(known->second, parameters_.initial_values(), initial_);
  }
  return {known->second, shapes_[known->second].first_word};
}

void Formulas::keep_apart(Word destination, Word source, uint64_t size) {
  const Apart apart{destination.index, source.index, size};
  check(apart, initial_);
  if ((destination.inputs | source.inputs) != 0) aparts_.push_back(apart);
}

}  // namespace aqlet::detail
