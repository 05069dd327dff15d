// For the tests that run the aqlet command.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/bytes.hpp"
#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline Outcome expect_status(int status, const Words& arguments, const Environment& environment = {}) {
  Outcome outcome = aqlet(arguments, environment);
  EXPECT_EQ(outcome.status, status) << testing::PrintToString(arguments) << "\n" << outcome;
  return outcome;
}

inline Json json_of(const Words& arguments) { return Json::parse(expect_status(0, arguments + Words{"--json"}).out); }

// Runs a shell script in `folder`, in which "$@" is the aqlet command with `arguments`.
inline Outcome in_shell(const Path& folder, const std::string& script, const Words& arguments) {
  return run(Words{"bash", "-c", "cd \"$0\" && " + script, folder, aqlet_command()} + arguments);
}

// Returns the message.
inline std::string expect_failure(int status, const std::string& code, const Words& arguments) {
  const Outcome outcome = expect_status(status, arguments);
  EXPECT_THAT(outcome.err, HasSubstr("error[" + code + "]: "));
  return outcome.err;
}

}  // namespace aqlet::test
