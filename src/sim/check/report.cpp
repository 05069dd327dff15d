#include "sim/check/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "object/demangle.hpp"
#include "support/error.hpp"

namespace aqlet::sim {
namespace {

using Kind = Finding::Kind;

// A message under construction. Names from the file only ever enter it as fields.
struct Draft {
  void say(std::string_view more, const std::vector<Field>& facts = {}) {
    pattern += more;
    fields.insert(fields.end(), facts.begin(), facts.end());
  }
  void add_triple(const std::string& name, const Triple& triple) {
    say(fmt::format("({{{0}_x}}, {{{0}_y}}, {{{0}_z}})", name),
        {{name + "_x", triple[0]}, {name + "_y", triple[1]}, {name + "_z", triple[2]}});
  }

  std::string pattern;
  std::vector<Field> fields;
};

std::string_view verb(MemoryOp::Action action) {
  return action == MemoryOp::Action::store ? "writes" : action == MemoryOp::Action::atomic ? "updates" : "reads";
}

std::string name_of(const LdsVariable& variable) { return object::spellings_of(variable.name).brief; }

Errc code_of(Kind kind) {
  switch (kind) {
    case Kind::lds_overrun:
    case Kind::lds_red_zone: return Errc::lds_out_of_bounds;
    case Kind::lds_race: return Errc::lds_race;
    case Kind::lds_uninitialised: return Errc::lds_uninitialised;
    case Kind::private_overrun: return Errc::private_out_of_bounds;
    case Kind::trap: return Errc::trap;
    case Kind::unsupported: return Errc::unsupported_instruction;
    case Kind::timeout: return Errc::timeout;
    default: return Errc::global_out_of_bounds;
  }
}

struct Writer {
  Error write(const Finding& finding) {
    draft = {};
    const uint64_t descriptor = launch.packet.kernel_object;
    const std::string kernel = launch.kernel ? std::string(launch.kernel->info.name) : fmt::format("{:#x}", descriptor);
    draft.say("kernel '{demangled}': work-item ",
              {{"kernel", kernel}, {"demangled", object::spellings_of(kernel).brief}});
    draft.add_triple("item", finding.actor.item);
    draft.say(" of work-group ");
    draft.add_triple("group", finding.group);
    what_happened(finding);
    draft.say("; at ");
    where("", finding.actor.pc, kernel);
    if (finding.kind == Kind::lds_race || finding.kind == Kind::lds_uninitialised) {
      draft.say(finding.kind == Kind::lds_race ? ", and the other at " : ", and used at ");
      where(finding.kind == Kind::lds_race ? "other_" : "use_", finding.other.pc, kernel);
    }
    const bool repeats = finding.count > 1 && finding.kind != Kind::timeout;
    draft.say(repeats ? "; {count} times in all" : "", {{"count", finding.count}});
    return make_error(code_of(finding.kind), draft.pattern, std::move(draft.fields));
  }

  void what_happened(const Finding& finding) {
    switch (finding.kind) {
      case Kind::lds_overrun: return lds_overrun(finding);
      case Kind::lds_red_zone: return red_zone(finding);
      case Kind::lds_race: return race(finding);
      case Kind::lds_uninitialised: return uninitialised(finding);
      case Kind::global_overrun: return global_overrun(finding);
      case Kind::private_overrun: return private_overrun(finding);
      case Kind::misaligned_atomic:
        return draft.say(" makes an atomic update at address {address}, which is not aligned to its size",
                         {{"address", finding.first_byte}, {"space", "global"}, {"cause", "misaligned"}});
      case Kind::wild_jump:
        return draft.say(" jumps to address {address}, where there is no code",
                         {{"address", finding.first_byte}, {"space", "code"}, {"cause", "unmapped"}});
      case Kind::trap: return draft.say(" traps, as a failed assertion or an abort does");
      case Kind::unsupported: return unsupported(finding);
      case Kind::timeout:
        return draft.say(" is still running after the deadline of {deadline_ms} ms",
                         {{"deadline_ms", std::chrono::ceil<std::chrono::milliseconds>(deadline).count()}});
    }
  }

