#include "object/containers.hpp"

#include <algorithm>
#include <set>

#include "abi/target.hpp"
#include "object/limits.hpp"
#include "object/llvm_elf.hpp"

namespace aqlet::object {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kElfMagic = "\177ELF", kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";

struct Refusal {
  std::string_view magic, what, remedy;
};

constexpr std::string_view kLinkRdc = "link it into a program or library first, or compile without -fgpu-rdc";
constexpr std::string_view kCompileSpirv = "compile the source for a processor, as with --offload-arch=gfx942";
constexpr std::string_view kSaveAsUtf8 = "if it is Triton's NAME.json, save it as UTF-8";
constexpr std::string_view kUnpackKpack = "extract the code object from the .kpack archive and open that";
constexpr std::string_view kCompileBitcode = "compile and link it: clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 FILE";

constexpr Refusal kRefusals[] = {
    {"BC\xc0\xde", "LLVM bitcode", kCompileBitcode},
    {"\xde\xc0\x17\x0b", "LLVM bitcode", kCompileBitcode},
    {"\x03\x02\x23\x07", "SPIR-V", kCompileSpirv},
    {"\x07\x23\x02\x03", "SPIR-V", kCompileSpirv},
    {"\x10\xff\x10\xad", "an LLVM offload binary, which holds unlinked device code", kLinkRdc},
    {"KPAK", "a kpack archive", kUnpackKpack},
    {"!<arch>\n", "a static library", "extract its objects with `ar x`, or link it into a program"},
    {"\x1f\x8b", "a gzip file", "decompress it first"},
    {"\x28\xb5\x2f\xfd", "a zstd file", "decompress it first"},
    {"\x50\xed\x55\xba", "a CUDA fat binary", "build the kernels for an AMD GPU"},
    {"\xff\xfe", "UTF-16 text", kSaveAsUtf8},
    {"\xfe\xff", "UTF-16 text", kSaveAsUtf8},
};

[[noreturn]] void refuse(std::string_view what, std::string_view remedy, uint64_t offset) {
  throw make_error(Errc::bad_file,
                   offset ? "the data at offset {offset} is {what}, which cannot be launched; {remedy}"
                          : "it is {what}, which cannot be launched; {remedy}",
                   {{"what", what}, {"remedy", remedy}, {"offset", offset}});
}

bool is_bundle(std::string_view data) {
  return data.starts_with(kBundleMagic) || data.starts_with(CompressedBundle::kMagic);
}

class Finder {
 public:
  // Bundles follow each other with zeros between. They are walked by size: a search for the next magic can be fooled.
  void add_bundles(const Bytes& section) {
    for (uint64_t at = 0; (at = section.data.find_first_not_of('\0', at)) != std::string_view::npos; ++bundle_) {
      const Bytes rest = section.slice(at, section.size() - at, "a bundle");
      if (rest.data.starts_with(kBundleMagic))
        at += add_entries(rest, rest.size(), nullptr);
      else if (rest.data.starts_with(CompressedBundle::kMagic))
        at += add_compressed(rest);
      else
        throw damaged(rest.origin, "an offload bundle or zero padding should start here");
    }
  }

  void add_host_file(const Elf& elf, const Bytes& file) {
    const uint64_t table = elf.getHeader().e_shoff;
    const auto sections = checked(elf.sections(), table);
    const llvm::StringRef names = checked(elf.getSectionStringTable(sections), table);
    bool is_unlinked = false, is_kpack_stub = false;
    const Elf::Elf_Shdr* fat_binary = nullptr;
    for (const Elf::Elf_Shdr& section : sections) {
      // A fixed length is enough to tell these names apart, and bounds the work for a hostile table.
      const std::string_view name = names.substr(section.sh_name, 32);
      is_unlinked |= name.starts_with(kBundleMagic) || name.starts_with(".llvm.offloading\0"sv);
      is_kpack_stub |= name.starts_with(".rocm_kpack_ref\0"sv);
      if (name.starts_with(".hip_fatbin\0"sv) && section.sh_type != llvm::ELF::SHT_NOBITS) fat_binary = &section;
    }
    if (is_kpack_stub) refuse("a kpack stub, a library whose device code was moved out", kUnpackKpack, 0);
    if (fat_binary)
      return add_bundles(file.slice(fat_binary->sh_offset, fat_binary->sh_size, "the .hip_fatbin section"));
    if (is_unlinked) refuse("an unlinked object with relocatable device code", kLinkRdc, 0);
    refuse("a host program or library with no .hip_fatbin section",
           "open the library that holds the kernels, or compile them with -x hip", 0);
  }

