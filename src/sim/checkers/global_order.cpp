// Finds accesses to global memory that lack an order or a fence: `global-race`, `stale-read` and `launch-race`.
//
// The three share one shadow, because they ask one question of each earlier access to the same bytes: what has the
// program done to make it come first, and to make its result visible? The answer is in sim/order, and does not depend
// on which of the two ran first.
#include <algorithm>
#include <atomic>

#include "sim/check/loaded_code.hpp"
#include "sim/check/polling.hpp"
#include "sim/checkers/registry.hpp"
#include "sim/isa/memory/transfer.hpp"
#include "sim/order/conflicts.hpp"
#include "sim/order/group_order.hpp"
#include "sim/order/lines.hpp"
#include "sim/order/pieces.hpp"
#include "sim/order/repeated_loads.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;
using Kind = Touch::Kind;

struct DispatchOrder final : DispatchState {
  Handovers handovers;
  std::atomic<bool> has_told_host = false;
};

bool swaps(const Instruction& instruction) { return instruction.text.find("swap") != std::string::npos; }

Kind kind_of(const Instruction& instruction, Role role, const CacheRules& rules) {
  const MemoryOp& op = instruction.memory;
  if (op.action == Action::atomic) {
    if (!instruction.dst) return Kind::update;
    return role == Role::poll || swaps(instruction) ? Kind::exchange : Kind::fetch;
  }
  if (op.action == Action::store) return rules.is_atomic(op) ? Kind::atomic_store : Kind::store;
  return role != Role::ordinary || rules.is_atomic(op) ? Kind::atomic_load : Kind::load;
}

class GroupAccesses final : public GroupChecker {
 public:
  explicit GroupAccesses(PollDetector& detector) : polls_(detector) {}

  void assign(const Reporter& reporter) override;
  void group_started(const Surroundings& around, unsigned waves) override;
  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override;
  void loading_scalars(Wave& wave, const Instruction& instruction, uint64_t address, uint32_t bytes) override;
  void accessed(Wave& wave) noexcept override;
  void ordering(Wave& wave, const Instruction& instruction) override { order_.note_fence(wave, instruction); }
  void barrier_passed() override { order_.pass_barrier(); }

 private:
  // The access that is being made.
  struct Step {
    const Wave& wave;
    WaveOrder& order;
    const Instruction& instruction;
    // Null for a scalar load.
    const Access* access;
    bool bypasses;
    Touch touch;
  };

  const Launch& launch() const { return reporter().launch(); }
  Handovers& handovers() const { return reporter().state<DispatchOrder>().handovers; }
  Relation relate(const Step& step, const Touch& earlier) const;

  void touch_lds(const Wave& wave, const Instruction& instruction, const Access& access);
  void touch_pieces(const Wave& wave, const Instruction& instruction, const Access* access, Role role);
  void hold_pages();
  void synchronise(Step& step);
  void meet_host(Step& step);
  void touch_line(Step& step, GlobalShadow::Page& page, const Piece& piece);

  static ByteMask unchanged_bytes(const Step& step, uint64_t line);
  std::optional<Lack> judge(const Step& step, const Touch& earlier);
  std::optional<Lack> judge_within(const Step& step, const Touch& earlier) const;
  void check(const Step& step, const GlobalShadow::Line& touches, uint64_t line, const Touch& earlier, ByteMask bytes);

  PollCache polls_;
  GlobalShadow::Cursor cursor_;
  PacketPlace* place_ = nullptr;
  // Some earlier packets whose writes are known to be visible.
  std::array<PacketId, 7> visible_{};

  GroupOrder order_;
  uint32_t group_ = 0;
  GroupTime last_lds_write_ = 0;
  // The shadow has a touch of this group's, or the group knows of another's, so its releases matter.
  bool has_past_ = false;
  // By a hash of the line: the group has stored a value there that another wave had stored too.
  uint64_t agreed_lines_ = 0;
  RepeatedLoads repeated_loads_;
  bool is_tritons_ = false;

  Pieces pieces_;
  // Locked until the access has taken place, so that the shadow and memory see the same order.
  llvm::SmallVector<std::pair<uint64_t, GlobalShadow::Page*>, 4> held_;
  bool reads_foreign_flag_ = false;
};

void GroupAccesses::assign(const Reporter& reporter) {
  GroupChecker::assign(reporter);
  place_ = launch().place.get();
  visible_ = {};
  is_tritons_ = launch().kernel && launch().kernel->info.lacks_side_files;
}

