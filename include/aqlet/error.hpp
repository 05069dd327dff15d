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

#include "aqlet/export.h"

namespace aqlet {

// The numbers are those of the C interface, and never change. docs/errors.md says what each one means.
enum class Errc {
  invalid_argument = 1,
  io_error = 2,
  bad_file = 3,
  limit_exceeded = 4,
  no_such_kernel = 5,
  no_such_symbol = 6,
  no_matching_target = 7,

  // A launch was refused. Nothing was submitted, and the queue stays usable.
  argument_count = 20,
  argument_size = 21,
  argument_type = 22,
  argument_value = 23,
  lds_limit = 24,
  lds_alignment = 25,
  lds_missing = 26,
  block_limit = 27,
  grid_limit = 28,
  non_uniform_grid = 29,
  private_limit = 30,

  // Work that was submitted went wrong.
  lds_out_of_bounds = 40,
  lds_race = 41,
  lds_uninitialised = 42,
  global_out_of_bounds = 43,
  private_out_of_bounds = 44,
  trap = 45,
  timeout = 46,
  memory_fault = 47,
  queue_error = 48,
  unsupported_service = 49,

  // The device or its runtime cannot do it.
  no_such_device = 60,
  unsupported_instruction = 61,
  unsupported = 62,
  out_of_memory = 63,
  driver_error = 64,
  forked = 65,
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

  // Further findings of the same wait: the software GPU goes on after an LDS finding.
  std::span<const Error> others() const noexcept;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace aqlet
