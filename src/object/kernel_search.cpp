#include "object/kernel_search.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <map>
#include <set>

#include "object/code_object.hpp"
#include "object/demangle.hpp"
#include "support/access.hpp"

namespace aqlet::object {
namespace {

constexpr size_t kNamesToShow = 5;

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

// A descriptor's symbol, demangled by hand, by c++filt and profilers, or by llvm-cxxfilt.
std::string without_descriptor_suffix(std::string text) {
  for (const std::string_view suffix : {".kd", "[clone.kd]", "(.kd)"})
    if (text.ends_with(suffix)) return text.erase(text.size() - suffix.size());
  return text;
}

// Keeps the few names that are nearest to the one that was asked for.
class Suggestions {
 public:
  explicit Suggestions(std::string_view wanted) : wanted_(wanted.substr(0, kCompared)) {}

  void consider(const std::string& name) {
    const llvm::StringRef start = llvm::StringRef(name).take_front(kCompared);
    const bool is_full = nearest_.size() == kNamesToShow;
    const unsigned worst = is_full ? nearest_.rbegin()->first : kCompared;
    if (worst == 0) return;
    nearest_.emplace(start.contains(wanted_) ? 0 : start.edit_distance(wanted_, true, worst), name);
    if (nearest_.size() > kNamesToShow) nearest_.erase(std::prev(nearest_.end()));
  }

  std::string list() const {
    std::string text;
    for (const auto& [distance, name] : nearest_) text += (text.empty() ? "" : ", ") + name;
    return text;
  }

 private:
  static constexpr unsigned kCompared = 100;
  llvm::StringRef wanted_;
  std::set<std::pair<unsigned, std::string>> nearest_;
};

}  // namespace

FoundKernel find_kernel(std::span<const CodeObject> code_objects, std::string_view name) {
  for (size_t i = 0; i < code_objects.size(); ++i)
    if (const KernelInfo* kernel = detail::Access::state(code_objects[i])->find(name)) return {i, kernel};

  const std::string wanted = without_descriptor_suffix(without_spaces(std::string(name)));
  std::map<std::string, FoundKernel> matches;
  Suggestions suggestions(name);
  size_t count = 0;
  for (size_t i = 0; i < code_objects.size(); ++i) {
    for (const KernelInfo& kernel : code_objects[i].kernels()) {
      const Spellings spellings = spellings_of(kernel.name);
      const std::string brief = without_spaces(spellings.brief), full = without_spaces(spellings.full);
      // The full name of a template starts with its return type, which people leave out.
      if (wanted == brief || wanted == brief.substr(0, brief.find('<')) || wanted == full || "void" + wanted == full)
        matches.try_emplace(spellings.full, FoundKernel{i, &kernel});
      suggestions.consider(spellings.brief);
      ++count;
    }
  }
  if (matches.size() == 1) return matches.begin()->second;

  std::vector<Field> fields = {{"file", detail::Access::state(code_objects[0])->file_name()},
                               {"kernel", name},
                               {"target", code_objects[0].target().id()}};
  if (count == 0) throw make_error(Errc::no_such_kernel, "{file} has no kernels at all for {target}", fields);
  if (matches.empty()) {
    fields.insert(fields.end(), {{"count", count}, {"nearest", suggestions.list()}});
    throw make_error(Errc::no_such_kernel,
                     "{file} has no kernel '{kernel}' among its {count} for {target}; the nearest names are: {nearest}",
                     fields);
  }
  std::vector<std::string_view> overloads;
  for (auto match = matches.begin(); match != matches.end() && overloads.size() < kNamesToShow; ++match)
    overloads.emplace_back(match->first);
  fields.insert(fields.end(), {{"count", matches.size()}, {"nearest", fmt::to_string(fmt::join(overloads, "; "))}});
  throw make_error(Errc::no_such_kernel,
                   "'{kernel}' names {count} kernels in {file}; give one in full, as in: {nearest}", fields);
}

}  // namespace aqlet::object
