#include "plan/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "abi/value_types.hpp"
#include "plan/shape.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::plan {
namespace {

std::string_view name_of(ValueType type) {
  const abi::ValueTypeRow* const row = abi::find_value_type(static_cast<uint64_t>(type));
  return row ? row->phrase : "of no known type";
}

[[noreturn]] void refuse(const KernelPlan& plan, size_t index, Errc code, std::string_view problem,
                         std::vector<Field> fields) {
  const ArgInfo& arg = *plan.explicit_args[index];
  std::string label =
      fmt::format("{}{}{}", arg.type_name, arg.type_name.empty() || arg.name.empty() ? "" : " ", arg.name);
  if (label.empty()) label = fmt::format("{} at offset {}", to_string(arg.kind), arg.offset);
  fields.insert(fields.end(), {{"kernel", plan.info.name}, {"argument", index}, {"name", arg.name}, {"label", label}});
  throw make_error(code, "argument {argument} ({label}) of kernel '{kernel}' " + std::string(problem),
                   std::move(fields));
}

// Metadata knows only pointers from values, and Tensile declares even its pointers as values.
bool accepts(const ArgInfo& arg, ValueType given) {
  if (given == ValueType::bytes || given == arg.type) return true;
  if (arg.kind != ArgKind::by_value) return given == ValueType::pointer || given == ValueType::integer;
  return arg.type == ValueType::bytes || (arg.type == ValueType::boolean && given == ValueType::integer);
}

// Most hosts have no 16-bit float to pass, so a wider one is rounded where the signature is known.
ArgView convert(const ArgInfo& arg, ArgView value) {
  if (arg.type != ValueType::f16 && arg.type != ValueType::bf16) return value;
  double real = 0;
  if (value.type() == ValueType::f32 && value.size() == 4)
    real = load_unaligned<float>(value.data());
  else if (value.type() == ValueType::f64 && value.size() == 8)
    real = load_unaligned<double>(value.data());
  else
    return value;
  return detail::view_of(arg.type == ValueType::f16 ? Arg::f16(real) : Arg::bf16(real));
}

// The sizes that a packed block of the first `count` arguments can have: without the padding of a struct, and with it.
std::pair<uint64_t, uint64_t> packed_sizes(const KernelPlan& plan, size_t count) {
  uint64_t end = 0, widest = 1;
  for (const ArgInfo* arg : std::span(plan.explicit_args).first(count)) {
    end = std::max<uint64_t>(end, uint64_t{arg->offset} + arg->size);
    // An argument's alignment is not recorded, but it divides the size.
    if (arg->size != 0) widest = std::max<uint64_t>(widest, uint64_t{1} << std::countr_zero(arg->size));
  }
  return {end, align_up(end, std::min<uint64_t>(widest, std::max(plan.info.kernarg_align, 8U)))};
}

// How many arguments the caller gives: the required ones, or all.
size_t count_given(const KernelPlan& plan, const ArgSource& args) {
  const bool is_packed = args.form == ArgSource::Form::packed;
  for (const size_t count : {plan.required_count, plan.explicit_args.size()}) {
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
  const ArgInfo& arg = *plan.explicit_args[index];
  if (args.form == ArgSource::Form::list) return args[index];
  if (args.form == ArgSource::Form::packed) {
    const std::byte* value = static_cast<const std::byte*>(args.data) + arg.offset;
    return arg.kind == ArgKind::dynamic_shared_pointer ? ArgView::of_local(load_unaligned<uint32_t>(value))
                                                       : ArgView::of(ValueType::bytes, value, arg.size);
  }
  const void* value = static_cast<const void* const*>(args.data)[index];
  return value ? ArgView::of(ValueType::bytes, value, args.sizes[index]) : ArgView::of_local(args.sizes[index]);
}

// Arguments that share bytes must agree on them, or the kernel would see another value than was passed.
void check_overlaps(const KernelPlan& plan, const ArgSource& args, size_t count, const std::byte* block) {
  for (size_t index = 0; index < count; ++index) {
    const ArgInfo& arg = *plan.explicit_args[index];
    const ArgView value = convert(arg, fetch(plan, args, index));
    if (value.type() != ValueType::local && std::memcmp(block + arg.offset, value.data(), arg.size) != 0)
      refuse(plan, index, Errc::argument_value,
             "overlaps a later argument that has other bytes; make them agree, or correct the kernel's metadata", {});
  }
}

}  // namespace

void write_argument(const KernelPlan& plan, size_t index, ArgView given, std::byte* block) {
  const ArgInfo& arg = *plan.explicit_args[index];
  const ArgView value = convert(arg, given);
  if (arg.kind == ArgKind::dynamic_shared_pointer)
    refuse(plan, index, Errc::argument_type, "is a __local block and was given {given}; pass its size as local bytes",
           {{"given", name_of(value.type())}});
  if (value.type() == ValueType::local)
    refuse(plan, index, Errc::argument_type, "needs a value, and was given a __local size or a null address", {});
  if (value.size() != arg.size)
    refuse(plan, index, Errc::argument_size,
           "has the wrong size: {given} bytes given, {expected} expected; pass the type that the kernel declares",
           {{"given", value.size()}, {"expected", arg.size}});
  if (!accepts(arg, value.type()))
    refuse(plan, index, Errc::argument_type, "is {expected} and was given {given}; {remedy}",
           {{"expected", name_of(arg.kind == ArgKind::by_value ? arg.type : ValueType::pointer)},
            {"given", name_of(value.type())},
            {"remedy", abi::is_float(arg.type) ? "convert it" : "check the order of the arguments"}});
  if (arg.size <= 8 && (value.bits & (arg.divisibility - 1)) != 0)
    refuse(plan, index, Errc::argument_value,
           "is {value}, but the kernel was compiled for multiples of {divisibility}; use a variant that was compiled "
           "without that promise",
           {{"value", value.bits}, {"divisibility", arg.divisibility}});
  if (arg.small_buffer && (value.shape & ArgView::kLargeBuffer) != 0)
    refuse(plan, index, Errc::argument_value,
           "is a buffer of more than {limit} bytes, but the kernel was compiled for 32-bit offsets (tt.pointer_range); "
           "pass a slice, or use a variant that was compiled without that promise",
           {{"limit", INT32_MAX}});
  std::memcpy(block + arg.offset, value.data(), arg.size);
}

uint32_t write_any_arguments(const KernelPlan& plan, const ArgSource& args, uint32_t lds_end, std::byte* block,
                             std::vector<LocalBlock>* locals) {
  const size_t count = count_given(plan, args);
  // 64 bits and saturating, so that an absurd request fails the limit check instead of wrapping under it.
  uint64_t end = lds_end;
  for (size_t index = 0; index < count; ++index) {
    const ArgInfo& arg = *plan.explicit_args[index];
    const ArgView value = fetch(plan, args, index);
    if (arg.kind != ArgKind::dynamic_shared_pointer || value.type() != ValueType::local) {
      write_argument(plan, index, value, block);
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
