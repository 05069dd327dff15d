#include "harness/toolchain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <functional>

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;

// Tests run in parallel, so an entry appears under its name only when it is complete.
Path cache_entry(std::string_view key, std::string_view extension, const std::function<void(const Path&)>& make) {
  const Path folder = build_dir() / "tests" / "cache";
  Path entry = folder / fmt::format("{:016x}{}", std::hash<std::string_view>()(key), extension);
  if (fs::exists(entry)) return entry;
  fs::create_directories(folder);
  const Path partial = fmt::format("{}.{}", entry.string(), gettid());
  make(partial);
  fs::rename(partial, entry);
  return entry;
}

Words language_flags(const Path& source, const Build& build) {
  if (source.extension() == ".hip")
    return {"-xhip",
            "--cuda-device-only",
            "--no-gpu-bundle-output",
            "-nogpuinc",
            "-std=c++20",
            "-ffp-contract=off",
            "--offload-arch=" + build.target,
            "-I" + (source_dir() / "kernels").string()};
  Words flags = {"--target=amdgcn-amd-amdhsa", "-mcpu=" + build.target};
  if (source.extension() == ".cl") flags.emplace_back("-cl-std=CL2.0");
  return flags;
}

}  // namespace

Path cached_file(std::string_view text, std::string_view extension) {
  return cache_entry(text, extension, [&](const Path& path) { write_file(path, text); });
}

Path cached_output(const Words& command, const std::vector<Path>& inputs) {
  std::string key = fmt::format("{}", fmt::join(command, "\n"));
  for (const Path& input : inputs) key += read_file(input);
  return cache_entry(key, ".out", [&](const Path& path) { output_of(command + Words{"-o", path}); });
}

Path compile(const Path& source, const Build& build) {
  const Path kernels = source_dir() / "kernels";
  std::vector<Path> inputs = {kernels / source};
  for (const auto& entry : fs::recursive_directory_iterator(kernels))
    if (entry.path().extension() == ".h") inputs.push_back(entry.path());
  constexpr std::string_view kPluginFlag = "-fpass-plugin=";
  for (const std::string& flag : build.flags)
    if (flag.starts_with(kPluginFlag)) inputs.emplace_back(flag.substr(kPluginFlag.size()));

  const Words common = {fmt::format("clang-{}", build.clang), "-nogpulib", build.optimise,
                        fmt::format("-mcode-object-version={}", build.version)};
  return cached_output(common + language_flags(source, build) + build.flags + Words{inputs.front()}, inputs);
}

Path compile_text(std::string_view text, std::string_view extension, const Build& build) {
  return compile(cached_file(text, extension), build);
}

}  // namespace aqlet::test
