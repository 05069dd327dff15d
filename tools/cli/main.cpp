// The aqlet command: its options and its help.
#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <functional>

#include "cli/commands.hpp"
#include "common/terminal.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

constexpr const char* kFileHelp = "A code object, an offload bundle, a HIP program or library, or Triton's NAME.json";
constexpr const char* kCheckHelp =
    "all (the default), none (as hardware), or checks such as bounds, lds-race and leak, with commas between";
constexpr const char* kDeviceHelp = "gpu:N or sim:TARGET (default: $AQLET_DEVICE, else gpu:0, else the software GPU)";
constexpr const char* kSpecHelp = R"(SPEC is one of:
  TYPE=VALUE     a scalar. TYPE is bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64
  TYPE[COUNT]    a buffer of zeros; add =VALUE, =iota, =random or =@PATH (raw bytes, or .npy)
  ptr=ADDRESS    a pointer
  bytes=HEX      a struct or vector, in memory order
  local=BYTES    an OpenCL __local block

Examples:
)";

// The chosen subcommand, once the command line has been parsed.
using Action = std::function<int()>;

template <class Options>
CLI::App* add_command(CLI::App& app, Action& action, const char* name, const char* summary, Options& options,
                      int (*function)(const Options&)) {
  return app.add_subcommand(name, summary)->callback([&action, &options, function] {
    action = [&options, function] { return function(options); };
  });
}

template <class Value>
CLI::Option* add(CLI::App* command, const char* name, const char* type, Value& value, const char* help) {
  return command->add_option(name, value, help)->type_name(type)->allow_extra_args(false);
}

void add_launch_options(CLI::App* command, LaunchOptions& options) {
  add(command, "FILE", "", options.file, kFileHelp)->required();
  add(command, "KERNEL", "", options.kernel, "Its name, mangled or demangled; NAME@N is the copy in bundle N")
      ->required();
  CLI::Option* groups = add(command, "--groups", "X[,Y[,Z]]", options.groups, "The grid in work-groups");
  add(command, "--items", "X[,Y[,Z]]", options.items, "The grid in work-items")->excludes(groups);
  add(command, "--block", "X[,Y[,Z]]", options.block, "Work-items per group, unless the kernel requires one shape");
  add(command, "--lds", "BYTES", options.lds, "Dynamic LDS (extern __shared__)");
  add(command, "--arg", "SPEC", options.args, "One for each of the kernel's arguments, in order");
  add(command, "--stack", "BYTES", options.stack, "Stack per work-item for recursion and indirect calls (default 16K)");
  add(command, "--global-offset", "X[,Y[,Z]]", options.global_offset, "OpenCL's global offset");
  add(command, "--dimensions", "N", options.dimensions, "What OpenCL's get_work_dim() returns (default 3)");
}

void add_inspect(CLI::App& app, Action& action, InspectOptions& options) {
  CLI::App* command =
      add_command(app, action, "inspect", "List the code objects and kernels of files", options, inspect);
  command->add_option("FILE", options.files, std::string(kFileHelp) + "; or several, or folders")
      ->type_name("")
      ->required();
  add(command, "--target", "T", options.target, "Only the code that this GPU would run");
  add(command, "--kernel", "NAME", options.kernel, "Show one kernel in full, or list those that a glob matches");
  command->add_flag("--all", options.all, "List every kernel, however many there are");
  command->add_flag("--unsupported", options.unsupported, "List the instructions that the simulated --target lacks");
  command->add_flag("--json", options.json, "Print JSON");
  add(command, "--save", "PATH", options.save, "Write the JSON there, as a baseline for `aqlet diff`");
  command->footer(R"(Examples:
  aqlet inspect librocblas.so
  aqlet inspect build/ libkernels.a --kernel '*gemm*'
  aqlet inspect app --kernel 'reduce<float>' --json
  aqlet inspect librocrand.so --target gfx90a --unsupported)");
}

void add_diff(CLI::App& app, Action& action, DiffOptions& options) {
  CLI::App* command =
      add_command(app, action, "diff", "Fail if kernels have regressed between two builds", options, show_differences);
  add(command, "OLD", "", options.before, "A file, a folder, or a baseline from `aqlet inspect --save`")->required();
  add(command, "NEW", "", options.after, "The same. Two conformance reports can be compared too")->required();
  add(command, "--threshold", "WHAT=N", options.thresholds, "How much worse it may get: N, N% or any; may be repeated");
  add(command, "--kernel", "GLOB", options.kernels, "Only the kernels that match; may be repeated");
  add(command, "--target", "T", options.target, "Only the code that this GPU can run");
  command->add_flag("--all", options.all, "Show every change, however many are harmless");
  CLI::Option* json = command->add_flag("--json", options.json, "Print JSON");
  command->add_flag("--markdown", options.markdown, "Print Markdown")->excludes(json);
  add(command, "--junit", "PATH", options.junit, "Write a JUnit report");
  command->footer(
      R"(The status is 1 if a kernel is gone, its arguments changed, or it needs more LDS or scratch, spills more or has lower
occupancy. WHAT is lds, scratch, spills or occupancy (by default 0), or vgprs, agprs or sgprs (by default any).

Examples:
  aqlet diff old/libkernels.so new/libkernels.so
  aqlet diff baseline.json build/ --threshold lds=5% --threshold vgprs=0 --junit diff.xml)");
}

