#include "plan/kernel_plan.hpp"

#include <algorithm>

#include "abi/arg_kinds.hpp"
#include "abi/occupancy.hpp"
#include "abi/target.hpp"
#include "plan/arguments.hpp"
#include "plan/shape.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::plan {
namespace {

// The plugin's note is exact. A stock compiler declares hidden_dynamic_lds_size for a kernel that has hidden arguments
// and reaches extern __shared__, but also for one with __local arguments, which bring their own sizes.
bool reaches_dynamic_lds(const KernelInfo& kernel) {
  if (kernel.lds_layout) return kernel.lds_layout->dynamic_align != 0;
  const auto has = [&](ArgKind kind) {
    return std::any_of(kernel.args.begin(), kernel.args.end(), [&](const ArgInfo& arg) { return arg.kind == kind; });
  };
  return has(ArgKind::hidden_dynamic_lds_size) && !has(ArgKind::dynamic_shared_pointer);
}

Parameter parameter_of(const ArgInfo& arg, const DeclaredArg& declared) {
  const ArgType type = type_of(arg, declared);
  return {&arg, type, unwanted_bits(type), arg.name.empty() ? declared.name : std::string(arg.name),
          arg.type_name.empty() ? declared.type.text : std::string(arg.type_name)};
}

[[noreturn]] void refuse_metadata(const KernelInfo& kernel, std::string_view problem, std::vector<Field> fields) {
  fields.emplace_back("kernel", kernel.name);
  throw make_error(Errc::bad_file, "kernel '{kernel}' " + std::string(problem) + "; correct its metadata",
                   std::move(fields));
}

}  // namespace

Limits limits_of(const Target& device) {
  const abi::Processor& processor = abi::processor_of(device);
  return {&processor, processor.max_lds};
}

KernelPlan::KernelPlan(const KernelInfo& kernel_info, const Limits& device_limits,
                       std::span<const DeclaredArg> declared, std::optional<std::span<const ArgType>> stated)
    : info(kernel_info), limits(device_limits) {
  if (info.clustered)
    throw make_error(Errc::unsupported,
                     "kernel '{kernel}' was compiled for work-group clusters, which aqlet cannot launch; remove its "
                     "cluster_dims attribute",
                     {{"kernel", info.name}});

  for (unsigned axis = 0; axis < 3; ++axis)
    max_groups[axis] =
        std::min(info.max_groups[axis] ? info.max_groups[axis] : UINT32_MAX, limits.processor->max_groups(axis));
  least_max_groups = std::min({max_groups[0], max_groups[1], max_groups[2]});

  max_private = limits.processor->per_lane(limits.processor->max_private, info.wave_size);
  private_size = uint64_t{info.private_size} + (info.dynamic_stack ? Launch::kDefaultStack : 0);
  exceeds_private = private_size > max_private;

  limit_block();
  place_dynamic_lds();
  add_arguments(declared);
  if (stated) state_types(*stated);
  find_overlaps();
  classify_geometry();
  add_rows();
}

// All waves of a group run on one compute unit at once. A compiler spends no more registers than the kernel's largest
// block leaves it, but nothing holds hand-written metadata to that.
void KernelPlan::limit_block() {
  const abi::Processor& processor = *limits.processor;
  waves_per_simd = {processor.waves_per_simd, OccupancyLimit::waves};
  waves_per_simd.tighten(abi::waves_by_vgprs(processor, info.wave_size, info.vgprs), OccupancyLimit::vgprs);
  waves_per_simd.tighten(abi::waves_by_sgprs(processor, info.sgprs), OccupancyLimit::sgprs);
  const uint32_t resident = abi::simds_per_unit(processor, info.wgp_mode) * waves_per_simd.value * info.wave_size;
  max_block_size = std::min({info.max_block_size, abi::kMaxBlockSize, resident});

  const auto [x, y, z] = info.required_block;
  // A requirement beyond the device's limit packs to something that no valid block equals.
  required_block = std::max({x, y, z}) > abi::kMaxBlockSize ? UINT64_MAX : pack_block(x, y, z);
  has_default_block = std::min({x, y, z}) != 0 && required_block != UINT64_MAX;
}

// The base of dynamic LDS is compiled into the code, and the compiler leaves it in the descriptor as the static size.
// The layout note's alignment can therefore only confirm it. Padding by the launcher would move nothing.
void KernelPlan::place_dynamic_lds() {
  const uint32_t alignment = info.lds_layout ? std::max(info.lds_layout->dynamic_align, 1U) : 1;
  const uint32_t recorded = info.lds_layout ? info.lds_layout->static_size : 0;
  if (align_up(info.static_lds, alignment) != info.static_lds || recorded > info.static_lds)
    throw make_error(
        Errc::bad_file,
        "kernel '{kernel}' is inconsistent: its descriptor has {static} bytes of static LDS, but its "
        "layout note has {recorded} and aligns dynamic LDS to {alignment}; rebuild the code object",
        {{"kernel", info.name}, {"static", info.static_lds}, {"recorded", recorded}, {"alignment", alignment}});
  dynamic_base = info.static_lds;
  dynamic_bound = dynamic_base > limits.max_lds ? 0 : uint64_t{limits.max_lds} - dynamic_base + 1;
  needs_dynamic_lds = info.required_lds != 0 || info.lacks_side_files || reaches_dynamic_lds(info);
}

