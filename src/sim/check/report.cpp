#include "sim/check/report.hpp"

#include <fmt/format.h>

#include "object/demangle.hpp"
#include "sim/check/checker.hpp"
#include "support/error.hpp"

namespace aqlet::sim {

std::string_view verb_of(MemoryOp::Action action) {
  return action == MemoryOp::Action::store ? "writes" : action == MemoryOp::Action::atomic ? "updates" : "reads";
}

std::string name_of(const LdsVariable& variable) { return object::spellings_of(variable.name).brief; }

std::vector<Field> kernel_fields(const Launch& launch) {
  const std::string kernel =
      launch.kernel ? std::string(launch.kernel->info.name) : fmt::format("{:#x}", launch.packet.kernel_object);
  return {{"kernel", kernel}, {"demangled", object::spellings_of(kernel).brief}};
}

Report::Report(const Finding& finding, LoadedCode& code, const MemoryView& memory)
    : finding_(finding), launch_(finding.reporter->launch()), code_(code), memory_(memory) {}

Error Report::write(const Finding& finding, LoadedCode& code, const MemoryView& memory) {
  const FindingKind& kind = *finding.kind;
  Report report(finding, code, memory);
  report.say("kernel '{demangled}': work-item ", kernel_fields(report.launch()));
  report.say_triple("item", finding.actor.item);
  report.say(" of work-group ");
  report.say_triple("group", finding.group);
  kind.describe(report, finding);
  report.say("; at ");
  report.say_where("", finding.actor.pc);
  if (!kind.other_lead.empty()) {
    report.say(kind.other_lead);
    report.say_where(std::string(kind.other_prefix), finding.other.pc);
  }
  // The count of a timeout is only the lanes of one wave.
  const bool repeats = finding.count > 1 && kind.code != Errc::timeout;
  report.say(repeats ? "; {count} times in all" : "", {{"count", finding.count}});
  return make_error(kind.code, report.pattern_, std::move(report.fields_));
}

const Instruction* Report::instruction_at(uint64_t pc) const {
  const std::span<const std::byte> bytes = memory_.code_at(pc);
  return bytes.empty() ? nullptr : &launch_.code.decoder->decode(bytes);
}

void Report::say(std::string_view more, const std::vector<Field>& facts) {
  pattern_ += more;
  fields_.insert(fields_.end(), facts.begin(), facts.end());
}

void Report::say_triple(const std::string& name, const Triple& triple) {
  say(fmt::format("({{{0}_x}}, {{{0}_y}}, {{{0}_z}})", name),
      {{name + "_x", triple[0]}, {name + "_y", triple[1]}, {name + "_z", triple[2]}});
}

void Report::say_where(const std::string& prefix, uint64_t pc) {
  const CodeLocation location = code_.locate(pc);
  if (location.source.line != 0)
    say(fmt::format("{{{0}file}}:{{{0}line}} ", prefix),
        {{prefix + "file", location.source.file}, {prefix + "line", location.source.line}});
  const Instruction* instruction = instruction_at(pc);
  say(fmt::format("`{{{0}instruction}}` (offset {{{0}pc}}", prefix),
      {{prefix + "instruction", instruction ? instruction->text : "?"}, {prefix + "pc", location.offset}});
  const bool is_in_kernel = launch_.kernel && location.function == launch_.kernel->info.name;
  if (!location.function.empty() && !is_in_kernel)
    say(fmt::format(" in '{{{0}function}}'", prefix),
        {{prefix + "function", object::spellings_of(location.function).brief}});
  say(")");
}

void Report::say_bytes(std::string_view space, std::string_view label, int64_t first, uint64_t available) {
  const int64_t last = first + static_cast<int64_t>(finding_.last_byte - finding_.first_byte);
  say(fmt::format(" {{access}} {}bytes {{first_byte}}{}{{last_byte}}", label, first < 0 ? " to " : "-"),
      {{"access", verb_of(finding_.actor.action)},
       {"space", space},
       {"first_byte", first},
       {"last_byte", last},
       {"available", available}});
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
