// Target IDs such as gfx90a:sramecc+:xnack-. A plain value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "aqlet/export.h"

namespace aqlet {

// `any` also stands for a feature that the processor does not have.
enum class Feature : uint8_t { any, off, on };

struct AQLET_API Target {
  // Takes "gfx942", "GFX90A:xnack-" or "amdgcn-amd-amdhsa--gfx1100". Throws invalid_argument.
  static Target parse(std::string_view text);

  // The processor, then the features that are not `any`.
  std::string id() const;

  // Whether a device with this ID runs code that was built for `code`, which may be a generic target.
  bool runs(const Target& code) const;

  friend bool operator==(const Target&, const Target&) = default;

  std::string processor;
  Feature sramecc = Feature::any;
  Feature xnack = Feature::any;
};

}  // namespace aqlet
