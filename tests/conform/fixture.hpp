// Runs `aqlet conform`, and reads its report.
#pragma once

#include <set>

#include "../cli/command.hpp"

namespace aqlet::test {

class Conform : public testing::Test {
 protected:
  // `prefix` goes before the word conform.
  Json report(int status, const Words& options, const Words& prefix = {}, const Environment& environment = {}) {
    last_ = expect_status(status, prefix + Words{"conform", "--json", dir_ / "report.json"} + options, environment);
    return Json::parse(read_file(dir_ / "report.json"));
  }
  static Words under_exec(const Words& options) { return Words{"exec"} + options + Words{"--", aqlet_command()}; }
  static std::set<std::string> names(const Json& json, const std::string& status) {
    std::set<std::string> found;
    for (const Json& entry : json["cases"])
      if (entry["status"] == status) found.insert(entry["name"].get<std::string>());
    return found;
  }
  static Json first_failure(const Json& json) {
    for (const Json& entry : json["cases"])
      if (entry["status"] == "fail") return entry;
    return Json::object();
  }
  static void expect_sound(const Json& json) {
    std::set<std::string> distinct;
    for (const std::string& name : names(json, "pass"))
      if (!name.starts_with("lowering/"))
        distinct.insert(name.substr(0, name.rfind(name.ends_with("generic") ? "/" : "/v")));
    EXPECT_GE(distinct.size(), 100);
    EXPECT_EQ(json["simulated"], true);
    for (const Json& entry : json["cases"])
      EXPECT_TRUE(entry["status"] == "pass" || !entry["reason"].get<std::string>().empty());
  }

  const TempDir dir_;
  const Words sim_ = {"--device", "sim:gfx942"};
  Outcome last_;
};

}  // namespace aqlet::test
