#include "object/metadata.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <bit>

#include "abi/arg_kinds.hpp"
#include "abi/descriptor.hpp"
#include "abi/layout_note.hpp"
#include "abi/record_notes.hpp"
#include "object/message_pack.hpp"

namespace aqlet::object {
namespace {

constexpr uint32_t kMissing = UINT32_MAX;

// Refuses only what cannot be read. What is wrong with one kernel's arguments is for the planner to refuse, so that
// the file's other kernels stay usable, as they do under HIP.
class NoteParser {
 public:
  NoteParser(const Bytes& payload, Metadata& metadata) : in_(payload), metadata_(metadata) {}

  void parse() {
    in_.map([&](std::string_view key) {
      if (key == "amdhsa.target")
        metadata_.target = in_.text();
      else if (key == "amdhsa.kernels")
        parse_kernels();
      else if (key == "amdhsa.printf")
        parse_printf_formats();
      else
        in_.skip();
    });
  }

 private:
  void parse_printf_formats() {
    for (size_t left = in_.array(); left > 0; --left)
      if (std::optional<PrintfFormat> format = parse_printf_format(in_.text()))
        metadata_.printf_formats.push_back(*std::move(format));
  }

  void parse_kernels() {
    const size_t count = in_.array();
    kKernels.check(metadata_.kernels.size() + count, in_.offset());
    for (size_t i = 0; i < count; ++i) {
      KernelInfo& kernel = metadata_.kernels.emplace_back();
      kernel.kernarg_size = kMissing;
      in_.map([&](std::string_view key) { parse_kernel_field(key, kernel); });
      if (kernel.name.empty() || kernel.symbol.empty() || kernel.kernarg_size == kMissing)
        in_.fail("has a kernel without .name, .symbol or .kernarg_segment_size");
      const uint64_t extent = abi::kernarg_extent(kernel);
      kKernargBytes.check(extent, in_.offset());
      kernel.kernarg_size = static_cast<uint32_t>(extent);
    }
  }

  void parse_kernel_field(std::string_view key, KernelInfo& kernel) {
    if (key == ".args") return parse_arguments(kernel);
    if (key == ".reqd_workgroup_size") return parse_triple(kernel.required_block);
    if (key == ".name") {
      kernel.name = in_.text();
    } else if (key == ".symbol") {
      kernel.symbol = in_.text();
    } else if (key == ".kernarg_segment_size") {
      kernel.kernarg_size = in_.number();
      kKernargBytes.check(kernel.kernarg_size, in_.offset());
    } else if (key == ".kernarg_segment_align") {
      const uint32_t stated = in_.number();
      kKernargAlignment.check(stated, in_.offset());
      kernel.kernarg_align = std::bit_ceil(stated);
    } else if (key == ".sgpr_count") {
      kernel.sgprs = in_.number();
    } else if (key == ".vgpr_count") {
      kernel.vgprs = kernel.vgpr_count = in_.number();
    } else if (key == ".agpr_count") {
      kernel.agpr_count = in_.number();
    } else if (key == ".vgpr_spill_count") {
      kernel.vgpr_spills = in_.number();
    } else if (key == ".sgpr_spill_count") {
      kernel.sgpr_spills = in_.number();
    } else if (key == ".max_flat_workgroup_size") {
      kernel.max_block_size = in_.number();
    } else if (key == ".uniform_work_group_size") {
      kernel.uniform_groups = in_.number() != 0;
    } else if (key == ".uses_dynamic_stack") {
      kernel.dynamic_stack = in_.number() != 0;
    } else if (key == ".kind") {
      const std::string_view role = in_.text();
      kernel.role = role == "init" ? KernelRole::init : role == "fini" ? KernelRole::fini : KernelRole::normal;
    } else if (key == ".language") {
      metadata_.names_a_language = true;
      in_.skip();
    } else if (key == ".device_enqueue_symbol") {
      metadata_.enqueue_handles.push_back({metadata_.kernels.size() - 1, std::string(in_.text())});
    } else if (key == ".cluster_dims") {
      std::array<uint32_t, 3> cluster{};
      parse_triple(cluster);
      kernel.clustered = *std::max_element(cluster.begin(), cluster.end()) > 1;
    } else if ((key.starts_with(".max_num_workgroups_") || key.starts_with(".max_num_work_groups_")) &&
               key.back() >= 'x' && key.back() <= 'z') {
      kernel.max_groups[key.back() - 'x'] = in_.number();
    } else {
      in_.skip();
    }
  }

  void parse_triple(std::array<uint32_t, 3>& values) {
    if (in_.array() != values.size()) in_.fail("should have three numbers");
    for (uint32_t& value : values) value = in_.number();
  }

  uint32_t alignment() {
    const uint32_t value = std::max(in_.number(), 1U);
    if (!std::has_single_bit(value)) in_.fail(fmt::format("is {}, which is not a power of two", value));
    return value;
  }

  void parse_arguments(KernelInfo& kernel) {
    const size_t count = in_.array();
    kArguments.check(count, in_.offset());
    kernel.args.assign(count, ArgInfo{});
    for (ArgInfo& arg : kernel.args) parse_argument(arg);
  }

