// Finds the files with kernels among files and folders, and kernels by a glob.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "aqlet/file.hpp"

namespace aqlet::diff {

struct Input {
  File file;
  // From the folder that was searched. For a file that was named, its last part.
  std::string relative;
};

// A folder is searched to any depth, in the order of the names, and each file counts once however many links it has.
// There, a file with no device code is passed over, one that cannot be launched gets a notice, and a damaged one
// throws.
void visit_inputs(const std::filesystem::path& path, const std::function<void(Input)>& visit);

// Tries the symbol, and the name in the source with and without its parameters and template arguments.
bool kernel_matches(const std::string& glob, std::string_view symbol);

}  // namespace aqlet::diff
