// The one exception that aqlet throws. An Error is immutable and cheap to copy; any thread may read it.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "aqlet/error_codes.h"
#include "aqlet/export.h"

namespace aqlet {

// Such as Errc::lds_limit. aqlet/error_codes.h lists them.
enum class Errc {
#define AQLET_ROW(cxx_name, c_name, number, ...) cxx_name = number,
  AQLET_ERROR_CODES(AQLET_ROW)
#undef AQLET_ROW
};

// The code as the command line prints it, such as "lds-limit". The text is static and ends in a NUL.
AQLET_API std::string_view to_string(Errc code) noexcept;

// One named fact of an error. Every field has text; counts, sizes and addresses also have a number.
struct Field {
  Field(std::string_view field_name, std::string_view value) : name(field_name), text(value) {}

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Field(std::string_view field_name, Integer value)
      : name(field_name), text(std::to_string(value)), number(static_cast<uint64_t>(value)) {}

  std::string name;
  std::string text;
  std::optional<uint64_t> number;
};

class AQLET_API Error : public std::exception {
 public:
  Error(Errc code, std::string message, std::vector<Field> fields = {}, std::vector<Error> others = {});
  Error(const Error&) noexcept = default;
  Error& operator=(const Error&) noexcept = default;
  ~Error() override;

  Errc code() const noexcept;
  // Names the object, gives the numbers and says what to change. It holds no control character.
  const char* what() const noexcept override;

  std::span<const Field> fields() const noexcept;
  std::optional<uint64_t> number(std::string_view field) const noexcept;
  // Empty if there is no such field.
  std::string_view text(std::string_view field) const noexcept;

  // Further findings of the same wait: the software GPU goes on after most kinds.
  std::span<const Error> others() const noexcept;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace aqlet