  Contents finish() {
    if (!contents_.entries.empty()) return std::move(contents_);
    if (contents_.foreign.empty()) refuse("an offload bundle with no device code", kCompileSpirv, 0);
    const std::string& id = contents_.foreign.front();
    const bool is_spirv = id.find("spirv") != std::string::npos;
    refuse(is_spirv ? "an offload bundle with only SPIR-V" : "an offload bundle for " + id, kCompileSpirv, 0);
  }

 private:
  uint64_t add_compressed(const Bytes& rest) {
    const auto compressed = std::make_shared<CompressedBundle>(rest, compressed_totals_);
    // Enough for the entry limit with IDs of the usual length.
    constexpr uint64_t kIndexBytes = kBundleEntries.most * 128;
    const Bytes head = compressed->head(kIndexBytes);
    if (!head.data.starts_with(kBundleMagic))
      throw damaged(rest.origin, "a compressed bundle must hold one plain offload bundle");
    add_entries(head, compressed->unpacked_size(), compressed);
    return compressed->packed_size();
  }

  // `index` starts at the magic. Returns where the bundle ends, which its header does not state.
  uint64_t add_entries(const Bytes& index, uint64_t available, const std::shared_ptr<CompressedBundle>& compressed) {
    constexpr std::string_view kIndex = "the index of an offload bundle";
    uint64_t at = kBundleMagic.size(), end = 0, payload = 0;
    const auto next = [&] { return index.read<uint64_t>(std::exchange(at, at + 8), kIndex); };
    const uint64_t count = next();
    kBundleEntries.check(count, index.origin);
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t row = index.origin + at, offset = next(), size = next(), id_size = next();
      const std::string_view id = index.view(at, id_size, kIndex);
      at += id_size;
      if (size == 0) continue;
      if (!fits(offset, size, available))
        throw damaged(row, "a bundle entry of " + std::to_string(size) + " bytes at " + std::to_string(offset) +
                               " ends beyond the " + std::to_string(available) + " bytes that are there");
      end = std::max(end, offset + size);
      payload += size;
      if (payload > available) throw damaged(row, "bundle entries overlap");
      if (id.starts_with("host-")) continue;

      Entry entry{abi::split_target(id), bundle_, {}, compressed, offset, size};
      if (!compressed) entry.plain = index.slice(offset, size, "a bundle entry");
      add_entry(std::move(entry), id, row);
    }
    if (payload > end) throw damaged(index.origin, "bundle entries overlap");
    return std::max(end, at);
  }

  void add_entry(Entry entry, std::string_view id, uint64_t offset) {
    if (entry.target) {
      targets_.insert(entry.target->id());
      kTargets.check(targets_.size(), offset);
      contents_.entries.push_back(std::move(entry));
      kCodeObjects.check(contents_.entries.size(), offset);
    } else if (contents_.foreign.size() < 8 &&
               std::count(contents_.foreign.begin(), contents_.foreign.end(), id) == 0) {
      contents_.foreign.emplace_back(id.substr(0, 200));
    }
  }

  Contents contents_;
  std::set<std::string> targets_;
  CompressedTotals compressed_totals_;
  size_t bundle_ = 0;
};

}  // namespace

void require_elf(const Bytes& bytes) {
  if (bytes.data.starts_with(kElfMagic)) return;
  if (bytes.data.empty()) refuse("empty", "build it again", bytes.origin);
  for (const Refusal& refusal : kRefusals)
    if (bytes.data.starts_with(refusal.magic)) refuse(refusal.what, refusal.remedy, bytes.origin);
  if (is_bundle(bytes.data)) refuse("a bundle inside a bundle", "unbundle it with clang-offload-bundler", bytes.origin);
  const std::string_view start = bytes.data.substr(0, 256);
  if (std::all_of(start.begin(), start.end(), [](unsigned char c) { return c >= ' ' || std::isspace(c); }))
    refuse("text", "compile it to a code object first; Triton's NAME.json must start with '{'", bytes.origin);
  throw make_error(
      Errc::bad_file,
      "the bytes at offset {offset} are not a code object, an offload bundle or a host file that holds one",
      {{"offset", bytes.origin}});
}

Contents find_code_objects(const Bytes& file) {
  Finder finder;
  if (is_bundle(file.data)) {
    finder.add_bundles(file);
    return finder.finish();
  }
  require_elf(file);
  const Elf elf = open_elf(file);
  if (elf.getHeader().e_machine == llvm::ELF::EM_AMDGPU) return {{Entry{std::nullopt, 0, file}}, {}};
  finder.add_host_file(elf, file);
  return finder.finish();
}

}  // namespace aqlet::object
