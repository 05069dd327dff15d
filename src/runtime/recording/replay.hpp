// One submit of a recording: its settings, checked, before anything is written to a queue.
#pragma once

#include <span>
#include <vector>

#include "runtime/recording/recording.hpp"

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
  // These write the images of the steps [first, end) to `block`, apart from the queue's values. `notes` say what the
  // last patches left there, unless the images are new. The second returns whether it has changed anything.
  void copy_images(size_t first, size_t end, std::byte* block) const;
  bool patch_images(size_t first, size_t end, std::byte* block, std::span<uint64_t> notes, bool are_new) const;
  const PacketForm* forms() const { return scratch_->forms.data(); }

  const RecordingState& recording;

 private:
  std::unique_ptr<ReplayScratch> scratch_;
};

}  // namespace aqlet::detail
