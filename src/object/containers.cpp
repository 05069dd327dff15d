#include "object/containers.hpp"

#include <llvm/Object/Archive.h>

#include <algorithm>
#include <set>

#include "abi/target.hpp"
#include "object/formats.hpp"
#include "object/input.hpp"
#include "object/limits.hpp"
#include "object/llvm_elf.hpp"

namespace aqlet::object {
namespace {

constexpr std::string_view kArchiveMagic = "!<arch>\n";
constexpr std::string_view kFindKernels = "open the library that holds the kernels, or compile them with -x hip";

class Finder {
 public:
  // Bundles follow each other with zeros between. They are walked by size: a search for the next magic can be fooled.
  void add_bundles(const Bytes& section) {
    for (uint64_t at = 0; (at = section.data.find_first_not_of('\0', at)) != std::string_view::npos; ++bundle_) {
      const Bytes rest = section.slice(at, section.size() - at, "a bundle");
      if (rest.data.starts_with(kBundleMagic))
        at += add_entries(rest, rest.size(), nullptr);
      else if (rest.data.starts_with(kCompressedBundleMagic))
        at += add_compressed(rest);
      else
        throw damaged(rest.origin, "an offload bundle or zero padding should start here");
    }
  }

  // False if it has no device code.
  bool add_host_file(const Elf& elf, const Bytes& file) {
    if (find_section(elf, file.origin, ".rocm_kpack_ref"))
      throw not_launchable("a kpack stub, a library whose device code was moved out", kUnpackKpack);
    if (const Elf::Elf_Shdr* fat_binary = find_section(elf, file.origin, ".hip_fatbin")) {
      add_bundles(file.slice(fat_binary->sh_offset, fat_binary->sh_size, "the .hip_fatbin section"));
      return true;
    }
    if (find_section_from(elf, file.origin, kBundleMagic) || find_section(elf, file.origin, ".llvm.offloading"))
      throw not_launchable("an unlinked object with relocatable device code", kLinkRdc, file.origin);
    return false;
  }

  // LLVM's Archive class would bring the readers of every other object format into the library.
  void add_archive(const Bytes& file) {
    bool has_code = false;
    for (uint64_t at = kArchiveMagic.size(); at < file.size();) {
      const auto header = file.read<llvm::object::UnixArMemHdrType>(at, "the header of a static library's member");
      const auto field = [](const auto& text) { return llvm::StringRef(text, sizeof text).rtrim(' '); };
      uint64_t size = 0, name_size = 0;
      if (field(header.Terminator) != "`\n" || field(header.Size).getAsInteger(10, size))
        throw damaged(at, "a member of the static library should start here");
      // BSD puts a long name before the contents.
      if (llvm::StringRef name = field(header.Name); name.consume_front("#1/") && name.getAsInteger(10, name_size))
        throw damaged(at, "the length of a member's name is no number");
      const Bytes member = file.slice(at + sizeof header, size, "a static library's member");
      has_code |= add_member(member.slice(name_size, size - name_size, "a static library's member"));
      at = align_up(at + sizeof header + size, 2);
    }
    if (!has_code) throw not_launchable("a static library with no .hip_fatbin section", kFindKernels);
  }

  Contents finish() {
    if (!contents_.entries.empty()) return std::move(contents_);
    if (contents_.foreign.empty()) throw not_launchable("an offload bundle with no device code", kCompileSpirv);
    const std::string& id = contents_.foreign.front();
    const bool is_spirv = id.find("spirv") != std::string::npos;
    throw not_launchable(is_spirv ? "an offload bundle with only SPIR-V" : "an offload bundle for " + id,
                         kCompileSpirv);
  }

 private:
  bool add_member(const Bytes& member) {
    if (is_bundle(member.data)) {
      add_bundles(member);
      return true;
    }
    if (!member.data.starts_with(llvm::ELF::ElfMagic)) return false;
    const Elf elf = open_elf(member);
    if (elf.getHeader().e_machine != llvm::ELF::EM_AMDGPU) return add_host_file(elf, member);
    contents_.entries.push_back({std::nullopt, bundle_++, member});
    kCodeObjects.check(contents_.entries.size(), member.origin);
    return true;
  }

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

Bytes Entry::bytes() const {
  if (compressed) return compressed->unpack().slice(offset, size, "a bundle entry");
  require_unchanged(plain);
  return plain;
}

void Entry::detach() {
  if (compressed)
    compressed->detach();
  else
    plain = detached(plain);
}

Contents find_code_objects(const Bytes& file) {
  Finder finder;
  if (is_bundle(file.data)) {
    finder.add_bundles(file);
    return finder.finish();
  }
  if (file.data.starts_with(kArchiveMagic)) {
    finder.add_archive(file);
    return finder.finish();
  }
  require_elf(file);
  const Elf elf = open_elf(file);
  if (elf.getHeader().e_machine == llvm::ELF::EM_AMDGPU) return {{Entry{std::nullopt, 0, file}}, {}};
  if (!finder.add_host_file(elf, file))
    throw not_launchable("a host program or library with no .hip_fatbin section", kFindKernels);
  return finder.finish();
}

}  // namespace aqlet::object
