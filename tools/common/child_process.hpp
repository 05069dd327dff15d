// Runs another program. For the main thread only.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace aqlet::cli {

// Returns the status as a shell would. Throws invalid_argument if the program cannot be started.
// Without a `log`, the program is the user's: it has the terminal, and an interrupt is its to answer. With one, its
// output goes there, and an interrupt ends this process too.
int run_to_end(const std::vector<std::string>& command, const std::filesystem::path& log = {});

}  // namespace aqlet::cli