void GroupAccesses::group_started(const Surroundings& around, unsigned waves) {
  const Triple &id = around.place.id, &groups = launch().groups;
  group_ = (id[2] * groups[1] + id[1]) * groups[0] + id[0];
  order_.start(waves, *launch().isa().processor);
  last_lds_write_ = 0;
  has_past_ = false;
  agreed_lines_ = 0;
  repeated_loads_ = {};
}

Relation GroupAccesses::relate(const Step& step, const Touch& earlier) const {
  if (earlier.packet != place_->id)
    return place_->past.has_finished(earlier.packet) ? Relation::before : Relation::other_launch;
  if (earlier.group != group_) return Relation::same_launch;
  const bool is_before = earlier.wave == step.wave.index || earlier.time <= step.order.fenced.ordered;
  return is_before ? Relation::before : Relation::same_group;
}

// Flags and locks in LDS order a group's accesses to global memory too.
void GroupAccesses::touch_lds(const Wave& wave, const Instruction& instruction, const Access& access) {
  WaveOrder& order = order_[wave];
  if (last_lds_write_ > order.fenced.ordered && instruction.dst &&
      (instruction.memory.writes() || polls_.role_of(wave, instruction, access, launch().code) == Role::poll))
    order_.follow_group(order, last_lds_write_);
  if (instruction.memory.writes()) last_lds_write_ = order_.now();
}

void GroupAccesses::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  if (access.space == Space::lds) return touch_lds(wave, instruction, access);
  if (access.lanes == 0 || launch().is_own(access.address(first_lane(access.lanes)))) return;
  const Role role = polls_.role_of(wave, instruction, access, launch().code);
  pieces_.clear();
  cut_into_pieces(access, instruction.memory.action == Action::store, pieces_);
  touch_pieces(wave, instruction, &access, role);
}

void GroupAccesses::loading_scalars(Wave& wave, const Instruction& instruction, uint64_t address, uint32_t bytes) {
  if (launch().is_own(address)) return;
  // The first guess of a compare-and-swap loop on a uniform address is part of that operation.
  if (bytes <= 8 && wave.exec() != 0) {
    Access access;
    access.space = Space::global;
    access.lanes = lane_bit(first_lane(wave.exec()));
    access.origin = address;
    access.bytes = bytes;
    access.offset.lane[first_lane(access.lanes)] = 0;
    if (polls_.role_of(wave, instruction, access, launch().code) == Role::prepares_atomic) return;
  }
  pieces_.clear();
  cut_run(address, bytes, first_lane(wave.exec()), 1, 0, pieces_);
  touch_pieces(wave, instruction, nullptr, Role::ordinary);
}

void GroupAccesses::touch_pieces(const Wave& wave, const Instruction& instruction, const Access* access, Role role) {
  const CacheRules& rules = order_.rules();
  Step step{wave,
            order_[wave],
            instruction,
            access,
            rules.bypasses(instruction.memory, !access) || role == Role::poll,
            {.packet = place_->id,
             .group = group_,
             .pc = static_cast<uint32_t>(wave.pc),
             .time = order_.tick(),
             .wave = static_cast<uint16_t>(wave.index),
             .kind = kind_of(instruction, role, rules),
             .lingers = rules.lingers(instruction.memory)}};
  step.touch.set_fenced(step.order.fenced);
  GlobalShadow& shadow = place_->order.shadow;
  shadow.make_room();

  if (step.touch.kind == Kind::load) {
    for (const Piece* piece = pieces_.begin(); piece != pieces_.end();) {
      const uint64_t number = piece->line / GlobalShadow::kPageBytes;
      GlobalShadow::Page& page = cursor_.page(shadow, piece->line);
      const std::lock_guard lock(page);
      for (; piece != pieces_.end() && piece->line / GlobalShadow::kPageBytes == number; ++piece)
        touch_line(step, page, *piece);
    }
    step.order.repeats = false;
    if (access && !std::has_single_bit(access->lanes)) step.order.emptied.reset();
    return;
  }

  meet_host(step);
  hold_pages();
  for (const Piece& piece : pieces_) touch_line(step, cursor_.page(shadow, piece.line), piece);
  // What the access learns does not excuse the access itself.
  if (step.touch.learns()) synchronise(step);
  if (!step.touch.is_store())
    GroupOrder::note_arrival(step.order, step.touch.is_update() && !swaps(instruction), extent_of(pieces_));
  if (step.touch.is_store() || step.touch.kind == Kind::update) order_.note_store(wave);
  if (step.touch.is_store()) step.order.repeats = false;
  if (!step.touch.is_update()) return;
  if (has_past_)
    handovers().release(
        {extent_of(pieces_), group_, static_cast<uint8_t>(wave.index), step.touch.time, step.order.fenced},
        step.order.known, step.order.repeats);
  step.order.repeats = true;
  step.order.synchronised = step.touch.time;
}

