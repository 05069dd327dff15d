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

void Health::fail_locked(const Error& error) {
  if (failure_) return;
  failure_ = {error};
  has_news_ = true;
  failed_.store(true, std::memory_order_release);
  if (on_failure_) std::exchange(on_failure_, {})(error);
}

void Health::fail(const Error& error) {
  const std::lock_guard lock(mutex_);
  fail_locked(error);
}

void Health::end() {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  fail_locked(make_error(Errc::queue_error, "the queue was stopped, and its work abandoned; create a new one"));
  failure_->heard = failure_acknowledged_ = true;
}

void Health::abort() {
  end();
  const std::lock_guard lock(mutex_);
  failure_->heard = failure_acknowledged_ = true;
  findings_.clear();
}

void Health::on_failure(std::function<void(const Error&)> action) {
  const std::lock_guard lock(mutex_);
  on_failure_ = std::move(action);
}

void Health::add_finding(const Error& finding) {
  const std::lock_guard lock(mutex_);
  const auto repeats = [&](const Entry& earlier) { return abi::same_finding(earlier.error, finding); };
  if (findings_.size() == kMostFindings || std::any_of(findings_.begin(), findings_.end(), repeats)) return;
  findings_.push_back({finding});
  has_news_ = true;
}

std::optional<Error> Health::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_ ? std::optional(failure_->error) : std::nullopt;
}

std::vector<Error> Health::errors_for(Asker asker) {
  const std::lock_guard lock(mutex_);
  std::vector<Error> errors;
  // Nobody is left to acknowledge these, so they go through take_unheard().
  if (!has_owner_) return errors;
  const auto tell = [&](Entry& entry) {
    errors.push_back(entry.error);
    entry.heard = true;
  };
  if (failure_ && (asker == Asker::owner || (asker == Asker::bystander && !failure_acknowledged_))) tell(*failure_);
  std::for_each(findings_.begin(), findings_.end(), tell);
  if (asker == Asker::owner) {
    failure_acknowledged_ = failure_.has_value();
    findings_.clear();
  }
  return errors;
}

void Health::lose_owner() {
  const std::lock_guard lock(mutex_);
  has_owner_ = false;
  std::erase_if(findings_, [](const Entry& entry) { return entry.heard; });
}

bool Health::has_unheard() const {
  const std::lock_guard lock(mutex_);
  return (failure_ && !failure_->heard) || !findings_.empty();
}

std::vector<Error> Health::take_unheard() {
  const std::lock_guard lock(mutex_);
  std::vector<Error> errors;
  if (failure_ && !std::exchange(failure_->heard, true)) errors.push_back(failure_->error);
  for (const Entry& entry : std::exchange(findings_, {})) errors.push_back(entry.error);
  return errors;
}

void Health::set_busy_test(std::function<bool()> test) {
  const std::lock_guard lock(mutex_);
  busy_test_ = std::move(test);
}

bool Health::is_busy() const {
  std::unique_lock lock(mutex_);
  const std::function<bool()> test = busy_test_;
  lock.unlock();
  return test && test();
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

Error reset_error(std::string_view cause) {
  return make_error(Errc::queue_error,
                    "the driver has reset the GPU because of {cause}, and its memory is lost; start the program again, "
                    "and see dmesg for the reason",
                    {{"cause", cause}});
}

}  // namespace aqlet::runtime
