#include "object/code_object.hpp"

#include "abi/target.hpp"
#include "object/input.hpp"
#include "object/kernel_storage.hpp"
#include "support/access.hpp"

namespace aqlet {
namespace detail {
namespace {

// Moves the text of the kernels into one block that they share, so that a KernelInfo needs nothing else.
void add_storage(std::vector<KernelInfo>& kernels, std::optional<object::DwarfSections> dwarf) {
  const auto each_text = [&](auto&& visit) {
    for (KernelInfo& kernel : kernels) {
      visit(kernel.name), visit(kernel.symbol);
      for (ArgInfo& arg : kernel.args) visit(arg.name), visit(arg.type_name);
    }
  };
  size_t size = 0;
  each_text([&](std::string_view text) { size += text.size(); });
  const auto block = std::make_shared<KernelStorage>();
  if (dwarf) block->debug_info.emplace(*std::move(dwarf));
  block->text.resize(size);
  char* next = block->text.data();
  each_text([&](std::string_view& text) {
    text = {next, text.copy(next, text.size())};
    next += text.size();
  });
  for (KernelInfo& kernel : kernels) kernel.storage = Access::make<Storage>(block);
}

template <class Thing>
object::NameIndex& index_of(std::optional<object::NameIndex>& index, std::span<const Thing> things,
                            std::string_view Thing::* symbol) {
  if (index) return *index;
  std::vector<std::string_view> symbols;
  for (const Thing& thing : things) symbols.push_back(thing.*symbol);
  return index.emplace(std::move(symbols));
}

}  // namespace

CodeObjectState::CodeObjectState(std::string file_name, object::Entry entry,
                                 std::shared_ptr<const object::TritonKernel> triton)
    : file_name_(std::move(file_name)), entry_(std::move(entry)), triton_(std::move(triton)) {
  if (entry_.target) return;
  version_ = image_.emplace(entry_.bytes()).version();
  entry_.target = image_->target();
  // A processor that is newer than our table can still be inspected.
  if (!entry_.target) entry_.target = abi::split_target(object::read_metadata(*image_).target);
  if (!entry_.target) throw object::damaged(48, "neither the ELF flags nor the metadata name a known processor");
}

void CodeObjectState::detach() {
  const std::lock_guard lock(mutex_);
  if (image_ && !image_->bytes().mapping) return;
  object::within(file_name_, [&] { entry_.detach(); });
  image_.reset();
}

const object::ElfImage& CodeObjectState::current_image() {
  object::within(file_name_, [&] {
    if (image_) return object::require_unchanged(image_->bytes());
    object::ElfImage image(entry_.bytes());
    if (const std::optional<Target> real = image.target(); real && !target().runs(*real))
      throw object::damaged(image.bytes().origin, "the bundle entry for " + target().id() + " holds " + real->id());
    version_ = image_.emplace(std::move(image)).version();
  });
  return *image_;
}

unsigned CodeObjectState::version() {
  const std::lock_guard lock(mutex_);
  return version_ != 0 ? version_ : current_image().version();
}

const object::ElfImage& CodeObjectState::image() {
  const std::lock_guard lock(mutex_);
  // An unpacked image is in memory of its own already.
  if (!entry_.compressed) detach();
  return current_image();
}

const object::Metadata& CodeObjectState::metadata() {
  const std::lock_guard lock(mutex_);
  if (metadata_) return *metadata_;
  return metadata_.emplace(object::within(file_name_, [&] {
    const object::ElfImage& elf = current_image();
    object::Metadata metadata = object::read_metadata(elf);
    std::optional<object::DwarfSections> dwarf;
    if (triton_)
      object::amend(metadata.kernels, *triton_);
    else if (object::is_tritons(elf, metadata))
      metadata.kernels.front().lacks_side_files = true;
    else
      dwarf = object::keep_dwarf(elf);
    add_storage(metadata.kernels, std::move(dwarf));
    object::release_pages(elf.bytes());
    return metadata;
  }));
}

std::span<const object::Variable> CodeObjectState::variables() {
  const std::lock_guard lock(mutex_);
  if (!variables_) variables_ = object::within(file_name_, [&] { return object::read_variables(image()); });
  return *variables_;
}

const KernelInfo* CodeObjectState::find(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const std::span<const KernelInfo> all = kernels();
  std::span<const uint32_t> found = index_of(kernel_names_, all, &KernelInfo::name).exactly(name);
  if (found.empty()) found = index_of(descriptor_names_, all, &KernelInfo::symbol).exactly(name);
  return found.empty() ? nullptr : &all[found.front()];
}

std::span<const uint32_t> CodeObjectState::kernels_called(const object::Name& name) {
  const std::lock_guard lock(mutex_);
  return index_of(kernel_names_, kernels(), &KernelInfo::name).called(name);
}

std::span<const uint32_t> CodeObjectState::variables_called(const object::Name& name) {
  const std::lock_guard lock(mutex_);
  object::NameIndex& index = index_of(variable_names_, variables(), &object::Variable::name);
  const std::span<const uint32_t> exact = index.exactly(name.text());
  return exact.empty() ? index.called(name) : exact;
}

}  // namespace detail

const Target& CodeObject::target() const noexcept { return state_->target(); }
size_t CodeObject::bundle() const noexcept { return state_->bundle(); }
unsigned CodeObject::version() const { return state_->version(); }
std::span<const std::byte> CodeObject::image() const { return std::as_bytes(std::span(state_->image().bytes().data)); }
std::span<const KernelInfo> CodeObject::kernels() const { return state_->kernels(); }

}  // namespace aqlet
