// Keeps the text of a KernelInfo alive. A class of its own, so that KernelInfo stays an aggregate.
#pragma once

#include <memory>
#include <utility>

namespace aqlet::detail {

class Storage {
 public:
  Storage() = default;

 private:
  friend struct Access;
  explicit Storage(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}
  std::shared_ptr<const void> owner_;
};

}  // namespace aqlet::detail
