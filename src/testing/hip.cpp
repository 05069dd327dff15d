#include "../hip/launch.hpp"
#include "support/access.hpp"
#include "testing/testing.hpp"

namespace aqlet::testing {

void launch_unchecked_on_hip(const Device& device, const Kernel& kernel, const Launch& launch,
                             std::span<const Arg> args) {
  const uint64_t block[] = {launch.block.x, launch.block.y, launch.block.z};
  const uint64_t items[] = {launch.items.x + launch.groups.x * block[0], launch.items.y + launch.groups.y * block[1],
                            launch.items.z + launch.groups.z * block[2]};
  plan::Shape shape{};
  shape.block = plan::pack_block(block[0], block[1], block[2]);
  shape.dynamic_lds = static_cast<uint32_t>(launch.lds.bytes);
  for (unsigned axis = 0; axis < 3; ++axis) {
    shape.items[axis] = static_cast<uint32_t>(items[axis]);
    shape.full_groups[axis] = static_cast<uint32_t>(items[axis] / block[axis]);
    shape.remainder |= items[axis] % block[axis];
  }
  const detail::KernelState& state = *detail::Access::state(kernel);
  hip::refuse_obstacle(state, hip::obstacle_to_testing(state, launch, shape));
  std::vector<void*> values;
  for (const Arg& arg : args) values.push_back(const_cast<void*>(arg.data()));
  hip::on_stream(hip::Driver::of(device).ordinal(), nullptr,
                 [&] { hip::launch_through_hip(nullptr, state, shape, values.data()); });
}

LibraryInfo hip_library() { return {hip::api().path, hip::api().version}; }

}  // namespace aqlet::testing
