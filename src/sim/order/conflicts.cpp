#include "sim/order/conflicts.hpp"

#include <bit>
#include <functional>

#include "sim/check/report.hpp"
#include "sim/order/cache_rules.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;

struct Wording {
  std::string_view cause;
  Errc code;
  std::string_view text;
};

// In the order of Lack.
constexpr Wording kWordings[] = {
    {"no-barrier", Errc::global_race, ", with no barrier in between"},
    {"no-handover", Errc::global_race,
     ", and nothing orders the two; make both atomic, or pass the data on with a release and an acquire"},
    {"not-completed", Errc::stale_read,
     ", which did not wait for its store before it passed them on; it needs a release fence at agent scope before its "
     "flag, such as __threadfence()"},
    {"not-written-back", Errc::stale_read,
     ", and no `buffer_wbl2 sc1` wrote them back before they were passed on; that needs a release fence at agent scope "
     "before the flag, such as __threadfence()"},
    {"not-invalidated", Errc::stale_read,
     ", but the reader's cache may hold an older copy; it needs an acquire fence at agent scope after the flag, such "
     "as "
     "__threadfence(), which gives {invalidation}"},
    {"not-released", Errc::stale_read,
     ", but no packet has released them since; the writer, or a packet in between, needs a release at {scope} scope"},
    {"not-acquired", Errc::stale_read,
     ", but no packet has acquired them since; the reader, or a packet in between, needs an acquire at {scope} scope"},
    {"no-barrier-bit", Errc::launch_race,
     " on the same queue, and the two may overlap; give the later one the barrier bit"},
    {"no-event", Errc::launch_race,
     ", and nothing orders the two; have one queue or stream wait for an event of the other, or wait on the host"},
};

const Wording& wording_of(Lack lack) { return kWordings[static_cast<size_t>(lack)]; }

// Who made the earlier access. `far` is a wave of another GPU.
enum class Other : uint8_t { wave, far_wave, forgotten_launch, copy, host };

Other other_of(const Conflict& conflict, const LaunchRecord* launch) {
  const unsigned agent = agent_of(conflict.earlier.packet);
  if (agent == kHostAgent) return Other::host;
  if (conflict.earlier.pc == 0) return Other::copy;
  return !launch ? Other::forgotten_launch : agent == agent_of(conflict.mine.packet) ? Other::wave : Other::far_wave;
}

constexpr bool is_wave(Other other) { return other == Other::wave || other == Other::far_wave; }

std::string_view name_of(Other other) {
  return other == Other::host   ? "a transfer from the host"
         : other == Other::copy ? "a queued copy"
                                : "an earlier launch";
}

Action action_of(const Touch& touch) {
  return touch.is_load() ? Action::load : touch.is_store() ? Action::store : Action::atomic;
}

// `name_other` says who the other side is.
void say_lack(Statement& statement, std::string_view cause, Other other, Action its_action,
              const std::function<void()>& name_other) {
  const Wording& wording = *std::ranges::find(kWordings, cause, &Wording::cause);
  const bool is_stale = wording.code == Errc::stale_read;
  statement.say(is_stale ? "; they come from " : "; ");
  is_wave(other) ? name_other() : statement.say(name_of(other));
  statement.say(is_stale ? "" : " {other_access} them", {{"other_access", verb_of(its_action)}, {"cause", cause}});
  statement.say(wording.text);
  if (wording.text.find("{scope}") != std::string_view::npos)
    statement.say("", {{"scope", other == Other::host || other == Other::far_wave ? "system" : "agent"}});
}

template <Other Side>
void describe(Report& report, const Finding& finding) {
  report.say_global_bytes();
  say_lack(report, finding.detail, Side, finding.other.action, [&] { report.say_other(); });
  if (finding.detail == wording_of(Lack::invalidation).cause)
    report.say("", {{"invalidation", CacheRules(report.launch().isa().processor->caches).invalidation()}});
}

template <Other Side>
constexpr FindingKind kind_with(Errc code) {
  return {code, describe<Side>, ", and the other at ", "other_"};
}

constexpr std::array<FindingKind, 5> kinds_of(Errc code) {
  return {kind_with<Other::wave>(code), kind_with<Other::far_wave>(code), kind_with<Other::forgotten_launch>(code),
          kind_with<Other::copy>(code), kind_with<Other::host>(code)};
}

const FindingKind& kind_of(Errc code, Other other) {
  static constexpr auto kRaces = kinds_of(Errc::global_race), kStale = kinds_of(Errc::stale_read),
                        kLaunches = kinds_of(Errc::launch_race);
  return (code == Errc::global_race  ? kRaces
          : code == Errc::stale_read ? kStale
                                     : kLaunches)[static_cast<size_t>(other)];
}

struct Side {
  Triple group;
  Finding::Actor actor;
};

