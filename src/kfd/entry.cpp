#include "kfd/entry.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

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

int open_path(std::string_view path, int flags) {
  if (path == kDevicePath) return Device::open().file().duplicate(flags);
  if (path.starts_with(kRenderPathPrefix)) return Device::open().render_node().duplicate(flags);
  if ((flags & O_ACCMODE) != O_RDONLY) return fail(EACCES);
  return ::open((virtual_root().native() + std::string(path)).c_str(), flags & ~(O_CREAT | O_TRUNC));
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
    .hip_refused_module =
        [](const char* path) {
          guarded([&] {
            report_refused_module(path);
            return 0;
          });
        },
    .hip_allocated = note_programs_allocation,
    .hip_took_from_pool = note_taken_from_pool,
    .hip_returns_to_pool = note_returning_to_pool,
};

}  // namespace

const Entry* aqlet_kfd_entry() { return &kEntry; }

}  // namespace aqlet::kfd
