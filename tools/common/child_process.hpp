// Runs another program. For the main thread only.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace aqlet::cli {

// Returns the status as a shell would. Output goes to `log`, if that is given. Throws invalid_argument if the program
// cannot be started. While it runs, an interrupt is the program's to answer, so that this process can clean up.
int run_to_end(const std::vector<std::string>& command, const std::filesystem::path& log = {});

}  // namespace aqlet::cli
