// The driver's calls that share memory between processes. Thread-safe. They return 0 or an errno value.
#pragma once

#include "kfd/memory.hpp"

namespace aqlet::kfd {

// Only AMD's own build of the driver has the first two calls, and Debian 12's kfd_ioctl.h is older than the third.
int export_to_process(Memory& memory, void* argument);
int import_from_process(Memory& memory, void* argument);
int export_dma_buffer(Memory& memory, void* argument);

int describe_dma_buffer(kfd_ioctl_get_dmabuf_info_args& args);
int import_dma_buffer(Memory& memory, kfd_ioctl_import_dmabuf_args& args);

}  // namespace aqlet::kfd
