#include "kfd/topology.hpp"

#include <fmt/format.h>
#include <linux/kfd_sysfs.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "abi/occupancy.hpp"
#include "abi/simulated.hpp"
#include "kfd/entry.hpp"
#include "kfd/settings.hpp"
#include "support/error.hpp"
#include "virtual_device/names.hpp"

namespace aqlet::kfd {
namespace {

namespace fs = std::filesystem;

// By their paths below some folder.
using Files = std::map<std::string, std::string, std::less<>>;

const abi::SimulatedBoard& board() { return *abi::find_simulated(settings().target.processor); }

// The bus, device and function.
uint32_t pci_location(unsigned index) { return settings().partitions ? 3 << 8 | index : (3 + index) << 8; }

std::string properties(std::initializer_list<std::pair<std::string_view, uint64_t>> values) {
  std::string text;
  for (const auto& [name, value] : values) text += fmt::format("{} {}\n", name, value);
  return text;
}

std::string link(uint64_t from, uint64_t to) {
  const uint64_t lacks =
      settings().no_atomics ? HSA_IOLINK_FLAGS_NO_ATOMICS_32_BIT | HSA_IOLINK_FLAGS_NO_ATOMICS_64_BIT : 0;
  return properties({{"type", HSA_IOLINK_TYPE_PCIEXPRESS},
                     {"node_from", from},
                     {"node_to", to},
                     {"weight", 20},
                     {"min_bandwidth", 0},
                     {"max_bandwidth", 0},
                     {"flags", HSA_IOLINK_FLAGS_ENABLED | lacks}});
}

void add_cpu(Files& files) {
  files["/nodes/0/gpu_id"] = "0\n";
  files["/nodes/0/name"] = "\n";
  files["/nodes/0/properties"] = properties({{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                                             {"simd_count", 0},
                                             {"mem_banks_count", 1},
                                             {"io_links_count", settings().gpus}});
  files["/nodes/0/mem_banks/0/properties"] = properties(
      {{"heap_type", HSA_MEM_HEAP_TYPE_SYSTEM}, {"size_in_bytes", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)}});
}

// ROCm divides by most of these, or crashes without them.
void add_gpu(Files& files, unsigned index) {
  const abi::Processor& processor = *settings().processor;
  const uint64_t node = index + 1, simds_per_unit = abi::simds_per_unit(processor, false),
                 first_simd = 0x80000000 + node * 0x1000;
  const bool sramecc = processor.has_sramecc() && settings().target.sramecc != Feature::off;
  // Doorbells of 64 bits carry the packet index. ROCr asks for exceptions only if the firmware can be debugged.
  constexpr uint64_t kDebuggableFirmware = 0x20000000;
  const uint64_t capability = HSA_CAP_DOORBELL_TYPE_2_0 << HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT |
                              (sramecc ? HSA_CAP_SRAM_EDCSUPPORTED : 0) |
                              (settings().has_exceptions() ? kDebuggableFirmware : 0);
  const std::string folder = fmt::format("/nodes/{}", node);

  files[folder + "/gpu_id"] = fmt::format("{}\n", kFirstGpuId + index);
  files[folder + "/name"] = settings().target.processor + "\n";
  files[folder + "/properties"] = properties({
      {"cpu_cores_count", 0},
      {"simd_count", sim::kSimds},
      {"mem_banks_count", 1},
      {"caches_count", 2},
      {"io_links_count", 1},
      {"simd_id_base", first_simd},
      {"max_waves_per_simd", processor.waves_per_simd},
      {"lds_size_in_kb", processor.max_lds / 1024},
      {"wave_front_size", processor.wave_size},
      {"array_count", 1},
      {"simd_arrays_per_engine", 1},
      {"cu_per_simd_array", sim::kSimds / simds_per_unit},
      {"simd_per_cu", simds_per_unit},
      {"max_slots_scratch_cu", 32},
      {"gfx_target_version", processor.major * 10000 + processor.minor * 100 + processor.stepping},
      {"vendor_id", 0x1002},
      {"device_id", board().pci_id},
      {"location_id", pci_location(index)},
      {"domain", 0},
      {"drm_render_minor", kFirstRenderMinor + index},
      {"num_sdma_engines", 2},
      {"num_sdma_queues_per_engine", 8},
      {"num_cp_queues", 24},
      {"num_gws", offers_cooperative_launch() ? 64 : 0},
      {"max_engine_clk_fcompute", kClockMegahertz},
      // From 177 on gfx942, and from 24 on gfx950, ROCr expects the firmware to help it take scratch back.
      {"fw_version", settings().target.processor == "gfx950" ? 23 : 100},
      {"sdma_fw_version", 8},
      {"capability", capability},
      {"unique_id", virtual_device::kFirstUniqueId + index},
      {"hive_id", 0},
      {"num_xcc", 1},
  });
  files[folder + "/mem_banks/0/properties"] = properties({{"heap_type", HSA_MEM_HEAP_TYPE_FB_PUBLIC},
                                                          {"size_in_bytes", kVramBytes},
                                                          {"width", 4096},
                                                          {"mem_clk_max", 1600}});
  const auto cache = [&](uint64_t level, uint64_t kibibytes, uint64_t line) {
    return properties({{"processor_id_low", first_simd},
                       {"level", level},
                       {"size", kibibytes},
                       {"cache_line_size", line},
                       {"type", HSA_CACHE_TYPE_DATA | HSA_CACHE_TYPE_HSACU}});
  };
  files[folder + "/caches/0/properties"] = cache(1, 16, 64);
  files[folder + "/caches/1/properties"] = cache(2, 4096, processor.l2_line);
  files[folder + "/io_links/0/properties"] = link(node, 0);
  files[fmt::format("/nodes/0/io_links/{}/properties", index)] = link(0, node);
}

Files topology() {
  Files files = {{"/generation_id", "1\n"},
                 {"/system_properties", properties({{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}})}};
  add_cpu(files);
  for (unsigned index = 0; index < settings().gpus; ++index) add_gpu(files, index);
  return files;
}

void write_files(const fs::path& folder, const Files& files) {
  for (const auto& [name, text] : files) {
    const fs::path path = folder.native() + name;
    fs::create_directories(path.parent_path());
    if (!(std::ofstream(path) << text << std::flush))
      throw fs::filesystem_error("write", path, {errno, std::generic_category()});
  }
}

// ROCm SMI finds a card's place on the bus in the link that leads to it. There are no sensors.
void write_card(const fs::path& sys, unsigned index) {
  const uint32_t location = pci_location(index), minor = kFirstRenderMinor + index;
  const fs::path device =
      fmt::format("devices/pci0000:00/0000:{:02x}:{:02x}.{}", location >> 8, location >> 3 & 0x1f, location & 7);
  const std::string id = fmt::format("{:#06x}\n", board().pci_id);
  write_files(sys / device, {{"/vendor", "0x1002\n"},
                             {"/device", id},
                             {"/subsystem_vendor", "0x1002\n"},
                             {"/subsystem_device", id},
                             {"/revision", "0x00\n"},
                             {"/numa_node", "0\n"},
                             {"/unique_id", fmt::format("{:016x}\n", virtual_device::kFirstUniqueId + index)},
                             {"/mem_info_vram_total", fmt::format("{}\n", kVramBytes)},
                             {"/pp_dpm_sclk", fmt::format("0: {}Mhz *\n", kClockMegahertz)}});
  // Linux numbers render nodes from 128.
  for (const std::string& node : {fmt::format("card{}", minor - 128), fmt::format("renderD{}", minor)}) {
    fs::create_directories(sys / device / "drm" / node);
    fs::create_directory_symlink("../../.." / device.filename(), sys / device / "drm" / node / "device");
    fs::create_directory_symlink("../.." / device / "drm" / node, sys / "class/drm" / node);
  }
}

void write_sysfs(const fs::path& sys) {
  write_files(sys / "devices/virtual/kfd/kfd/topology", topology());
  write_files(sys / "module/amdgpu", {{"/initstate", "live\n"}});
  for (const char* folder : {"class/kfd", "class/drm", "devices/virtual/kfd/kfd/proc"})
    fs::create_directories(sys / folder);
  fs::create_directory_symlink("../../devices/virtual/kfd/kfd", sys / "class/kfd/kfd");
  for (unsigned index = 0; index < settings().gpus; ++index) write_card(sys, index);
}

// Several processes may come at once, so each writes a tree of its own, and the first to finish gives it its name.
fs::path make_root() try {
  // The processes of one run may have different targets.
  const fs::path root = settings().folder / settings().target.id(),
                 draft = settings().folder / fmt::format("root-{}", gettid());
  if (fs::exists(root)) return root;
  write_sysfs(draft / "sys");
  if (std::rename(draft.c_str(), root.c_str()) != 0) fs::remove_all(draft);
  return root;
} catch (const fs::filesystem_error& error) {
  throw make_error(Errc::io_error, "cannot describe the virtual GPU in {folder}: {reason}",
                   {{"folder", settings().folder.native()}, {"reason", error.code().message()}});
}

}  // namespace

const fs::path& virtual_root() {
  static const fs::path* const root = new fs::path(make_root());
  return *root;
}

// The software GPU has no GWS instructions.
bool offers_cooperative_launch() { return !settings().processor->has(abi::kGridSyncByGws); }

unsigned drm_family() { return board().drm_family; }

}  // namespace aqlet::kfd
