#include "object/elf_image.hpp"

#include <algorithm>

#include "abi/processors.hpp"
#include "object/formats.hpp"
#include "object/limits.hpp"
#include "object/llvm_elf.hpp"

namespace aqlet::object {
namespace {

namespace elf = llvm::ELF;
using Sym = Elf::Elf_Sym;

void require_launchable(const Elf::Elf_Ehdr& header, uint64_t offset) {
  const auto refuse = [&](std::string_view pattern, uint64_t value) {
    throw make_error(Errc::bad_file, pattern, {{"value", value}, {"offset", offset}});
  };
  const unsigned abi_version = header.e_ident[elf::EI_ABIVERSION];
  if (header.e_machine != elf::EM_AMDGPU)
    refuse("the ELF file at offset {offset} is for machine {value}, not for AMDGPU (224)", header.e_machine);
  if (header.e_ident[elf::EI_OSABI] != elf::ELFOSABI_AMDGPU_HSA)
    refuse("the code object is for OS ABI {value}, not for HSA (64); compile with --target=amdgcn-amd-amdhsa",
           header.e_ident[elf::EI_OSABI]);
  if (abi_version == 0 || abi_version > 4)
    refuse("it is code object v{value}, and aqlet launches v3 to v6; rebuild with -mcode-object-version=5",
           abi_version + 2);
  if (header.e_type == elf::ET_REL)
    refuse("it is an unlinked (relocatable) object; link it with `ld.lld -shared`, or compile without -c", 0);
  if (header.e_type != elf::ET_DYN)
    refuse("the code object has ELF type {value}, not a shared object (3); link it with `ld.lld -shared`",
           header.e_type);
}

template <class T>
std::span<const T> as_array(std::string_view bytes) {
  static_assert(alignof(T) == 1);
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

struct SymbolTable {
  std::span<const Sym> symbols;
  std::string_view names;

  std::string_view name_of(const Sym& symbol) const {
    const std::string_view rest = names.substr(std::min<uint64_t>(symbol.st_name, names.size()));
    return rest.substr(0, rest.find('\0'));
  }

  std::vector<Symbol> defined(const Bytes& bytes) const {
    std::vector<Symbol> found;
    // Names may share their tails, but not so much that reading them takes quadratic time.
    uint64_t name_bytes = 0;
    for (const Sym& symbol : symbols) {
      const unsigned type = symbol.getType();
      if (symbol.isUndefined() || (type != elf::STT_FUNC && type != elf::STT_OBJECT)) continue;
      found.push_back({name_of(symbol), symbol.st_value, symbol.st_size, type == elf::STT_FUNC});
      name_bytes += found.back().name.size();
      if (name_bytes > 16 * bytes.size()) throw damaged(bytes.offset_of(&symbol), "symbol names overlap");
    }
    return found;
  }
};

std::optional<SymbolTable> symbol_section(const Bytes& bytes, uint32_t type) {
  const Elf file = open_elf(bytes);
  const uint64_t table = bytes.origin + file.getHeader().e_shoff;
  const auto sections = checked(file.sections(), table);
  for (const Elf::Elf_Shdr& section : sections) {
    if (section.sh_type != type) continue;
    const auto symbols = checked(file.symbols(&section), table);
    return SymbolTable{{symbols.data(), symbols.size()},
                       checked(file.getStringTableForSymtab(section, sections), table)};
  }
  return std::nullopt;
}

std::span<const Elf::Elf_Phdr> program_headers(const Bytes& bytes) {
  const Elf file = open_elf(bytes);
  const auto headers = checked(file.program_headers(), bytes.origin + file.getHeader().e_phoff);
  return {headers.data(), headers.size()};
}

}  // namespace

struct ElfImage::DynamicTables {
  SymbolTable symbols;
  std::span<const Elf::Elf_Rela> relocations;

