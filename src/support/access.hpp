// The one friend of the public handles, through which the library makes and opens them.
#pragma once

#include <utility>

namespace aqlet::detail {

struct Access {
  template <class Handle, class... Parts>
  static Handle make(Parts&&... parts) {
    return Handle(std::forward<Parts>(parts)...);
  }

  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }
};

}  // namespace aqlet::detail
