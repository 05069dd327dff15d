// Compares two lists of arguments. A change is a regression if a caller of the old kernel would pass the wrong bytes.
// Only what both sides know counts, so that a build with -g can be compared with one without.
#include <fmt/format.h>

#include <map>
#include <set>

#include "diff/changes.hpp"

namespace aqlet::diff {
namespace {

using Form = DeclaredType::Form;
using Source = DeclaredArg::Source;
using std::to_string;

// The position of each name that occurs once.
template <class Thing, class NameOf>
std::map<std::string_view, size_t> positions_of(const std::vector<Thing>& things, NameOf name_of) {
  std::map<std::string_view, size_t> positions;
  std::set<std::string_view> repeated = {""};
  for (size_t i = 0; i < things.size(); ++i)
    if (!positions.emplace(name_of(things[i]), i).second) repeated.insert(name_of(things[i]));
  for (const std::string_view name : repeated) positions.erase(name);
  return positions;
}

std::string type_text(const Argument& arg) {
  const DeclaredType& type = arg.declared.type;
  if (!type.resolved.empty()) return type.resolved;
  if (type.element == ElementType::unknown)
    return type.text.empty() ? fmt::format("{}, {} bytes", arg.kind, arg.size) : type.text;
  return fmt::format("{}{}", to_string(type.element), type.form == Form::pointer ? "*" : "");
}

bool points_to_const(const DeclaredType& type) {
  return type.form == Form::pointer && type.element != ElementType::pointer && type.resolved.starts_with("const ");
}

std::string_view without_const(const DeclaredType& type) {
  return std::string_view(type.resolved).substr(points_to_const(type) ? 6 : 0);
}

bool is_guess(Source source) { return source == Source::note || source == Source::inferred; }

bool types_conflict(const DeclaredArg& before, const DeclaredArg& after) {
  const DeclaredType &was = before.type, &now = after.type;
  const bool same_source = before.source == after.source;
  if (!same_source && (before.source == Source::inferred || after.source == Source::inferred)) return false;
  const auto differ = [](auto first, auto second) {
    return first != decltype(first)() && second != decltype(second)() && first != second;
  };
  if (differ(was.element, now.element)) return true;
  if (!same_source && (is_guess(before.source) || is_guess(after.source))) return false;
  if (differ(was.form, now.form) || (was.sign_is_known && now.sign_is_known && was.is_unsigned != now.is_unsigned))
    return true;
  if (was.resolved.empty() || now.resolved.empty()) return false;
  // The kernel may now write where its callers do not expect that.
  if (points_to_const(was) && !points_to_const(now)) return true;
  const auto is_number = [](const DeclaredType& type) {
    return type.element != ElementType::unknown && type.element != ElementType::pointer;
  };
  if (is_number(was) && is_number(now)) return was.lanes != now.lanes;
  // Two structs are compared by their members, and may have other names.
  return same_source && (was.fields.empty() || now.fields.empty()) && without_const(was) != without_const(now);
}

std::string place_of(const DeclaredField& field) {
  if (field.bits == 0) return fmt::format("{} at offset {}", field.type, field.offset);
  return fmt::format("{} : {} at bit {}", field.type, field.bits, 8 * field.offset + field.first_bit);
}

// A struct's own members follow it in the list.
bool has_members(const std::vector<DeclaredField>& fields, size_t index) {
  const std::string& name = fields[index].name;
  return index + 1 < fields.size() &&
         (fields[index + 1].name.starts_with(name + '.') || fields[index + 1].name.starts_with(name + '['));
}

class Differ {
 public:
  explicit Differ(std::vector<Change>& changes) : changes_(changes) {}

  void lists(const Arguments& before, const Arguments& after) {
    const auto name_of = [](const Argument& arg) -> std::string_view { return arg.declared.name; };
    const auto old_positions = positions_of(before, name_of), new_positions = positions_of(after, name_of);
    const auto is_kept = [&](const Argument& arg) {
      return old_positions.contains(name_of(arg)) && new_positions.contains(name_of(arg));
    };
    std::vector<bool> matched(after.size());
    for (size_t i = 0; i < before.size(); ++i) {
      const size_t j = is_kept(before[i]) ? new_positions.at(name_of(before[i])) : i;
      name(i, before[i]);
      if (j >= after.size() || (!is_kept(before[i]) && is_kept(after[j]))) {
        add("", type_text(before[i]), "removed");
        continue;
      }
      matched[j] = true;
      if (i != j)
        add("", fmt::format("position {}, offset {}", i, before[i].offset),
            fmt::format("position {}, offset {}", j, after[j].offset));
      else if (before[i].offset != after[j].offset)
        add(": offset", to_string(before[i].offset), to_string(after[j].offset));
      argument(before[i], after[j]);
    }
    for (size_t j = 0; j < after.size(); ++j) {
      if (matched[j]) continue;
      name(j, after[j]);
      add("", "absent", type_text(after[j]));
    }
  }

