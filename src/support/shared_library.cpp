#include "support/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

#include "support/error.hpp"
#include "support/link_map.hpp"

namespace aqlet {
namespace {

namespace fs = std::filesystem;

// Null if the file does not exist. One that exists and does not load is an error, not a reason to take another.
void* open_if_present(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return nullptr;
  if (void* handle = dlopen(path.c_str(), RTLD_NOW)) return handle;
  throw make_error(Errc::no_such_device,
                   "cannot load {library}: {cause}; if it needs the other libraries beside it, add {folder} to "
                   "LD_LIBRARY_PATH",
                   {{"library", path.native()}, {"cause", dlerror()}, {"folder", path.parent_path().native()}});
}

}  // namespace

SharedLibrary SharedLibrary::sibling(const char* name) {
  const fs::path beside = file_holding(reinterpret_cast<void*>(&open_if_present)).replace_filename(name);
  if (void* handle = open_if_present(beside)) return SharedLibrary(handle);
  throw make_error(Errc::no_such_device,
                   "{library} is missing; build aqlet with LLVM 22 installed, and install all of it",
                   {{"library", beside.native()}});
}

SharedLibrary SharedLibrary::from_rocm(std::span<const char* const> sonames) {
  for (const char* soname : sonames)
    if (void* handle = dlopen(soname, RTLD_NOW | RTLD_NOLOAD)) return SharedLibrary(handle);
  const auto under = [&](const fs::path& prefix) -> void* {
    for (const char* soname : sonames)
      for (const char* folder : {"lib", "lib64"})
        if (void* handle = open_if_present(prefix / folder / soname)) return handle;
    return nullptr;
  };
  if (const char* prefix = std::getenv("ROCM_PATH"); prefix && *prefix)
    if (void* handle = under(prefix)) return SharedLibrary(handle);
  for (const char* soname : sonames)
    if (void* handle = dlopen(soname, RTLD_NOW)) return SharedLibrary(handle);
  if (void* handle = under("/opt/rocm")) return SharedLibrary(handle);
  throw make_error(Errc::no_such_device, "{library} was not found; install ROCm, or set ROCM_PATH to where it is",
                   {{"library", sonames.front()}});
}

void* SharedLibrary::symbol(const char* name) const { return dlsym(handle_, name); }

void SharedLibrary::missing(const char* name) const {
  throw make_error(Errc::no_such_device, "{library} has no function {function}; aqlet needs ROCm 5.2 or later",
                   {{"library", path().native()}, {"function", name}});
}

fs::path SharedLibrary::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? path_of(*map) : fs::path();
}

std::string SharedLibrary::version() const {
  const std::string name = path().filename();
  const size_t at = name.find(".so.");
  return at == std::string::npos ? "of unknown version" : name.substr(at + 4);
}

}  // namespace aqlet
