// Which values a parameter takes as they are, and how a number becomes one of another type. Pure functions.
#pragma once

#include <optional>
#include <string>

#include "aqlet/declarations.hpp"
#include "aqlet/detail/arg_view.hpp"

namespace aqlet::plan {

using detail::ArgType;
using detail::ArgView;

// It holds every integer argument, of either sign.
__extension__ using Wide = __int128;

// What the binary says of a parameter. Its value() is `bytes` if that is nothing, or a struct or a vector.
ArgType type_of(const ArgInfo& arg, const DeclaredArg& declared);

// For a value of the right size.
bool takes_as_is(ArgType wanted, ValueType given);
bool would_misread(ElementType wanted, ElementType given);
// The bits of an ArgType that either of the two objects to.
uint64_t unwanted_bits(ArgType wanted);

// Whether convert() is the judge, because both are numbers and a real does not go to an integer.
bool is_convertible(ArgType wanted, ArgType given);
// Empty if the value would change. But a float or a double is rounded for a narrower type, which most hosts lack.
std::optional<ArgView> convert(ArgType wanted, ArgView given);

// Empty for anything but an integer or a bool, and where the value depends on a sign that is not known.
std::optional<Wide> integer_of(ArgView value);
inline ArgView signed_if_unknown(ArgView value) {
  return {value.bits, {value.type.bits | (value.type.has_sign() ? 0 : ArgType::kSigned)}};
}
// An integer type of unknown sign holds the values of both.
struct IntegerRange {
  Wide least, most;
  bool holds(Wide value) const { return value >= least && value <= most; }
};
IntegerRange range_of(ArgType type);
ArgView integer_view(ArgType type, Wide value);

// For messages, as in "an unsigned integer of 4 bytes" and "2.5".
std::string phrase_of(ArgType type);
std::string text_of(ArgView number);

}  // namespace aqlet::plan
