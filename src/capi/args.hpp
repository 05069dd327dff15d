// From aqlet_arg to the C++ values. Any thread may call these.
#pragma once

#include "capi/handles.hpp"
#include "support/bits.hpp"

namespace aqlet::capi {

constexpr uint32_t kSignFlags = AQLET_ARG_SIGNED | AQLET_ARG_UNSIGNED, kElementField = AQLET_ARG_OF(0xf);

constexpr uint32_t kind_of(const aqlet_arg& arg) { return arg.type & ~(kSignFlags | kElementField); }
// Throws argument_type for what is no value. A buffer is a pointer.
detail::ArgType to_type(const aqlet_arg& arg);
detail::ArgView to_view(const aqlet_arg& arg);
Arg to_arg(const aqlet_arg& arg);

// The arguments of one call, borrowed. It lives on the stack: a thread-local list would be gone during exit.
class ArgList {
 public:
  ArgList(const aqlet_arg* args, size_t count);
  ArgList(const ArgList&) = delete;
  ArgList& operator=(const ArgList&) = delete;
  operator const Args&() const { return args_; }

 private:
  std::array<detail::ArgView, 128> few_;
  std::vector<detail::ArgView> many_;
  Args args_;
};

}  // namespace aqlet::capi