 private:
  void name(size_t index, const Argument& arg) {
    subject_ = fmt::format("argument {}", index);
    if (!arg.declared.name.empty()) subject_ += " (" + arg.declared.name + ")";
  }

  void add(std::string_view part, std::string before, std::string after, bool is_harmless = false) {
    changes_.push_back({is_harmless ? Verdict::note : Verdict::regression, "arguments", subject_ + std::string(part),
                        std::move(before), std::move(after)});
  }

  void argument(const Argument& before, const Argument& after) {
    const DeclaredArg &was = before.declared, &now = after.declared;
    const std::string old_type = type_text(before), new_type = type_text(after);
    if (before.kind != after.kind) add(": kind", before.kind, after.kind);
    if (before.size != after.size) add(": bytes", to_string(before.size), to_string(after.size));
    if (types_conflict(was, now))
      add(": type", old_type, new_type);
    else if (was.source == now.source && was.source != Source::none && old_type != new_type &&
             before.size == after.size)
      add(": type", old_type, new_type, true);
    if (!was.name.empty() && !now.name.empty() && was.name != now.name) add(": name", was.name, now.name, true);
    if (before.pointee_align != after.pointee_align)
      add(": alignment in LDS", to_string(before.pointee_align), to_string(after.pointee_align));
    if (before.divisibility != after.divisibility && was.source == now.source)
      add(": must be a multiple of", to_string(before.divisibility), to_string(after.divisibility),
          after.divisibility < before.divisibility);
    if (before.small_buffer != after.small_buffer && was.source == now.source)
      add(": must be under 2 GiB", before.small_buffer ? "yes" : "no", after.small_buffer ? "yes" : "no",
          before.small_buffer);
    if (!was.type.fields.empty() && !now.type.fields.empty()) fields(was.type.fields, now.type.fields);
  }

  void fields(const std::vector<DeclaredField>& before, const std::vector<DeclaredField>& after) {
    if (before == after) return;
    const auto name_of = [](const DeclaredField& field) -> std::string_view { return field.name; };
    const auto old_positions = positions_of(before, name_of), new_positions = positions_of(after, name_of);
    const auto is_kept = [&](const DeclaredField& field) {
      return old_positions.contains(field.name) && new_positions.contains(field.name);
    };
    const auto are_alike = [&](size_t i, size_t j) {
      const DeclaredField &was = before[i], &now = after[j];
      return was.offset == now.offset && was.size == now.size && was.first_bit == now.first_bit &&
             was.bits == now.bits && (was.type == now.type || (has_members(before, i) && has_members(after, j)));
    };
    std::vector<bool> matched(after.size());
    for (size_t i = 0; i < before.size(); ++i) {
      const std::string part = ", field " + before[i].name;
      const size_t j = is_kept(before[i]) ? new_positions.at(before[i].name) : i;
      if (!is_kept(before[i]) && (j >= after.size() || is_kept(after[j]) || !are_alike(i, j))) {
        add(part, place_of(before[i]), "removed");
        continue;
      }
      matched[j] = true;
      if (before[i].name != after[j].name) add(part + ": name", before[i].name, after[j].name, true);
      if (are_alike(i, j)) continue;
      if (place_of(before[i]) == place_of(after[j]))
        add(part + ": bytes", to_string(before[i].size), to_string(after[j].size));
      else
        add(part, place_of(before[i]), place_of(after[j]));
    }
    for (size_t j = 0; j < after.size(); ++j)
      if (!matched[j]) add(", field " + after[j].name, "absent", place_of(after[j]));
  }

  std::vector<Change>& changes_;
  std::string subject_;
};

}  // namespace

void compare_arguments(const Arguments& before, const Arguments& after, std::vector<Change>& changes) {
  if (&before != &after) Differ(changes).lists(before, after);
}

bool could_swap_unseen(const Arguments& arguments) {
  std::set<std::tuple<std::string_view, uint32_t, std::string_view, std::string_view>> seen;
  for (const Argument& arg : arguments)
    if (!seen.emplace(arg.kind, arg.size, arg.declared.name, arg.declared.type.resolved).second &&
        arg.declared.name.empty())
      return true;
  return false;
}

}  // namespace aqlet::diff
