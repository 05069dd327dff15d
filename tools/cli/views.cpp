#include "cli/views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "common/table.hpp"
#include "common/terminal.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

struct Region {
  uint64_t offset, size;
  std::string what;
};

std::vector<Region> regions_of(const KernelInfo& kernel, const LdsPlan* plan) {
  std::vector<Region> regions;
  const std::optional<LdsLayout>& layout = kernel.lds_layout;
  if (layout) {
    for (const LdsVariable& variable : layout->variables)
      regions.push_back({variable.offset, variable.size,
                         fmt::format("{}, aligned to {}", display_name(variable.name), variable.align)});
    if (kernel.static_lds > layout->static_size)
      regions.push_back({layout->static_size, kernel.static_lds - layout->static_size,
                         layout->dynamic_align ? "padding" : "added by the back end"});
  } else if (kernel.static_lds != 0) {
    regions.push_back({0, kernel.static_lds, "static"});
  }

  const uint64_t dynamic = plan ? plan->dynamic_size : kernel.required_lds;
  if (layout && layout->dynamic_align)
    regions.push_back({kernel.static_lds, dynamic, fmt::format("dynamic, aligned to {}", layout->dynamic_align)});
  else if (dynamic != 0)
    regions.push_back({kernel.static_lds, dynamic, "dynamic"});
  for (const LocalBlock& local : plan ? plan->locals : std::vector<LocalBlock>())
    regions.push_back({local.offset, local.size, fmt::format("__local argument {}", local.argument)});
  std::sort(regions.begin(), regions.end(), [](const Region& a, const Region& b) {
    return std::tie(a.offset, a.size, a.what) < std::tie(b.offset, b.size, b.what);
  });
  return regions;
}

}  // namespace

void print_lds_map(const KernelInfo& kernel, const LdsPlan* plan) {
  constexpr uint64_t kWidth = 32;
  const std::vector<Region> regions = regions_of(kernel, plan);
  uint64_t total = 1;
  for (const Region& region : regions) total = std::max(total, region.offset + region.size);
  Table table({">offset", ">bytes", "", "contents"});
  for (const Region& region : regions) {
    std::string bar(kWidth, '.');
    const uint64_t end = region.size ? ceil_div((region.offset + region.size) * kWidth, total) : 0;
    for (uint64_t cell = region.offset * kWidth / total; cell < end; ++cell) bar[cell] = '#';
    table.add({std::to_string(region.offset), std::to_string(region.size), bar, region.what});
  }
  if (!regions.empty()) table.print("  ");
}

std::string describe_argument(const ArgInfo& arg, const DeclaredArg& declared) {
  std::string text(to_string(arg.kind));
  for (const std::string_view part : {declared.type.text.empty() ? arg.type_name : declared.type.text,
                                      declared.name.empty() ? arg.name : declared.name})
    if (!part.empty()) text += " " + printable(part);
  if (arg.pointee_align > 1) text += fmt::format(", aligned to {}", arg.pointee_align);
  if (arg.divisibility > 1) text += fmt::format(", a multiple of {}", arg.divisibility);
  if (arg.small_buffer) text += ", under 2 GiB";
  if (!arg.facts) return text;
  const ArgFacts& facts = *arg.facts;
  const bool is_pointer = arg.kind == ArgKind::global_buffer || arg.kind == ArgKind::dynamic_shared_pointer;
  text += fmt::format("; {}{}", facts.inferred ? "accessed as " : "",
                      facts.element == ElementType::unknown ? "type unknown" : to_string(facts.element));
  if (!is_pointer) return text;
  if (facts.may_escape) return text + ", escapes (accesses unknown)";
  if (facts.may_write) return text + (facts.may_read ? ", read and written" : ", only written");
  return text + (facts.may_read ? ", only read" : ", not accessed");
}

std::string describe_occupancy(const Occupancy& occupancy) {
  return fmt::format("at most {} groups per compute unit and {} waves per SIMD, limited by {}",
                     occupancy.groups_per_unit, occupancy.waves_per_simd, to_string(occupancy.limited_by));
}

}  // namespace aqlet::cli
