#include "runtime/health.hpp"

#include <algorithm>
#include <utility>

#include "abi/error_codes.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

// A loop that launches one faulty kernel a million times needs neither a million reports nor their memory.
constexpr size_t kMostFindings = 1000;

std::string_view cause_of(abi::QueueStatus status) {
  switch (status) {
    case abi::QueueStatus::bad_dimensions: return "a packet had invalid dimensions";
    case abi::QueueStatus::bad_lds_size: return "a packet asked for more LDS than the device has";
    case abi::QueueStatus::bad_code: return "a packet named no valid kernel";
    case abi::QueueStatus::bad_packet: return "a packet was malformed";
    case abi::QueueStatus::bad_group_size: return "a packet's work-group was too large";
    case abi::QueueStatus::too_many_registers: return "a work-group needs more registers than a compute unit has";
    case abi::QueueStatus::aperture_violation: return "a kernel used an address that is in no address space";
    case abi::QueueStatus::illegal_instruction: return "a kernel ran an illegal instruction";
    case abi::QueueStatus::trap: return "a kernel trapped, as abort() and a failed assert do";
  }
  return "of an unknown error";
}

}  // namespace

void Health::fail(const Error& error) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = error;
  failed_.store(true, std::memory_order_release);
  if (on_failure_) std::exchange(on_failure_, {})();
}

void Health::on_failure(std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  on_failure_ = std::move(action);
}

void Health::add_finding(const Error& finding) {
  const std::lock_guard lock(mutex_);
  const auto repeats = [&](const Error& earlier) { return abi::same_finding(earlier, finding); };
  if (findings_.size() < kMostFindings && std::none_of(findings_.begin(), findings_.end(), repeats))
    findings_.push_back(finding);
}

std::optional<Error> Health::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

bool Health::has_findings() const {
  const std::lock_guard lock(mutex_);
  return !findings_.empty();
}

std::vector<Error> Health::take_findings() {
  const std::lock_guard lock(mutex_);
  named_ = 0;
  return std::exchange(findings_, {});
}

Error queue_status_error(abi::QueueStatus status) {
  return make_error(status == abi::QueueStatus::trap ? Errc::trap : Errc::queue_error,
                    "the device stopped the queue because {cause}",
                    {{"cause", cause_of(status)}, {"status", static_cast<uint32_t>(status)}});
}

Error memory_fault_error(uint64_t address) {
  return make_error(Errc::memory_fault,
                    "a kernel accessed address {address} ({address:x}), which the GPU has no access to; check the "
                    "pointers and sizes that it was given, or run it on a sim: device to see the instruction",
                    {{"address", address}});
}

}  // namespace aqlet::runtime
