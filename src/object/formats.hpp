// Tells formats apart by their first bytes, and names those that cannot be launched.
#pragma once

#include <string_view>

#include "object/bytes.hpp"

namespace aqlet::object {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__", kCompressedBundleMagic = "CCOB";

// Remedies that a file and an entry of a container share.
constexpr std::string_view kLinkRdc = "link it into a program or library first, or compile without -fgpu-rdc";
constexpr std::string_view kCompileSpirv = "compile the source for a processor, as with --offload-arch=gfx942";
constexpr std::string_view kUnpackKpack = "extract the code object from the .kpack archive and open that";

// Plain or compressed.
bool is_bundle(std::string_view data);

// Throws bad_file, with the remedy, for bytes that are no ELF file: bitcode, SPIR-V, text and so on.
void require_elf(const Bytes& bytes);

}  // namespace aqlet::object
