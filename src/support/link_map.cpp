#include "support/link_map.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <memory>
#include <set>

#include "support/bits.hpp"

namespace aqlet {
namespace {

namespace fs = std::filesystem;

// The program itself has no name in the loader's list.
fs::path real_path(const fs::path& listed) {
  std::error_code failure;
  const fs::path name = listed.empty() ? "/proc/self/exe" : listed, real = fs::canonical(name, failure);
  return failure ? name : real;
}

template <class Visit>
void each_library(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        (*static_cast<Visit*>(data))(*library);
        return 0;
      },
      &visit);
}

std::vector<std::string> library_names() {
  std::vector<std::string> names;
  each_library([&](const dl_phdr_info& library) { names.emplace_back(library.dlpi_name); });
  return names;
}

const link_map* holder_of(const void* address) {
  Dl_info info;
  link_map* map = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) ? map : nullptr;
}

// Holds a library that is loaded already. glibc's handle of a library is its entry in the list.
using Held = std::shared_ptr<link_map>;
Held hold(const char* name) {
  void* const handle = dlopen(*name ? name : nullptr, RTLD_LAZY | RTLD_NOLOAD);
  return handle ? Held(static_cast<link_map*>(handle), dlclose) : nullptr;
}

std::vector<Held> needed_by(const link_map& library) {
  uint64_t strings = 0;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  // The loader relocates the entry only where it can write it.
  if (strings < library.l_addr) strings += library.l_addr;
  std::vector<Held> needed;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_NEEDED)
      if (Held other = hold(pointer_to<char>(strings + entry->d_un.d_val))) needed.push_back(std::move(other));
  return needed;
}

void add_after_needed(const Held& library, std::set<Held>& seen, std::vector<Held>& order) {
  if (!seen.insert(library).second) return;
  for (const Held& needed : needed_by(*library)) add_after_needed(needed, seen, order);
  order.push_back(library);
}

// As glibc has it: the program or a dlopen loads a run of the list, and that run starts from its end, each library
// after those that it needs.
std::vector<Held> start_order() {
  std::vector<Held> listed, order;
  for (const std::string& name : library_names())
    if (Held library = hold(name.c_str())) listed.push_back(std::move(library));
  std::set<Held> started;
  for (auto first = listed.begin(); first != listed.end();) {
    std::set<Held> loaded_with_first;
    std::vector<Held> unused;
    add_after_needed(*first, loaded_with_first, unused);
    const auto last = std::find_if(listed.rbegin(), listed.rend(),
                                   [&](const Held& library) { return loaded_with_first.contains(library); });
    std::for_each(last, std::reverse_iterator(first),
                  [&](const Held& each) { add_after_needed(each, started, order); });
    first = last.base();
  }
  return order;
}

}  // namespace

fs::path path_of(const link_map& library) { return real_path(library.l_name); }

fs::path file_holding(const void* address) {
  const link_map* const holder = holder_of(address);
  return holder ? path_of(*holder) : fs::path();
}

std::span<const std::byte> segment_holding(const void* address) {
  std::span<const std::byte> found;
  each_library([&](const dl_phdr_info& library) {
    for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum))
      if (segment.p_type == PT_LOAD && address_of(address) - (library.dlpi_addr + segment.p_vaddr) < segment.p_memsz)
        found = {pointer_to<std::byte>(library.dlpi_addr + segment.p_vaddr), segment.p_memsz};
  });
  return found;
}

std::vector<fs::path> loaded_libraries(std::string_view prefix) {
  std::vector<fs::path> paths;
  for (const fs::path name : library_names())
    if (name.filename().native().starts_with(prefix)) paths.push_back(real_path(name));
  return paths;
}

bool is_system_library(const fs::path& path) {
  constexpr std::string_view kRoots[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", "/opt/rocm"};
  return std::ranges::any_of(kRoots, [&](std::string_view root) { return path.native().starts_with(root); });
}

uint64_t unload_count() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t, void* result) {
        *static_cast<uint64_t*>(result) = first->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

std::vector<Definition> definitions_in_start_order(const void* address) {
  std::vector<Definition> definitions;
  Dl_info symbol;
  if (!dladdr(address, &symbol) || symbol.dli_saddr != address) return definitions;
  for (const Held& library : start_order())
    if (const void* own = dlsym(library.get(), symbol.dli_sname); own && holder_of(own) == library.get())
      definitions.push_back({path_of(*library), own});
  return definitions;
}

}  // namespace aqlet