  // Null for a relocation that needs none.
  const Sym* symbol_of(const Elf::Elf_Rela& relocation, const Bytes& bytes) const {
    const uint32_t type = relocation.getType(false), index = relocation.getSymbol(false);
    if (index == 0 || type == elf::R_AMDGPU_NONE || type == elf::R_AMDGPU_RELATIVE64) return nullptr;
    if (index >= symbols.symbols.size()) throw damaged(bytes.offset_of(&relocation), "a relocation names no symbol");
    const Sym& symbol = symbols.symbols[index];
    if (symbol.isUndefined() && symbol.getBinding() != elf::STB_WEAK)
      throw make_error(Errc::bad_file,
                       "the code object uses '{symbol}' and does not define it; link in what defines it, such as the "
                       "ROCm device libraries",
                       {{"symbol", symbols.name_of(symbol)}});
    return &symbol;
  }
};

ElfImage::ElfImage(Bytes bytes) : bytes_(std::move(bytes)) {
  require_elf(bytes_);
  const Elf file = open_elf(bytes_);
  require_launchable(file.getHeader(), bytes_.origin);
  version_ = file.getHeader().e_ident[elf::EI_ABIVERSION] + 2;
  flags_ = file.getHeader().e_flags;

  for (const Elf::Elf_Phdr& header : program_headers(bytes_)) {
    if (header.p_type != elf::PT_LOAD) continue;
    const uint64_t at = bytes_.offset_of(&header);
    kLoadedBytes.check(std::max<uint64_t>(header.p_vaddr, header.p_memsz), at);
    kLoadedBytes.check(header.p_vaddr + header.p_memsz, at);
    if (header.p_filesz > header.p_memsz) throw damaged(at, "a segment is larger in the file than in memory");
    if (header.p_vaddr < loaded_size()) throw damaged(at, "segments overlap or are out of order");
    segments_.push_back({header.p_vaddr, header.p_memsz, bytes_.view(header.p_offset, header.p_filesz, "a segment"),
                         (header.p_flags & elf::PF_X) != 0});
  }
  if (segments_.empty()) throw damaged(bytes_.origin, "the code object has no loadable segment");
}

std::optional<Target> ElfImage::target() const {
  const abi::Processor* processor = abi::find_processor_by_mach(flags_ & elf::EF_AMDGPU_MACH);
  if (!processor) return std::nullopt;
  const auto feature = [&](bool exists, unsigned v3_bit, unsigned v4_bits) {
    if (!exists) return Feature::any;
    if (version_ == 3) return bit_field(flags_, v3_bit, 1) ? Feature::on : Feature::off;
    constexpr Feature kSettings[] = {Feature::any, Feature::any, Feature::off, Feature::on};
    return kSettings[bit_field(flags_, v4_bits, 2)];
  };
  return Target{std::string(processor->name), feature(processor->has_sramecc(), 9, 10),
                feature(processor->has_xnack(), 8, 8)};
}

std::vector<Note> ElfImage::notes() const {
  const Elf file = open_elf(bytes_);
  std::vector<Note> notes;
  uint64_t total = 0;
  for (const Elf::Elf_Phdr& header : program_headers(bytes_)) {
    if (header.p_type != elf::PT_NOTE) continue;
    // LLVM 19's own check of this range can overflow.
    const Bytes segment = bytes_.slice(header.p_offset, header.p_filesz, "a note segment");
    total += segment.size();
    if (total > bytes_.size()) throw damaged(segment.origin, "note segments overlap");
    // LLVM refuses the other alignments, which an assembler's .p2align can give a segment and which ROCr ignores.
    Elf::Elf_Phdr aligned = header;
    aligned.p_align = header.p_align == 8 ? 8 : 4;
    llvm::Error failure = llvm::Error::success();
    for (const Elf::Elf_Note note : file.notes(aligned, failure)) {
      const std::string_view payload = note.getDescAsStringRef(aligned.p_align);
      if (payload.empty()) continue;
      const uint64_t offset = payload.data() - segment.data.data();
      notes.push_back({note.getName().split('\0').first, note.getType(),
                       segment.slice(offset, payload.size(), "a note"), header.p_vaddr + offset});
    }
    if (failure) throw damaged(segment.origin, llvm::toString(std::move(failure)));
  }
  return notes;
}

Section ElfImage::find_section(std::string_view name) const {
  const Elf file = open_elf(bytes_);
  const Elf::Elf_Shdr* const found = object::find_section(file, bytes_.origin, name);
  if (!found) return {};
  return {bytes_.slice(found->sh_offset, found->sh_size, "a section"), (found->sh_flags & elf::SHF_COMPRESSED) != 0};
}

// ELFFile::dynamicEntries is of no use here: it reads the segment without checking its size.
ElfImage::DynamicTables ElfImage::dynamic_tables() const {
  const auto headers = program_headers(bytes_);
  const auto dynamic = std::find_if(headers.begin(), headers.end(),
                                    [](const Elf::Elf_Phdr& header) { return header.p_type == elf::PT_DYNAMIC; });
  if (dynamic == headers.end()) throw damaged(bytes_.origin, "the code object has no dynamic segment");
  const auto entries = as_array<Elf::Elf_Dyn>(bytes_.view(dynamic->p_offset, dynamic->p_filesz, "the dynamic segment"));
  const auto value = [&](int64_t tag) -> uint64_t {
    const auto entry = std::find_if(entries.begin(), entries.end(), [&](auto& e) { return e.getTag() == tag; });
    return entry == entries.end() ? 0 : entry->getVal();
  };

  DynamicTables tables;
  if (const uint64_t size = value(elf::DT_RELASZ))
    tables.relocations = as_array<Elf::Elf_Rela>(contents_at(value(elf::DT_RELA), size, "the relocations"));
  if (const auto section = symbol_section(bytes_, elf::SHT_DYNSYM)) {
    tables.symbols = *section;
    return tables;
  }
  // Without section headers, the symbols end where the next table starts.
  const uint64_t start = value(elf::DT_SYMTAB);
  uint64_t end = UINT64_MAX;
  for (const int64_t tag : {elf::DT_HASH, elf::DT_GNU_HASH, elf::DT_STRTAB, elf::DT_VERSYM, elf::DT_RELA})
    if (value(tag) > start) end = std::min(end, value(tag));
  tables.symbols = {as_array<Sym>(contents_at(start, end - start, "the symbol table")),
                    contents_at(value(elf::DT_STRTAB), value(elf::DT_STRSZ), "the string table")};
  return tables;
}

std::vector<Symbol> ElfImage::dynamic_symbols() const { return dynamic_tables().symbols.defined(bytes_); }

std::vector<Symbol> ElfImage::all_symbols() const {
  const std::optional<SymbolTable> table = symbol_section(bytes_, elf::SHT_SYMTAB);
  return table ? table->defined(bytes_) : dynamic_symbols();
}

std::string_view ElfImage::contents_at(uint64_t address, uint64_t size, std::string_view what) const {
  const auto after = std::upper_bound(segments_.begin(), segments_.end(), address,
                                      [](uint64_t wanted, const Segment& segment) { return wanted < segment.address; });
  if (after != segments_.begin())
    if (const Segment& segment = after[-1]; fits(address - segment.address, size, segment.contents.size()))
      return segment.contents.substr(address - segment.address, size);
  throw damaged(bytes_.origin, std::string(what) + " at address " + std::to_string(address) + " is in no segment");
}

uint64_t ElfImage::loaded_size() const {
  return segments_.empty() ? 0 : segments_.back().address + segments_.back().memory_size;
}

void ElfImage::require_linked() const {
  const DynamicTables tables = dynamic_tables();
  for (const Elf::Elf_Rela& relocation : tables.relocations) tables.symbol_of(relocation, bytes_);
}

void ElfImage::load(std::span<std::byte> memory, uint64_t base) const {
  for (const Segment& segment : segments_)
    std::copy(segment.contents.begin(), segment.contents.end(),
              reinterpret_cast<char*>(memory.data()) + segment.address);

  const DynamicTables tables = dynamic_tables();
  for (const Elf::Elf_Rela& relocation : tables.relocations) {
    const uint64_t at = bytes_.offset_of(&relocation);
    const uint32_t type = relocation.getType(false);
    uint64_t value = relocation.r_addend;
    if (type == elf::R_AMDGPU_NONE) continue;
    if (type == elf::R_AMDGPU_RELATIVE64) value += base;
    if (const Sym* const symbol = tables.symbol_of(relocation, bytes_))
      value += symbol->st_value + (symbol->isUndefined() || symbol->isAbsolute() ? 0 : base);

    const bool is_wide = type == elf::R_AMDGPU_RELATIVE64 || type == elf::R_AMDGPU_ABS64;
    if (!is_wide && type != elf::R_AMDGPU_ABS32 && type != elf::R_AMDGPU_ABS32_LO && type != elf::R_AMDGPU_ABS32_HI)
      throw damaged(at, "relocation type " + std::to_string(type) + " does not belong in a linked code object");
    if (type == elf::R_AMDGPU_ABS32_HI) value >>= 32;
    const size_t width = is_wide ? 8 : 4;
    if (!fits(relocation.r_offset, width, memory.size())) throw damaged(at, "a relocation lies in no segment");
    std::memcpy(&memory[relocation.r_offset], &value, width);
  }
}

}  // namespace aqlet::object
