#include "sim/check/code_image.hpp"

#include "aqlet/error.hpp"

namespace aqlet::sim {

CodeImage::CodeImage(uint64_t load_bias, std::span<const std::byte> image)
    : load_bias_(load_bias), elf_(object::copy_bytes(object::as_text(image))) {}

std::span<const std::byte> CodeImage::code_at(uint64_t pc) const {
  for (const object::Segment& segment : elf_.segments())
    if (const uint64_t at = pc - load_bias_ - segment.address;
        at < segment.contents.size() && segment.contents.size() - at >= 4)
      return std::as_bytes(std::span(segment.contents)).subspan(at);
  return {};
}

const VariableMap& CodeImage::variables() const {
  std::call_once(has_variables_, [this] {
    try {
      variables_ = VariableMap(elf_, load_bias_);
    } catch (const Error&) {
      // Code runs whether or not its symbols can be read.
      return;
    }
  });
  return variables_;
}

const Frames& CodeImage::frames_at(uint64_t pc) const {
  const std::lock_guard lock(mutex_);
  if (!lines_) lines_.emplace(elf_.bytes().data);
  const auto [entry, is_new] = frames_.try_emplace(pc);
  if (is_new) entry->second = lines_->frames_at(pc - load_bias_);
  return entry->second;
}

}  // namespace aqlet::sim
