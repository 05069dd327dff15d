#include "sim/device/kernarg.hpp"

#include <algorithm>

namespace aqlet::sim {
namespace {

constexpr size_t kTruncatedSize = 256, kHiddenShift = 4;

void shift_hidden_arguments(const KernelInfo& kernel, std::vector<std::byte>& bytes) {
  const auto first =
      std::find_if(kernel.args.begin(), kernel.args.end(), [](auto& arg) { return is_hidden(arg.kind); });
  if (first == kernel.args.end() || first->offset > bytes.size()) return;
  bytes.insert(bytes.begin() + first->offset, kHiddenShift, std::byte{0});
}

}  // namespace

std::vector<std::byte> read_kernarg(const Launch& launch, const MemoryView& memory) {
  const uint64_t size = launch.kernel ? launch.kernel->info.kernarg_size : launch.descriptor.kernarg_size;
  const Window window = launch.memory.kernarg_copy ? launch.memory.kernarg_copy : memory.mapped(launch.kernarg);
  if (!window.holds(launch.kernarg, size)) return {};
  return {window.at(launch.kernarg), window.at(launch.kernarg + size)};
}

void KernargTamperer::apply(Dispatch& dispatch, const MemoryView& memory) {
  const Launch& launch = dispatch.launch();
  const Fault fault = launch.fault;
  if (fault != Fault::stale_kernarg && fault != Fault::truncated_kernarg && fault != Fault::shifted_hidden_argument)
    return;
  std::vector<std::byte> bytes = read_kernarg(launch, memory);
  const size_t size = bytes.size();
  if (size == 0) return;
  if (fault == Fault::stale_kernarg) {
    const auto [previous, is_first] = previous_.try_emplace(launch.packet.kernel_object, bytes);
    if (!is_first) std::swap(previous->second, bytes);
  }
  if (fault == Fault::truncated_kernarg) bytes.resize(std::min(size, kTruncatedSize));
  if (fault == Fault::shifted_hidden_argument) shift_hidden_arguments(launch.kernel->info, bytes);
  bytes.resize(align_up(size, 16));
  dispatch.replace_kernarg(std::move(bytes));
}

}  // namespace aqlet::sim