void KernelPlan::add_arguments(std::span<const DeclaredArg> declared) {
  if (const uint64_t extent = abi::kernarg_extent(info); extent > info.kernarg_size)
    refuse_metadata(info, "has arguments up to byte {end}, beyond its kernarg segment of {size}",
                    {{"end", extent}, {"size", info.kernarg_size}});
  const auto spare = static_cast<uint32_t>(align_up(info.kernarg_size, 8));
  block_bytes = static_cast<uint32_t>(align_up(spare + 8, 64));
  block_align = std::max(info.kernarg_align, limits.kernarg_line);
  padded_bytes = static_cast<uint32_t>(align_up(block_bytes, limits.kernarg_line));
  hidden_offsets.fill(spare);

  for (const ArgInfo& arg : info.args) {
    if (arg.kind == ArgKind::unknown)
      throw make_error(Errc::unsupported,
                       "kernel '{kernel}' has an argument of kind '{kind}' at offset {offset}, which this release of "
                       "aqlet cannot fill in; update aqlet, or build with an older code object version",
                       {{"kernel", info.name}, {"kind", arg.type_name}, {"offset", arg.offset}});
    if (const uint32_t size = abi::fixed_size(arg.kind); arg.size < size)
      refuse_metadata(info, "gives {size} bytes to {kind} at offset {offset}, which has {expected}",
                      {{"size", arg.size}, {"kind", to_string(arg.kind)}, {"offset", arg.offset}, {"expected", size}});
    if (!is_hidden(arg.kind))
      parameters.push_back(
          parameter_of(arg, parameters.size() < declared.size() ? declared[parameters.size()] : DeclaredArg()));
    if (!is_hidden(arg.kind) || arg.kind == ArgKind::hidden_none || arg.kind == ArgKind::hidden_triton_scratch)
      continue;
    if (declares(arg.kind)) refuse_metadata(info, "declares {kind} twice", {{"kind", to_string(arg.kind)}});
    hidden_offsets[hidden_index(arg.kind)] = arg.offset;
    needs_queue |= depends_on_queue(arg.kind);
  }
  required_count = parameters.size();
  for (const ArgInfo& arg : info.args)
    if (arg.kind == ArgKind::hidden_triton_scratch) parameters.push_back(parameter_of(arg, {}));
}

void KernelPlan::state_types(std::span<const ArgType> stated) {
  if (stated.size() != required_count && stated.size() != parameters.size())
    throw make_error(Errc::argument_count,
                     "kernel '{kernel}' has {expected} parameters, and the signature has {given}; `aqlet inspect "
                     "--kernel` lists them",
                     {{"kernel", info.name}, {"expected", required_count}, {"given", stated.size()}});
  for (size_t index = 0; index < stated.size(); ++index) {
    ArgType& known = parameters[index].type;
    const ArgType given = stated[index];
    if (given.size() == 0 || given.value() == ValueType::local) continue;
    if (given.has(parameters[index].unwanted))
      refuse_argument(*this, index, Errc::argument_type, "is {expected}, and the signature has {given}; correct that",
                      {{"expected", phrase_of(known)}, {"given", phrase_of(given)}});
    if (given.size() != known.size())
      refuse_argument(*this, index, Errc::argument_size,
                      "has {expected} bytes, and the signature has {given}; correct that",
                      {{"expected", known.size()}, {"given", given.size()}});
    const bool says_more =
        given.value() == known.value() && known.element() == ElementType::unknown && !known.has_sign();
    if (known.value() == ValueType::bytes || says_more) known = {given.bits & ~ArgType::kLargeBuffer};
    parameters[index].unwanted = unwanted_bits(known);
  }
}

// A caller can make its own values agree where they overlap, but not with one that aqlet fills in.
void KernelPlan::find_overlaps() {
  std::vector<const ArgInfo*> written;
  written.reserve(info.args.size());
  for (const ArgInfo& arg : info.args)
    if (arg.size != 0 && arg.kind != ArgKind::hidden_none) written.push_back(&arg);
  std::sort(written.begin(), written.end(), [](const ArgInfo* a, const ArgInfo* b) { return a->offset < b->offset; });

  uint32_t end = 0, end_of_ours = 0;
  for (const ArgInfo* arg : written) {
    const bool is_ours = is_hidden(arg->kind) || arg->kind == ArgKind::dynamic_shared_pointer;
    if (arg->offset < (is_ours ? end : end_of_ours))
      refuse_metadata(info, "has arguments that overlap at offset {offset}", {{"offset", arg->offset}});
    has_overlaps |= arg->offset < end;
    end = std::max(end, arg->offset + arg->size);
    if (is_ours) end_of_ours = end;
  }
}

void KernelPlan::classify_geometry() {
  using enum ArgKind;
  constexpr std::pair<ArgKind, uint32_t> kUsual[] = {
      {hidden_block_count_x, 0}, {hidden_block_count_y, 4}, {hidden_block_count_z, 8}, {hidden_group_size_x, 12},
      {hidden_group_size_y, 14}, {hidden_group_size_z, 16}, {hidden_remainder_x, 18}};
  bool has_any = declares(hidden_dynamic_lds_size), is_usual = true;
  for (const auto& [kind, distance] : kUsual) {
    has_any |= declares(kind);
    is_usual &= declares(kind) && offset_of(kind) == offset_of(hidden_block_count_x) + distance;
  }
  geometry = is_usual ? Geometry::usual : has_any ? Geometry::scattered : Geometry::none;
}

void KernelPlan::add_rows() {
  for (const Parameter& parameter : std::span(parameters).first(required_count)) {
    const ArgInfo& arg = *parameter.info;
    const uint64_t mask = ArgType::kSizeMask | parameter.unwanted | (arg.small_buffer ? ArgType::kLargeBuffer : 0);
    rows.push_back({mask, arg.size, arg.size <= 8 ? arg.divisibility - 1 : 0, arg.offset});
    has_promises |= arg.small_buffer || rows.back().low_bits != 0;
  }
  row_count = has_overlaps ? SIZE_MAX : rows.size();
}

}  // namespace aqlet::plan
