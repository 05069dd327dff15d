#include "object/formats.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/BinaryFormat/Magic.h>

#include <algorithm>
#include <optional>

namespace aqlet::object {
namespace {

struct Refusal {
  std::string_view what, remedy;
};

constexpr Refusal kUtf16{"UTF-16 text", "if it is Triton's NAME.json, save it as UTF-8"};

// The formats that LLVM does not identify.
constexpr std::pair<std::string_view, Refusal> kOtherMagics[] = {
    {"KPAK", {"a kpack archive", kUnpackKpack}},
    {"\x1f\x8b", {"a gzip file", "decompress it first"}},
    {"\x28\xb5\x2f\xfd", {"a zstd file", "decompress it first"}},
    {"\xff\xfe", kUtf16},
    {"\xfe\xff", kUtf16},
};

std::optional<Refusal> identify(std::string_view data) {
  if (data.empty()) return Refusal{"empty", "build it again"};
  if (is_bundle(data)) return Refusal{"a bundle inside a bundle", "unbundle it with clang-offload-bundler"};
  switch (llvm::identify_magic(llvm::StringRef(data))) {
    case llvm::file_magic::bitcode:
      return Refusal{"LLVM bitcode", "compile and link it: clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 FILE"};
    case llvm::file_magic::spirv_object: return Refusal{"SPIR-V", kCompileSpirv};
    case llvm::file_magic::offload_binary:
      return Refusal{"an LLVM offload binary, which holds unlinked device code", kLinkRdc};
    case llvm::file_magic::archive:
      return Refusal{"a thin or nested static library",
                     "open the objects that `ar t` lists, or link it into a program"};
    case llvm::file_magic::cuda_fatbinary: return Refusal{"a CUDA fat binary", "build the kernels for an AMD GPU"};
    default: break;
  }
  for (const auto& [magic, refusal] : kOtherMagics)
    if (data.starts_with(magic)) return refusal;
  const std::string_view start = data.substr(0, 256);
  if (std::all_of(start.begin(), start.end(), [](unsigned char c) { return c >= ' ' || std::isspace(c); }))
    return Refusal{"text", "compile it to a code object first; Triton's NAME.json must start with '{'"};
  return std::nullopt;
}

}  // namespace

bool is_bundle(std::string_view data) {
  return data.starts_with(kBundleMagic) || data.starts_with(kCompressedBundleMagic);
}

void require_elf(const Bytes& bytes) {
  if (bytes.data.starts_with("\177ELF")) return;
  if (const std::optional<Refusal> refusal = identify(bytes.data))
    throw not_launchable(refusal->what, refusal->remedy, bytes.origin);
  throw make_error(
      Errc::bad_file,
      "the bytes at offset {offset} are not a code object, an offload bundle or a host file that holds one",
      {{"offset", bytes.origin}});
}

}  // namespace aqlet::object
