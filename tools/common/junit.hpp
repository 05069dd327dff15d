// The JUnit XML that CI systems read. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace aqlet::cli {

struct JunitCase {
  enum class Outcome : uint8_t { passed, failed, skipped };

  std::string group, name;
  Outcome outcome = Outcome::passed;
  // Why it failed or was skipped.
  std::string message = {};
  // The body of a failure, or the output of a pass.
  std::string details = {};
};

struct JunitSuite {
  std::string name;
  std::vector<std::pair<std::string, std::string>> properties = {};
  std::vector<JunitCase> cases = {};
};

// The texts may hold any bytes.
std::string to_xml(const JunitSuite& suite);

}  // namespace aqlet::cli
