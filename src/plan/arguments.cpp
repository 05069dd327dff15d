#include "plan/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "plan/shape.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::plan {
namespace {

// The sizes that a packed block of the first `count` arguments can have: without the padding of a struct, and with it.
std::pair<uint64_t, uint64_t> packed_sizes(const KernelPlan& plan, size_t count) {
  uint64_t end = 0, widest = 1;
  for (const Parameter& parameter : std::span(plan.parameters).first(count)) {
    const ArgInfo* const arg = parameter.info;
    end = std::max<uint64_t>(end, uint64_t{arg->offset} + arg->size);
    // An argument's alignment is not recorded, but it divides the size.
    if (arg->size != 0) widest = std::max<uint64_t>(widest, uint64_t{1} << std::countr_zero(arg->size));
  }
  return {end, align_up(end, std::min<uint64_t>(widest, std::max(plan.info.kernarg_align, 8U)))};
}

// How many arguments the caller gives: the required ones, or all.
size_t count_given(const KernelPlan& plan, const ArgSource& args) {
  const bool is_packed = args.form == ArgSource::Form::packed;
  for (const size_t count : {plan.required_count, plan.parameters.size()}) {
    const auto [least, most] = is_packed ? packed_sizes(plan, count) : std::pair<uint64_t, uint64_t>(count, count);
    if (args.count >= least && args.count <= most) return count;
  }
  if (!is_packed)
    throw make_error(Errc::argument_count,
                     "kernel '{kernel}' has the wrong number of arguments: {expected} expected, {given} given; `aqlet "
                     "inspect --kernel` lists them",
                     {{"kernel", plan.info.name}, {"expected", plan.required_count}, {"given", args.count}});
  const auto [end, padded] = packed_sizes(plan, plan.required_count);
  throw make_error(Errc::argument_size,
                   "the arguments of kernel '{kernel}' take {expected} bytes ({padded} as a struct), and the packed "
                   "block has {given}; `aqlet inspect --kernel` shows their offsets",
                   {{"kernel", plan.info.name}, {"expected", end}, {"padded", padded}, {"given", args.count}});
}

ArgView fetch(const KernelPlan& plan, const ArgSource& args, size_t index) {
  const ArgInfo& arg = *plan.parameters[index].info;
  if (args.form == ArgSource::Form::list) return args[index];
  if (args.form == ArgSource::Form::packed) {
    const std::byte* value = static_cast<const std::byte*>(args.data) + arg.offset;
    return arg.kind == ArgKind::dynamic_shared_pointer ? ArgView::of_local(load_unaligned<uint32_t>(value))
                                                       : ArgView::of(ArgType::of(ValueType::bytes, arg.size), value);
  }
  const void* value = static_cast<const void* const*>(args.data)[index];
  return value ? ArgView::of(ArgType::of(ValueType::bytes, args.sizes[index]), value)
               : ArgView::of_local(args.sizes[index]);
}

// Arguments that share bytes must agree on them, or the kernel would see another value than was passed.
void check_overlaps(const KernelPlan& plan, const ArgSource& args, size_t count, const std::byte* block) {
  for (size_t index = 0; index < count; ++index) {
    const ArgInfo& arg = *plan.parameters[index].info;
    if (arg.kind == ArgKind::dynamic_shared_pointer) continue;
    const ArgView value = checked_value(plan, index, fetch(plan, args, index));
    if (std::memcmp(block + arg.offset, value.data(), arg.size) != 0)
      refuse_argument(
          plan, index, Errc::argument_value,
          "overlaps a later argument that has other bytes; make them agree, or correct the kernel's metadata");
  }
}

ArgView fitted(const KernelPlan& plan, size_t index, ArgView given) {
  const ArgType wanted = plan.parameters[index].type;
  const bool has_size = given.type.size() == wanted.size();
  if (has_size && !given.type.has(plan.parameters[index].unwanted)) return given;
  if (is_convertible(wanted, given.type)) {
    if (const std::optional<ArgView> converted = convert(wanted, given)) return *converted;
    refuse_number(plan, index, given);
  }

  if (wanted.value() == ValueType::local)
    refuse_argument(plan, index, Errc::argument_type,
                    "is a __local block and was given {given}; pass its size as local bytes",
                    {{"given", phrase_of(given.type)}});
  if (given.type.value() == ValueType::local)
    refuse_argument(plan, index, Errc::argument_type, "needs a value, and was given a __local size or a null address");
  if (!has_size && takes_as_is(wanted, given.type.value()))
    refuse_argument(
        plan, index, Errc::argument_size,
        "has the wrong size: {given} bytes given, {expected} expected; pass the type that the kernel declares",
        {{"given", given.type.size()}, {"expected", wanted.size()}});
  const bool are_pointers = wanted.value() == ValueType::pointer && given.type.value() == ValueType::pointer;
  refuse_argument(
      plan, index, Errc::argument_type, "is {expected} and was given {given}; {remedy}",
      {{"expected", phrase_of(wanted)},
       {"given", phrase_of(given.type)},
       {"remedy", are_pointers ? "convert the elements, or pass it as untyped memory if their bits are meant"
                               : "check the order of the arguments"}});
}

}  // namespace

