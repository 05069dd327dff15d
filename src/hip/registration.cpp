#include "registration.hpp"

#include <algorithm>
#include <array>

#include "api.hpp"
#include "object/code_object.hpp"
#include "object/demangle.hpp"
#include "support/access.hpp"
#include "support/bits.hpp"
#include "support/link_map.hpp"

namespace aqlet::hip {
namespace {

bool is_registered_as(const void* address, std::string_view name) {
  const char* const registered = api().hipKernelNameRefByPtr(address, nullptr);
  return registered && registered == name;
}

// The dynamic loader binds every library's use of an exported template or inline kernel to one definition. A library
// whose own definition HIP does not know has registered that one.
std::filesystem::path first_to_register(const void* function, std::string_view name) {
  for (const Definition& definition : definitions_in_start_order(function))
    if (definition.address == function || !is_registered_as(definition.address, name)) return definition.file;
  return file_holding(function);
}

// The address of a static kernel is that of a word in the library, which points to the kernel's stub. The linker lays
// those words out in the order of its inputs, as it does the code objects.
std::vector<const void*> namesakes_of(const void* function, std::string_view name) {
  std::vector<const void*> found;
  const std::span<const std::byte> words = segment_holding(function);
  const std::span<const std::byte> stubs = segment_holding(load_unaligned<const void*>(function));
  for (uint64_t at = align_up(address_of(words.data()), 8); at + 8 <= address_of(words.data()) + words.size(); at += 8)
    if (*pointer_to<uint64_t>(at) - address_of(stubs.data()) < stubs.size() && is_registered_as(pointer_to(at), name))
      found.push_back(pointer_to(at));
  return found;
}

}  // namespace

int load_function(const void* function) {
  // Room for hipFuncAttributes in any release.
  std::array<uint64_t, 64> attributes{};
  return api().hipFuncGetAttributes(attributes.data(), function);
}

Registration registration_of(const void* function, std::string_view name, const Target& device) {
  Registration found{first_to_register(function, name)};
  found.code_objects = File::open(found.file).code_objects(device);
  std::erase_if(found.code_objects, [&](const CodeObject& code) { return !detail::Access::state(code)->find(name); });
  if (found.code_objects.size() < 2 || !object::has_internal_linkage(name)) return found;

  const std::vector<const void*> namesakes = namesakes_of(function, name);
  found.chosen = static_cast<size_t>(std::find(namesakes.begin(), namesakes.end(), function) - namesakes.begin());
  if (namesakes.size() != found.code_objects.size() || found.chosen == namesakes.size()) return {};
  for (const void* namesake : namesakes) load_function(namesake);
  return found;
}

}  // namespace aqlet::hip
