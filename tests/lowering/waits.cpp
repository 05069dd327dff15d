#include "waits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <vector>

namespace aqlet::test {
namespace {

// Direct copies count with loads from memory, and other LDS accesses on their own. Each kind completes in order.
enum Counter : uint8_t { kMemory, kLds, kCounters };

struct Step {
  unsigned line = 0;
  bool accesses = false, writes = false, is_barrier = false;
  std::optional<Counter> counts;
  // Waits until no more than this many are under way.
  std::optional<unsigned> waits[kCounters];
};

struct Block {
  std::vector<Step> steps;
  Words jumps;
  bool falls_through = true;
};

struct Program {
  std::vector<Block> blocks{1};
  std::map<std::string, size_t> labels;
};

std::optional<unsigned> number_after(const std::string& text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == std::string::npos) return std::nullopt;
  return std::stoul(text.substr(at + key.size()), nullptr, 0);
}

Step step_of(const std::string& name, const std::string& operands, bool stores_count_with_loads) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  Step step;
  if (name == "s_waitcnt") {
    step.waits[kMemory] = number_after(operands, "vmcnt(");
    step.waits[kLds] = number_after(operands, "lgkmcnt(");
  } else if (name.starts_with("s_wait_") && name.ends_with("dscnt")) {
    step.waits[kLds] = *number_after(operands, "") & 0xff;
  } else if (name == "s_swappc_b64") {
    // Every function begins by waiting.
    step.waits[kMemory] = step.waits[kLds] = 0;
  } else if (name == "s_barrier" || name == "s_barrier_signal") {
    step.is_barrier = true;
  } else if (name.starts_with("ds_") || name.starts_with("flat_")) {
    step.accesses = true;
    step.writes = !has("_read") && !has("_load");
    step.counts = kLds;
  } else if (has("_load_") ? !name.starts_with("s_") : has("_store_") && stores_count_with_loads) {
    step.writes = has("_lds_") || operands.find(" lds") != std::string::npos;
    step.counts = kMemory;
  }
  return step;
}

Program parse(const std::string& assembly) {
  const bool is_gfx9 = assembly.find("-gfx9") != std::string::npos;
  Program program;
  std::istringstream in(assembly);
  unsigned line = 0;
  for (std::string text; std::getline(in, text);) {
    std::istringstream words(text.substr(0, text.find(';')));
    std::string name, operands;
    if (!(words >> name)) continue;
    if (name == "0:") continue;
    std::getline(words >> std::ws, operands);
    if (name == ".loc") {
      line = *number_after(operands, " ");
    } else if (name.starts_with(".LBB")) {
      program.labels[name.substr(0, name.size() - 1)] = program.blocks.size();
      program.blocks.emplace_back();
    } else if (name == "s_branch" || name.starts_with("s_cbranch") || name == "s_endpgm" || name == "s_setpc_b64" ||
               name.starts_with(".Lfunc_end")) {
      if (operands.starts_with(".LBB")) program.blocks.back().jumps.push_back(operands);
      program.blocks.back().falls_through = name.starts_with("s_cbranch");
      program.blocks.emplace_back();
    } else if (Step step = step_of(name, operands, is_gfx9);
               step.counts || step.is_barrier || name.starts_with("s_wait") || step.waits[kLds]) {
      step.line = line;
      program.blocks.back().steps.push_back(step);
    }
  }
  return program;
}

// How far each write has come on the worst path: the number of younger operations of its counter, or one of these.
constexpr unsigned kOldest = 64, kWaited = 65, kPublished = 66;
using Progress = std::map<std::pair<unsigned, Counter>, unsigned>;

void advance(Progress& progress, const Step& step) {
  for (auto& [write, age] : progress) {
    const std::optional<unsigned> wait = step.waits[write.second];
    if (step.counts == write.second && age < kOldest) ++age;
    if (wait && age >= *wait && age < kWaited) age = kWaited;
    if (step.is_barrier && age == kWaited) age = kPublished;
  }
  if (step.writes && step.line != 0) progress[{step.line, *step.counts}] = 0;
}

// True if `into` got worse.
bool merge(Progress& into, const Progress& from) {
  bool changed = false;
  for (const auto& [write, age] : from) {
    const auto [known, is_new] = into.try_emplace(write, age);
    changed |= is_new || age < known->second;
    known->second = std::min(known->second, age);
  }
  return changed;
}

std::vector<Progress> progress_at_entries(const Program& program) {
  std::vector<Progress> entries(program.blocks.size());
  std::set<size_t> pending;
  for (size_t i = 0; i < entries.size(); ++i) pending.insert(i);
  while (!pending.empty()) {
    const size_t i = pending.extract(pending.begin()).value();
    const Block& block = program.blocks[i];
    Progress progress = entries[i];
    for (const Step& step : block.steps) advance(progress, step);
    std::vector<size_t> next;
    if (block.falls_through && i + 1 < entries.size()) next.push_back(i + 1);
    for (const std::string& label : block.jumps) next.push_back(program.labels.at(label));
    for (const size_t successor : next)
      if (merge(entries[successor], progress)) pending.insert(successor);
  }
  return entries;
}

}  // namespace

Orders orders_in(const std::string& assembly, const std::function<bool(unsigned, unsigned)>& lines_share_an_array) {
  const Program program = parse(assembly);
  std::vector<Progress> entries = progress_at_entries(program);
  Orders orders;
  for (size_t i = 0; i < entries.size(); ++i) {
    for (const Step& step : program.blocks[i].steps) {
      if (step.accesses && step.line != 0) {
        for (const auto& [write, age] : entries[i]) {
          if (!lines_share_an_array(write.first, step.line)) continue;
          const bool is_copy = write.second == kMemory;
          // The other accesses of one wave keep their order without a wait.
          const Order order = age == kPublished            ? Order::waited_then_barrier
                              : age == kWaited || !is_copy ? Order::waited
                                                           : Order::none;
          Order& known = orders.try_emplace({write.first, step.line, is_copy}, order).first->second;
          known = std::min(known, order);
        }
      }
      advance(entries[i], step);
    }
  }
  return orders;
}

Words missing_waits(const Orders& reference, const Orders& tested) {
  Words missing;
  for (const auto& [dependence, order] : tested) {
    const auto expected = reference.find(dependence);
    if (order == Order::none || (expected != reference.end() && order < expected->second))
      missing.push_back(fmt::format("no {} between the {} in line {} and the access in line {}",
                                    order == Order::none ? "wait" : "wait and barrier",
                                    dependence.is_copy ? "copy" : "write", dependence.write_line,
                                    dependence.access_line));
  }
  return missing;
}

}  // namespace aqlet::test
