#include "conform/dump.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "abi/descriptor.hpp"
#include "abi/packet.hpp"
#include "conform/failure.hpp"
#include "support/text.hpp"

namespace aqlet::conform {
namespace {

using cli::Json;
using Files = std::vector<std::pair<std::string, std::string>>;

// A field of a record, as the specifications name it.
struct Bits {
  std::string_view name;
  size_t offset;
  unsigned first, count;
};

constexpr Bits kHeader[] = {{"header.type", 0, 0, 8},
                            {"header.barrier", 0, abi::kBarrierBit, 1},
                            {"header.scacquire_fence_scope", 0, abi::kAcquireShift, 2},
                            {"header.screlease_fence_scope", 0, abi::kReleaseShift, 2}};
constexpr Bits kDispatch[] = {
    {"setup.dimensions", 2, 0, 16}, {"workgroup_size_x", 4, 0, 16},      {"workgroup_size_y", 6, 0, 16},
    {"workgroup_size_z", 8, 0, 16}, {"grid_size_x", 12, 0, 32},          {"grid_size_y", 16, 0, 32},
    {"grid_size_z", 20, 0, 32},     {"private_segment_size", 24, 0, 32}, {"group_segment_size", 28, 0, 32},
    {"kernel_object", 32, 0, 64},   {"kernarg_address", 40, 0, 64},      {"completion_signal", 56, 0, 64}};
constexpr Bits kBarrierFields[] = {{"dep_signal[0]", 8, 0, 64},  {"dep_signal[1]", 16, 0, 64},
                                   {"dep_signal[2]", 24, 0, 64}, {"dep_signal[3]", 32, 0, 64},
                                   {"dep_signal[4]", 40, 0, 64}, {"completion_signal", 56, 0, 64}};
constexpr Bits kDescriptor[] = {
    {"group_segment_fixed_size", 0, 0, 32},
    {"private_segment_fixed_size", 4, 0, 32},
    {"kernarg_size", 8, 0, 32},
    {"kernel_code_entry_byte_offset", 16, 0, 64},
    {"compute_pgm_rsrc3", 44, 0, 32},
    {"compute_pgm_rsrc1", 48, 0, 32},
    {"  granulated_workitem_vgpr_count", 48, 0, 6},
    {"  granulated_wavefront_sgpr_count", 48, 6, 4},
    {"compute_pgm_rsrc2", 52, 0, 32},
    {"  enable_private_segment", 52, 0, 1},
    {"  user_sgpr_count", 52, 1, 5},
    {"  enable_sgpr_workgroup_id_x", 52, 7, 1},
    {"  enable_sgpr_workgroup_id_y", 52, 8, 1},
    {"  enable_sgpr_workgroup_id_z", 52, 9, 1},
    {"  enable_vgpr_workitem_id", 52, 11, 2},
    {"kernel_code_properties", 56, 0, 16},
    {"  enable_sgpr_private_segment_buffer", 56, 0, 1},
    {"  enable_sgpr_dispatch_ptr", 56, 1, 1},
    {"  enable_sgpr_queue_ptr", 56, 2, 1},
    {"  enable_sgpr_kernarg_segment_ptr", 56, 3, 1},
    {"  enable_sgpr_dispatch_id", 56, 4, 1},
    {"  enable_sgpr_flat_scratch_init", 56, 5, 1},
    {"  enable_sgpr_private_segment_size", 56, 6, 1},
    {"  enable_wavefront_size32", 56, 10, 1},
    {"  uses_dynamic_stack", 56, 11, 1},
    {"kernarg_preload_spec_length", 58, 0, 7},
    {"kernarg_preload_spec_offset", 58, 7, 9},
};

uint64_t number_at(std::string_view bytes, size_t offset, size_t size) {
  uint64_t value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), size, offset);
  return value;
}

std::string decode(std::string_view bytes, std::span<const Bits> fields) {
  std::string text;
  for (const Bits& field : fields) {
    const uint64_t value = number_at(bytes, field.offset, 8) >> field.first & ~uint64_t{0} >> (64 - field.count);
    text += fmt::format("{:>3}  {:<38}{:>#18x}  {}\n", field.offset, field.name, value, value);
  }
  return text;
}

std::string decode_packet(std::string_view bytes, bool is_dispatch) {
  return decode(bytes, kHeader) + (is_dispatch ? decode(bytes, kDispatch) : decode(bytes, kBarrierFields));
}

