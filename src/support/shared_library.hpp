// Libraries that are loaded on demand. None is ever unloaded: each has threads or handlers that outlive its users.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace aqlet {

class SharedLibrary {
 public:
  // One of our own, from the folder of the library or program that holds this code. Throws no_such_device.
  static SharedLibrary sibling(const char* name);
  // The copy that the process has already loaded, else the one under $ROCM_PATH, else the system's. `sonames` is in
  // the order of preference. Throws no_such_device.
  static SharedLibrary from_rocm(std::span<const char* const> sonames);

  // Null if there is none.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }
  // Throws no_such_device.
  template <class Function>
  void bind(Function*& pointer, const char* name) const {
    pointer = find<Function>(name);
    if (!pointer) missing(name);
  }

  // With links resolved, so that it shows the full version.
  std::filesystem::path path() const;
  // What follows ".so." in path().
  std::string version() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* symbol(const char* name) const;
  [[noreturn]] void missing(const char* name) const;

  void* handle_;
};

}  // namespace aqlet