Side side_of(const Touch& touch, unsigned byte, const LaunchRecord& launch) {
  const Triple group = coordinates(touch.group, launch.groups);
  const uint64_t near = launch.packet.kernel_object;
  const uint64_t pc = near + static_cast<int32_t>(touch.pc - static_cast<uint32_t>(near));
  const uint64_t item = uint64_t{touch.wave} * launch.isa.lanes + touch.lane_at(byte);
  return {group, {pc, coordinates(item, group_shape(launch.packet, group)), action_of(touch)}};
}

}  // namespace

Errc code_of(Lack lack) { return wording_of(lack).code; }

std::optional<Lack> lack_between_packets(const PacketPlace& place, const Touch& earlier, bool reads, bool bypasses) {
  const PacketId id = earlier.packet;
  if (!place.past.has_finished(id)) return share_a_queue(id, place.id) ? Lack::barrier_bit : Lack::event;
  if (!reads || earlier.is_load()) return std::nullopt;
  const bool is_near = agent_of(id) == agent_of(place.id);
  const abi::FenceScope scope = is_near ? abi::FenceScope::agent : abi::FenceScope::system;
  const bool needs_release = !is_near || earlier.kind == Touch::Kind::store;
  if (needs_release && !place.past.has_released(id, scope)) return Lack::release;
  if (!bypasses && !place.past.has_acquired(id, scope)) return Lack::acquire;
  return std::nullopt;
}

void report(const Conflict& conflict, const Wave& wave, const Reporter& reporter) {
  const Launch& launch = reporter.launch();
  const Touch &mine = conflict.mine, &earlier = conflict.earlier;
  const bool is_within = earlier.packet == mine.packet;
  const auto its_launch = is_within ? launch.record : launch.place->order.history.find(earlier.packet);
  const Other other = other_of(conflict, its_launch.get());

  // All that the first two work-items have in common, although two stores may differ in fewer bytes.
  const unsigned lowest = std::countr_zero(conflict.bytes), highest = std::bit_width(conflict.bytes) - 1;
  const auto is_theirs = [&](int byte) {
    return byte >= std::max({0, +mine.origin, +earlier.origin}) && byte < static_cast<int>(kLineBytes) &&
           has_lane(mine.bytes & earlier.bytes, byte) && mine.lane_at(byte) == mine.lane_at(lowest) &&
           earlier.lane_at(byte) == earlier.lane_at(lowest);
  };
  int first = lowest, last = lowest;
  while (is_theirs(first - 1)) --first;
  while (is_theirs(last + 1)) ++last;

  Side one = side_of(mine, first, *launch.record), two = {{}, {.action = action_of(earlier)}};
  if (is_wave(other)) two = side_of(earlier, first, *its_launch);
  // The report belongs to the read if there is one, or else to the plain write, so that it is the same in either order.
  const auto rank = [](const Side& side) {
    return std::tie(side.actor.action, side.actor.pc, side.group, side.actor.item);
  };
  const bool swaps = code_of(conflict.lack) == Errc::global_race && rank(two) < rank(one);
  if (swaps) std::swap(one, two);

  Finding finding{.kind = &kind_of(code_of(conflict.lack), other),
                  .actor = one.actor,
                  .other = two.actor,
                  .other_launch = is_within ? nullptr : its_launch,
                  .other_group = two.group,
                  .detail = wording_of(conflict.lack).cause,
                  .first_byte = conflict.line + first,
                  .last_byte = conflict.line + last,
                  .count = mine.lane_at(highest) - mine.lane_at(first) + 1};
  swaps ? reporter.add(one.group, std::move(finding)) : reporter.add(wave, std::move(finding));
}

Error describe_copy(const Conflict& conflict, uint64_t queue, uint64_t index, Order& order, const MemoryView& memory) {
  const auto launch = order.history.find(conflict.earlier.packet);
  const Other other = other_of(conflict, launch.get());
  const unsigned first = std::countr_zero(conflict.bytes);
  const uint64_t address = conflict.line + first;

  Statement statement;
  statement.say("the copy at packet {launch} of queue {queue}", {{"launch", index}, {"queue", queue}});
  statement.say_global_bytes(action_of(conflict.mine), address, address + std::countr_one(conflict.bytes >> first) - 1,
                             memory.buffer_at(address));
  say_lack(statement, wording_of(conflict.lack).cause, other, action_of(conflict.earlier),
           [&] { statement.say_kernel("other_", *launch); });
  if (is_wave(other)) {
    statement.say("; the other at ");
    statement.say_where("other_", *launch, side_of(conflict.earlier, first, *launch).actor.pc);
    statement.say(", in ");
    statement.say_launch("other_", *launch);
  }
  return statement.finish(code_of(conflict.lack));
}

}  // namespace aqlet::sim