void GroupAccesses::hold_pages() {
  decltype(held_) pages;
  for (const Piece& piece : pieces_)
    if (const uint64_t number = piece.line / GlobalShadow::kPageBytes; pages.empty() || pages.back().first != number)
      pages.emplace_back(number, &cursor_.page(place_->order.shadow, piece.line));
  std::ranges::sort(pages);
  pages.erase(std::unique(pages.begin(), pages.end()), pages.end());
  held_ = std::move(pages);
  for (const auto& [number, page] : held_) page->lock();
}

void GroupAccesses::accessed(Wave& /*wave*/) noexcept {
  for (const auto& [number, page] : held_) page->unlock();
  held_.clear();
  // The host takes no lock, so only now is it certain what the wave has seen.
  if (std::exchange(reads_foreign_flag_, false)) place_->order.follow_everything(*place_);
}

// Nobody sees the host's own loads and stores, so whatever looks like a flag in its memory is taken for one.
void GroupAccesses::meet_host(Step& step) {
  if (!step.wave.around->memory->window(pieces_.front().line + std::countr_zero(pieces_.front().bytes)).on_host) return;
  reads_foreign_flag_ = step.touch.learns();
  if (step.touch.is_load()) return;
  const Fenced& fenced = step.order.fenced;
  const bool follows_fence =
      pieces_.size() == 1 && pieces_.front().stride == 0 && (fenced.completed | fenced.ordered) != 0;
  // The host may change such a flag between two stores of one value, as the driver does with an event's mailbox.
  if (step.touch.kind == Kind::store && !order_.rules().marks_stores() && follows_fence)
    step.touch.kind = Kind::atomic_store;
  if (step.touch.kind != Kind::store && !reporter().state<DispatchOrder>().has_told_host.exchange(true))
    place_->order.tell_host(*place_);
}

// Fences may leave no trace in machine code, so whatever reads a value atomically comes after the wave that wrote it.
void GroupAccesses::synchronise(Step& step) {
  GlobalShadow& shadow = place_->order.shadow;
  const Sighting where = extent_of(pieces_);
  for (const Piece& piece : pieces_) {
    for (const Touch& flag : shadow.line(cursor_.page(shadow, piece.line), piece.line)) {
      if ((flag.bytes & piece.bytes) == 0 || flag.is_load()) continue;
      const Relation relation = relate(step, flag);
      if (relation == Relation::other_launch && !conflict(flag.kind, step.touch.kind)) reads_foreign_flag_ = true;
      if (relation == Relation::same_group) order_.follow_group(step.order, flag.last_time());
      if (relation == Relation::same_launch && flag.is_store()) handovers().read_flag(flag, where, step.order.known);
    }
  }
  handovers().acquire(group_, where, step.order.known);
  has_past_ |= !step.order.known.is_empty();
}

ByteMask GroupAccesses::unchanged_bytes(const Step& step, uint64_t line) {
  const Operand& data = step.instruction.src[MemoryOp::kData];
  ByteMask unchanged = 0;
  for (const unsigned byte : Lanes(step.touch.bytes)) {
    const unsigned lane = step.touch.lane_at(byte), index = line + byte - step.access->address(lane);
    const std::byte present = std::atomic_ref(*step.access->host(lane, index)).load(std::memory_order_relaxed);
    if (stored_byte(&step.wave.v[data.reg], data, lane, index) == present) unchanged |= lane_bit(byte);
  }
  return unchanged;
}

void GroupAccesses::touch_line(Step& step, GlobalShadow::Page& page, const Piece& piece) {
  Touch& mine = step.touch;
  mine.bytes = piece.bytes;
  mine.lane = piece.lane;
  mine.stride = piece.stride;
  mine.origin = piece.origin;
  LineKeeper line(place_->order.shadow, page, piece.line);
  const auto relate_to = [&](const Touch& earlier) { return relate(step, earlier); };
  if (is_tritons_) repeated_loads_.note(mine, line.touches(), piece.line);

  // Waves that store the same value do no harm, to each other or to whoever reads it.
  ByteMask agrees = 0;
  if (mine.is_store()) {
    for (const Touch& earlier : line.touches())
      if (earlier.packet == mine.packet && earlier.is_store() && relate_to(earlier) != Relation::before)
        agrees |= earlier.bytes & mine.bytes;
    if (agrees != 0) agrees &= unchanged_bytes(step, piece.line);
    if (agrees != 0) agreed_lines_ |= lane_bit(piece.line / kLineBytes % 61);
  }

  for (const Touch& earlier : line.touches()) {
    const ByteMask bytes = earlier.bytes & mine.bytes & ~(earlier.packet == mine.packet ? agrees : 0);
    if (bytes == 0 || (earlier.is_load() && mine.is_load())) continue;
    if (visible_[earlier.packet % visible_.size()] != earlier.packet)
      check(step, line.touches(), piece.line, earlier, bytes);
  }
  const GroupTime after = step.order.synchronised;
  has_past_ |= mine.is_store() ? line.replace(mine, agrees, after, relate_to) : line.share(mine, after, relate_to);
}

