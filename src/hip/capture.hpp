// What aqlet does about HIP's graph capture. Call all of these inside on_stream(). Thread-safe.
#pragma once

#include <optional>
#include <span>

#include "api.hpp"
#include "aqlet/module.hpp"

namespace aqlet::hip {

// For the null stream, whether a stream that it would wait for is being captured.
bool is_capturing(StreamHandle stream);

// For a launch that is about to be captured: makes the graph keep the kernel, and the buffers that `kernargs` point to.
// Throws `unsupported` if this HIP would leave the launch out of the graph.
void keep_with_graph(StreamHandle stream, const Kernel& kernel, std::span<const std::byte> kernargs);
// The kernel of ours that a graph keeps for this hipFunction_t, if any.
std::optional<Kernel> captured_kernel(const void* function);

// A guard holds a stream in capture, which is the only way to learn whether anybody gives it work or waits for it.
bool can_guard(StreamHandle stream);
void begin_guard(StreamHandle stream);
// False if HIP was given work on the stream meanwhile, which is then lost, or has refused a call because of the guard.
bool end_guard(StreamHandle stream);

}  // namespace aqlet::hip
