#include "conform/runner.hpp"

#include <unistd.h>

#include <condition_variable>
#include <thread>

#include "conform/trial.hpp"
#include "conform/worker.hpp"

namespace aqlet::conform {
namespace {

using namespace std::chrono_literals;
using cli::Json;
using Send = Worker::Send;

// How long the parent waits for the watchdog's account of a hang.
constexpr auto kGrace = 3s;
constexpr auto kSlow = 500ms;

// A case that has failed or hung may have left the device in any state, so the process ends without touching it again.
[[noreturn]] void end_with(const Send& send, Json failure) {
  failure["status"] = Status::fail;
  send(failure);
  _exit(0);
}

// Only the process that has the queue can read its indices, and its own thread may be stuck anywhere.
std::jthread start_watchdog(const Journal& journal, const RunSettings& settings, const Send& send) {
  return std::jthread([&, limit = Countdown(settings.case_timeout)](const std::stop_token& stop) mutable {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any woken;
    while (const auto deadline = limit.next())
      if (woken.wait_until(lock, stop, *deadline, [&] { return stop.stop_requested(); })) return;
    end_with(send, journal.describe_hang(settings.case_timeout, settings.with_evidence));
  });
}

// Returns the reason for a skip.
std::optional<std::string> run_once(Bench& bench, const Case& current, const RunSettings& settings, const Send& send) {
  if (current.hazardous && !settings.hazardous && !bench.device.info().simulated)
    return "it could hang a real GPU; --hazardous runs it";
  Journal journal([&](const Journal& now) { send({{"if_it_dies", now.describe_death(settings.with_evidence)}}); });
  bench.announce = [&](const Failure& failure) { send({{"if_it_aborts", journal.describe(failure, false)}}); };
  const auto fail = [&](const Failure& failure) { end_with(send, journal.describe(failure, settings.with_evidence)); };
  const std::jthread watchdog = start_watchdog(journal, settings, send);

  std::optional<std::string> skipped;
  std::optional<Trial> trial;
  try {
    current.run(trial.emplace(bench, journal, current, settings.seed));
    if (current.tests == Tests::kernels && !trial->has_proof())
      throw Failure{.message = "the case read nothing that a kernel wrote", .cause = "a fault in the suite"};
  } catch (const Skip& skip) {
    skipped = skip.reason;
  } catch (const Failure& failure) {
    fail(failure);
  } catch (const Error& error) {
    fail({.message = "an error ended the case",
          .cause = fmt::format("what gives error[{}]", to_string(error.code())),
          .expected = "no error",
          .actual = fmt::format("error[{}]: {}", to_string(error.code()), error.what())});
  }
  journal.enter("closing its queues");
  trial.reset();
  journal.take_queues();
  return skipped;
}

void serve(std::span<const Case* const> cases, const RunSettings& settings, const KernelSource& kernels,
           bool runs_kernels, const Send& send) try {
  Bench bench{open_device(settings), settings.via_hip, kernels, runs_kernels};
  for (const Case* current : cases) {
    std::optional<std::string> skipped;
    for (uint64_t round = 1; round <= settings.repeat && !skipped; ++round) {
      send({{"round", round}});
      skipped = run_once(bench, *current, settings, send);
    }
    send({{"status", skipped ? Status::skip : Status::pass}, {"message", skipped.value_or("")}});
  }
} catch (const Error& error) {
  end_with(send, {{"message", "the device could not be opened"},
                  {"expected", "no error"},
                  {"actual", error.what()},
                  {"cause", "the device is lost"},
                  {"hung", true}});
}

// Follows one case to its result, or to the end of its process.
Result await_result(Worker& worker, const Case& current, const RunSettings& settings, const Listener& listener) {
  Json if_it_dies = {{"message", "the case gave no result while opening the device"}, {"expected", "a result"}};
  Json if_it_aborts, answer;
  uint64_t round = 1;
  std::chrono::nanoseconds limit = settings.patience();
  Countdown left(limit);
  Countdown until_slow(kSlow);
  bool is_slow = false;
  while (!answer.contains("status")) {
    if (!is_slow && !until_slow.next()) {
      is_slow = true;
      listener.slow();
    }
    const auto deadline = left.next();
    answer = deadline ? worker.receive(*deadline) : Json();
    if (deadline && answer.is_null()) continue;
    if (!answer.is_object()) {
      const bool hung = answer.is_null();
      if_it_dies.update({{"actual", hung ? out_of_time(limit) : answer.get<std::string>()},
                         {"cause", hung ? "the whole process hangs" : answer.get<std::string>()},
                         {"hung", hung}});
      if (!if_it_aborts.is_null()) if_it_dies.update(if_it_aborts);
      answer = if_it_dies;
      answer["status"] = Status::fail;
    } else if (answer.contains("round")) {
      round = answer["round"];
      limit = settings.case_timeout;
      left = Countdown(std::min<std::chrono::nanoseconds>(limit, std::chrono::years(1)) + kGrace);
    } else if (answer.contains("if_it_dies")) {
      if_it_dies = answer["if_it_dies"];
    } else if (answer.contains("if_it_aborts")) {
      if_it_aborts = answer["if_it_aborts"];
    }
  }

  const auto text = [&](const char* key) { return answer.value(key, std::string()); };
  Result result{&current,
                answer["status"],
                text("message"),
                text("expected"),
                text("actual"),
                text("cause"),
                text("hint"),
                answer.value("where", Json::object()),
                answer.value("evidence", Json::object()),
                answer.value("hung", false),
                round};
  if (result.status == Status::fail && result.cause.empty()) result.cause = current.rule.cause;
  return result;
}

}  // namespace

void run_cases(std::span<const Case* const> cases, const RunSettings& settings, const KernelSource& kernels,
               bool runs_kernels, const Listener& listener) {
  std::optional<Worker> worker;
  for (size_t next = 0; next < cases.size(); ++next) {
    if (!worker)
      worker.emplace([&](const Send& send) { serve(cases.subspan(next), settings, kernels, runs_kernels, send); });
    Result result = await_result(*worker, *cases[next], settings, listener);
    if (result.status == Status::fail) worker.reset();
    if (!listener.finished(std::move(result))) return;
  }
}

std::vector<Result> climb_ladder(RunSettings settings, const KernelSource& kernels) {
  settings.case_timeout = std::max<std::chrono::nanoseconds>(settings.case_timeout / 3, 2s);
  settings.repeat = 1;
  std::vector<const Case*> rungs;
  for (const Case& rung : ladder(settings.via_hip)) rungs.push_back(&rung);
  std::vector<Result> results;
  const Listener listener{
      [&](Result result) { return results.emplace_back(std::move(result)).status != Status::fail; }};
  // HIP hides its queues, so the first rungs use one of ours, whose indices can be read.
  settings.via_hip = false;
  run_cases(std::span(rungs).first(kRungsWithoutHip), settings, kernels, false, listener);
  settings.via_hip = true;
  if (results.back().status != Status::fail)
    run_cases(std::span(rungs).subspan(kRungsWithoutHip), settings, kernels, false, listener);
  return results;
}

std::string describe_failure(const Result& result) {
  if (result.status == Status::pass) return "it passed, and is listed as an expected failure";
  std::string message =
      result.round == 1 ? result.message : fmt::format("in round {}, {}", result.round, result.message);
  if (result.expected.empty()) return message;
  return fmt::format("{}: expected {}, actual {}", message, result.expected, result.actual);
}

}  // namespace aqlet::conform
