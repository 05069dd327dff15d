#include "sim/isa/vector/table.hpp"

#include "sim/decode/syntax.hpp"

namespace aqlet::sim {

const VectorTable& VectorTable::instance() {
  // Never destroyed: GPU threads may still be decoding while the process exits.
  static const VectorTable* const table = [] {
    auto* fresh = new VectorTable;
    add_integer_operations(*fresh);
    add_float_operations(*fresh);
    add_conversions(*fresh);
    add_division_helpers(*fresh);
    add_media_operations(*fresh);
    return fresh;
  }();
  return *table;
}

const VectorOpcode* VectorTable::find(std::string_view name) const {
  const auto found = opcodes_.find(std::string(name));
  return found == opcodes_.end() ? nullptr : &found->second;
}

VectorOpcode& VectorTable::insert(std::string_view name, RowFunction function, const Shape& shape) {
  return opcodes_[std::string(name)] = {function, shape};
}

VectorOpcode& VectorTable::add_like(std::string_view name, std::string_view base, std::string_view types) {
  const VectorOpcode original = opcodes_.at(std::string(base));
  Shape shape = original.shape;
  if (!types.empty()) {
    Type type = Type::u32;
    const auto next = [&] { return types.empty() ? type : type = type_named(split_off(types, ' ')).value(); };
    if (shape.has_value) shape.result = next();
    for (unsigned i = 0; i < shape.sources; ++i) shape.source[i] = next();
  }
  return insert(name, original.function, shape);
}

}  // namespace aqlet::sim
