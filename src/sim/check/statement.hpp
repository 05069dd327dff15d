// The message and the fields of a finding, as they are put together, with the phrases for launches, places and buffers.
// It belongs to one thread. A phrase puts its `prefix` before the name of each of its fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "aqlet/error.hpp"
#include "sim/check/launch_record.hpp"

namespace aqlet::sim {

class Statement {
 public:
  // Extends the pattern for make_error. Names from the code object must enter it only as fields.
  void say(std::string_view more, const std::vector<Field>& facts = {});
  // "(1, 0, 0)", with the fields NAME_x, NAME_y and NAME_z.
  void say_triple(const std::string& name, const Triple& triple);
  // "kernel 'scale'", with the fields `kernel` and `demangled`.
  void say_kernel(const std::string& prefix, const LaunchRecord& launch);
  // "launch 3 of queue 0, with (4, 1, 1) groups of (256, 1, 1) and the arguments (0x7f0000001000, 2.5)".
  void say_launch(const std::string& prefix, const LaunchRecord& launch);
  // "scale.hip:6 `ds_write_b32 v1, v4` (offset 10332)", for an instruction of the launch's own code object.
  void say_where(const std::string& prefix, const LaunchRecord& launch, uint64_t pc);
  // " writes bytes 4-7 of a buffer of 64 bytes at 0x7f0000001000", for these addresses. `buffer` may be empty.
  void say_global_bytes(MemoryOp::Action action, uint64_t first, uint64_t last, const BufferInfo& buffer);
  // "; the buffer was allocated at main.cpp:12", and where it was freed. Nothing if that is not known.
  void say_history(const BufferInfo& buffer);
  // `lead` and "at main.cpp:12" or "in 'main'", with the fields `file`, `line` and `function`. False if neither is
  // known.
  bool say_host_place(std::string_view lead, const std::string& prefix, const Frames& frames);
  // Adds no words: the field `frames`, and frame_N_function, frame_N_file and frame_N_line where they are known.
  void add_frames(const std::string& prefix, const Frames& frames);

  // The number in a field that has been said.
  std::optional<uint64_t> number(std::string_view field) const;
  Error finish(Errc code);

 protected:
  // " writes LDS bytes 4-7", with " to " after a first byte that is negative.
  void say_range(MemoryOp::Action action, std::string_view space, std::string_view label, int64_t first, uint64_t size,
                 uint64_t available);

  struct Place {
    // In the code object's own address space.
    uint64_t offset = 0;
    std::string instruction = "?";
    // The function that holds the instruction; empty if it is not known.
    std::string function = {};
    Frames frames = {};
  };
  // `image` may be null.
  static Place place_of(const CodeImage* image, uint64_t pc);
  void say_place(const std::string& prefix, const LaunchRecord& launch, const Place& place);

 private:
  std::string pattern_;
  std::vector<Field> fields_;
};

// "reads", "writes" or "updates".
std::string_view verb_of(MemoryOp::Action action);

}  // namespace aqlet::sim
