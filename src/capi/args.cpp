#include "capi/args.hpp"

#include <algorithm>

#include "abi/value_types.hpp"
#include "support/access.hpp"

namespace aqlet::capi {
namespace {

using detail::ArgType;
using detail::ArgView;

const Memory& buffer_of(const aqlet_arg& arg) {
  return static_cast<const aqlet_buffer*>(required(arg.value, "an argument's value"))->value;
}

}  // namespace

ArgType to_type(const aqlet_arg& arg) {
  static_assert(AQLET_ARG_LOCAL == static_cast<int>(ValueType::local) &&
                AQLET_ARG_F8E5M2FNUZ == static_cast<int>(ValueType::f8e5m2fnuz));
  const uint32_t kind = kind_of(arg), element = (arg.type & kElementField) >> 16;
  if ((kind != AQLET_ARG_BUFFER && !abi::find_value_type(kind)) || element > AQLET_ELEMENT_POINTER)
    throw make_error(Errc::argument_type, "an aqlet_arg has type {type}, which cannot be used here",
                     {{"type", arg.type}});
  if (kind == AQLET_ARG_BUFFER)
    return ArgType::of(ValueType::pointer, sizeof(void*), static_cast<ElementType>(element));
  if (kind == AQLET_ARG_INTEGER && (arg.type & kSignFlags) != 0)
    return ArgType::integer(arg.size, (arg.type & AQLET_ARG_SIGNED) != 0);
  return ArgType::of(static_cast<ValueType>(kind), arg.size, static_cast<ElementType>(element));
}

ArgView to_view(const aqlet_arg& arg) {
  const ArgType type = to_type(arg);
  if (kind_of(arg) == AQLET_ARG_LOCAL) return ArgView::of_local(arg.size);
  if (kind_of(arg) != AQLET_ARG_BUFFER) return ArgView::of(type, required(arg.value, "an argument's value"));
  return ArgView::of_buffer(buffer_of(arg).data(), buffer_of(arg).size_bytes(), type.element());
}

Arg to_arg(const aqlet_arg& arg) {
  if (kind_of(arg) == AQLET_ARG_BUFFER) return buffer_of(arg).as_arg(to_type(arg).element());
  return detail::Access::make<Arg>(to_view(arg));
}

ArgList::ArgList(const aqlet_arg* args, size_t count) {
  if (count != 0) AQLET_REQUIRED(args);
  if (count == 1 && args->type == AQLET_ARG_PACKED) {
    args_ = Args::packed(required(args->value, "a packed block"), args->size);
    return;
  }
  if (count > few_.size()) many_.resize(count);
  ArgView* const views = many_.empty() ? few_.data() : many_.data();
  std::transform(args, args + count, views, to_view);
  args_ = detail::borrow(std::span<const ArgView>(views, count));
}

}  // namespace aqlet::capi
