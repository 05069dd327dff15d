#include "kfd/report.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "kfd/finding_record.hpp"
#include "kfd/program_code.hpp"
#include "kfd/settings.hpp"
#include "kfd/supervisor.hpp"
#include "support/error.hpp"
#include "virtual_device/settings.hpp"
#include "virtual_device/tally.hpp"

namespace aqlet::kfd {
namespace {

using Json = nlohmann::ordered_json;

// One write, so that lines from several processes do not mix.
bool write_line(int descriptor, const std::string& line) {
  return write(descriptor, line.data(), line.size()) == static_cast<ssize_t>(line.size());
}

// No descriptor stays open, so the program's own are as it expects.
bool append(const char* file, const std::string& line) {
  const int descriptor = open((settings().folder / file).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return false;
  const bool written = write_line(descriptor, line);
  return close(descriptor) == 0 && written;
}

// A line may follow one that a full disk has cut short.
void send(const Json& record) {
  append(virtual_device::kFindingsFile, "\n" + record.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n");
}

bool is_new(uint64_t identity) {
  static std::mutex mutex;
  static auto* const seen = new std::set<uint64_t>;
  const std::lock_guard lock(mutex);
  return seen->insert(identity).second;
}

void warn_once(const Error& error) {
  if (is_new(identity_of(error, {}))) write_line(STDERR_FILENO, fmt::format("aqlet: warning: {}\n", error.what()));
}

virtual_device::Tally* map_tally() {
  const int descriptor = open((settings().folder / virtual_device::kTallyFile).c_str(), O_RDWR | O_CLOEXEC);
  void* const start = mmap(nullptr, sizeof(virtual_device::Tally), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (descriptor >= 0) close(descriptor);
  if (start != MAP_FAILED) return static_cast<virtual_device::Tally*>(start);
  throw make_error(Errc::no_such_device,
                   "cannot record findings in {folder}; run the program as the user of `aqlet exec`, and do not let it "
                   "outlive that command",
                   {{"folder", settings().folder.native()}});
}

virtual_device::Tally& tally() {
  static virtual_device::Tally* const mapped = map_tally();
  return *mapped;
}

std::string_view name_of_call(unsigned number) {
  static constexpr std::pair<unsigned, std::string_view> kNames[] = {
      {0x06, "GET_PROCESS_APERTURES"},
      {0x1b, "GET_QUEUE_WAVE_STATE"},
      {0x1e, "ALLOC_QUEUE_GWS"},
      {0x1f, "SMI_EVENTS"},
      {0x20, "SVM"},
      {0x22, "CRIU_OP"},
      {0x25, "RUNTIME_ENABLE"},
      {0x26, "DBG_TRAP"},
  };
  for (const auto& [known, name] : kNames)
    if (known == number) return name;
  return "unknown";
}

}  // namespace

void start_reporting() { tally(); }

void report_mismatches() {
  for (const Error& mismatch : settings().mismatches) (settings().has_no_code ? report_finding : warn_once)(mismatch);
}

void report_refused_module(const char* path) {
  // A pipe has been read already.
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return;
  for (const Error& mismatch : ProgramCode(path).mismatches(settings().target, "give --target, or "))
    warn_once(mismatch);
}

void report_finding(const Error& error) {
  ++std::atomic_ref(tally().findings);
  const std::vector<size_t> rules = rules_matching(error);
  const uint64_t identity = identity_of(error, rules);
  Json record = {{"identity", identity}, {"count", error.number("count").value_or(1)}};
  // So that no thread's repeat overtakes the first of its kind.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!is_new(identity)) return send(record);
  const std::string text = text_of(error);
  record.update({{"code", error.code()},
                 {"entry", entry_of(error)},
                 {"text", text},
                 {"rules", rules},
                 {"program", program_invocation_short_name},
                 {"shown", virtual_device::standard_error() == settings().terminal}});
  send(record);
  if (rules.empty()) write_line(STDERR_FILENO, text);
}

void report_dispatch() {
  ++std::atomic_ref(tally().dispatches);
  static std::once_flag once;
  std::call_once(once, [] { send({{"target", settings().target.id()}}); });
}

void print_error(const Error& error) {
  write_line(STDERR_FILENO, fmt::format("error[{}]: {}\n", to_string(error.code()), error.what()));
}

void report_unsupported_call(unsigned number) {
  // The program gets an error and may cope with it, so this is no finding.
  warn_once(make_error(Errc::unsupported, "the virtual GPU does not implement the driver call {call} ({number:x})",
                       {{"call", name_of_call(number)}, {"number", number}}));
}

void report_packet(unsigned gpu, uint64_t queue, const sim::PacketRecord& record) {
  const auto packet = std::bit_cast<abi::DispatchPacket>(record.packet);
  Json event = {{"name", "barrier"},
                {"cat", "barrier"},
                {"ph", "i"},
                {"ts", static_cast<double>(record.start_time) / 1000},
                {"pid", getpid()},
                {"tid", queue + 1},
                {"args", {{"gpu", gpu}, {"index", record.index}, {"header", packet.header}}}};
  if (abi::type_of(packet.header) == abi::PacketType::dispatch) {
    event["name"] = record.kernel.empty() ? "built-in kernel of ROCr" : printable(record.kernel);
    event["cat"] = "kernel";
    event["ph"] = "X";
    event["dur"] = static_cast<double>(record.end_time - record.start_time) / 1000;
    event["args"].update({{"setup", packet.setup},
                          {"grid", packet.grid},
                          {"workgroup", packet.workgroup},
                          {"group_segment_size", packet.group_segment_size},
                          {"private_segment_size", packet.private_segment_size},
                          {"kernarg_address", packet.kernarg_address},
                          {"kernarg", fmt::format("{:02x}", fmt::join(record.kernarg, ""))}});
  }
  if (!append(virtual_device::kTraceFile, event.dump() + "\n"))
    report_finding(make_error(Errc::io_error, "cannot add to the trace in {folder}; free some space there",
                              {{"folder", settings().folder.native()}}));
}

}  // namespace aqlet::kfd
