#include "sim/check/statement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "object/demangle.hpp"
#include "sim/check/host_stack.hpp"
#include "support/error.hpp"

namespace aqlet::sim {

std::string_view verb_of(MemoryOp::Action action) {
  return action == MemoryOp::Action::store ? "writes" : action == MemoryOp::Action::atomic ? "updates" : "reads";
}

void Statement::say(std::string_view more, const std::vector<Field>& facts) {
  pattern_ += more;
  fields_.insert(fields_.end(), facts.begin(), facts.end());
}

void Statement::say_triple(const std::string& name, const Triple& triple) {
  say(fmt::format("({{{0}_x}}, {{{0}_y}}, {{{0}_z}})", name),
      {{name + "_x", triple[0]}, {name + "_y", triple[1]}, {name + "_z", triple[2]}});
}

void Statement::say_range(MemoryOp::Action action, std::string_view space, std::string_view label, int64_t first,
                          uint64_t size, uint64_t available) {
  say(fmt::format(" {{access}} {}bytes {{first_byte}}{}{{last_byte}}", label, first < 0 ? " to " : "-"),
      {{"access", verb_of(action)},
       {"space", space},
       {"first_byte", first},
       {"last_byte", first + static_cast<int64_t>(size - 1)},
       {"available", available}});
}

void Statement::say_global_bytes(MemoryOp::Action action, uint64_t first, uint64_t last, const BufferInfo& buffer) {
  say_range(action, "global", "", static_cast<int64_t>(first - buffer.address), last - first + 1, buffer.size);
  say("", {{"address", first}});
  if (buffer)
    say(" of a buffer of {available} bytes at {buffer:x}", {{"buffer", buffer.address}});
  else
    say(" of global memory");
}

void Statement::say_kernel(const std::string& prefix, const LaunchRecord& launch) {
  const std::string symbol = launch.symbol();
  say(fmt::format("kernel '{{{}demangled}}'", prefix),
      {{prefix + "kernel", symbol}, {prefix + "demangled", object::spellings_of(symbol).brief}});
  if (launch.kernel && launch.is_runtime) say(" (the runtime's own)");
}

void Statement::say_launch(const std::string& prefix, const LaunchRecord& launch) {
  say(fmt::format("launch {{{0}launch}} of queue {{{0}queue}}, with ", prefix),
      {{prefix + "launch", launch.index}, {prefix + "queue", launch.queue}});
  say_triple(prefix + "groups", launch.groups);
  say(" groups of ");
  say_triple(prefix + "block", {launch.packet.workgroup[0], launch.packet.workgroup[1], launch.packet.workgroup[2]});
  const std::string arguments = launch.arguments_text();
  say(arguments.empty() ? "" : fmt::format(" and the arguments ({{{}arguments}})", prefix),
      {{prefix + "arguments", arguments}});
}

Statement::Place Statement::place_of(const CodeImage* image, uint64_t pc) {
  if (!image || !image->holds(pc)) return {pc};
  const Frames& frames = image->frames_at(pc);
  return {
      .offset = pc - image->load_bias(), .function = frames.empty() ? "" : frames.back().function, .frames = frames};
}

void Statement::say_where(const std::string& prefix, const LaunchRecord& launch, uint64_t pc) {
  const CodeImage* const image = launch.kernel ? launch.kernel->image.get() : nullptr;
  Place place = place_of(image, pc);
  // The launch's GPU may be gone, with its decoder.
  if (const auto code = image ? image->code_at(pc) : std::span<const std::byte>(); !code.empty())
    place.instruction = Disassembler(launch.isa).disassemble(code).text;
  say_place(prefix, launch, place);
}

void Statement::say_place(const std::string& prefix, const LaunchRecord& launch, const Place& place) {
  if (const Frame* const headline = headline_of(place.frames))
    say(fmt::format("{{{0}file}}:{{{0}line}} ", prefix),
        {{prefix + "file", headline->file}, {prefix + "line", headline->line}});
  say(fmt::format("`{{{0}instruction}}` (offset {{{0}pc}}", prefix),
      {{prefix + "instruction", place.instruction}, {prefix + "pc", place.offset}});
  if (!place.function.empty() && place.function != object::spellings_of(launch.symbol()).brief)
    say(fmt::format(" in '{{{0}function}}'", prefix), {{prefix + "function", place.function}});
  say(")");
  add_frames(prefix, place.frames);
}

void Statement::add_frames(const std::string& prefix, const Frames& frames) {
  fields_.emplace_back(prefix + "frames", frames.size());
  for (size_t i = 0; i < frames.size(); ++i) {
    const std::string name = fmt::format("{}frame_{}_", prefix, i);
    if (!frames[i].function.empty()) fields_.emplace_back(name + "function", frames[i].function);
    if (!frames[i].file.empty()) fields_.emplace_back(name + "file", frames[i].file);
    if (frames[i].line != 0) fields_.emplace_back(name + "line", frames[i].line);
  }
}

bool Statement::say_host_place(std::string_view lead, const std::string& prefix, const Frames& frames) {
  const Frame* const headline = headline_of(frames);
  if (!headline && (frames.empty() || frames.front().function.empty())) return false;
  say(lead, {{prefix + "function", (headline ? *headline : frames.front()).function}});
  if (headline)
    say(fmt::format(" at {{{0}file}}:{{{0}line}}", prefix),
        {{prefix + "file", headline->file}, {prefix + "line", headline->line}});
  else
    say(fmt::format(" in '{{{}function}}'", prefix));
  return true;
}

void Statement::say_history(const BufferInfo& buffer) {
  const Frames frames = buffer.allocated ? buffer.allocated->frames() : Frames();
  const bool has_start = say_host_place("; the buffer was allocated", "allocated_", frames);
  if (has_start) add_frames("allocated_", frames);
  if (buffer.freed)
    say_host_place(has_start ? " and freed" : "; the buffer was freed", "freed_", buffer.freed->frames());
}

std::optional<uint64_t> Statement::number(std::string_view field) const {
  const auto found = std::ranges::find(fields_, field, &Field::name);
  return found == fields_.end() ? std::nullopt : found->number;
}

Error Statement::finish(Errc code) { return make_error(code, pattern_, std::move(fields_)); }

}  // namespace aqlet::sim
