// The options that the subcommands share.
#include "cli/commands.hpp"
#include "common/numbers.hpp"

namespace aqlet::cli {
namespace {

uint64_t at_most(uint64_t most, const std::string& text, std::string_view what) {
  const uint64_t value = parse_count(text, what);
  if (value > most) bad_value(text, what, "at most " + std::to_string(most));
  return value;
}

}  // namespace

Launch LaunchOptions::launch() const {
  Launch result;
  if (groups) result.groups = parse_sizes(*groups, "--groups");
  if (items) result.items = parse_sizes(*items, "--items");
  if (block) result.block = parse_sizes(*block, "--block");
  if (lds) result.lds = parse_count(*lds, "--lds");
  if (stack) result.stack = static_cast<uint32_t>(at_most(UINT32_MAX, *stack, "--stack"));
  if (dimensions) result.dimensions = static_cast<uint8_t>(at_most(3, *dimensions, "--dimensions"));
  if (global_offset) {
    const Dim3 offset = parse_sizes(*global_offset, "--global-offset", 0);
    result.global_offset = {offset.x, offset.y, offset.z};
  }
  return result;
}

std::vector<ArgSpec> LaunchOptions::arg_specs() const {
  std::vector<ArgSpec> specs;
  specs.reserve(args.size());
  for (const std::string& text : args) specs.push_back(ArgSpec::parse(text));
  return specs;
}

std::vector<Arg> placeholder_args(const std::vector<ArgSpec>& specs) {
  std::vector<Arg> args;
  args.reserve(specs.size());
  for (const ArgSpec& spec : specs) args.push_back(spec.to_arg());
  return args;
}

std::optional<Target> simulated_target_for(const File& file) {
  for (const Target& target : simulated_targets())
    for (const CodeObject& code : file.code_objects())
      if (target.runs(code.target())) return target;
  return std::nullopt;
}

}  // namespace aqlet::cli
