// A comparison for people and for programs. Names from files stay text in each.
#pragma once

#include <string>

#include "diff/changes.hpp"

namespace aqlet::diff {

// Later versions only add fields.
constexpr int kReportVersion = 1;

// These two show every regression, and unless `all` is set only the first of the other changes.
void print_table(const Comparison& comparison, bool all);
std::string to_markdown(const Comparison& comparison, bool all);

std::string to_json(const Comparison& comparison);
std::string to_junit(const Comparison& comparison);

}  // namespace aqlet::diff
