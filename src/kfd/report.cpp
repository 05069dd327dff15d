#include "kfd/report.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <nlohmann/json.hpp>

#include "abi/error_codes.hpp"
#include "kfd/settings.hpp"
#include "support/error.hpp"
#include "virtual_device/names.hpp"

namespace aqlet::kfd {
namespace {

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

bool is_new(const Error& error) {
  static std::mutex mutex;
  static auto* const seen = new std::vector<Error>;
  const std::lock_guard lock(mutex);
  if (std::any_of(seen->begin(), seen->end(), [&](const Error& other) { return abi::same_finding(error, other); }))
    return false;
  seen->push_back(error);
  return true;
}

std::string_view name_of_call(unsigned number) {
  static constexpr std::pair<unsigned, std::string_view> kNames[] = {{0x06, "GET_PROCESS_APERTURES"},
                                                                     {0x1b, "GET_QUEUE_WAVE_STATE"},
                                                                     {0x1c, "GET_DMABUF_INFO"},
                                                                     {0x1d, "IMPORT_DMABUF"},
                                                                     {0x1e, "ALLOC_QUEUE_GWS"},
                                                                     {0x1f, "SMI_EVENTS"},
                                                                     {0x20, "SVM"},
                                                                     {0x22, "CRIU_OP"},
                                                                     {0x24, "EXPORT_DMABUF"},
                                                                     {0x25, "RUNTIME_ENABLE"},
                                                                     {0x26, "DBG_TRAP"},
                                                                     {0x80, "IPC_IMPORT_HANDLE"},
                                                                     {0x81, "IPC_EXPORT_HANDLE"}};
  for (const auto& [known, name] : kNames)
    if (known == number) return name;
  return "unknown";
}

}  // namespace

void report_finding(const Error& error) {
  if (!is_new(error)) return;
  append(virtual_device::kFindingsFile, fmt::format("{}\n", static_cast<int>(error.code())));
  print_error(error);
}

void print_error(const Error& error) {
  write_line(STDERR_FILENO, fmt::format("error[{}]: {}\n", to_string(error.code()), error.what()));
}

void report_unsupported_call(unsigned number) {
  const Error call =
      make_error(Errc::unsupported, "the virtual GPU does not implement the driver call {call} ({number:x})",
                 {{"call", name_of_call(number)}, {"number", number}});
  // The program gets an error and may cope with it, so this is no finding.
  if (is_new(call)) write_line(STDERR_FILENO, fmt::format("aqlet: warning: {}\n", call.what()));
}

void report_packet(unsigned gpu, uint64_t queue, const sim::PacketRecord& record) {
  const auto packet = std::bit_cast<abi::DispatchPacket>(record.packet);
  nlohmann::ordered_json event = {{"name", "barrier"},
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
