#include "runtime/recording/operands.hpp"

#include "abi/descriptor.hpp"
#include "plan/arguments.hpp"
#include "runtime/memory.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

// The fixed value, or the initial one of a parameter. Empty for an expression.
std::optional<ArgView> first_value_of(const Operand& operand, const ParameterTable& parameters) {
  if (operand.value) return view_of(*operand.value);
  const Term& term = *Access::state(*operand.expression);
  if (term.kind != Term::Kind::parameter) return std::nullopt;
  const auto* const value = std::get_if<ArgView>(&parameters.initial_values()[parameters.index_of(term.parameter)]);
  return value ? std::optional(*value) : std::nullopt;
}

std::span<const std::byte> allocation_at(const runtime::Context& context, uint64_t address) {
  const auto ours = runtime::allocations_named_in(std::as_bytes(std::span(&address, 1)));
  if (!ours.empty() && address < address_of(ours[0]->start()) + ours[0]->size())
    return {ours[0]->start(), ours[0]->size()};
  return context.driver->foreign_allocation(pointer_to(address));
}

class Examiner {
 public:
  Examiner(Operation& operation, const ParameterTable& parameters)
      : plan_(operation.state().plan),
        context_(*operation.state().context),
        parameters_(parameters),
        accesses_(operation.accesses) {}

  void argument(size_t index, Operand& operand) {
    const plan::Parameter& wanted = plan_.parameters[index];
    const std::optional<ArgView> value = first_value_of(operand, parameters_);
    const ValueType type = value ? value->type.value() : ValueType::integer;
    if (type == ValueType::local) return;
    if (type == ValueType::bytes && value->type.size() <= abi::kMaxKernargBytes) refuse_hidden_parameter(*value);

    // Words inside a larger struct are left alone: they may be padding, or host addresses that no kernel follows.
    const bool is_pointer =
        type == ValueType::pointer ||
        (type == ValueType::bytes && wanted.info->kind == ArgKind::global_buffer && value->type.size() == 8);
    if (is_pointer && value->bits != 0 && !context_.driver->is_reachable(pointer_to(value->bits)))
      throw make_error(Errc::argument_value,
                       "argument {argument} of kernel '{kernel}' is the address {address:x}, which no GPU can reach; "
                       "pass a buffer, or an integer if the kernel never follows it",
                       {{"argument", index}, {"kernel", plan_.info.name}, {"address", value->bits}});

    const std::optional<ArgFacts>& facts = wanted.info->facts;
    if (operand.use == Use::read && facts && facts->may_write && !facts->may_escape)
      plan::refuse_argument(plan_, index, Errc::argument_type,
                            "is declared with reads(), but the plugin's note says that the kernel writes through it; "
                            "use writes()");
    if (operand.use != Use::undeclared && type != ValueType::pointer)
      plan::refuse_argument(plan_, index, Errc::argument_type,
                            "is declared with reads() or writes(), and is no pointer");
    if (type == ValueType::pointer) return memory(operand);
    is_complete_ &= is_number(wanted.type, type, operand);
  }

  void memory(Operand& operand) {
    has_declarations_ |= operand.use != Use::undeclared;
    const uint64_t address = operand.value ? view_of(*operand.value).bits : 0;
    if (address == 0 && operand.value && !operand.expression) return;

    std::span<const std::byte> whole(pointer_to<std::byte>(address), operand.extent.value_or(0));
    const bool needs_extent = operand.use != Use::undeclared || operand.expression || operand.length;
    if (operand.value && !operand.extent && needs_extent) {
      whole = allocation_at(context_, address);
      if (!whole.empty()) operand.extent = address_of(whole.data()) + whole.size() - address;
      if (whole.empty() && operand.expression)
        throw make_error(Errc::argument_value,
                         "kernel '{kernel}' was given an offset from {address:x}, whose allocation is not known; give "
                         "the Slice a count",
                         {{"kernel", plan_.info.name}, {"address", address}});
    }
    if (operand.length && !operand.expression) whole = {pointer_to<std::byte>(address), *operand.length};
    if (operand.use == Use::undeclared || !operand.value || (!operand.extent && !operand.length))
      is_complete_ = false;
    else
      accesses_.ranges.push_back(
          {address_of(whole.data()), address_of(whole.data()) + whole.size(), operand.use == Use::written});
  }

  void also(Operand operand) {
    const std::optional<ArgView> value = first_value_of(operand, parameters_);
    if (operand.use == Use::undeclared || !value || value->type.value() != ValueType::pointer)
      throw make_error(Errc::invalid_argument,
                       "the `also` of kernel '{kernel}' takes only reads() and writes() of memory",
                       {{"kernel", plan_.info.name}});
    memory(operand);
  }

  void finish() const { accesses_.is_complete = is_complete_ && has_declarations_; }

 private:
  // Whether nothing suggests an address. Some kernels take theirs as integers.
  bool is_number(ArgType wanted, ValueType given, const Operand& operand) const {
    if (wanted.value() == ValueType::pointer) return false;
    if (given == ValueType::bytes) return wanted.value() != ValueType::bytes && wanted.size() < 8;
    if (given != ValueType::integer || wanted.size() < 8) return true;
    const std::optional<ArgView> value = first_value_of(operand, parameters_);
    return !value || value->bits == 0 || allocation_at(context_, value->bits).empty();
  }

  void refuse_hidden_parameter(ArgView value) const {
    const auto* const bytes = static_cast<const std::byte*>(value.data());
    for (size_t at = 0; at + sizeof(ParameterId) <= value.type.size(); at += alignof(ParameterId))
      if (const std::optional<uint32_t> index = parameters_.find(load_unaligned<ParameterId>(bytes + at)))
        parameters_.refuse(*index, Errc::invalid_argument,
                           "lies inside a struct, where no submit could set it; make the whole struct the parameter");
  }

  const plan::KernelPlan& plan_;
  const runtime::Context& context_;
  const ParameterTable& parameters_;
  Accesses& accesses_;
  bool is_complete_ = true, has_declarations_ = false;
};

}  // namespace

void examine_operands(Operation& operation, const ParameterTable& parameters) {
  plan::check_count(operation.state().plan, operation.args.size());
  Examiner examine(operation, parameters);
  for (size_t index = 0; index < operation.args.size(); ++index) examine.argument(index, operation.args[index]);
  for (const RecordedArg& memory : operation.parameters.also) examine.also(Access::state(memory));
  examine.finish();
}

}  // namespace aqlet::detail
