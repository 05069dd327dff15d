#include "runtime/recording/operation.hpp"

#include "abi/arg_kinds.hpp"
#include "plan/kernarg.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

void add_shape(const Operation& operation, Formulas& formulas, Draft& draft) {
  const plan::KernelPlan& plan = operation.state().plan;
  const LaunchParameters& parameters = operation.parameters;
  const bool has_items = !Access::state(parameters.items).empty();
  const bool has_grid = has_items || !Access::state(parameters.groups).empty();
  if (!has_grid && !parameters.lds) {
    draft.shape = plan::shape_of(plan, operation.launch);
    return;
  }
  auto [index, word] = formulas.add_shape(plan, operation.launch, parameters);
  draft.shape = formulas.initial().shapes[index];
  draft.shape_formula = index;
  const bool changes[] = {has_grid, has_items, parameters.lds.has_value()};
  for (uint32_t i = 0; i < std::size(Formulas::kShapeWords); ++i)
    if (const ArgKind kind = Formulas::kShapeWords[i]; changes[i / 3] && plan.declares(kind))
      draft.patches.push_back({plan.offset_of(kind), abi::fixed_size(kind), word + i});
}

std::vector<ArgView> add_arguments(const Operation& operation, Formulas& formulas, Draft& draft) {
  const plan::KernelPlan& plan = operation.state().plan;
  plan::check_count(plan, operation.args.size());
  std::vector<ArgView> values;
  std::vector<Formulas::Word> words;
  for (const Operand& operand : operation.args) {
    if (!operand.expression && !operand.length) {
      values.push_back(view_of(*operand.value));
      continue;
    }
    const ArgInfo& arg = *plan.parameters[values.size()].info;
    const Formulas::Word word = words.emplace_back(formulas.add_argument(plan, values.size(), operand));
    values.push_back({formulas.initial().words[word.index], ArgType::of(ValueType::bytes, arg.size)});
    if (word.inputs != 0) draft.patches.push_back({arg.offset, arg.size, word.index});
  }
  if (operation.copied != 0) formulas.keep_apart(words[0], words[1], operation.copied);
  return values;
}

}  // namespace

Draft draft_of(const Operation& operation, Formulas& formulas) {
  const plan::KernelPlan& plan = operation.state().plan;
  Draft draft{std::vector<std::byte>(plan.block_bytes), {}, {}, {}, 0};
  add_shape(operation, formulas, draft);
  const std::vector<ArgView> values = add_arguments(operation, formulas, draft);

  const uint32_t lds_before_locals = draft.shape.total_lds;
  std::vector<LocalBlock> locals;
  plan::pack(plan, operation.launch, plan::source_of(borrow(values)), draft.shape, draft.block.data(), &locals);
  draft.local_bytes = draft.shape.total_lds - lds_before_locals;
  if (operation.parameters.lds && !locals.empty())
    throw make_error(Errc::invalid_argument,
                     "a parameter for the dynamic LDS of kernel '{kernel}' would move its __local blocks; fix the size",
                     {{"kernel", plan.info.name}});
  return draft;
}

}  // namespace aqlet::detail
