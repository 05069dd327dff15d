// LLVM's ELF reader, with its errors turned into ours. Only this room's source files include it.
#pragma once

#include <llvm/Object/ELF.h>

#include "object/bytes.hpp"

namespace aqlet::object {

using Elf = llvm::object::ELF64LEFile;

template <class T>
T checked(llvm::Expected<T> result, uint64_t offset) {
  if (!result) throw damaged(offset, llvm::toString(result.takeError()));
  return std::move(*result);
}

inline Elf open_elf(const Bytes& bytes) {
  const std::string_view header = bytes.view(0, sizeof(Elf::Elf_Ehdr), "the ELF header");
  if (header[llvm::ELF::EI_CLASS] != llvm::ELF::ELFCLASS64 || header[llvm::ELF::EI_DATA] != llvm::ELF::ELFDATA2LSB)
    throw make_error(Errc::bad_file,
                     "the ELF file at offset {offset} is not 64-bit little-endian, as AMDGPU code and its hosts are",
                     {{"offset", bytes.origin}});
  return checked(Elf::create(bytes.data), bytes.origin);
}

}  // namespace aqlet::object
