// aqlet plan
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/views.hpp"
#include "common/table.hpp"
#include "common/terminal.hpp"
#include "diff/baseline.hpp"
#include "support/bits.hpp"

namespace aqlet::cli {
namespace {

Target choose_target(const File& file, const PlanOptions& options) {
  if (options.target) return Target::parse(*options.target);
  const Target& first = file.code_objects().front().target();
  for (const CodeObject& code : file.code_objects()) {
    if (code.target() == first) continue;
    notice("Planning for " + display_name(first.id()) + ", the file's first target; --target chooses another.");
    break;
  }
  return first;
}

std::string hex(std::span<const std::byte> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

void print_json(const KernelInfo& kernel, const Target& target, const Launch& launch, const LaunchPlan& plan,
                const Occupancy& fit) {
  Json locals = Json::array();
  for (const LocalBlock& local : plan.lds.locals)
    locals.push_back({{"argument", local.argument}, {"offset", local.offset}, {"size", local.size}});
  Json lds = {{"static", plan.lds.static_size},
              {"dynamic_base", plan.lds.dynamic_base},
              {"dynamic", plan.lds.total - plan.lds.dynamic_base},
              {"total", plan.lds.total},
              {"limit", plan.lds.limit},
              {"locals", locals}};
  if (kernel.lds_layout) lds["layout"] = diff::lds_layout_json(*kernel.lds_layout);
  const Json json = {{"kernel", kernel.name},
                     {"target", target.id()},
                     {"lds", lds},
                     {"kernarg", hex(plan.kernarg)},
                     {"packet",
                      {{"dimensions", launch.dimensions},
                       {"grid", plan.items},
                       {"workgroup", plan.block},
                       {"group_segment_size", plan.lds.total},
                       {"private_segment_size", plan.private_size}}},
                     {"occupancy",
                      {{"groups_per_unit", fit.groups_per_unit},
                       {"waves_per_simd", fit.waves_per_simd},
                       {"limited_by", to_string(fit.limited_by)}}}};
  fmt::print("{}\n", to_text(json, 2));
}

void print_kernarg(const KernelInfo& kernel, const LaunchPlan& plan, const std::vector<ArgSpec>& specs) {
  constexpr size_t kMostBytes = 16;
  fmt::print("\nKernarg: {} bytes, aligned to {}; the bytes not listed are zero\n", kernel.kernarg_size,
             kernel.kernarg_align);
  Table table({">offset", "bytes", "argument"});
  size_t index = 0;
  const std::vector<DeclaredArg> declared = declared_args(kernel);
  for (const ArgInfo& arg : kernel.args) {
    const auto bytes = std::span(plan.kernarg).subspan(arg.offset, arg.size);
    const bool is_late = is_hidden(arg.kind) ? depends_on_queue(arg.kind) : specs[index++].is_buffer();
    table.add({std::to_string(arg.offset),
               is_late
                   ? "(an address)"
                   : hex(bytes.first(std::min(bytes.size(), kMostBytes))) + (bytes.size() > kMostBytes ? "..." : ""),
               is_hidden(arg.kind) ? describe_argument(arg) : describe_argument(arg, declared[index - 1])});
  }
  if (!kernel.args.empty()) table.print("  ");
}

void print_packet(const LaunchPlan& plan) {
  std::array<uint64_t, 3> groups{};
  for (size_t axis = 0; axis < 3; ++axis) groups[axis] = ceil_div(plan.items[axis], plan.block[axis]);
  fmt::print("\nPacket\n");
  fmt::print("  grid                  {} work-items, in {} groups\n", fmt::join(plan.items, "x"),
             fmt::join(groups, "x"));
  fmt::print("  workgroup             {}\n", fmt::join(plan.block, "x"));
  fmt::print("  group_segment_size    {}\n", plan.lds.total);
  fmt::print("  private_segment_size  {}\n", plan.private_size);
}

}  // namespace

int plan(const PlanOptions& options) {
  const Launch launch = options.launch();
  const std::vector<ArgSpec> specs = options.arg_specs();
  const File file = File::open(options.file);
  const Target target = choose_target(file, options);
  const KernelInfo& kernel = file.kernel(options.kernel, target);
  const LaunchPlan planned = plan_launch(kernel, target, launch, placeholder_args(specs));
  const Occupancy fit = occupancy(kernel, target, planned.block[0] * planned.block[1] * planned.block[2],
                                  planned.lds.total - planned.lds.dynamic_base);
  if (options.json) {
    print_json(kernel, target, launch, planned, fit);
    return 0;
  }

  fmt::print("{} on {}\n\nLDS: {} of {} bytes\n", display_name(kernel.name), target.id(), planned.lds.total,
             planned.lds.limit);
  print_lds_map(kernel, &planned.lds);
  print_kernarg(kernel, planned, specs);
  print_packet(planned);
  fmt::print("\nOccupancy: {}\n", describe_occupancy(fit));
  return 0;
}

}  // namespace aqlet::cli
