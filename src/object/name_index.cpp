#include "object/name_index.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "object/demangle.hpp"

namespace aqlet::object {
namespace {

// People and demanglers disagree about spaces, so keys have none.
std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

// Without what a demangler shows and the source does not have.
std::string as_in_source(std::string key) {
  for (const auto& [opening, closing] : {std::pair{"(anonymousnamespace):", ':'}, std::pair{"[abi:", ']'}}) {
    std::string kept;
    size_t from = 0;
    for (size_t at = 0; (at = key.find(opening, from)) != std::string::npos;) {
      const size_t end = key.find(closing, at + std::string_view(opening).size());
      if (end == std::string::npos) break;
      kept.append(key, from, at - from);
      from = end + 1;
    }
    if (from != 0) key = kept.append(key, from);
  }
  return key;
}

// Some may repeat.
std::vector<std::string> keys_of(std::string_view symbol) {
  std::vector<std::string> keys;
  const auto add_text = [&](const std::string& text) {
    std::string key = without_spaces(text);
    keys.push_back(as_in_source(key));
    keys.push_back(std::move(key));
  };
  // The full name of a template starts with its return type, which people leave out.
  const auto add_full = [&](const std::string& text) {
    add_text(text);
    if (text.starts_with("void ")) add_text(text.substr(5));
  };

  const std::string_view plain = without_suffix(symbol);
  const Spellings spellings = spellings_of(plain);
  add_text(spellings.brief);
  add_text(spellings.brief.substr(0, spellings.brief.find('<')));
  add_full(spellings.full);
  if (plain == symbol) return keys;
  keys.emplace_back(plain);
  add_full(spellings_of(symbol).full);
  return keys;
}

}  // namespace

bool kernel_matches(std::string_view glob, std::string_view symbol) {
  const std::string pattern = without_spaces(std::string(glob));
  // A name may look like a glob, as k(float*) does.
  const auto matches = [&](const std::string& key) {
    return key == pattern || fnmatch(pattern.c_str(), key.c_str(), 0) == 0;
  };
  return matches(without_spaces(std::string(symbol))) || std::ranges::any_of(keys_of(symbol), matches);
}

const std::string& Name::key() const {
  if (!key_.empty()) return key_;
  key_ = without_spaces(std::string(text_));
  // A descriptor's symbol, demangled by hand, by c++filt and profilers, or by llvm-cxxfilt.
  for (const std::string_view suffix : {".kd", "[clone.kd]", "(.kd)"})
    if (key_.ends_with(suffix)) return key_.erase(key_.size() - suffix.size());
  return key_;
}

std::span<const uint32_t> NameIndex::exactly(std::string_view symbol) {
  if (exact_.empty())
    for (uint32_t position = 0; position < symbols_.size(); ++position) exact_.emplace(symbols_[position], position);
  const auto found = exact_.find(symbol);
  return found == exact_.end() ? std::span<const uint32_t>() : std::span(&found->second, 1);
}

std::span<const uint32_t> NameIndex::called(const Name& name) {
  if (spelled_.empty())
    for (uint32_t position = 0; position < symbols_.size(); ++position) add_spellings(position);
  const auto found = spelled_.find(name.key());
  return found == spelled_.end() ? std::span<const uint32_t>() : found->second;
}

void NameIndex::add_spellings(uint32_t position) {
  // A descriptor is a variable only by its symbol. Its name in the source is its kernel's.
  if (symbols_[position].ends_with(".kd")) return;
  for (std::string& key : keys_of(symbols_[position])) {
    std::vector<uint32_t>& positions = spelled_[std::move(key)];
    if (positions.empty() || positions.back() != position) positions.push_back(position);
  }
}

}  // namespace aqlet::object
