// A cache that an acquire fails to invalidate, for two of the planted faults. It takes part as a checker does, but
// unlike any checker it changes what a wave loads.
#include <map>
#include <mutex>

#include "sim/check/launch_record.hpp"
#include "sim/checkers/registry.hpp"
#include "sim/memory/view.hpp"

namespace aqlet::sim {
namespace {

// Each word belongs to one kernel on one queue, so that memory which is allocated again seldom finds old words.
class Cache {
 public:
  // What the kernel sees of the word that it has just loaded.
  uint32_t load(const Launch& launch, uint64_t address, uint32_t word) {
    const std::lock_guard lock(mutex_);
    const Word loaded{launch.record->queue, launch.packet.kernel_object, word};
    Word& cached = words_.try_emplace(address, loaded).first->second;
    if (cached.queue != loaded.queue || cached.kernel != loaded.kernel) cached = loaded;
    return cached.value;
  }
  void store(const Launch& launch, uint64_t address, uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const bool sees_others = launch.fault == Fault::narrowed_acquire_fence;
    for (auto word = words_.lower_bound(align_down(address, 4)); word != words_.end() && word->first < address + bytes;)
      word = sees_others || word->second.kernel == launch.packet.kernel_object ? words_.erase(word) : std::next(word);
  }

 private:
  struct Word {
    uint64_t queue, kernel;
    uint32_t value;
  };

  std::mutex mutex_;
  std::map<uint64_t, Word> words_;
};

// Only plain loads of one word are cached.
class CachedGroup final : public GroupChecker {
 public:
  explicit CachedGroup(Cache& cache) : cache_(cache) {}

  void accessing(Wave& wave, const Instruction& in, const Access& access) override {
    for (const unsigned lane : Lanes(access.lanes))
      if (in.memory.writes())
        cache_.store(reporter().launch(), access.address(lane), access.bytes);
      else
        note_load(in, access.address(lane), access.bytes, wave.v[in.dst.reg][lane]);
  }
  void loading_scalars(Wave& wave, const Instruction& in, uint64_t address, uint32_t bytes) override {
    note_load(in, address, bytes, wave.s[in.dst.reg]);
  }
  void accessed(Wave& /*wave*/) noexcept override {
    for (const auto& [address, word] : loads_) *word = cache_.load(reporter().launch(), address, *word);
    loads_.clear();
  }

 private:
  void note_load(const Instruction& in, uint64_t address, uint32_t bytes, uint32_t& destination) {
    if (bytes == 4 && !in.memory.coherent && !reporter().launch().is_own(address))
      loads_.emplace_back(address, &destination);
  }

  Cache& cache_;
  std::vector<std::pair<uint64_t, uint32_t*>> loads_;
};

class FaultyCaches final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    const bool is_planted =
        launch.fault == Fault::ignored_acquire_fence || launch.fault == Fault::narrowed_acquire_fence;
    if (!is_planted || launch.is_runtime) return {};
    return {Event::global_access, Event::scalar_load, Event::global_accessed};
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<CachedGroup>(cache_); }

 private:
  Cache cache_;
};

}  // namespace

std::unique_ptr<Checker> make_faulty_caches() { return std::make_unique<FaultyCaches>(); }

}  // namespace aqlet::sim
