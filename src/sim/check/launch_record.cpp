#include "sim/check/launch_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "aqlet/declarations.hpp"
#include "support/floats.hpp"

namespace aqlet::sim {
namespace {

// Of a struct or a vector.
constexpr size_t kMostBytesShown = 16;

std::string text_of(const ArgInfo& arg, const DeclaredType& type, std::span<const std::byte> bytes) {
  using Form = DeclaredType::Form;
  if (!std::has_single_bit(bytes.size()) || bytes.size() > 8 || type.form == Form::structure ||
      type.form == Form::vector)
    return fmt::format("{{{:02x}{}}}", fmt::join(bytes.first(std::min(bytes.size(), kMostBytesShown)), ""),
                       bytes.size() > kMostBytesShown ? "..." : "");
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  if (arg.kind != ArgKind::by_value || type.form == Form::pointer) return fmt::format("{:#x}", bits);
  // Bits of an unknown type are most likely an integer if they are small.
  if (type.form == Form::unknown) return bits < 1 << 24 ? std::to_string(bits) : fmt::format("{:#x}", bits);
  const auto as_float = [&](ValueType as) { return fmt::to_string(static_cast<float>(decode_float(as, bits))); };
  switch (type.element) {
    case ElementType::f16: return as_float(ValueType::f16);
    case ElementType::bf16: return as_float(ValueType::bf16);
    case ElementType::f32: return as_float(ValueType::f32);
    case ElementType::f64: return fmt::to_string(std::bit_cast<double>(bits));
    default: break;
  }
  const size_t unused = 64 - 8 * bytes.size();
  return type.is_unsigned ? std::to_string(bits) : std::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

}  // namespace

bool is_runtime_kernel(const LoadedKernel* kernel) {
  if (!kernel) return true;
  const std::string_view name = kernel->info.name;
  return name.starts_with("__amd_rocclr_") || name == "aqlet_copy" || name == "aqlet_fill" || name == "aqlet_repeat";
}

LaunchRecord::LaunchRecord(const Launch& launch, const MemoryView& memory)
    : queue(pointer_to<abi::AmdQueue>(launch.memory.queue)->id),
      index(launch.packet_index),
      packet(launch.packet),
      groups(launch.groups),
      isa(launch.isa()),
      kernel(launch.kernel),
      is_runtime(launch.is_runtime) {
  if (!kernel) return;
  uint64_t size = 0;
  for (const ArgInfo& arg : kernel->info.args)
    if (!is_hidden(arg.kind)) size = std::max(size, uint64_t{arg.offset} + arg.size);
  if (const std::byte* const bytes = memory.mapped(launch.kernarg, size)) arguments.assign(bytes, bytes + size);
}

std::string LaunchRecord::symbol() const {
  return kernel ? std::string(kernel->info.name) : fmt::format("{:#x}", packet.kernel_object);
}

std::string LaunchRecord::arguments_text() const {
  if (arguments.empty()) return "";
  const std::vector<DeclaredArg> declared = declared_args(kernel->info);
  std::vector<std::string> texts;
  for (const ArgInfo& arg : kernel->info.args) {
    if (is_hidden(arg.kind)) continue;
    const DeclaredArg& its = declared[texts.size()];
    texts.push_back((its.name.empty() ? "" : its.name + "=") +
                    text_of(arg, its.type, std::span(arguments).subspan(arg.offset, arg.size)));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace aqlet::sim
