#include "harness/rocm.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "abi/processors.hpp"
#include "abi/simulated.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;

Path system_device_libraries() {
  std::istringstream files(output_of({"dpkg", "--listfiles", "rocm-device-libs"}));
  for (std::string file; std::getline(files, file);)
    if (file.ends_with("/ockl.bc")) return Path(file).parent_path();
  throw std::runtime_error("the package rocm-device-libs has no ockl.bc");
}

// Debian's device libraries predate the newer targets and code object v6. For each they lack only one constant.
Path device_libraries() {
  Path folder = build_dir() / "tests/device-libraries";
  if (fs::exists(folder)) return folder;
  const Path partial = fmt::format("{}.{}", folder.string(), getpid());
  fs::create_directories(folder.parent_path());
  fs::copy(system_device_libraries(), partial);
  const auto add = [&](const std::string& file, const char* constant, int value) {
    const Path source = cached_file(
        fmt::format("target triple = \"amdgcn-amd-amdhsa\"\n@{} = linkonce_odr hidden addrspace(4) constant i32 {}\n",
                    constant, value),
        ".ll");
    output_of({"clang-19", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-c", "-emit-llvm", source, "-o",
               partial / (file + ".bc")});
  };
  for (const abi::SimulatedBoard& board : abi::kSimulatedBoards) {
    const abi::Processor& processor = *abi::find_processor(board.processor);
    add(fmt::format("oclc_isa_version_{}", processor.name.substr(std::size("gfx") - 1)), "__oclc_ISA_version",
        processor.major * 1000 + processor.minor * 100 + processor.stepping);
  }
  add("oclc_abi_version_600", "__oclc_ABI_version", 600);
  std::error_code lost_the_race;
  fs::rename(partial, folder, lost_the_race);
  fs::remove_all(partial);
  return folder;
}

// HIP 5.2 crashes on some kernels from a later clang, so v4 comes from the clang of its own time.
Words hip_compiler(const std::string& target, int version) {
  const bool is_old = version == 4 && (target == "gfx90a" || target == "gfx1030");
  // Only clang 22 knows gfx950, and it has dropped three names and a library that HIP 5.2's headers use.
  const Words compiler = target == "gfx950" ? Words{"clang++-22",
                                                    "-D__AMDGCN_WAVEFRONT_SIZE=64",
                                                    "-D__llvm_amdgcn_rcp_f16(x)=(1/(x))",
                                                    "-D__llvm_amdgcn_rcp_2f16(x)=(1/(x))",
                                                    "-Xclang",
                                                    "-mlink-builtin-bitcode",
                                                    "-Xclang",
                                                    system_device_libraries() / "hip.bc",
                                                    "-Wno-linker-warnings"}
                                            : Words{is_old ? "clang++-15" : "clang++-19"};
  return compiler +
         Words{"-std=c++20",
               "-O2",
               "--offload-arch=" + target,
               fmt::format("-mcode-object-version={}", version),
               "--rocm-path=/usr",
               "--rocm-device-lib-path=" + (is_old ? system_device_libraries() : device_libraries()).string()};
}

}  // namespace

Path Rocm::library(const std::string& name) const { return prefix / fmt::format("lib/lib{}.so.{}", name, major); }

Words Rocm::targets() const {
  if (major < 6) return {"gfx90a", "gfx1030"};
  return Words{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"} + (major < 7 ? Words{} : Words{"gfx950"});
}
std::vector<int> Rocm::versions() const { return major < 6 ? std::vector{4, 5} : std::vector{4, 5, 6}; }

std::vector<Rocm> rocm_releases() {
  std::vector<Rocm> releases = {{}};
  const char* const given = std::getenv("AQLET_TEST_ROCM");
  std::istringstream prefixes(given ? given : "");
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    Rocm rocm{prefix, 7};
    while (rocm.major >= 5 && !fs::exists(rocm.library("amdhip64"))) --rocm.major;
    if (rocm.major < 5) throw std::runtime_error("AQLET_TEST_ROCM: there is no HIP under " + prefix);
    releases.push_back(rocm);
  }
  return releases;
}

Path aqlet_command() { return build_dir() / "bin/aqlet"; }

Outcome aqlet(const Words& arguments, const Environment& environment) {
  // tools/rocm leaves this with a release that needs a newer C library.
  const Path enter = Path(environment.contains("ROCM_PATH") ? environment.at("ROCM_PATH") : "") / "enter";
  const Words there = enter.is_absolute() && fs::exists(enter) ? Words{enter} : Words{};
  return run(there + Words{aqlet_command()} + arguments, environment);
}

Outcome exec(const Rocm& rocm, const Words& command, const Words& options, Environment environment) {
  environment["ROCM_PATH"] = rocm.prefix;
  return aqlet(Words{"exec"} + options + Words{"--"} + command, environment);
}

Path compile_with_hip(const Path& source, const std::string& target, int version) {
  const Path file = source_dir() / "kernels" / source;
  return cached_output(
      hip_compiler(target, version) + Words{"-xhip", "--cuda-device-only", "--no-gpu-bundle-output", file}, {file});
}

Path compile_hip_unit(const Path& source, const Rocm& rocm, const std::string& target, const Words& flags) {
  std::vector<Path> inputs;
  for (const Path& folder : {source_dir() / "include", source_dir() / "tests/hip"})
    for (const auto& entry : fs::recursive_directory_iterator(folder))
      if (entry.path().extension() == ".hpp" || entry.path().extension() == ".h") inputs.push_back(entry.path());
  std::sort(inputs.begin(), inputs.end());
  inputs.push_back(source_dir() / source);
  return cached_output(
      hip_compiler(target, rocm.hip_version()) + flags +
          Words{"-xhip", "-fPIC", "-Wall", "-Werror", "-I", source_dir() / "include", "-c", inputs.back()},
      inputs);
}

Path link_hip_program(const std::vector<Path>& objects, const Rocm& rocm, const Words& flags) {
  Words link = Words{"g++", "-Wl,--as-needed"} + flags + Words(objects.begin(), objects.end());
  const Path ours = build_dir() / "lib";
  link = link + Words{"-L", ours, "-Wl,-rpath," + ours.string(), "-laqlet", "-pthread"};
  if (rocm.prefix.empty()) return cached_output(link + Words{"-lamdhip64"}, objects);
  // The release's own C library must stay out of the link, so its folder is not searched.
  return cached_output(link + Words{rocm.library("amdhip64"), rocm.library("hiprtc"), "-Wl,--allow-shlib-undefined",
                                    "-Wl,-rpath," + (rocm.prefix / "lib").string()},
                       objects);
}

Path build_hip_program(const std::vector<Path>& sources, const Rocm& rocm, const std::string& target,
                       const Words& flags) {
  std::vector<Path> objects;
  objects.reserve(sources.size());
  for (const Path& source : sources) objects.push_back(compile_hip_unit(source, rocm, target, flags));
  return link_hip_program(objects, rocm);
}

Path triton_sample(const std::string& target, const std::string& name, const Path& folder) {
  const Path stem = source_dir() / "tests/harness/triton" / target / name;
  const auto with = [](Path path, const char* extension) { return path += extension; };
  fs::copy(compile_text(read_file(with(stem, ".amdgcn")), ".s", {.target = target}), folder / (name + ".hsaco"));
  fs::copy(with(stem, ".ttir"), folder);
  fs::copy(with(stem, ".json"), folder);
  return folder / (name + ".json");
}

}  // namespace aqlet::test
