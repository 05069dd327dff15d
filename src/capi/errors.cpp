#include <pthread.h>

#include "capi/handles.hpp"

namespace aqlet::capi {
namespace {

const Error& error_of(const aqlet_error* error) { return *reinterpret_cast<const Error*>(error); }
const aqlet_error* handle_of(const Error& error) { return reinterpret_cast<const aqlet_error*>(&error); }

// Made in advance, because there may be no memory for it when it is needed. Never destroyed, for calls during exit.
const Error* const kNoMemory = new Error(Errc::out_of_memory, "this process has run out of memory");

void forget(void* error) {
  if (error != kNoMemory) delete static_cast<Error*>(error);
}

// Holds each thread's last error. A thread_local would be destroyed before the handlers of exit run.
const pthread_key_t kLastError = [] {
  pthread_key_t key{};
  pthread_key_create(&key, forget);
  return key;
}();

const Error* current_error() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    return new Error(error);
  } catch (const std::bad_alloc&) {
    return kNoMemory;
  } catch (const std::exception& error) {
    return new Error(Errc::driver_error, printable(error.what()));
  }
} catch (...) {
  return kNoMemory;
}

}  // namespace

aqlet_status note_exception() noexcept {
  const Error* const error = current_error();
  forget(pthread_getspecific(kLastError));
  pthread_setspecific(kLastError, error);
  return static_cast<aqlet_status>(error->code());
}

void refuse_null(const char* name) { throw make_error(Errc::invalid_argument, "{name} is NULL", {{"name", name}}); }

}  // namespace aqlet::capi

using namespace aqlet;
using namespace aqlet::capi;

const char* aqlet_version() { return version().begin(); }

const char* aqlet_status_name(aqlet_status status) {
  return status == AQLET_OK ? "ok" : to_string(static_cast<Errc>(status)).begin();
}

const aqlet_error* aqlet_last_error() { return static_cast<const aqlet_error*>(pthread_getspecific(kLastError)); }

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