std::optional<Lack> GroupAccesses::judge_within(const Step& step, const Touch& earlier) const {
  if (!conflict(earlier.kind, step.touch.kind) || relate(step, earlier) == Relation::before) return std::nullopt;
  const Handover handover = handovers().judge(earlier, step.order.known);
  if (handover == Handover::none) return earlier.group == group_ ? Lack::barrier : Lack::handover;
  // The waves of a group share their caches.
  if (step.touch.is_store() || earlier.is_load() || earlier.group == group_) return std::nullopt;
  if (handover != Handover::whole) return handover == Handover::incomplete ? Lack::completion : Lack::write_back;
  const auto is_fresh = [&](const Knowledge& fresh) { return handovers().judge(earlier, fresh) == Handover::whole; };
  if (step.bypasses || step.touch.kind != Kind::load || std::ranges::all_of(step.order.fresh, is_fresh))
    return std::nullopt;
  return Lack::invalidation;
}

std::optional<Lack> GroupAccesses::judge(const Step& step, const Touch& earlier) {
  if (earlier.packet == place_->id) return launch().is_runtime ? std::nullopt : judge_within(step, earlier);
  if (!lack_between_packets(*place_, Touch::of_transfer(earlier.packet, 0), true, false)) {
    visible_[earlier.packet % visible_.size()] = earlier.packet;
    return std::nullopt;
  }
  const std::optional<Lack> lack = lack_between_packets(*place_, earlier, !step.touch.is_store(), step.bypasses);
  if (!lack || (code_of(*lack) == Errc::launch_race && !conflict(earlier.kind, step.touch.kind))) return std::nullopt;
  if (reads_foreign_flag_ || place_->order.has_learned(*place_, earlier.packet)) return std::nullopt;
  return lack;
}

void GroupAccesses::check(const Step& step, const GlobalShadow::Line& touches, uint64_t line, const Touch& earlier,
                          ByteMask bytes) {
  const std::optional<Lack> lack = judge(step, earlier);
  if (!lack || !launch().checks.has(to_string(code_of(*lack)))) return;
  // Stores of one launch that share a byte have one value, so a load needs to follow only one of them.
  if (step.touch.is_load() && earlier.is_store() && earlier.packet == place_->id) {
    if (has_lane(agreed_lines_, line / kLineBytes % 61)) return;
    for (const Touch& other : touches)
      if (other.is_store() && other.packet == earlier.packet && (other.bytes & bytes) != 0 && !judge(step, other))
        bytes &= ~other.bytes;
  }
  if (const Touch& load = earlier.is_load() ? earlier : step.touch; *lack == Lack::barrier && load.is_load())
    bytes &= ~repeated_loads_.excused(line, load.pc);
  if (bytes != 0) report({*lack, line, bytes, step.touch, earlier}, step.wave, reporter());
}

class GlobalOrderChecker final : public Checker {
 public:
  // The runtimes' kernels also wait for flags on a stream's behalf, so they are seen even if they are skipped.
  Events events(const Launch& launch) const override {
    if (!launch.place || !needs_order(launch.checks) || (launch.is_skipped && !launch.is_runtime)) return {};
    Events events = {Event::group_started,   Event::global_access, Event::scalar_load,
                     Event::global_accessed, Event::ordering,      Event::barrier_passed};
    if (launch.lds_size != 0 && launch.waves_per_group() > 1) events.bits |= Events{Event::lds_access}.bits;
    return events;
  }
  std::unique_ptr<DispatchState> make_state(const Launch& launch) override {
    launch.place->order.history.add(launch.place->id, launch.record);
    return std::make_unique<DispatchOrder>();
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupAccesses>(detector_); }

 private:
  PollDetector detector_;
};

}  // namespace

std::unique_ptr<Checker> make_global_order_checker() { return std::make_unique<GlobalOrderChecker>(); }

}  // namespace aqlet::sim
