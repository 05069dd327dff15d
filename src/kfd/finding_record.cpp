#include "kfd/finding_record.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "kfd/supervisor.hpp"
#include "support/text.hpp"

namespace aqlet::kfd {
namespace {

using Json = nlohmann::ordered_json;

// Null for a field that the finding lacks.
Json value_of(const Error& finding, const std::string& field) {
  if (const std::optional<uint64_t> number = finding.number(field)) return *number;
  return finding.text(field).empty() ? Json() : Json(finding.text(field));
}

Json frames_of(const Error& finding, const std::string& side) {
  Json frames = Json::array();
  for (uint64_t i = 0; i < finding.number(side + "frames").value_or(0); ++i) {
    Json& frame = frames.emplace_back();
    for (const char* const part : {"function", "file", "line"})
      frame[part] = value_of(finding, fmt::format("{}frame_{}_{}", side, i, part));
  }
  return frames;
}

// A signed field, such as `first_byte`, has its sign only in its text.
Json fields_of(const Error& finding) {
  Json fields = Json::object();
  for (const Field& field : finding.fields()) {
    if (field.name.find("frame") != std::string::npos || field.name == "count") continue;
    fields[field.name] = !field.number                 ? Json(field.text)
                         : field.text.starts_with('-') ? Json(static_cast<int64_t>(*field.number))
                                                       : Json(*field.number);
  }
  return fields;
}

// The message has said all that there is to say of a single frame.
std::string calls_of(const Error& finding, const std::string& side, std::string_view lead) {
  constexpr uint64_t kMostOfHost = 5;
  const uint64_t frames = finding.number(side + "frames").value_or(0);
  std::string text;
  for (uint64_t i = 0; frames > 1 && i < (side == "allocated_" ? std::min(frames, kMostOfHost) : frames); ++i) {
    const auto part = [&](const char* name) {
      return printable(finding.text(fmt::format("{}frame_{}_{}", side, i, name)));
    };
    text += fmt::format("    {:>{}} {}", i == 0 ? lead : "in", lead.size(),
                        part("function").empty() ? "?" : part("function"));
    text += part("line").empty() ? "\n" : fmt::format(" at {}:{}\n", part("file"), part("line"));
  }
  return text;
}

std::string side_of(const Error& finding, const std::string& side) {
  // The runtime's nameless kernels have another address in each process.
  const std::string_view kernel = kernel_of(finding, side);
  if (kernel.starts_with("0x")) return "";
  return fmt::format("{} {}:{}", kernel, finding.text(side + "file"),
                     finding.text(side + (finding.number(side + "line") ? "line" : "pc")));
}

}  // namespace

uint64_t identity_of(const Error& finding, std::span<const size_t> rules) {
  // An instruction is known by its place. So is the host's call, unless its message gives the size of a leak.
  const bool has_place =
      (finding.number("pc") || finding.number("other_pc") || finding.number("line")) && finding.code() != Errc::leak;
  std::string facts = fmt::format("{}\n{}\n", to_string(finding.code()), fmt::join(rules, ","));
  if (!has_place) return std::hash<std::string>()(facts + finding.what());
  // Which side of a race is found first depends on timing.
  const std::set<std::string> sides = {side_of(finding, ""), side_of(finding, "other_")};
  // A line may overrun one buffer as it reads and another as it writes, but its race with another line is one mistake.
  const std::string_view access = finding.number("other_pc") ? "" : finding.text("access");
  return std::hash<std::string>()(
      fmt::format("{}{} {}\n{}", facts, access, finding.text("cause"), fmt::join(sides, "\n")));
}

std::string text_of(const Error& finding) {
  std::string text = fmt::format("error[{}]: {}\n", to_string(finding.code()), finding.what());
  text += calls_of(finding, "", "in") + calls_of(finding, "other_", "the other in") +
          calls_of(finding, "allocated_", "allocated in");
  const std::string rule = rule_for(finding);
  return rule.empty() ? text : fmt::format("{}    to suppress it: {}\n", text, rule);
}

Json entry_of(const Error& finding) {
  // The report's count is that of the whole run, so the message loses that of one dispatch.
  std::string_view message = finding.what();
  const std::string times = fmt::format("; {} times in all", finding.text("count"));
  if (message.ends_with(times)) message.remove_suffix(times.size());
  const std::string rule = rule_for(finding);
  const std::string side = leading_side(finding);
  Json entry = {{"code", to_string(finding.code())},
                {"message", message},
                {"kernel", kernel_of(finding, side, "demangled")},
                {"symbol", kernel_of(finding, side)},
                {"file", value_of(finding, side + "file")},
                {"line", value_of(finding, side + "line")},
                {"count", 0},
                {"frames", frames_of(finding, side)}};
  if (finding.number("other_frames")) entry["other_frames"] = frames_of(finding, side.empty() ? "other_" : "");
  if (finding.number("allocated_frames")) entry["allocated_frames"] = frames_of(finding, "allocated_");
  entry["suppression"] = rule.empty() ? Json() : Json(rule);
  entry["fields"] = fields_of(finding);
  return entry;
}

}  // namespace aqlet::kfd
