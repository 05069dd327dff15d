// aqlet run
#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "abi/device_name.hpp"
#include "abi/error_codes.hpp"
#include "cli/commands.hpp"
#include "cli/npy.hpp"
#include "cli/output_file.hpp"
#include "common/numbers.hpp"
#include "common/progress_line.hpp"
#include "common/table.hpp"
#include "common/terminal.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

using namespace std::chrono_literals;
using Buffers = std::map<size_t, Memory>;

struct Save {
  size_t argument;
  std::filesystem::path path;
};

std::vector<Save> parse_saves(const std::vector<std::string>& texts, const std::vector<ArgSpec>& specs) {
  std::vector<Save> saves;
  std::vector<std::filesystem::path> paths;
  for (const std::string& text : texts) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos || equals + 1 == text.size())
      bad_value(text, "--save", "INDEX=PATH, as in 0=out.npy");
    const uint64_t index = parse_count(text.substr(0, equals), "the index of --save");
    if (index >= specs.size() || !specs[index].is_buffer())
      bad_value(text, "--save", fmt::format("the index of a buffer among the {} --arg, counted from 0", specs.size()));
    saves.push_back({index, text.substr(equals + 1)});
    paths.push_back(saves.back().path);
  }
  OutputFile::check_all(paths);
  return saves;
}

Device open_device(const File& file, const Text& name, const DeviceOptions& options) {
  if (const Text named = abi::named_device(name.value_or(""))) return Device::open(*named, options);
  try {
    return Device::open(abi::kDefaultDevice, options);
  } catch (const Error& error) {
    if (error.code() != Errc::no_such_device) throw;
  }
  if (const std::optional<Target> target = simulated_target_for(file))
    return Device::open("sim:" + target->id(), options);
  std::set<std::string> has, simulated;
  for (const CodeObject& code : file.code_objects()) has.insert(code.target().id());
  for (const Target& target : simulated_targets()) simulated.insert(target.id());
  throw make_error(Errc::no_such_device,
                   "there is no AMD GPU, and {file} has code only for {has}; the software GPU can be {simulated}",
                   {{"file", file.name()},
                    {"has", fmt::to_string(fmt::join(has, ", "))},
                    {"simulated", fmt::to_string(fmt::join(simulated, ", "))}});
}

Buffers make_buffers(const Device& device, const std::vector<ArgSpec>& specs) {
  Buffers buffers;
  for (size_t index = 0; index < specs.size(); ++index) {
    const ArgSpec& spec = specs[index];
    if (!spec.is_buffer()) continue;
    const Memory& memory = buffers.emplace(index, device.allocate_bytes(spec.buffer_bytes())).first->second;
    if (spec.fill == ArgSpec::Fill::value)
      memory.fill_with(&spec.fill_value, spec.element->size);
    else
      memory.write(0, spec.contents(index + 1).data(), spec.buffer_bytes());
  }
  return buffers;
}

// A kernel's text is as untrusted as a file's, so a terminal gets its control characters escaped.
void print_device_output(OutputStream stream, std::string_view text) {
  FILE* const out = stream == OutputStream::err ? stderr : stdout;
  for (size_t end = 0; isatty(fileno(out)) && !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = text.find_first_of("\n\t");
    std::fputs(printable(text.substr(0, end)).c_str(), out);
    if (end == std::string_view::npos) return;
    std::fputc(text[end], out);
  }
  std::fwrite(text.data(), 1, text.size(), out);
  std::fflush(out);
}

void wait_with_progress(const Queue& queue, Timeout timeout) {
  ProgressLine line;
  const std::jthread reporter([&](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, 200ms, [&] { return stop.stop_requested(); })) {
      const Progress progress = queue.progress();
      line.show(progress.groups_done, progress.groups_total, "work-groups");
    }
  });
  queue.wait(timeout);
}

void save(const Save& what, const ArgSpec& spec, const Memory& memory) {
  std::string bytes(memory.size_bytes(), '\0');
  memory.read(0, bytes.data(), bytes.size());
  OutputFile file(what.path);
  if (is_npy(what.path)) file.write(npy_header(*spec.element, spec.count));
  file.write(bytes);
  file.commit();
}

void preview(const Buffers& buffers, const std::vector<ArgSpec>& specs) {
  constexpr uint64_t kShown = 8;
  Table table({">--arg", "buffer", "contents"});
  for (const auto& [index, memory] : buffers) {
    const ArgSpec& spec = specs[index];
    std::string text;
    for (uint64_t i = 0; i < std::min(spec.count, kShown); ++i) {
      uint64_t bits = 0;
      memory.read(i * spec.element->size, &bits, spec.element->size);
      text += spec.element->to_text(bits) + " ";
    }
    table.add({std::to_string(index), fmt::format("{}[{}]", spec.element->name, spec.count),
               text + (spec.count > kShown ? "..." : "")});
  }
  if (!buffers.empty()) table.print();
}

}  // namespace

int run(const RunOptions& options) {
  const Launch launch = options.launch();
  const std::vector<ArgSpec> specs = options.arg_specs();
  const std::vector<Save> saves = parse_saves(options.saves, specs);
  const Timeout timeout = options.timeout ? Timeout(parse_duration(*options.timeout, "--timeout")) : Timeout();
  const File file = File::open(options.file);

  const Device device = open_device(
      file, options.device,
      {.checks = options.check ? Checks(*options.check) : DeviceOptions().checks, .kernel_deadline = timeout});
  const bool is_sim = device.info().name.starts_with("sim:");
  notice("Device: " + display_device(device.info()));
  if (options.check && !is_sim) notice("--check applies only to sim: devices; `aqlet exec` has its own.");
  device.set_output(print_device_output);

  const Kernel kernel = device.load(file).kernel(options.kernel);
  std::vector<Arg> args = placeholder_args(specs);
  // Before any buffer is made, which can take a while.
  kernel.plan(launch, args);
  const Buffers buffers = make_buffers(device, specs);
  for (const auto& [index, memory] : buffers) args[index] = memory.as_arg(specs[index].element->as_element);

  const Queue queue = device.queue();
  queue.launch(kernel, launch, args);
  int status = 0;
  try {
    // The software GPU keeps its own deadline, and can say where the kernel was.
    wait_with_progress(queue, is_sim ? Timeout() : timeout);
  } catch (const Error& error) {
    // After an LDS finding the kernel has still run to its end, and its results are worth a look.
    if (!abi::queue_survives(error.code())) throw;
    status = report(error);
  }

  for (const Save& what : saves) {
    if (status != 0 && OutputFile::would_replace(what.path))
      notice(printable(what.path.native()) + " is left as it was, because the run failed.");
    else
      save(what, specs[what.argument], buffers.at(what.argument));
  }
  if (saves.empty()) preview(buffers, specs);
  return status;
}

}  // namespace aqlet::cli
