#include "sim/check/host_stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "support/bits.hpp"
#include "support/link_map.hpp"

namespace aqlet::sim {
namespace {

constexpr int kMostCalls = 32;

bool is_users(const std::filesystem::path& file) {
  constexpr std::string_view kNames[] = {"libaqlet", "_aqlet", "libamdhip64", "libhsa-runtime", "libc.so", "python"};
  const std::string name = file.filename();
  return name != "aqlet" && std::ranges::none_of(kNames, [&](auto start) { return name.starts_with(start); }) &&
         !is_system_library(file);
}

// A program or a library. A faulty kernel may be launched thousands of times, so the answers are kept.
class HostFile {
 public:
  explicit HostFile(const std::filesystem::path& path) {
    auto bytes = llvm::MemoryBuffer::getFile(path.native(), false, false);
    if (bytes) lines_.emplace((bytes_ = std::move(*bytes))->getBuffer());
  }

  const Frames& frames_at(uint64_t address) {
    const auto [entry, is_new] = known_.try_emplace(address);
    if (is_new && lines_) entry->second = lines_->frames_at(address);
    return entry->second;
  }

 private:
  std::unique_ptr<llvm::MemoryBuffer> bytes_;
  std::optional<SourceLines> lines_;
  std::map<uint64_t, Frames> known_;
};

Frames frames_of_call(void* return_address) {
  static std::mutex mutex;
  // Never destroyed: leaks are reported during exit.
  static auto* const files = new std::map<std::filesystem::path, HostFile>;
  Dl_info info;
  link_map* library = nullptr;
  if (!dladdr1(return_address, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP)) return {};
  const std::filesystem::path path = path_of(*library);
  if (!is_users(path)) return {};
  const std::lock_guard lock(mutex);
  return files->try_emplace(path, path).first->second.frames_at(address_of(return_address) - 1 - library->l_addr);
}

}  // namespace

HostStack::HostStack() {
  void* returns[kMostCalls];
  returns_.assign(returns, returns + backtrace(returns, kMostCalls));
}

Frames HostStack::frames() const {
  Frames frames;
  for (void* const return_address : returns_)
    for (Frame& frame : frames_of_call(return_address))
      // The allocating templates of aqlet's headers are compiled into the program.
      if (frame.function != "_start" && !frame.function.starts_with("aqlet::Device::"))
        frames.push_back(std::move(frame));
  // So are those of HIP's.
  if (const Frame* const own = headline_of(frames))
    frames.erase(frames.begin(), frames.begin() + (own - frames.data()));
  return frames;
}

}  // namespace aqlet::sim