void refuse_argument(const KernelPlan& plan, size_t index, Errc code, std::string_view problem,
                     std::vector<Field> fields) {
  const auto& [arg, type, unwanted, name, type_text] = plan.parameters[index];
  std::string label = fmt::format("{}{}{}", type_text, type_text.empty() || name.empty() ? "" : " ", name);
  if (label.empty()) label = fmt::format("{} at offset {}", to_string(arg->kind), arg->offset);
  fields.insert(fields.end(), {{"kernel", plan.info.name}, {"argument", index}, {"name", name}, {"label", label}});
  throw make_error(code, "argument {argument} ({label}) of kernel '{kernel}' " + std::string(problem),
                   std::move(fields));
}

void refuse_number(const KernelPlan& plan, size_t index, ArgView given) {
  refuse_argument(
      plan, index, Errc::argument_value,
      "is {expected} and was given {given}, {value}, which it cannot hold; cast the value if the change is meant",
      {{"expected", phrase_of(plan.parameters[index].type)},
       {"given", phrase_of(given.type)},
       {"value", text_of(given)}});
}

ArgView checked_value(const KernelPlan& plan, size_t index, ArgView given) {
  const ArgInfo& arg = *plan.parameters[index].info;
  const ArgView value = fitted(plan, index, given);
  if (arg.size <= 8 && (value.bits & (arg.divisibility - 1)) != 0)
    refuse_argument(
        plan, index, Errc::argument_value,
        "is {value}, but the kernel was compiled for multiples of {divisibility}; use a variant that was compiled "
        "without that promise",
        {{"value", value.bits}, {"divisibility", arg.divisibility}});
  if (arg.small_buffer && value.type.has(ArgType::kLargeBuffer))
    refuse_argument(
        plan, index, Errc::argument_value,
        "is a buffer of more than {limit} bytes, but the kernel was compiled for 32-bit offsets (tt.pointer_range); "
        "pass a slice, or use a variant that was compiled without that promise",
        {{"limit", INT32_MAX}});
  return value;
}

void check_count(const KernelPlan& plan, size_t count) { count_given(plan, {.count = count}); }

uint32_t write_any_arguments(const KernelPlan& plan, const ArgSource& args, uint32_t lds_end, std::byte* block,
                             std::vector<LocalBlock>* locals) {
  const size_t count = count_given(plan, args);
  // 64 bits and saturating, so that an absurd request fails the limit check instead of wrapping under it.
  uint64_t end = lds_end;
  for (size_t index = 0; index < count; ++index) {
    const ArgInfo& arg = *plan.parameters[index].info;
    const ArgView value = fetch(plan, args, index);
    if (arg.kind != ArgKind::dynamic_shared_pointer || value.type.value() != ValueType::local) {
      std::memcpy(block + arg.offset, checked_value(plan, index, value).data(), arg.size);
      continue;
    }
    const uint64_t offset = align_up(end, arg.pointee_align), size = value.bits;
    end = std::min<uint64_t>(offset + std::min<uint64_t>(size, INT64_MAX), INT64_MAX);
    store_unaligned(block + arg.offset, static_cast<uint32_t>(offset));
    if (locals)
      locals->push_back({static_cast<uint32_t>(index), static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }
  if (plan.has_overlaps) check_overlaps(plan, args, count, block);
  if (end > plan.limits.max_lds) refuse_lds(plan, end - plan.dynamic_base);
  return static_cast<uint32_t>(end);
}

}  // namespace aqlet::plan
