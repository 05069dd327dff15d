#include "kfd/entry.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "kfd/device.hpp"
#include "kfd/report.hpp"
#include "kfd/settings.hpp"
#include "kfd/tool/hip_calls.hpp"
#include "kfd/topology.hpp"

namespace aqlet::kfd {
namespace {

int fail(int error_number) {
  errno = error_number;
  return -1;
}

// No exception may cross into the C code that called.
template <class Action>
int guarded(Action&& action) noexcept {
  try {
    start_reporting();
  } catch (const Error& error) {
    print_error(error);
    return fail(ENODEV);
  }
  try {
    return action();
  } catch (const Error& error) {
    report_finding(error);
    return fail(ENODEV);
  } catch (const std::exception&) {
    return fail(ENOMEM);
  }
}

int open_text(const std::string& text) {
  const int descriptor = memfd_create("aqlet-sysfs", MFD_CLOEXEC);
  if (descriptor < 0 || pwrite(descriptor, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size()))
    return descriptor;
  close(descriptor);
  return fail(EIO);
}

// ROCm only counts the entries of this folder.
int open_nodes(int flags) {
  const std::filesystem::path nodes = settings().folder / "nodes";
  std::error_code ignored;
  for (unsigned node = 0; node <= settings().gpus; ++node)
    std::filesystem::create_directories(nodes / std::to_string(node), ignored);
  return ::open(nodes.c_str(), flags);
}

int open_path(std::string_view path, int flags) {
  if (path == kDevicePath) return Device::open().file().duplicate(flags);
  if (path == kModuleStatePath) return open_text("live\n");
  if (path.starts_with(kRenderPathPrefix)) return Device::open().render_node().duplicate(flags);
  path.remove_prefix(std::string_view(kTopologyPath).size());
  if (path == "/nodes") return open_nodes(flags);
  const std::optional<std::string> text = topology_file(path);
  return text ? open_text(*text) : fail(ENOENT);
}

constexpr Entry kEntry = {
    .open = [](const char* path, int flags) { return guarded([&] { return open_path(path, flags); }); },
    .is_kfd = [](int descriptor) { return Device::current() && Device::current()->file().is(descriptor); },
    .is_render_node =
        [](int descriptor) { return Device::current() && Device::current()->render_node().is(descriptor); },
    .ioctl =
        [](unsigned long request, void* argument) {
          return guarded([&] {
            const int error_number = Device::current()->ioctl(_IOC_NR(request), argument);
            return error_number ? fail(error_number) : 0;
          });
        },
    .family = drm_family,
    .hip_allocated = note_programs_allocation,
    .hip_took_from_pool = note_taken_from_pool,
    .hip_returns_to_pool = note_returning_to_pool,
};

}  // namespace

const Entry* aqlet_kfd_entry() { return &kEntry; }

}  // namespace aqlet::kfd
