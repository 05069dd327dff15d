#include "support/floats.hpp"

#include <llvm/ADT/APFloat.h>

namespace aqlet {
namespace {

using llvm::APFloat;

const llvm::fltSemantics& format_of(ValueType type) {
  switch (type) {
    case ValueType::f8e4m3: return APFloat::Float8E4M3FN();
    case ValueType::f8e5m2: return APFloat::Float8E5M2();
    case ValueType::f8e4m3fnuz: return APFloat::Float8E4M3FNUZ();
    case ValueType::f8e5m2fnuz: return APFloat::Float8E5M2FNUZ();
    case ValueType::f16: return APFloat::IEEEhalf();
    case ValueType::bf16: return APFloat::BFloat();
    case ValueType::f32: return APFloat::IEEEsingle();
    default: return APFloat::IEEEdouble();
  }
}

}  // namespace

uint64_t encode_float(ValueType type, double value) noexcept {
  APFloat number(value);
  bool is_inexact = false;
  number.convert(format_of(type), APFloat::rmNearestTiesToEven, &is_inexact);
  return number.bitcastToAPInt().getZExtValue();
}

double decode_float(ValueType type, uint64_t bits) noexcept {
  const llvm::fltSemantics& format = format_of(type);
  return APFloat(format, llvm::APInt(APFloat::getSizeInBits(format), bits)).convertToDouble();
}

}  // namespace aqlet
