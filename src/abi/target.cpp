#include "abi/target.hpp"

#include <algorithm>

#include "abi/simulated.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace aqlet {
namespace {

bool compatible(Feature device, Feature code) {
  return device == Feature::any || code == Feature::any || device == code;
}

std::string feature_text(std::string_view name, Feature feature) {
  if (feature == Feature::any) return {};
  return ":" + std::string(name) + (feature == Feature::on ? "+" : "-");
}

}  // namespace

Target Target::parse(std::string_view text) {
  const std::optional<Target> target = abi::split_target(text);
  const abi::Processor* processor = target ? abi::find_processor(target->processor) : nullptr;
  if (!processor)
    throw make_error(Errc::invalid_argument,
                     "'{target}' is not a known target; write a processor from gfx801 to gfx1310 and optional "
                     "features, as in gfx942 or gfx90a:sramecc+:xnack-",
                     {{"target", text}});
  const bool bad_xnack = target->xnack != Feature::any && !processor->has_xnack();
  if (bad_xnack || (target->sramecc != Feature::any && !processor->has_sramecc()))
    throw make_error(Errc::invalid_argument, "{processor} has no {feature} setting; leave it out of '{target}'",
                     {{"processor", processor->name}, {"feature", bad_xnack ? "xnack" : "sramecc"}, {"target", text}});
  return *target;
}

std::string Target::id() const { return processor + feature_text("sramecc", sramecc) + feature_text("xnack", xnack); }

bool Target::runs(const Target& code) const {
  const abi::Processor* known = abi::find_processor(processor);
  const bool in_family = known && !known->generic.empty() && known->generic == code.processor;
  return (code.processor == processor || in_family) && compatible(xnack, code.xnack) &&
         compatible(sramecc, code.sramecc);
}

namespace abi {

std::optional<Target> split_target(std::string_view text) {
  const std::string lower = lower_case(text);
  // Generic names contain hyphens and features can end in one, so the processor is found by its prefix.
  const size_t start = lower.find("gfx");
  if (start == std::string::npos || (start > 0 && lower[start - 1] != '-')) return std::nullopt;
  std::string_view rest = std::string_view(lower).substr(start);
  const auto next_part = [&rest] {
    const std::string_view part = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    return part;
  };

  Target target{std::string(next_part())};
  while (!rest.empty()) {
    const std::string_view part = next_part();
    if (!part.ends_with('+') && !part.ends_with('-')) return std::nullopt;
    const std::string_view name = part.substr(0, part.size() - 1);
    if (name != "xnack" && name != "sramecc") return std::nullopt;
    (name == "xnack" ? target.xnack : target.sramecc) = part.back() == '+' ? Feature::on : Feature::off;
  }
  return target;
}

const Processor& processor_of(const Target& target) {
  if (const Processor* processor = find_processor(target.processor)) return *processor;
  throw make_error(Errc::unsupported,
                   "this release of aqlet does not know the limits of {target}; it knows gfx801 to gfx1310",
                   {{"target", target.id()}});
}

Target simulated_target(std::string_view text) {
  const std::optional<Target> target = split_target(text);
  if (target && find_simulated(target->processor)) return Target::parse(text);
  std::string available;
  for (const SimulatedBoard& board : kSimulatedBoards)
    available.append(available.empty() ? "" : ", ").append(board.processor);
  throw make_error(Errc::no_such_device, "the software GPU cannot be '{target}'; it can be {available}",
                   {{"target", text}, {"available", available}});
}

int match_rank(const Target& code) {
  const auto rank = [](Feature feature, Feature usual) { return feature == usual ? 2 : feature == Feature::any; };
  const bool native = !code.processor.ends_with("-generic");
  return native * 9 + rank(code.xnack, Feature::off) * 3 + rank(code.sramecc, Feature::on);
}

}  // namespace abi
}  // namespace aqlet
