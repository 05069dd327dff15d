#pragma once

#include <string_view>

#include "aqlet/export.h"

namespace aqlet {

// Of the library that is loaded, as in "0.1.0". The text is static and ends in a NUL.
AQLET_API std::string_view version() noexcept;

}  // namespace aqlet