void add_plan(CLI::App& app, Action& action, PlanOptions& options) {
  CLI::App* command = add_command(
      app, action, "plan", "Check a launch and show its LDS, kernargs and packet, with no device", options, plan);
  add_launch_options(command, options);
  add(command, "--target", "T", options.target, "The GPU to plan for (default: the file's first)");
  command->add_flag("--json", options.json, "Print JSON");
  command->footer(std::string(kSpecHelp) +
                  "  aqlet plan k.hsaco reduce --groups 4 --block 256 --lds 1K --arg ptr=0x1000 --arg u32=1024");
}

void add_run(CLI::App& app, Action& action, RunOptions& options) {
  CLI::App* command = add_command(app, action, "run", "Launch one kernel and wait for it", options, run);
  add_launch_options(command, options);
  add(command, "--device", "D", options.device, kDeviceHelp);
  add(command, "--check", "LIST", options.check, kCheckHelp);
  add(command, "--save", "INDEX=PATH", options.saves,
      "Write the buffer of that --arg, counted from 0: raw bytes, or .npy");
  add(command, "--timeout", "SECONDS", options.timeout, "Give up on the kernel after this long");
  command->footer(
      std::string(kSpecHelp) +
      "  aqlet run k.hsaco scale --groups 4 --block 256 --arg 'f32[1024]=iota' --arg f32=2 --save 0=out.npy\n"
      "  aqlet run rms.json rms --groups 8 --device sim:gfx942 --check bounds --arg ...");
}

void add_exec(CLI::App& app, Action& action, ExecOptions& options) {
  CLI::App* command =
      add_command(app, action, "exec", "Run an unmodified HIP or HSA program on the software GPU", options, exec);
  add(command, "--target", "T", options.target, "The GPU to simulate (default: one that the program has code for)");
  add(command, "--gpus", "N", options.gpus, "How many (default 1)");
  add(command, "--check", "LIST", options.check, kCheckHelp);
  add(command, "--report", "PATH", options.report, "Write the findings of all processes as JSON");
  add(command, "--junit", "PATH", options.junit, "Write them as a JUnit report");
  add(command, "--suppress", "PATH", options.suppressions, "Findings to set aside, one a line: CODE KERNEL [FILE]");
  add(command, "--kernel", "GLOB", options.kernels, "Check only the kernels that match; may be repeated");
  add(command, "--skip-kernel", "GLOB", options.skipped_kernels, "Run those that match unchecked; may be repeated");
  command->add_flag("--keep-going", options.keep_going, "Drop a stray store, give a stray load zero, and go on");
  add(command, "--error-exitcode", "N", options.error_exitcode, "The status after a finding (default 1)");
  add(command, "--trace", "PATH", options.trace, "Write every packet as Chrome trace JSON, which Perfetto opens");
  add(command, "--timeout", "SECONDS", options.timeout, "Stop any kernel that runs longer");
  add(command, "--inject", "FAULT", options.inject, "Plant one of `aqlet conform --list-faults` in the device");
  add(command, "--driver", "LIST", options.driver,
      "The driver's version, 1.11 to 1.14 (default); no-atomics; partitions");
  command->add_flag("--retire-only", options.retire_only, "Complete kernels without running them, to time the host");
  command->add_option("PROGRAM", options.command, "After --: the program and its arguments")->type_name("");
  command->footer(
      R"(ROCM_PATH chooses the ROCm release. The status is the program's, or 1 after a finding. With --report or
--junit it is also 1 if no kernel was checked.

Examples:
  aqlet exec --keep-going --report findings.json --suppress known.txt -- ctest -j4
  aqlet exec --target gfx942 --check all,leak --trace trace.json -- ./app --size 1024)");
}

