#include "sim/check/report.hpp"

#include <fmt/format.h>

#include "object/demangle.hpp"
#include "sim/check/checker.hpp"

namespace aqlet::sim {

std::string name_of(const LdsVariable& variable) { return object::spellings_of(variable.name).brief; }

Report::Report(const Finding& finding, const MemoryView& memory)
    : finding_(finding), launch_(finding.reporter->launch()), memory_(memory) {}

Error Report::write(const Finding& finding, const MemoryView& memory) {
  const FindingKind& kind = *finding.kind;
  Report report(finding, memory);
  const LaunchRecord& launch = *report.launch().record;
  report.say_kernel("", launch);
  report.say(": work-item ");
  report.say_triple("item", finding.actor.item);
  report.say(" of work-group ");
  report.say_triple("group", finding.group);
  kind.describe(report, finding);
  report.say("; at ");
  report.say_own_place("", finding.actor.pc, finding.calls);
  report.say_other_place();
  if (const std::optional<uint64_t> address = report.number("buffer"))
    if (const BufferInfo buffer = memory.buffer_at(*address); buffer.address == *address) report.say_history(buffer);
  report.say("; in ");
  report.say_launch("", launch);
  if (finding.other_launch && finding.other_launch.get() != &launch) {
    report.say("; the other in ");
    report.say_launch("other_", *finding.other_launch);
  }
  // The count of a timeout is only the lanes of one wave.
  const bool repeats = finding.count > 1 && kind.code != Errc::timeout;
  report.say(repeats ? "; {count} times in all" : "", {{"count", finding.count}});
  return report.finish(kind.code);
}

const Instruction* Report::instruction_at(uint64_t pc) const {
  const std::span<const std::byte> bytes = memory_.code_at(pc);
  return bytes.empty() ? nullptr : &launch_.code.decoder->decode(bytes);
}

void Report::say_own_place(const std::string& prefix, uint64_t pc, const CallStack& calls) {
  const auto locate = [&](uint64_t at) { return place_of(launch_.loaded_code->image_at(at).get(), at); };
  Place place = locate(pc);
  if (const Instruction* const instruction = instruction_at(pc)) place.instruction = instruction->text;
  for (size_t i = calls.returns().size(); i-- != 0;)
    for (Frame& frame : locate(calls.returns()[i] - 4).frames) place.frames.push_back(std::move(frame));
  say_place(prefix, *launch_.record, place);
}

void Report::say_other_place() {
  const FindingKind& kind = *finding_.kind;
  if (kind.other_lead.empty() || finding_.other.pc == 0) return;
  say(kind.other_lead);
  const std::string prefix(kind.other_prefix);
  if (finding_.other_launch && finding_.other_launch != launch_.record)
    say_where(prefix, *finding_.other_launch, finding_.other.pc);
  else
    say_own_place(prefix, finding_.other.pc, {});
  if (number("line") && number("line") == number(prefix + "line")) say_callers(prefix);
}

// Two instructions of one inlined line, such as a barrier in a helper, differ in where that was called.
void Report::say_callers(const std::string& prefix) {
  for (uint64_t own = number("frames").value_or(0), other = number(prefix + "frames").value_or(0); own-- && other--;) {
    const std::string first = fmt::format("frame_{}_", own), second = fmt::format("{}frame_{}_", prefix, other);
    const auto line = number(first + "line"), other_line = number(second + "line");
    if (line && other_line && line != other_line)
      return say(fmt::format(", called from {{{0}file}}:{{{0}line}} and {{{1}file}}:{{{1}line}}", first, second));
  }
}

void Report::say_other() {
  say("work-item ");
  say_triple("other_item", finding_.other.item);
  say(" of work-group ");
  say_triple("other_group", finding_.other_group);
  if (!finding_.other_launch || finding_.other_launch == launch_.record) return;
  say(" of ");
  say_kernel("other_", *finding_.other_launch);
}

void Report::say_global_bytes() {
  Statement::say_global_bytes(finding_.actor.action, finding_.first_byte, finding_.last_byte,
                              memory_.buffer_at(finding_.first_byte));
}

void Report::say_bytes(std::string_view space, std::string_view label, int64_t first, uint64_t available) {
  say_range(finding_.actor.action, space, label, first, finding_.last_byte - finding_.first_byte + 1, available);
}

void Report::say_lds_bytes() { say_bytes("lds", "LDS ", static_cast<int32_t>(finding_.first_byte), launch_.lds_size); }

void Report::say_private_bytes() {
  say_bytes("private", "private ", static_cast<int32_t>(finding_.first_byte), launch_.private_size);
}

std::span<const LdsVariable> Report::lds_variables() const {
  if (!launch_.kernel || !launch_.kernel->info.lds_layout) return {};
  return launch_.kernel->info.lds_layout->variables;
}

// Overlaid variables share their bytes, so there may be several.
void Report::say_lds_variable() {
  std::vector<std::string> names;
  for (const LdsVariable& variable : lds_variables())
    if (finding_.variable ? finding_.variable == &variable : finding_.first_byte - variable.offset < variable.size)
      names.push_back(name_of(variable));
  if (!names.empty()) say(" (in '{variable}')", {{"variable", fmt::format("{}", fmt::join(names, "' or '"))}});
}

std::pair<const LdsVariable*, const LdsVariable*> Report::lds_neighbours(uint64_t byte) const {
  const LdsVariable *before = nullptr, *after = nullptr;
  const auto end = [](const LdsVariable& variable) {
    return std::pair(variable.offset + variable.size, variable.offset);
  };
  for (const LdsVariable& variable : lds_variables()) {
    if (variable.offset <= byte && (!before || end(variable) > end(*before))) before = &variable;
    if (variable.offset > byte && (!after || variable.offset < after->offset)) after = &variable;
  }
  return {before, after};
}

}  // namespace aqlet::sim
