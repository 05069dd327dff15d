// The files under /sys from which ROCm learns of one CPU node and the virtual GPUs.
#pragma once

#include <filesystem>

namespace aqlet::kfd {

// The folder that stands for / in the paths of kSysfsPaths. The first call fills it, or throws.
const std::filesystem::path& virtual_root();

// Whether ROCm is told that it may launch cooperatively, which it takes from the presence of GWS.
bool offers_cooperative_launch();

// What libdrm calls the family of the virtual GPUs.
unsigned drm_family();

}  // namespace aqlet::kfd
