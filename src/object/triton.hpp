// Triton's side files. NAME.json has the block size and the LDS size, which the code object lacks, and the optional
// NAME.ttir has the parameters' names, types and divisibility promises.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "aqlet/kernel_info.hpp"
#include "object/bytes.hpp"
#include "object/metadata.hpp"
#include "object/ttir.hpp"

namespace aqlet::object {

struct TritonKernel {
  std::string json_name, name;
  uint32_t block_size = 0, wave_size = 0, lds = 0;
  // How many scratch pointers this release of Triton appends, and whether the kernel uses one.
  uint32_t scratch_pointers = 0;
  bool uses_scratch = false;
  std::optional<std::vector<TritonParameter>> parameters;
};

// The code of a file that a user named, with what its side files say.
struct CodeFile {
  std::filesystem::path path;
  Bytes code;
  // Null without side files.
  std::shared_ptr<const TritonKernel> triton = {};
};

// These throw bad_file, limit_exceeded or unsupported.
// `path` is Triton's NAME.json, its NAME.hsaco, or any other file, which then stands alone.
CodeFile read_with_side_files(const std::filesystem::path& path);
TritonKernel parse_triton_json(std::string_view json);
// The arguments' names then point into `triton`.
void amend(std::vector<KernelInfo>& kernels, const TritonKernel& triton);

// True for a code object with the marks that Triton leaves. It has exactly one kernel.
bool is_tritons(const ElfImage& image, const Metadata& metadata);

}  // namespace aqlet::object