  const Instruction* instruction_at(uint64_t pc) const {
    const std::span<const std::byte> bytes = memory.code_at(pc);
    return bytes.empty() ? nullptr : &launch.code.decoder->decode(bytes);
  }

  void where(const std::string& prefix, uint64_t pc, std::string_view kernel) {
    const auto say = [&](std::string_view pattern, const std::vector<Field>& facts) {
      draft.say(fmt::format(fmt::runtime(pattern), prefix), facts);
    };
    const CodeLocation location = code.locate(pc);
    if (location.source.line != 0)
      say("{{{0}file}}:{{{0}line}} ",
          {{prefix + "file", location.source.file}, {prefix + "line", location.source.line}});
    const Instruction* instruction = instruction_at(pc);
    say("`{{{0}instruction}}` (offset {{{0}pc}}",
        {{prefix + "instruction", instruction ? instruction->text : "?"}, {prefix + "pc", location.offset}});
    if (!location.function.empty() && location.function != kernel)
      say(" in '{{{0}function}}'", {{prefix + "function", object::spellings_of(location.function).brief}});
    draft.say(")");
  }

  // LDS and private addresses wrap, so one just below zero is best shown as that.
  void bytes_of(const Finding& finding, std::string_view space, std::string_view label, uint64_t available) {
    const int64_t first = static_cast<int32_t>(finding.first_byte);
    byte_range(finding, space, label, first, available);
  }
  void byte_range(const Finding& finding, std::string_view space, std::string_view label, int64_t first,
                  uint64_t available) {
    const int64_t last = first + static_cast<int64_t>(finding.last_byte - finding.first_byte);
    draft.say(fmt::format(" {{access}} {}bytes {{first_byte}}{}{{last_byte}}", label, first < 0 ? " to " : "-"),
              {{"access", verb(finding.actor.action)},
               {"space", space},
               {"first_byte", first},
               {"last_byte", last},
               {"available", available}});
  }

  std::span<const LdsVariable> variables() const {
    if (!launch.kernel || !launch.kernel->info.lds_layout) return {};
    return launch.kernel->info.lds_layout->variables;
  }

  // Overlaid variables share their bytes, so there may be several.
  void name_variables(uint64_t byte) {
    std::vector<std::string> names;
    for (const LdsVariable& variable : variables())
      if (byte - variable.offset < variable.size) names.push_back(name_of(variable));
    if (!names.empty()) draft.say(" (in '{variable}')", {{"variable", fmt::format("{}", fmt::join(names, "' or '"))}});
  }

  // The variable that ends last before `byte`, and the one that starts first after it.
  std::pair<const LdsVariable*, const LdsVariable*> neighbours(uint64_t byte) const {
    const LdsVariable *before = nullptr, *after = nullptr;
    const auto end = [](const LdsVariable& variable) {
      return std::pair(variable.offset + variable.size, variable.offset);
    };
    for (const LdsVariable& variable : variables()) {
      if (variable.offset <= byte && (!before || end(variable) > end(*before))) before = &variable;
      if (variable.offset > byte && (!after || variable.offset < after->offset)) after = &variable;
    }
    return {before, after};
  }

  void lds_overrun(const Finding& finding) {
    const uint32_t available = launch.lds_size, fixed = std::min(launch.descriptor.static_lds, available);
    bytes_of(finding, "lds", "LDS ", available);
    const bool is_negative = static_cast<int32_t>(finding.first_byte) < 0;
    // The note does not name dynamic arrays.
    const LdsVariable* last = neighbours(finding.first_byte).first;
    if (last && !is_negative && launch.kernel->info.lds_layout->dynamic_align == 0 && available == fixed)
      draft.say(" (past the end of '{variable}')", {{"variable", name_of(*last)}});
    draft.say(", but the launch has {available} bytes ({static} static + {dynamic} dynamic)",
              {{"static", fixed}, {"dynamic", available - fixed}});
    // Enough for every instruction that overran.
    if (furthest_in_lds > launch.isa().processor->max_lds)
      draft.say(", and no amount of dynamic LDS would have been enough");
    else
      draft.say("; {needed_dynamic_lds} bytes of dynamic LDS would have been enough",
                {{"needed_dynamic_lds",
                  furthest_in_lds - std::min<uint64_t>(launch.descriptor.static_lds, furthest_in_lds)}});
  }

