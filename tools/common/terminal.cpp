#include "common/terminal.hpp"

#include <fmt/format.h>

#include <csignal>

#include "abi/error_codes.hpp"
#include "support/error.hpp"

namespace aqlet::cli {

std::string display_name(std::string_view name) { return printable(demangle(name)); }

std::string display_device(const DeviceInfo& device) {
  const std::string target =
      device.name.starts_with("sim:") ? "" : ", " + device.target.id() + ", " + device.runtime_version;
  return printable(
      fmt::format("{} ({}{}{})", device.name, device.product, target, device.simulated ? ", simulated" : ""));
}

void notice(std::string_view line) {
  struct sigaction ignore{}, previous{};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &ignore, &previous);
  std::fputs(fmt::format("{}\n", line).c_str(), stderr);
  sigaction(SIGPIPE, &previous, nullptr);
}

int report(const Error& error) {
  std::fflush(stdout);
  notice(fmt::format("error[{}]: {}", to_string(error.code()), error.what()));
  for (const Error& other : error.others()) report(other);
  return abi::exit_status(error.code());
}

}  // namespace aqlet::cli
