// Reports accesses to the bytes of static LDS that no variable of the layout note covers.
#include <fmt/format.h>

#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"
#include "sim/isa/memory/updates.hpp"

namespace aqlet::sim {
namespace {

void describe_red_zone(Report& report, const Finding& finding) {
  report.say_lds_bytes();
  report.say(", which no variable covers", {{"cause", "red-zone"}});
  const auto [before, after] = report.lds_neighbours(finding.last_byte);
  if (before)
    report.say(": '{variable}' has {variable_size} bytes at {variable_offset}",
               {{"variable", name_of(*before)}, {"variable_size", before->size}, {"variable_offset", before->offset}});
  if (after)
    report.say(fmt::format("{} '{{{}}}' starts at {{next_offset}}", before ? " and" : ":",
                           before ? "next_variable" : "variable"),
               {{before ? "next_variable" : "variable", name_of(*after)}, {"next_offset", after->offset}});
}

constexpr FindingKind kRedZone{
    .code = Errc::lds_out_of_bounds, .describe = describe_red_zone, .link = FindingKind::Link::cause};

class GroupRedZones final : public GroupChecker {
 public:
  // A load that starts in a variable may have been widened into the padding behind it. Any use of those bytes is still
  // found, as one of uninitialised data.
  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override {
    const std::vector<bool>& gaps = reporter().launch().kernel->lds_gaps;
    Finding finding{.kind = &kRedZone, .actor = {.action = instruction.memory.action}};
    LaneMask lanes = 0;
    for (const unsigned lane : Lanes(access.lowest < gaps.size() ? access.lanes : 0)) {
      const auto in_gap = [&](size_t byte) { return byte < gaps.size() && gaps[byte]; };
      const uint32_t offset = access.offset[lane];
      for (const unsigned checked : Lanes(instruction.memory.writes() ? changed_bytes(wave, instruction, lane) : 1)) {
        const uint32_t byte = offset + checked;
        if (!in_gap(byte)) continue;
        if (lanes == 0) {
          finding.first_byte = finding.last_byte = byte;
          while (finding.last_byte + 1 < offset + access.bytes && in_gap(finding.last_byte + 1)) ++finding.last_byte;
        }
        lanes |= lane_bit(lane);
      }
    }
    if (lanes) reporter().add(wave, lanes, finding);
  }
};

class RedZoneChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    if (launch.is_skipped || !launch.kernel || launch.kernel->lds_gaps.empty()) return {};
    return {Event::lds_access};
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupRedZones>(); }
};

}  // namespace

std::unique_ptr<Checker> make_red_zone_checker() { return std::make_unique<RedZoneChecker>(); }

}  // namespace aqlet::sim
