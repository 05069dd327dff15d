// Builds errors whose message and fields come from one statement of the facts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "aqlet/error.hpp"
#include "support/text.hpp"

namespace aqlet {

// Replaces each {name} in `pattern` by that field's text, made printable, and {name:x} by its number in hexadecimal.
// Fields that the pattern does not mention are kept all the same.
[[gnu::cold]] Error make_error(Errc code, std::string_view pattern, std::vector<Field> fields = {});

// The same error with `more` added to its message and its fields.
[[gnu::cold]] Error extend(const Error& base, std::string_view more, std::vector<Field> fields = {});

// The first of `errors`, which is not empty, with the rest as its others().
Error combine(std::vector<Error> errors);

}  // namespace aqlet
