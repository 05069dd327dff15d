// What a driver or firmware team needs to look at a failure without aqlet.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "conform/reports.hpp"

namespace aqlet::conform {

// The name and the contents of each file. `result` comes from a run with RunSettings::with_evidence.
std::vector<std::pair<std::string, std::string>> dump_files(const Report& report, const Result& result);

// True for every name that dump_files() can give.
bool is_dump_file(const std::string& name);

}  // namespace aqlet::conform
