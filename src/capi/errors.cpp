#include "capi/handles.hpp"

namespace aqlet::capi {
namespace {

thread_local std::optional<Error> t_last_error;

const Error& error_of(const aqlet_error* error) { return *reinterpret_cast<const Error*>(error); }
const aqlet_error* handle_of(const Error& error) { return reinterpret_cast<const aqlet_error*>(&error); }

// Made in advance, because there may be no memory for it when it is needed.
const Error kNoMemory(Errc::out_of_memory, "this process has run out of memory");

}  // namespace

aqlet_status note_exception() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      t_last_error = error;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      t_last_error = Error(Errc::driver_error, printable(error.what()));
    }
  } catch (...) {
    t_last_error = kNoMemory;
  }
  return static_cast<aqlet_status>(t_last_error->code());
}

void refuse_null(const char* name) { throw make_error(Errc::invalid_argument, "{name} is NULL", {{"name", name}}); }

}  // namespace aqlet::capi

using namespace aqlet;
using namespace aqlet::capi;

const char* aqlet_version() { return version().begin(); }

const char* aqlet_status_name(aqlet_status status) {
  return status == AQLET_OK ? "ok" : to_string(static_cast<Errc>(status)).begin();
}

const aqlet_error* aqlet_last_error() { return t_last_error ? handle_of(*t_last_error) : nullptr; }

aqlet_status aqlet_error_code(const aqlet_error* error) {
  return error ? static_cast<aqlet_status>(error_of(error).code()) : AQLET_OK;
}

const char* aqlet_error_message(const aqlet_error* error) { return error ? error_of(error).what() : ""; }

const char* aqlet_error_field_name(const aqlet_error* error, size_t index) {
  return error && index < error_of(error).fields().size() ? error_of(error).fields()[index].name.c_str() : nullptr;
}

const char* aqlet_error_text(const aqlet_error* error, const char* field) {
  if (!error || !field) return nullptr;
  for (const Field& candidate : error_of(error).fields())
    if (candidate.name == field) return candidate.text.c_str();
  return nullptr;
}

int aqlet_error_number(const aqlet_error* error, const char* field, uint64_t* number) {
  const std::optional<uint64_t> found = error && field ? error_of(error).number(field) : std::nullopt;
  if (found && number) *number = *found;
  return found.has_value();
}

const aqlet_error* aqlet_error_other(const aqlet_error* error, size_t index) {
  return error && index < error_of(error).others().size() ? handle_of(error_of(error).others()[index]) : nullptr;
}
