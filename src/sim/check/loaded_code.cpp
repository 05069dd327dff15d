#include "sim/check/loaded_code.hpp"

#include <algorithm>
#include <iterator>

#include "abi/processors.hpp"
#include "support/bits.hpp"

namespace aqlet::sim {
namespace {

std::vector<bool> find_gaps(const KernelInfo& info) {
  constexpr uint32_t kMostLds = abi::kCdna4.max_lds;
  if (!info.lds_layout || info.static_lds > kMostLds) return {};
  // The back end may append private arrays to the frame that the plugin laid out, and the note knows nothing of them.
  const uint64_t described =
      align_up(uint64_t{info.lds_layout->static_size}, std::max(info.lds_layout->dynamic_align, 1U));
  std::vector<bool> gaps(std::min<uint64_t>(described, info.static_lds), true);
  const auto at = [&](uint64_t offset) { return gaps.begin() + std::min<uint64_t>(offset, gaps.size()); };
  for (const LdsVariable& variable : info.lds_layout->variables)
    std::fill(at(variable.offset), at(uint64_t{variable.offset} + variable.size), false);
  if (std::find(gaps.begin(), gaps.end(), true) == gaps.end()) gaps.clear();
  return gaps;
}

std::vector<abi::LifeMark> find_life_marks(const object::ElfImage& image, const KernelInfo& info,
                                           uint64_t load_bias) try {
  if (!info.lds_layout || info.lds_layout->variables.size() < 2) return {};
  std::vector<abi::LifeMark> marks;
  for (const object::Note& note : image.notes())
    if (note.owner == abi::kNoteOwner && note.type == abi::kLifeNoteType)
      std::ranges::copy(abi::decode_life_note(note.payload.data, note.payload.origin, note.address),
                        std::back_inserter(marks));
  if (marks.empty()) return {};

  const std::vector<object::Symbol> symbols = image.dynamic_symbols();
  const auto code = std::ranges::find(symbols, info.name, &object::Symbol::name);
  std::erase_if(marks, [&](const abi::LifeMark& mark) {
    return code == symbols.end() || mark.address - code->address >= code->size ||
           mark.variable >= info.lds_layout->variables.size();
  });
  for (abi::LifeMark& mark : marks) mark.address += load_bias;
  return marks;
} catch (const Error&) {
  return {};
}

}  // namespace

// Code runs whether or not it can be described, so a damaged file only makes the reports poorer.
void LoadedCode::add(uint64_t load_bias, std::span<const std::byte> image) {
  remove(load_bias);
  try {
    Object added{std::make_shared<const CodeImage>(load_bias, image)};
    const std::lock_guard lock(mutex_);
    objects_.emplace(load_bias, std::move(added));
    ++generation_;
  } catch (const Error&) {
    return;
  }
}

void LoadedCode::remove(uint64_t load_bias) {
  const std::lock_guard lock(mutex_);
  if (objects_.erase(load_bias) == 0) return;
  kernels_.clear();
  ++generation_;
}

LoadedCode::Objects::iterator LoadedCode::object_at(uint64_t address) {
  auto found = objects_.upper_bound(address);
  if (found == objects_.begin()) return objects_.end();
  --found;
  return found->second.image->holds(address) ? found : objects_.end();
}

std::shared_ptr<const LoadedKernel> LoadedCode::kernel_at(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (const auto known = kernels_.find(address); known != kernels_.end()) return known->second;
  const auto found = object_at(address);
  if (found == objects_.end()) return nullptr;
  Object& code = found->second;
  try {
    if (!code.metadata) {
      code.metadata = File::borrow(std::as_bytes(std::span(code.image->elf().bytes().data))).code_objects().front();
      for (const KernelInfo& info : code.metadata->kernels())
        code.by_descriptor.emplace(info.descriptor_address, &info);
    }
  } catch (const Error&) {
    return nullptr;
  }
  const auto info = code.by_descriptor.find(address - found->first);
  if (info == code.by_descriptor.end()) return nullptr;
  const KernelInfo& kernel = *info->second;
  return kernels_[address] = std::make_shared<const LoadedKernel>(
             LoadedKernel{kernel, find_gaps(kernel), find_life_marks(code.image->elf(), kernel, found->first),
                          code.image, code.metadata->target().sramecc});
}

std::shared_ptr<const CodeImage> LoadedCode::image_at(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = object_at(address);
  return found == objects_.end() ? nullptr : found->second.image;
}

}  // namespace aqlet::sim
