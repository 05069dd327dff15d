#include "object/variables.hpp"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace aqlet::object {

std::vector<Variable> read_variables(const ElfImage& image) {
  std::vector<Variable> variables;
  llvm::DenseMap<llvm::StringRef, Symbol> initial_values;
  for (const Symbol& symbol : image.all_symbols()) {
    if (symbol.is_function) continue;
    if (llvm::StringRef name = symbol.name; name.consume_back(".managed"))
      initial_values.try_emplace(name, symbol);
    else
      variables.push_back({symbol.name, symbol.address, symbol.size});
  }
  for (Variable& variable : variables) {
    const auto initial = initial_values.find(variable.name);
    if (initial == initial_values.end() || variable.size != sizeof(uint64_t)) continue;
    require_loaded(image, variable);
    variable = {variable.name, initial->second.address, initial->second.size, variable.address};
    require_loaded(image, variable);
  }
  return variables;
}

void require_loaded(const ElfImage& image, const Variable& variable) {
  const uint64_t start = image.segments().front().address;
  if (variable.address < start || !fits(variable.address, variable.size, image.loaded_size()))
    throw damaged(image.bytes().origin, "the variable '" + std::string(variable.name) + "' is in no segment");
}

}  // namespace aqlet::object
