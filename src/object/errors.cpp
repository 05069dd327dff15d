#include "object/errors.hpp"

namespace aqlet::object {

Error damaged(uint64_t offset, std::string_view cause) {
  return make_error(Errc::bad_file, "damaged at offset {offset}: {cause}; copy or build the file again",
                    {{"offset", offset}, {"cause", cause}});
}

Error not_launchable(std::string_view what, std::string_view remedy, uint64_t offset) {
  return make_error(Errc::bad_file,
                    offset ? "the data at offset {offset} is {what}, which cannot be launched; {remedy}"
                           : "it is {what}, which cannot be launched; {remedy}",
                    {{"what", what}, {"remedy", remedy}, {"offset", offset}});
}

Error in_file(std::string_view file, const Error& error) {
  if (!error.text("file").empty()) return error;
  std::vector<Field> fields(error.fields().begin(), error.fields().end());
  fields.emplace_back("file", file);
  return {error.code(), printable(file) + ": " + error.what(), std::move(fields)};
}

}  // namespace aqlet::object
