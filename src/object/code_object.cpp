#include "object/code_object.hpp"

#include "abi/target.hpp"
#include "object/metadata.hpp"

namespace aqlet {
namespace detail {

CodeObjectState::CodeObjectState(std::string file_name, object::Entry entry, Amendment amend)
    : file_name_(std::move(file_name)), entry_(std::move(entry)), amend_(std::move(amend)) {
  if (entry_.target) return;
  image_.emplace(entry_.bytes());
  entry_.target = image_->target();
  // A processor that is newer than our table can still be inspected.
  if (!entry_.target) entry_.target = abi::split_target(object::read_metadata(*image_).target);
  if (!entry_.target) throw object::damaged(48, "neither the ELF flags nor the metadata name a known processor");
}

const object::ElfImage& CodeObjectState::image() {
  const std::lock_guard lock(mutex_);
  if (image_) return *image_;
  return image_.emplace(object::within(file_name_, [&] {
    object::ElfImage image(entry_.bytes());
    if (const std::optional<Target> real = image.target(); real && !target().runs(*real))
      throw object::damaged(image.bytes().origin, "the bundle entry for " + target().id() + " holds " + real->id());
    return image;
  }));
}

std::span<const KernelInfo> CodeObjectState::kernels() {
  const std::lock_guard lock(mutex_);
  if (kernels_) return *kernels_;
  return kernels_.emplace(object::within(file_name_, [&] {
    std::vector<KernelInfo> kernels = object::read_metadata(image()).kernels;
    if (amend_) amend_(kernels);
    return kernels;
  }));
}

const KernelInfo* CodeObjectState::find(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (by_name_.empty()) {
    for (const KernelInfo& kernel : kernels()) by_name_.emplace(kernel.name, &kernel);
    for (const KernelInfo& kernel : kernels()) by_name_.emplace(kernel.symbol, &kernel);
  }
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::optional<object::Symbol> CodeObjectState::find_variable(std::string_view name) {
  const object::ElfImage& elf = image();
  return object::within(file_name_, [&]() -> std::optional<object::Symbol> {
    // all_symbols() also has the variables that the compiler made local; their addresses are just as good.
    for (const object::Symbol& symbol : elf.all_symbols()) {
      if (symbol.is_function || (symbol.name != name && demangle(symbol.name) != name)) continue;
      if (!fits(symbol.address, symbol.size, elf.loaded_size()))
        throw object::damaged(elf.bytes().origin, "the variable '" + std::string(name) + "' is in no segment");
      return symbol;
    }
    return std::nullopt;
  });
}

}  // namespace detail

const Target& CodeObject::target() const noexcept { return state_->target(); }
size_t CodeObject::bundle() const noexcept { return state_->bundle(); }
unsigned CodeObject::version() const { return state_->image().version(); }
std::span<const std::byte> CodeObject::image() const { return std::as_bytes(std::span(state_->image().bytes().data)); }
std::span<const KernelInfo> CodeObject::kernels() const { return state_->kernels(); }

}  // namespace aqlet
