#include "sim/check/variable_map.hpp"

#include <algorithm>
#include <bit>

#include "support/bits.hpp"

namespace aqlet::sim {
namespace {

// Loaders map whole pages.
constexpr uint64_t kCodePage = 4096;

// Clang gives each translation unit such a byte, which no code touches.
bool is_unit_marker(std::string_view symbol) { return symbol.starts_with("__hip_cuid_"); }

// Aliases become one.
std::vector<object::Symbol> data_symbols(const object::ElfImage& image) {
  std::vector<object::Symbol> all = image.all_symbols(), kept;
  std::ranges::sort(all, {}, &object::Symbol::address);
  for (const object::Symbol& symbol : all) {
    if (symbol.is_function || symbol.size == 0 || symbol.name.ends_with(".kd") ||
        !fits(symbol.address, symbol.size, image.loaded_size()))
      continue;
    if (kept.empty() || symbol.address >= kept.back().address + kept.back().size)
      kept.push_back(symbol);
    else
      kept.back().size = std::max(kept.back().size, symbol.address + symbol.size - kept.back().address);
  }
  return kept;
}

}  // namespace

VariableMap::VariableMap(const object::ElfImage& image, uint64_t load_bias) {
  const std::vector<object::Symbol> symbols = data_symbols(image);
  if (symbols.empty()) return;
  // The last segment has the writable variables, and they all have symbols unless the file was stripped.
  const bool is_stripped = image.section(".symtab").empty();
  const uint64_t writable = image.segments().back().address, end_of_image = image.loaded_size();
  for (size_t i = 0; i < symbols.size(); ++i) {
    const uint64_t end = symbols[i].address + symbols[i].size;
    uint64_t padding_end = end;
    if (end == end_of_image) {
      padding_end = align_up(end, kCodePage);
    } else if (i + 1 < symbols.size() && symbols[i].address >= writable && !is_stripped) {
      const uint64_t next = symbols[i + 1].address;
      if (next % std::bit_ceil(next - end + 1) == 0) padding_end = next;
    }
    if (!is_unit_marker(symbols[i].name))
      variables_.push_back({symbols[i].name, load_bias + symbols[i].address, load_bias + end, load_bias + padding_end});
    else if (!empty() && variables_.back().padding_end == load_bias + symbols[i].address)
      variables_.back().padding_end = load_bias + padding_end;
  }
}

const VariableMap::Variable* VariableMap::find(uint64_t address) const {
  const auto after = std::ranges::upper_bound(variables_, address, {}, &Variable::begin);
  return after != variables_.begin() && address < std::prev(after)->padding_end ? &*std::prev(after) : nullptr;
}

}  // namespace aqlet::sim
