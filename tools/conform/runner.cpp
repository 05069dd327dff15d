#include "conform/runner.hpp"

#include <link.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>
#include <system_error>

#include "aqlet/hip.hpp"
#include "common/json.hpp"
#include "common/numbers.hpp"
#include "common/signals.hpp"
#include "conform/trial.hpp"
#include "support/error.hpp"
#include "support/link_map.hpp"
#include "testing/testing.hpp"

namespace aqlet::conform {
namespace {

using cli::Json;
using Send = std::function<void(const Json&)>;

// A forked child that sends lines of JSON. Destroying this kills it.
class Worker {
 public:
  explicit Worker(const std::function<void(const Send&)>& work) {
    int ends[2];
    std::fflush(nullptr);
    if (pipe(ends) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    child_ = fork();
    if (child_ == 0) serve(ends[1], work);
    const int failure = errno;
    close(ends[1]);
    pipe_ = ends[0];
    if (child_ < 0) throw std::system_error(failure, std::generic_category(), "cannot start a process");
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    stop();
    close(pipe_);
  }

  // The next message, or a string that says why there is none.
  Json receive(std::chrono::nanoseconds timeout) {
    const auto milliseconds =
        std::min<int64_t>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count(), INT32_MAX);
    while (received_.find('\n') == std::string::npos) {
      cli::HeldSignals::check();
      pollfd waiting{pipe_, POLLIN, 0};
      const int ready = poll(&waiting, 1, static_cast<int>(milliseconds));
      if (ready == 0) return fmt::format("it did not finish within {} ms", milliseconds);
      if (ready < 0 && errno == EINTR) continue;
      char block[4096];
      const ssize_t count = read(pipe_, block, sizeof block);
      if (count > 0) {
        received_.append(block, count);
        continue;
      }
      const int status = stop();
      return WIFSIGNALED(status) ? fmt::format("the process died: {}", strsignal(WTERMSIG(status)))
                                 : fmt::format("the process ended with status {}", WEXITSTATUS(status));
    }
    const size_t end = received_.find('\n');
    Json message = Json::parse(received_.substr(0, end));
    received_.erase(0, end + 1);
    return message;
  }

 private:
  [[noreturn]] static void serve(int pipe, const std::function<void(const Send&)>& work) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    work([pipe](const Json& message) {
      if (dprintf(pipe, "%s\n", cli::to_text(message).c_str()) < 0) _exit(1);
    });
    _exit(0);
  }

  int stop() {
    int status = 0;
    if (child_ > 0 && kill(child_, SIGKILL) == 0)
      while (waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
    child_ = 0;
    return status;
  }

  pid_t child_ = 0;
  int pipe_ = -1;
  std::string received_;
};

Device open_device(const RunSettings& settings) {
  if (settings.via_hip && settings.device.starts_with("gpu:") && settings.fault.empty())
    return hip::device(
        static_cast<int>(std::min<uint64_t>(cli::parse_count(settings.device.substr(4), "--device"), INT32_MAX)));
  return testing::open_with_fault(settings.device, {.drain_timeout = {}}, settings.fault);
}

std::vector<std::string> gpu_libraries() {
  std::set<std::string> found;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        const std::filesystem::path path = file_holding(library->dlpi_phdr);
        for (const char* prefix : {"libaqlet", "libhsa", "libamd", "libdrm"})
          if (path.filename().native().starts_with(prefix)) static_cast<std::set<std::string>*>(data)->insert(path);
        return 0;
      },
      &found);
  return {found.begin(), found.end()};
}

Json to_json(const Failure& failure) { return {Status::fail, failure.message, failure.expected, failure.actual}; }

// A failed case may have left the device in any state, so the process then ends without touching it again.
void run_case(Bench& bench, const Case& current, const RunSettings& settings, const Send& send) {
  const auto fail = [&](const Failure& failure) {
    send(to_json(failure));
    _exit(0);
  };
  std::optional<Trial> trial;
  try {
    if (current.hazardous && !settings.hazardous && !bench.device.info().simulated)
      throw Skip{"it could hang a real GPU; --hazardous runs it"};
    current.run(trial.emplace(bench, current, settings.seed));
    send({Status::pass, "", "", ""});
  } catch (const Skip& skip) {
    send({Status::skip, skip.reason, "", ""});
  } catch (const Failure& failure) {
    fail(failure);
  } catch (const Error& error) {
    fail({"an error ended the case", "no error", fmt::format("error[{}]: {}", to_string(error.code()), error.what())});
  }
}

}  // namespace

DeviceRecord probe_device(const RunSettings& settings) {
  Worker worker([&](const Send& send) {
    try {
      const Device device = open_device(settings);
      const DeviceInfo& info = device.info();
      send({{"name", info.name},
            {"product", info.product},
            {"target", info.target.id()},
            {"simulated", info.simulated},
            {"runtime", info.runtime_version},
            {"libraries", gpu_libraries()}});
    } catch (const Error& error) {
      send({{"code", error.code()}, {"message", error.what()}});
    }
  });
  const Json answer = worker.receive(std::chrono::minutes(2));
  if (answer.is_string())
    throw make_error(Errc::no_such_device, "{device} could not be opened: {cause}",
                     {{"device", settings.device}, {"cause", answer.get<std::string>()}});
  if (answer.contains("code")) throw Error(answer["code"], answer["message"]);
  DeviceRecord record{{}, answer["libraries"]};
  record.info.name = answer["name"];
  record.info.product = answer["product"];
  record.info.target = Target::parse(answer["target"].get<std::string>());
  record.info.simulated = answer["simulated"];
  record.info.runtime_version = answer["runtime"];
  return record;
}

void run_cases(std::span<const Case* const> cases, const RunSettings& settings, const KernelSource& kernels,
               const std::function<void(Result)>& finished) {
  std::optional<Worker> worker;
  for (size_t next = 0; next < cases.size(); ++next) {
    if (!worker)
      worker.emplace([&](const Send& send) {
        Bench bench{open_device(settings), settings.via_hip, kernels,
                    [&](const Failure& failure) { send({{"if_it_dies", to_json(failure)}}); }};
        for (const Case* current : cases.subspan(next)) run_case(bench, *current, settings, send);
      });
    Json answer = worker->receive(settings.case_timeout), if_it_dies;
    for (; answer.is_object(); answer = worker->receive(settings.case_timeout)) if_it_dies = answer["if_it_dies"];
    if (answer.is_string())
      answer = if_it_dies.is_null() ? to_json({"the case gave no result", "a result", answer}) : if_it_dies;
    Result result{cases[next], answer[0], answer[1], answer[2], answer[3]};
    if (result.status == Status::fail) worker.reset();
    finished(std::move(result));
  }
}

}  // namespace aqlet::conform
