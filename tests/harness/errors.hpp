// Assertions about aqlet::Error.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>

#include "aqlet/error.hpp"

namespace aqlet {

inline void PrintTo(Errc code, std::ostream* stream) { *stream << to_string(code); }

namespace test {

// Runs `action`, which must throw an Error with this code, and returns the error for a closer look.
template <class Action>
Error expect_error(Errc code, Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    EXPECT_THAT(error.what(), testing::Not(testing::ContainsRegex("\\{[a-z_:]+\\}"))) << "a field was not filled in";
    return error;
  }
  ADD_FAILURE() << "expected error[" << to_string(code) << "], and nothing was thrown";
  return {code, ""};
}

}  // namespace test
}  // namespace aqlet
