#include "aqlet/checks.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace aqlet {

Checks Checks::parse(std::string_view list) {
  Checks checks = none;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    const std::string word = lower_case(trim(list.substr(start, end - start)));
    const uint32_t bits = detail::check_bits(word);
    if (bits == 0 && word != "none")
      throw make_error(Errc::invalid_argument,
                       "'{check}' is no check; write none, all, or some of these with commas between: {checks}",
                       {{"check", word}, {"checks", Checks(UINT32_MAX).text()}});
    checks.bits_ |= bits;
    start = end + 1;
  }
  return checks;
}

std::string Checks::text() const {
  const bool has_all = (*this | all) == *this;
  std::string list = has_all ? "all" : "";
  for (const detail::CheckName& check : detail::kCheckNames)
    if (has(check.name) && !(has_all && check.in_all)) list.append(list.empty() ? "" : ",").append(check.name);
  return list.empty() ? "none" : list;
}

}  // namespace aqlet
