#include "object/lookup.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>

#include "object/code_object.hpp"
#include "object/demangle.hpp"
#include "support/access.hpp"

namespace aqlet::object {
namespace {

constexpr size_t kNamesToShow = 5;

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

// One name, and the code objects in which to look for it.
class Search {
 public:
  Search(std::span<const CodeObject> code_objects, std::string_view text)
      : code_objects_(code_objects), text_(text), name_(text), last_(code_objects.size()) {
    const auto [name, number] = llvm::StringRef(text).rsplit('@');
    size_t bundle = 0;
    if (number.getAsInteger(10, bundle)) return;
    name_ = Name(name);
    const auto is_in_bundle = [&](const CodeObject& code) { return code.bundle() == bundle; };
    first_ = std::find_if(code_objects.begin(), code_objects.end(), is_in_bundle) - code_objects.begin();
    last_ = std::min(first_ + 1, last_);
  }

  Found<KernelInfo> kernel() const {
    std::vector<Found<KernelInfo>> found;
    // A symbol needs no demangling, and an external one no bundle beyond the first that has it.
    for (size_t i = first_; i < last_; ++i) {
      const KernelInfo* const kernel = state(i).find(name_.text());
      if (!kernel) continue;
      found.push_back({i, kernel});
      if (i + 1 == last_ || !has_internal_linkage(kernel->name)) break;
    }
    if (found.empty()) found = kernels_by_source_name();
    if (found.empty()) refuse_missing_kernel();
    if (found.size() > 1) refuse_ambiguous(Errc::no_such_kernel, found, "'{kernel}' names {count} kernels", "kernel");
    return found.front();
  }

  Found<Variable> variable() const {
    std::vector<Found<Variable>> found;
    for (size_t i = first_; i < last_; ++i)
      for (const uint32_t position : state(i).variables_called(name_))
        found.push_back({i, &state(i).variables()[position]});
    if (found.empty())
      throw make_error(Errc::no_such_symbol,
                       "{file} has no device variable '{symbol}'; the compiler drops one that is static and unused, so "
                       "declare it __attribute__((used))",
                       fields("symbol"));
    if (found.size() > 1)
      refuse_ambiguous(Errc::no_such_symbol, found, "'{symbol}' names {count} device variables", "symbol",
                       "ask the kernel that uses it, with Kernel::global, or ");
    detail::CodeObjectState& holder = state(found.front().code_object);
    within(holder.file_name(), [&] { require_loaded(holder.image(), *found.front().thing); });
    return found.front();
  }

 private:
  detail::CodeObjectState& state(size_t index) const { return *detail::Access::state(code_objects_[index]); }

  std::vector<Found<KernelInfo>> kernels_by_source_name() const {
    std::vector<Found<KernelInfo>> found;
    std::set<std::string_view> symbols;
    for (size_t i = first_; i < last_; ++i) {
      for (const uint32_t position : state(i).kernels_called(name_)) {
        const KernelInfo& kernel = state(i).kernels()[position];
        if (symbols.insert(kernel.name).second || has_internal_linkage(kernel.name)) found.push_back({i, &kernel});
      }
    }
    return found;
  }

  std::vector<Field> fields(const char* subject) const {
    return {{"file", state(0).file_name()}, {subject, text_}, {"target", code_objects_[0].target().id()}};
  }

  [[noreturn]] void refuse_missing_kernel() const {
    Suggestions suggestions(name_.text());
    size_t count = 0;
    for (const CodeObject& code : code_objects_) {
      for (const KernelInfo& kernel : code.kernels()) suggestions.consider(spellings_of(kernel.name).brief);
      count += code.kernels().size();
    }
    std::vector<Field> facts = fields("kernel");
    if (count == 0) throw make_error(Errc::no_such_kernel, "{file} has no kernels at all for {target}", facts);
    facts.insert(facts.end(), {{"count", count}, {"nearest", suggestions.list()}});
    throw make_error(Errc::no_such_kernel,
                     "{file} has no kernel '{kernel}' among its {count} for {target}; the nearest names are: {nearest}",
                     facts);
  }

  // Each candidate is shown by a name that picks it.
  template <class Thing>
  [[noreturn]] void refuse_ambiguous(Errc code, const std::vector<Found<Thing>>& found, std::string_view problem,
                                     const char* subject, std::string_view other_remedy = {}) const {
    const bool spans_bundles = found.front().code_object != found.back().code_object;
    std::vector<std::string> names;
    for (const auto& [index, thing] : std::span(found).first(std::min(found.size(), kNamesToShow))) {
      std::string& shown = names.emplace_back(thing->name);
      if (spans_bundles) shown += fmt::format("@{}", code_objects_[index].bundle());
      if (const std::string full = demangle(thing->name); full != thing->name) shown += " for " + full;
    }
    std::vector<Field> facts = fields(subject);
    facts.insert(facts.end(), {{"count", found.size()}, {"nearest", fmt::to_string(fmt::join(names, "; "))}});
    throw make_error(code, fmt::format("{} in {{file}}; {}name one, as in: {{nearest}}", problem, other_remedy), facts);
  }

  const std::span<const CodeObject> code_objects_;
  const std::string_view text_;
  Name name_;
  size_t first_ = 0, last_;
};

}  // namespace

Found<KernelInfo> find_kernel(std::span<const CodeObject> code_objects, std::string_view name) {
  return Search(code_objects, name).kernel();
}

Found<Variable> find_variable(std::span<const CodeObject> code_objects, std::string_view name) {
  return Search(code_objects, name).variable();
}

}  // namespace aqlet::object
