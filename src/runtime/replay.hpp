// One submit of a recording: its settings, checked, before anything is written to a queue.
#pragma once

#include <span>
#include <vector>

#include "runtime/recording.hpp"

namespace aqlet::detail {

// It belongs to one thread, and borrows the recording and the settings.
class Replay {
 public:
  // Throws what a launch with these values would throw.
  Replay(const RecordingState& recorded, std::span<const Setting> settings);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  // Where the images of the steps from `first` start, such that each keeps its alignment.
  uint64_t image_start(size_t first) const { return align_down(recording.starts[first].image, recording.image_align); }
  uint64_t image_bytes(size_t first, size_t end) const {
    const uint64_t last = recording.starts[end].image;
    return last == recording.starts[first].image ? 0 : align_up(last, recording.image_align) - image_start(first);
  }
  // Copies and patches the images of the steps [first, end) to `block`, apart from the queue's values.
  void write_images(size_t first, size_t end, std::byte* block) const;
  const plan::Shape& shape_of_special(size_t index) const { return scratch_->shapes[index]; }

  const RecordingState& recording;

 private:
  void apply(const Setting& setting);

  std::unique_ptr<ReplayScratch> scratch_;
};

}  // namespace aqlet::detail