void add_conform(CLI::App& app, Action& action, ConformOptions& options) {
  CLI::App* command = add_command(app, action, "conform", "Test that LDS, kernargs and dispatch behave as specified",
                                  options, check_conformance);
  add(command, "--device", "D", options.device, "gpu:N or sim:TARGET (default: $AQLET_DEVICE, else gpu:0)");
  add(command, "--via", "aql|hip", options.via, "Launch through aqlet's queue (the default) or through HIP");
  add(command, "--filter", "GLOB", options.filters, "Only the cases that match; may be repeated");
  add(command, "--shard", "I/N", options.shard, "Only part I of N, counted from 1");
  add(command, "--seed", "N", options.seed, "For the cases' sizes and values (default 1)");
  add(command, "--timeout", "SECONDS", options.timeout, "For each case (default 30)");
  add(command, "--repeat", "N", options.repeat, "Run each case this many times, or until it fails");
  add(command, "--max-failures", "N", options.max_failures, "Stop after this many failures");
  add(command, "--ladder", "first|only|none", options.ladder,
      "When to try a barrier packet, an empty kernel and one store");
  add(command, "--dump", "DIR", options.dump, "Write each failure's packet, kernargs, descriptor, code and outputs");
  add(command, "--cc", "CLANG", options.compiler, "Build the kernels with this compiler");
  add(command, "--expected-failures", "PATH", options.expected_failures,
      "A file of globs; a listed case that passes is an error");
  add(command, "--inject", "FAULT", options.inject, "Plant a fault in the simulated device");
  add(command, "--json", "PATH", options.json, "Write a JSON report");
  add(command, "--junit", "PATH", options.junit, "Write a JUnit report");
  command->add_flag("--hazardous", options.hazardous, "Also run the cases that could hang a real GPU");
  command->add_flag("--list", options.list, "List the cases with their rules");
  command->add_flag("--list-faults", options.list_faults, "List the faults of --inject");
  command->parse_complete_callback([command, &options] {
    for (const CLI::Option* option : command->get_options())
      for (const std::string& value : option->results())
        options.given.emplace_back(option->get_name(), option->get_expected_max() == 0 ? Text() : value);
  });
  command->footer(R"(Examples:
  aqlet conform --json report.json --dump failures
  aqlet conform --device sim:gfx1100 --filter 'lds/*' --inject dropped-dynamic-lds
  aqlet conform --via hip --shard 2/8 --junit part2.xml)");
}

void add_doctor(CLI::App& app, Action& action, DoctorOptions& options) {
  CLI::App* command = add_command(app, action, "doctor", "Say what is installed, and what to do about what is missing",
                                  options, doctor);
  command->add_flag("--json", options.json, "Print JSON");
  command->footer("Example:\n  ROCM_PATH=/opt/rocm aqlet doctor");
}

// Undoes what a parent can leave behind.
void prepare_process() {
  // Where SIGCHLD is ignored, a child's status is lost.
  std::signal(SIGCHLD, SIG_DFL);
  // A closed standard descriptor would go to the next file that is opened, and text for people with it. A stand-in
  // refuses writes, as the closed one did.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("Inspect, plan and launch AMDGPU kernels, on a GPU or on the software GPU.", "aqlet");
  app.set_version_flag("--version", "aqlet " + std::string(version()));
  app.get_formatter()->column_width(30);
  app.require_subcommand(0, 1);
  app.footer(R"(`aqlet COMMAND --help` has the options and examples.
Exit status: 0 fine; 1 a kernel faulted or regressed, or a check failed; 2 bad usage, a bad file or a refused launch;
3 no such device, or something that the software GPU cannot do.)");

  Action action;
  InspectOptions inspect_options;
  DiffOptions diff_options;
  PlanOptions plan_options;
  RunOptions run_options;
  ExecOptions exec_options;
  ConformOptions conform_options;
  DoctorOptions doctor_options;
  add_inspect(app, action, inspect_options);
  add_diff(app, action, diff_options);
  add_plan(app, action, plan_options);
  add_run(app, action, run_options);
  add_exec(app, action, exec_options);
  add_conform(app, action, conform_options);
  add_doctor(app, action, doctor_options);

  // What follows `exec ... --` is the program's, whatever it looks like.
  const auto dashes = !words.empty() && words[0] == "exec" ? std::find(words.begin(), words.end(), "--") : words.end();
  const std::vector<std::string> program(dashes == words.end() ? dashes : dashes + 1, words.end());
  std::vector<std::string> reversed(std::make_reverse_iterator(dashes), words.rend());
  try {
    app.parse(reversed);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw make_error(Errc::invalid_argument, "{cause}; see `aqlet {command}--help`",
                     {{"cause", error.what()}, {"command", chosen.empty() ? "" : chosen[0]->get_name() + " "}});
  }
  exec_options.command.insert(exec_options.command.end(), program.begin(), program.end());
  if (action) return action();
  std::fputs(app.help().c_str(), stderr);
  return 2;
}

}  // namespace
}  // namespace aqlet::cli

int main(int count, char** words) {
  using namespace aqlet;
  try {
    cli::prepare_process();
    const int status = cli::dispatch({words + 1, words + count});
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const Error& error) {
    return cli::report(error);
  } catch (const std::bad_alloc&) {
    return cli::report({Errc::out_of_memory, "this process has run out of memory"});
  } catch (const std::exception& error) {
    return cli::report({Errc::io_error, printable(error.what())});
  }
}
