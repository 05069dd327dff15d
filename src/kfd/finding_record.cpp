#include "kfd/finding_record.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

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

std::string place_of(const Error& finding, const std::string& side) {
  if (!finding.number(side + "line")) return std::string(finding.text(side + "pc"));
  return fmt::format("{}:{}", finding.text(side + "file"), finding.text(side + "line"));
}

}  // namespace

uint64_t identity_of(const Error& finding, std::span<const size_t> rules) {
  // An instruction is known by its place. So is the host's call, unless its message gives the size of a leak.
  const bool has_place = (finding.number("pc") || finding.number("line")) && finding.code() != Errc::leak;
  std::string facts = fmt::format("{}\n{}\n", to_string(finding.code()), fmt::join(rules, ","));
  if (!has_place) return std::hash<std::string>()(facts + finding.what());
  for (const char* const field : {"kernel", "other_kernel", "access", "cause"})
    facts += fmt::format("{}\n", finding.text(field));
  return std::hash<std::string>()(facts + place_of(finding, "") + "\n" + place_of(finding, "other_"));
}

std::string text_of(const Error& finding) {
  std::string text = fmt::format("error[{}]: {}\n", to_string(finding.code()), finding.what());
  // The message has said all that there is to say of a single frame.
  const uint64_t frames = finding.number("frames").value_or(0);
  for (uint64_t i = 0; frames > 1 && i < frames; ++i) {
    const auto part = [&](const char* name) { return printable(finding.text(fmt::format("frame_{}_{}", i, name))); };
    text += fmt::format("    in {}", part("function").empty() ? "?" : part("function"));
    text += part("line").empty() ? "\n" : fmt::format(" at {}:{}\n", part("file"), part("line"));
  }
  const std::string rule = rule_for(finding);
  return rule.empty() ? text : fmt::format("{}    to suppress it: {}\n", text, rule);
}

Json entry_of(const Error& finding) {
  // The report's count is that of the whole run, so the message loses that of one dispatch.
  std::string_view message = finding.what();
  const std::string times = fmt::format("; {} times in all", finding.text("count"));
  if (message.ends_with(times)) message.remove_suffix(times.size());
  const std::string rule = rule_for(finding);
  const std::string_view symbol = finding.text("kernel");
  Json entry = {{"code", to_string(finding.code())},
                {"message", message},
                {"kernel", finding.text("demangled")},
                {"symbol", symbol},
                {"file", value_of(finding, "file")},
                {"line", value_of(finding, "line")},
                {"count", 0},
                {"frames", frames_of(finding, "")}};
  if (finding.number("other_frames")) entry["other_frames"] = frames_of(finding, "other_");
  entry["suppression"] = rule.empty() ? Json() : Json(rule);
  entry["fields"] = fields_of(finding);
  return entry;
}

}  // namespace aqlet::kfd
