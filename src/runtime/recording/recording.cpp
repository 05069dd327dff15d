#include "runtime/recording/recording.hpp"

#include <cstring>
#include <map>
#include <string>

#include "runtime/queue/submitter.hpp"

namespace aqlet {
namespace detail {
namespace {

// The least that the ABI allows.
constexpr uint32_t kSegmentAlign = 16;

class Layout {
 public:
  explicit Layout(RecordingState& recording) : recording_(recording), context_(recording.device->context) {
    recording_.image_align = context_->kernarg_line;
  }

  void add(const Operation& operation) {
    const KernelState& kernel = operation.state();
    const auto index = static_cast<uint32_t>(recording_.steps.size());
    Draft draft = draft_of(operation, recording_.formulas);
    const bool in_ring = kernel.plan.needs_queue || !draft.patches.empty();
    const uint64_t offset = add_image(kernel.plan, draft.block, in_ring);
    for (const Draft::Patch& patch : draft.patches) {
      const auto [place, is_new] = patches_of_word_.try_emplace(patch.word, recording_.patches.size());
      if (is_new) recording_.patches.push_back({patch.word, patch.size, {}});
      std::vector<uint64_t>& offsets = recording_.patches[place->second].offsets;
      offsets.insert(std::ranges::upper_bound(offsets, offset + patch.offset), offset + patch.offset);
    }
    if (kernel.plan.needs_queue) recording_.served.push_back(index);
    recording_.steps.push_back({offset, in_ring ? -1 : 0, add_form(operation, draft)});
    const StepStart before = recording_.starts.back();
    recording_.starts.push_back({recording_.images.size(), static_cast<uint32_t>(recording_.served.size()),
                                 before.prints + kernel.prints,
                                 operation.launch.barrier ? index : before.last_barrier});
  }

  // In device memory where that can be, as the kernargs of HIP's graphs are.
  void place_fixed_images() {
    if (fixed_images_.empty()) return;
    const bool on_device = context_->driver->facts().has_device_kernargs;
    recording_.fixed =
        runtime::allocate(context_, on_device ? runtime::MemoryKind::device_kernarg : runtime::MemoryKind::kernarg,
                          fixed_images_.size(), runtime::Contents::overwritten);
    std::memcpy(recording_.fixed.get(), fixed_images_.data(), fixed_images_.size());
    if (on_device) context_->driver->flush_kernargs(recording_.fixed.get() + fixed_images_.size());
    context_->gpu->host_writes.note_write();
    for (Step& step : recording_.steps)
      if (!step.in_ring) step.kernarg += address_of(recording_.fixed.get());
  }

 private:
  // A replay writes all its images before their packets, so they may share cache lines. Only the queue's values need
  // the packer's spare bytes.
  uint64_t add_image(const plan::KernelPlan& plan, std::vector<std::byte>& block, bool in_ring) {
    if (!plan.needs_queue) block.resize(align_up(std::max(plan.info.kernarg_size, 1U), kSegmentAlign));
    if (in_ring) {
      recording_.image_align = std::max<uint64_t>(recording_.image_align, plan.block_align);
      recording_.largest_image = std::max<uint64_t>(recording_.largest_image, plan.block_bytes);
    }
    std::vector<std::byte>& images = in_ring ? recording_.images : fixed_images_;
    images.resize(align_up(images.size(), std::max(plan.info.kernarg_align, kSegmentAlign)));
    images.insert(images.end(), block.begin(), block.end());
    return images.size() - block.size();
  }

  uint32_t add_form(const Operation& operation, const Draft& draft) {
    const KernelState& kernel = operation.state();
    PacketForm form{runtime::dispatch_header(operation.launch), {}, &kernel};
    if (operation.launch.acquire == Scope::automatic && context_->always_acquires_system)
      form.header += runtime::kWidenAcquire;
    else if (operation.launch.acquire == Scope::automatic)
      recording_.first_automatic = std::min(recording_.first_automatic, recording_.steps.size());
    form.set_body(draft.shape);

    const auto [place, is_new] = forms_.try_emplace(
        {std::string(reinterpret_cast<const char*>(&form), sizeof form), draft.shape_formula}, recording_.forms.size());
    if (is_new) recording_.forms.push_back(form);
    if (is_new && draft.shape_formula)
      recording_.changing_forms.push_back({place->second, *draft.shape_formula, draft.local_bytes});
    return place->second;
  }

  RecordingState& recording_;
  const std::shared_ptr<runtime::Context>& context_;
  std::vector<std::byte> fixed_images_;
  std::map<uint32_t, size_t> patches_of_word_;
  std::map<std::pair<std::string, std::optional<uint32_t>>, uint32_t> forms_;
};

}  // namespace

void PacketForm::set_body(const plan::Shape& shape) {
  std::array<std::byte, kSlotBytes> packet;
  write_packet_body(packet.data(), shape, shape.segments(), kernel->kernel_object, 0, 0);
  std::memcpy(body, &packet[sizeof header], sizeof body);
}

RecordingState::RecordingState(std::shared_ptr<DeviceState> owner, ParameterTable table, std::vector<Operation> list,
                               std::vector<std::shared_ptr<Allocation>> kept)
    : device(std::move(owner)),
      parameters(std::move(table)),
      operations(std::move(list)),
      buffers(std::move(kept)),
      formulas(parameters),
      first_tag(runtime::take_tags(2 * operations.size())) {
  Layout layout(*this);
  for (const Operation& operation : operations) layout.add(operation);
  layout.place_fixed_images();
}

RecordingState::~RecordingState() {
  delete spare_scratch.load();
  if (fixed) device->context->release_after_work(std::move(fixed));
}

}  // namespace detail

size_t Recording::size() const noexcept { return state_->steps.size(); }

Parameter Recording::parameter(std::string_view name) const {
  return state_->parameters.handle(state_->parameters.index_of(name));
}

std::vector<Parameter> Recording::parameters() const {
  std::vector<Parameter> all;
  for (uint32_t index = 0; index < state_->parameters.size(); ++index) all.push_back(state_->parameters.handle(index));
  return all;
}

}  // namespace aqlet