std::string decode_kernargs(std::string_view bytes, const KernelInfo& kernel) {
  std::string text = "offset  bytes  kind                       value; beyond 8 bytes, in memory order\n";
  for (const ArgInfo& arg : kernel.args) {
    if (!fits(arg.offset, arg.size, bytes.size())) continue;
    const uint64_t value = number_at(bytes, arg.offset, std::min(arg.size, 8U));
    text += fmt::format(
        "{:>6}  {:>5}  {:<27}{}\n", arg.offset, arg.size, to_string(arg.kind),
        arg.size <= 8 ? fmt::format("{:#x}  {}", value, value) : llvm::toHex(bytes.substr(arg.offset, arg.size), true));
  }
  return text;
}

std::string decode_output(std::string_view bytes) {
  std::string text =
      fmt::format("Words by byte offset. Dots are the poison, {:08x}; a line of only those is left out.\n", kPoison);
  for (size_t line = 0; line < bytes.size(); line += 32) {
    std::string words;
    for (size_t at = line; at < std::min(line + 32, bytes.size()); at += 4) {
      const uint64_t word = number_at(bytes, at, 4);
      words += word == kPoison ? " ........" : fmt::format(" {:08x}", word);
    }
    if (words.find_first_not_of(" .") != std::string::npos) text += fmt::format("{:>8} {}\n", line, words);
  }
  return text;
}

// The library has checked the program headers, and that the descriptor lies in a segment.
std::string descriptor_in(std::string_view image, uint64_t address) {
  const auto header = load_unaligned<Elf64_Ehdr>(image.data());
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = load_unaligned<Elf64_Phdr>(&image[header.e_phoff + i * sizeof(Elf64_Phdr)]);
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
      return std::string(image.substr(segment.p_offset + address - segment.p_vaddr, sizeof(abi::KernelDescriptor)));
  }
  return {};
}

void add_pair(Files& files, const std::string& stem, const std::string& raw, std::string decoded) {
  files.emplace_back(stem + ".bin", raw);
  files.emplace_back(stem + ".txt", std::move(decoded));
}

void add_code(Files& files, const Json& evidence, const Target& target) {
  const File file = File::open(evidence["code"].get<std::string>());
  const std::span<const std::byte> bytes = file.code_objects(target).front().image();
  const std::string image(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  files.emplace_back("code.hsaco", image);
  const std::string name = evidence.value("kernel", "");
  if (name.empty()) return;
  const KernelInfo& kernel = file.kernel(name, target);
  const std::string descriptor = descriptor_in(image, kernel.descriptor_address);
  add_pair(files, "descriptor", descriptor, decode(descriptor, kDescriptor));
  const std::string kernargs = llvm::fromHex(evidence.value("kernargs", ""));
  add_pair(files, "kernargs", kernargs, decode_kernargs(kernargs, kernel));
}

}  // namespace

Files dump_files(const Report& report, const Result& result) {
  const Json& evidence = result.evidence;
  Files files;
  std::string gaps;
  if (evidence.contains("packet")) {
    const std::string packet = llvm::fromHex(evidence.value("packet", ""));
    add_pair(files, "packet", packet, decode_packet(packet, !evidence.value("kernel", "").empty()));
  } else {
    gaps += report.settings.via_hip && evidence.contains("kernel")
                ? "HIP wrote the packet, so there is none here, and the kernargs are only those that it was given.\n"
                : "The case had recorded no packet at that place.\n";
  }
  if (!evidence.value("code", "").empty()) add_code(files, evidence, report.device.info.target);
  size_t number = 0;
  for (const Json& output : evidence.value("outputs", Json::array())) {
    const std::string stem = fmt::format("output-{}", number++);
    const std::string bytes = output.is_null() ? "" : llvm::fromHex(output.get<std::string>());
    if (output.is_null())
      gaps += stem + " was in device memory, and was not read back.\n";
    else
      add_pair(files, stem, bytes, decode_output(bytes));
  }

  Json json = describe_run(report);
  json["case"] = describe_result(report, result);
  files.emplace_back("failure.json", cli::to_text(json, 2) + "\n");
  files.emplace_back("failure.txt",
                     fmt::format("{}\n{}\n{}likely cause: {}\nrule: {} ({})\nrepeat: {}\n{}", result.which->name,
                                 printable(describe_failure(result)), result.hint.empty() ? "" : result.hint + "\n",
                                 printable(result.cause), result.which->rule.text, result.which->rule.source,
                                 printable(report.repeat_line(result)), gaps));
  return files;
}

bool is_dump_file(const std::string& name) {
  return fnmatch("@(code.hsaco|failure.@(json|txt)|@(packet|descriptor|kernargs|output-+([0-9])).@(bin|txt))",
                 name.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace aqlet::conform
