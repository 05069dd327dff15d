// Keeps the text and the DWARF of a KernelInfo alive. A class of its own, so that KernelInfo stays an aggregate.
#pragma once

#include <memory>
#include <utility>

namespace aqlet::detail {

struct KernelStorage;

class Storage {
 public:
  Storage() = default;

 private:
  friend struct Access;
  explicit Storage(std::shared_ptr<const KernelStorage> state) : state_(std::move(state)) {}
  std::shared_ptr<const KernelStorage> state_;
};

}  // namespace aqlet::detail
