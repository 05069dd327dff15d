// The files under /sys from which ROCm learns of one CPU node and the virtual GPUs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace aqlet::kfd {

// `path` is relative to the topology's root, as in "/nodes/1/gpu_id".
std::optional<std::string> topology_file(std::string_view path);

// Whether ROCm is told that it may launch cooperatively, which it takes from the presence of GWS.
bool offers_cooperative_launch();

// What libdrm calls the family of the virtual GPUs.
unsigned drm_family();

}  // namespace aqlet::kfd