  void red_zone(const Finding& finding) {
    bytes_of(finding, "lds", "LDS ", launch.lds_size);
    draft.say(", which no variable covers", {{"cause", "red-zone"}});
    const auto [before, after] = neighbours(finding.last_byte);
    if (before)
      draft.say(": '{variable}' has {variable_size} bytes at {variable_offset}",
                {{"variable", name_of(*before)}, {"variable_size", before->size}, {"variable_offset", before->offset}});
    if (after)
      draft.say(fmt::format("{} '{{{}}}' starts at {{next_offset}}", before ? " and" : ":",
                            before ? "next_variable" : "variable"),
                {{before ? "next_variable" : "variable", name_of(*after)}, {"next_offset", after->offset}});
  }

  void race(const Finding& finding) {
    bytes_of(finding, "lds", "LDS ", launch.lds_size);
    name_variables(finding.first_byte);
    draft.say(" of {available} while work-item ");
    draft.add_triple("other_item", finding.other.item);
    draft.say(" of another wave {other_access} them, with no barrier in between",
              {{"other_access", verb(finding.other.action)}});
  }

  void uninitialised(const Finding& finding) {
    bytes_of(finding, "lds", "LDS ", launch.lds_size);
    name_variables(finding.first_byte);
    draft.say(" of {available}, which nothing has written, and the value {use}", {{"use", finding.use}});
  }

  void private_overrun(const Finding& finding) {
    bytes_of(finding, "private", "private ", launch.private_size);
    draft.say(", but each work-item has {available} bytes");
    if (launch.descriptor.dynamic_stack()) draft.say("; the kernel has a dynamic stack, which may need to be larger");
  }

  void global_overrun(const Finding& finding) {
    using Cause = Diagnosis::Cause;
    const auto [cause, buffer, size] = finding.diagnosis;
    const auto first = static_cast<int64_t>(finding.first_byte - buffer);
    byte_range(finding, cause == Cause::past_kernarg ? "kernarg" : "global", "", first, size);
    const auto say = [&](std::string_view name, std::string_view text) {
      draft.say(text, {{"cause", name}, {"address", finding.first_byte}, {"buffer", finding.diagnosis.buffer}});
    };
    switch (cause) {
      case Cause::unmapped: return say("unmapped", " of global memory, which are not mapped");
      case Cause::no_access:
        return say("no-access", " of memory at {buffer} that this GPU has not been given access to");
      case Cause::freed:
        return say("use-after-free", " of a buffer of {available} bytes at {buffer}: a use after free");
      case Cause::past_kernarg: return say("overrun", " of the kernarg segment, which has {available} bytes");
      default: return say(first < 0 ? "underrun" : "overrun", " of a buffer of {available} bytes at {buffer}");
    }
  }

  void unsupported(const Finding& finding) {
    const Instruction* instruction = instruction_at(finding.actor.pc);
    const bool is_refused = instruction && !instruction->refusal.empty();
    draft.say(" reaches an instruction that the software GPU cannot run: {reason}",
              {{"reason", is_refused ? instruction->refusal : "interleaved buffers are not simulated"}});
  }

  const Launch& launch;
  LoadedCode& code;
  const MemoryView& memory;
  std::chrono::nanoseconds deadline;
  uint64_t furthest_in_lds = 0;
  Draft draft = {};
};

}  // namespace

std::vector<Error> describe(const std::vector<Finding>& findings, const Launch& launch, LoadedCode& code,
                            const MemoryView& memory, std::chrono::nanoseconds deadline) {
  Writer writer{launch, code, memory, deadline};
  for (const Finding& finding : findings)
    if (finding.kind == Kind::lds_overrun) writer.furthest_in_lds = std::max(writer.furthest_in_lds, finding.furthest);
  std::vector<Error> errors;
  errors.reserve(findings.size());
  for (const Finding& finding : findings) errors.push_back(writer.write(finding));
  return errors;
}

}  // namespace aqlet::sim
