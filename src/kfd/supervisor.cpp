#include "kfd/supervisor.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "kfd/report.hpp"
#include "kfd/settings.hpp"
#include "object/demangle.hpp"
#include "object/name_index.hpp"
#include "support/text.hpp"

namespace aqlet::kfd {
namespace {

using virtual_device::Rule;

// Builds differ in where their sources are, so the glob may start at any folder of the path.
bool file_matches(const std::string& glob, std::string_view path) {
  const std::string whole = "/" + std::string(path);
  return fnmatch(glob.c_str(), whole.c_str() + 1, 0) == 0 || fnmatch(("*/" + glob).c_str(), whole.c_str(), 0) == 0;
}

bool side_matches(const Rule& rule, const Error& finding, const std::string& side) {
  if (!object::kernel_matches(rule.kernel, kernel_of(finding, side))) return false;
  const auto has_file = [&](const Field& field) {
    return field.name.starts_with(side + "frame_") && field.name.ends_with("_file") &&
           file_matches(rule.file, field.text);
  };
  return rule.file == "*" || std::ranges::any_of(finding.fields(), has_file);
}

// A glob that matches `text`, as one word of printable ASCII.
std::string glob_for(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    const bool is_plain = c > ' ' && c < '\x7f';
    if (is_plain && (std::string_view("*?[\\").find(c) != std::string_view::npos || (c == '#' && glob.empty())))
      glob += '\\';
    if (is_plain || !glob.ends_with('*') || glob.ends_with("\\*")) glob += is_plain ? c : '*';
  }
  return glob;
}

class UsersChoices final : public sim::Supervisor {
 public:
  Treatment treatment_of(std::string_view symbol) override {
    const std::lock_guard lock(mutex_);
    const auto known = treatments_.find(symbol);
    return known != treatments_.end() ? known->second : treatments_[std::string(symbol)] = choose(symbol);
  }
  bool lets_pass(const Error& finding) override { return settings().keep_going || !rules_matching(finding).empty(); }
  void count_checked() override { report_dispatch(); }

 private:
  static Treatment choose(std::string_view symbol) {
    const Settings& asked = settings();
    const auto matches = [&](const std::string& glob) { return object::kernel_matches(glob, symbol); };
    if (std::ranges::any_of(asked.skipped_kernels, matches) ||
        (!asked.kernels.empty() && std::ranges::none_of(asked.kernels, matches)))
      return Treatment::skipped;
    const auto covers_strays = [&](const Rule& rule) {
      return (rule.covers(Errc::global_out_of_bounds) || rule.covers(Errc::private_out_of_bounds)) &&
             matches(rule.kernel);
    };
    return asked.keep_going || std::ranges::any_of(asked.rules, covers_strays) ? Treatment::lenient : Treatment::strict;
  }

  std::mutex mutex_;
  std::map<std::string, Treatment, std::less<>> treatments_;
};

}  // namespace

sim::Supervisor& supervisor() {
  static auto* const instance = new UsersChoices;
  return *instance;
}

std::string leading_side(const Error& finding) {
  return !finding.number("line") && finding.number("other_line") ? "other_" : "";
}

std::string_view kernel_of(const Error& finding, const std::string& side, const std::string& field) {
  const std::string_view own = finding.text(side + field);
  return own.empty() ? finding.text(field) : own;
}

// Which side of a race is found first depends on timing, so a rule may name either.
std::vector<size_t> rules_matching(const Error& finding) {
  std::vector<size_t> places;
  for (size_t place = 0; place < settings().rules.size(); ++place) {
    const Rule& rule = settings().rules[place];
    if (virtual_device::can_suppress(finding.code()) && rule.covers(finding.code()) &&
        (side_matches(rule, finding, "") || side_matches(rule, finding, "other_")))
      places.push_back(place);
  }
  return places;
}

std::string rule_for(const Error& finding) {
  if (!virtual_device::can_suppress(finding.code())) return "";
  const std::string side = leading_side(finding);
  std::string name = object::spellings_of(object::without_suffix(kernel_of(finding, side))).brief;
  std::erase(name, ' ');
  // The runtime's nameless kernels go by an address, which changes from run to run.
  const bool is_named = !name.empty() && !name.starts_with("0x");
  const std::string file = std::filesystem::path(finding.text(side + "file")).filename();
  return std::string(
      trim(fmt::format("{} {} {}", to_string(finding.code()), is_named ? glob_for(name) : "*", glob_for(file))));
}

}  // namespace aqlet::kfd
