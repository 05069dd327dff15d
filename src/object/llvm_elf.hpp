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

// The first section with contents whose name starts with `prefix`, or null. A NUL in `prefix` ends the name. Reading
// no more of each name than that bounds the work for a hostile table.
inline const Elf::Elf_Shdr* find_section_from(const Elf& file, uint64_t origin, llvm::StringRef prefix) {
  const uint64_t table = origin + file.getHeader().e_shoff;
  const auto sections = checked(file.sections(), table);
  if (sections.empty()) return nullptr;
  const llvm::StringRef names = checked(file.getSectionStringTable(sections), table);
  for (const Elf::Elf_Shdr& section : sections)
    if (section.sh_type != llvm::ELF::SHT_NOBITS && names.substr(section.sh_name).starts_with(prefix)) return &section;
  return nullptr;
}

inline const Elf::Elf_Shdr* find_section(const Elf& file, uint64_t origin, std::string_view name) {
  return find_section_from(file, origin, std::string(name) + '\0');
}

}  // namespace aqlet::object