  void parse_argument(ArgInfo& arg) {
    std::string_view kind;
    arg.offset = arg.size = kMissing;
    in_.map([&](std::string_view key) {
      if (key == ".offset")
        arg.offset = in_.number();
      else if (key == ".size")
        arg.size = in_.number();
      else if (key == ".value_kind")
        kind = in_.text();
      else if (key == ".name")
        arg.name = in_.text();
      else if (key == ".type_name")
        arg.type_name = in_.text();
      else if (key == ".pointee_align")
        arg.pointee_align = alignment();
      else if (key == ".is_const")
        arg.points_to_const = in_.number() != 0;
      else
        in_.skip();
    });
    if (kind.empty() || arg.offset == kMissing || arg.size == kMissing)
      in_.fail("has an argument without .value_kind, .offset or .size");
    arg.kind = abi::parse_arg_kind(kind);
    if (arg.kind == ArgKind::unknown) arg.type_name = kind;
  }

  MessagePack in_;
  Metadata& metadata_;
};

// Hardware reads the descriptor, so the descriptor wins where the metadata disagrees. Of the two kernarg sizes the
// larger one holds, since assembly kernels leave the descriptor's at zero.
void add_descriptors(const ElfImage& image, std::span<const Symbol> symbols, std::vector<KernelInfo>& kernels) {
  llvm::DenseMap<llvm::StringRef, uint64_t> addresses(kernels.size());
  for (const Symbol& symbol : symbols)
    if (!symbol.is_function) addresses.try_emplace(symbol.name, symbol.address);
  const std::optional<Target> target = image.target();
  const abi::Processor* processor = target ? abi::find_processor(target->processor) : nullptr;

  for (KernelInfo& kernel : kernels) {
    const auto found = addresses.find(kernel.symbol);
    if (found == addresses.end())
      throw damaged(image.bytes().offset_of(kernel.symbol.data()),
                    fmt::format("kernel '{}' has no descriptor symbol '{}'", kernel.name, kernel.symbol));
    const char* const bytes =
        image.contents_at(found->second, sizeof(abi::KernelDescriptor), "a kernel descriptor").data();
    const auto descriptor = load_unaligned<abi::KernelDescriptor>(bytes);
    kKernargBytes.check(descriptor.kernarg_size, image.bytes().offset_of(bytes));
    kernel.kernarg_size = std::max(kernel.kernarg_size, descriptor.kernarg_size);
    kernel.descriptor_address = found->second;
    kernel.static_lds = descriptor.static_lds;
    kernel.private_size = descriptor.private_size;
    kernel.dynamic_stack |= descriptor.dynamic_stack();
    kernel.wave_size = descriptor.wave_size();
    if (!processor) continue;
    kernel.vgprs = descriptor.vgprs(*processor);
    kernel.wgp_mode = descriptor.wgp_mode(*processor);
  }
}

// Both lists are in the order of their offsets.
void add_facts(KernelInfo& kernel, std::span<const abi::ArgumentRecord> records) {
  auto arg = kernel.args.begin();
  for (const auto& [offset, facts] : records) {
    arg = std::find_if(arg, kernel.args.end(), [&](const ArgInfo& next) { return next.offset >= offset; });
    if (arg == kernel.args.end()) return;
    if (arg->offset == offset && !is_hidden(arg->kind)) arg++->facts = facts;
  }
}

// The linker may have dropped a kernel that a note still lists. A note of another type is from a later plugin.
void add_plugin_notes(std::span<const Note> notes, std::vector<KernelInfo>& kernels) {
  llvm::DenseMap<llvm::StringRef, KernelInfo*> by_name;
  for (const Note& note : notes) {
    if (note.owner != abi::kNoteOwner) continue;
    if (by_name.empty())
      for (KernelInfo& kernel : kernels) by_name.try_emplace(kernel.name, &kernel);
    if (note.type == abi::kLayoutNoteType) {
      for (abi::KernelLayout& record : abi::decode_layout_note(note.payload.data, note.payload.origin))
        if (KernelInfo* kernel = by_name.lookup(record.kernel)) kernel->lds_layout = std::move(record.layout);
    } else if (note.type == abi::kArgumentNoteType) {
      for (const abi::KernelArguments& record : abi::decode_argument_note(note.payload.data, note.payload.origin))
        if (KernelInfo* kernel = by_name.lookup(record.kernel)) add_facts(*kernel, record.arguments);
    }
  }
}

}  // namespace

Metadata read_metadata(const ElfImage& image) {
  Metadata metadata;
  const std::vector<Note> notes = image.notes();
  const auto is_metadata = [](const Note& note) {
    return note.owner == "AMDGPU" && note.type == llvm::ELF::NT_AMDGPU_METADATA;
  };
  for (const Note& note : notes)
    if (is_metadata(note)) NoteParser(note.payload, metadata).parse();

  const std::vector<Symbol> symbols = image.dynamic_symbols();
  if (std::none_of(notes.begin(), notes.end(), is_metadata))
    for (const Symbol& symbol : symbols)
      if (symbol.name.ends_with(".kd"))
        throw make_error(Errc::bad_file,
                         "the code object has the descriptor '{symbol}' but no metadata note, so its arguments are "
                         "unknown; add an .amdgpu_metadata block to the assembly",
                         {{"symbol", symbol.name}});
  add_descriptors(image, symbols, metadata.kernels);
  add_plugin_notes(notes, metadata.kernels);
  return metadata;
}

}  // namespace aqlet::object
