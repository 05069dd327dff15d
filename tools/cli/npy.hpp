// NumPy's .npy format, versions 1 to 3, for arrays of plain little-endian numbers.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/scalar_type.hpp"

namespace aqlet::cli {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kLongestNpyHeader = 1 << 16;

bool is_npy(const std::filesystem::path& path);

// The header of a one-dimensional array.
std::string npy_header(const ScalarType& element, uint64_t count);
// Returns the header's length. Throws bad_file unless it describes `count` such elements, in any shape, in C order.
size_t check_npy_header(std::string_view data, const ScalarType& element, uint64_t count, std::string_view file);

}  // namespace aqlet::cli
