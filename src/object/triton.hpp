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

struct TritonFiles {
  std::shared_ptr<const TritonKernel> kernel;
  std::filesystem::path code_path;
  Bytes code;
};

bool looks_like_json(std::string_view data);

// These throw bad_file, limit_exceeded or unsupported.
TritonKernel parse_triton_json(std::string_view json);
TritonFiles open_triton(const std::filesystem::path& json_path, const Bytes& json);
void amend(std::vector<KernelInfo>& kernels, const std::shared_ptr<const TritonKernel>& triton);

}  // namespace aqlet::object
