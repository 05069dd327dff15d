#include "diff/facts.hpp"

#include <algorithm>

namespace aqlet::diff {
namespace {

void append(std::string& key, uint64_t number) { key.append(reinterpret_cast<const char*>(&number), sizeof number); }
void append(std::string& key, const std::string& text) {
  append(key, text.size());
  key += text;
}

}  // namespace

const Arguments* ArgumentPool::add(const Arguments& arguments) {
  std::string key;
  const auto put = [&](const auto&... parts) { (append(key, parts), ...); };
  for (const Argument& arg : arguments) {
    const auto& [name, type, source] = arg.declared;
    put(arg.kind, arg.offset, arg.size, arg.pointee_align, arg.divisibility, arg.small_buffer, name,
        static_cast<uint64_t>(source), static_cast<uint64_t>(type.form), static_cast<uint64_t>(type.element),
        type.is_unsigned, type.sign_is_known, type.lanes, type.text, type.resolved, type.fields.size());
    for (const DeclaredField& field : type.fields)
      put(field.name, field.type, field.offset, field.size, field.first_bit, field.bits);
  }
  return &lists_.try_emplace(std::move(key), arguments).first->second;
}

std::optional<BestOccupancy> best_occupancy(const KernelInfo& kernel, const Target& target) try {
  const uint32_t block_size = suggest_block_size(kernel, target);
  return BestOccupancy{occupancy(kernel, target, block_size), block_size};
} catch (const Error&) {
  return std::nullopt;
}

std::optional<bool> uses_dynamic_lds(const KernelInfo& kernel, unsigned version) {
  if (kernel.lds_layout) return kernel.lds_layout->dynamic_align != 0;
  if (std::ranges::count(kernel.args, ArgKind::hidden_dynamic_lds_size, &ArgInfo::kind) != 0) return true;
  // A kernel that reads no hidden argument declares none.
  return version >= 5 && !kernel.args.empty() && is_hidden(kernel.args.back().kind) ? std::optional(false)
                                                                                    : std::nullopt;
}

KernelFacts facts_of(const KernelInfo& kernel, const CodeObject& code, std::string file, ArgumentPool& pool) {
  KernelFacts facts{std::move(file), code.target().id(), std::string(kernel.name)};
  facts[Measure::lds] = uint64_t{kernel.static_lds} + kernel.required_lds;
  facts[Measure::scratch] = kernel.private_size;
  facts[Measure::vgpr_spills] = kernel.vgpr_spills;
  facts[Measure::sgpr_spills] = kernel.sgpr_spills;
  facts[Measure::vgprs] = kernel.vgpr_count;
  facts[Measure::agprs] = kernel.agpr_count;
  facts[Measure::sgprs] = kernel.sgprs;
  if (const std::optional<BestOccupancy> best = best_occupancy(kernel, code.target())) {
    facts[Measure::occupancy] = best->occupancy.waves_per_simd;
    facts.limited_by = to_string(best->occupancy.limited_by);
  }
  facts.dynamic_stack = kernel.dynamic_stack;
  facts.uniform_groups = kernel.uniform_groups;
  facts.dynamic_lds = uses_dynamic_lds(kernel, code.version());
  facts.wave_size = kernel.wave_size;
  facts.max_block_size = kernel.max_block_size;
  facts.required_block = kernel.required_block;

  std::vector<DeclaredArg> declared = declared_args(kernel);
  Arguments arguments;
  arguments.reserve(declared.size());
  for (const ArgInfo& arg : kernel.args)
    if (!is_hidden(arg.kind))
      arguments.push_back({std::string(to_string(arg.kind)), arg.offset, arg.size, arg.pointee_align, arg.divisibility,
                           arg.small_buffer, std::move(declared[arguments.size()])});
  facts.arguments = pool.add(arguments);
  return facts;
}

}  // namespace aqlet::diff
