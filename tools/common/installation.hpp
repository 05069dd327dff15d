// Where the other parts of aqlet are: beside libaqlet.so, wherever that has been put.
#pragma once

#include <filesystem>

#include "aqlet/version.hpp"
#include "support/link_map.hpp"

namespace aqlet::cli {

inline std::filesystem::path library_folder() { return file_holding(version().begin()).parent_path(); }

}  // namespace aqlet::cli
