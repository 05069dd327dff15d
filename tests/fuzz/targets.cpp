#include "targets.hpp"

#include <elf.h>

#include <algorithm>
#include <stdexcept>

#include "abi/layout_note.hpp"
#include "abi/record_notes.hpp"
#include "aqlet/declarations.hpp"
#include "aqlet/plan.hpp"
#include "cli/arg_spec.hpp"
#include "cli/npy.hpp"
#include "common/numbers.hpp"
#include "object/demangle.hpp"
#include "object/dwarf_types.hpp"
#include "object/mangled_types.hpp"
#include "object/metadata.hpp"
#include "object/name_index.hpp"
#include "object/triton.hpp"
#include "object/variables.hpp"
#include "plan/launch_plan.hpp"
#include "runtime/services/device_printf.hpp"
#include "samples.hpp"
#include "seeds.hpp"

namespace aqlet::test {
namespace {

// The most that a target allocates because its input asks for it.
constexpr uint64_t kMostBytes = 1 << 16;

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

// For a step whose refusal should not keep the input from the next one.
template <class Action>
void attempt(Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    require(printable(error.what()) == error.what(), "a message is printable");
  }
}

// The planner trusts what the reader lets through, so every kernel is given the launch that it asks for.
void try_launch(const KernelInfo& kernel, const Target& target) {
  const std::vector<char> zeros(kernel.kernarg_size);
  std::vector<Arg> args;
  for (const ArgInfo& arg : kernel.args) {
    if (is_hidden(arg.kind)) continue;
    const ValueType type = arg.kind == ArgKind::global_buffer ? ValueType::pointer : arg.type;
    args.push_back(arg.kind == ArgKind::dynamic_shared_pointer ? Arg::local(20) : Arg(type, zeros.data(), arg.size));
  }
  require(declared_args(kernel).size() == args.size(), "each argument has a declaration");
  const Launch launch{.groups = {3, 2},
                      .block = kernel.required_block[0] ? Dim3() : Dim3(64),
                      .lds = std::max(kernel.required_lds, 8U)};
  attempt([&] { occupancy(kernel, target, suggest_block_size(kernel, target), max_dynamic_lds(kernel, target)); });
  const LaunchPlan planned = plan::describe({kernel, plan::limits_of(target), declared_args(kernel)}, launch, args);
  require(planned.kernarg.size() == kernel.kernarg_size, "a plan has the whole kernarg segment");
  require(kernel.static_lds <= planned.lds.total && planned.lds.total <= planned.lds.limit, "planned LDS fits");
}

void read_container(std::string_view input) {
  const File file = File::borrow(span_of(input));
  attempt([&] { file.kernel("k(unsigned*)", Target{"gfx90a"}); });
  for (const CodeObject& code : file.code_objects())
    for (const KernelInfo& kernel : code.kernels()) try_launch(kernel, code.target());
}

void read_elf(std::string_view input) {
  const object::ElfImage image({input});
  attempt([&] { object::read_variables(image); });
  attempt([&] { image.require_linked(); });
  if (image.loaded_size() <= kMostBytes) {
    std::vector<std::byte> memory(image.loaded_size());
    attempt([&] { image.load(memory, uint64_t{1} << 40); });
  }
  read_container(input);
}

std::string note(const std::string& owner, uint32_t type, std::string_view payload) {
  std::string bytes = bytes_of(Elf64_Nhdr{Elf64_Word(owner.size() + 1), Elf64_Word(payload.size()), type}) + owner;
  return bytes.append(4 - owner.size() % 4, '\0').append(payload).append(-payload.size() % 4, '\0');
}

std::string metadata_note(std::string_view payload) { return note("AMDGPU", 32, payload); }

// Puts `notes` in a sound code object, so that no mutation is spent on the ELF around them.
void read_notes(const std::string& notes) {
  static const std::string sound = with_notes({metadata({})});
  auto at = value_at<Elf64_Ehdr>(sound, 0).e_phoff;
  while (value_at<Elf64_Phdr>(sound, at).p_type != PT_NOTE) at += sizeof(Elf64_Phdr);
  auto segment = value_at<Elf64_Phdr>(sound, at);
  segment.p_offset = sound.size();
  segment.p_filesz = notes.size();
  read_container(with_value_at(sound, at, segment) + notes);
}

void read_metadata(std::string_view input) { read_notes(metadata_note(input)); }

void read_layout_note(std::string_view input) {
  const std::string written = abi::encode_layout_note(abi::decode_layout_note(input, 0));
  require(abi::encode_layout_note(abi::decode_layout_note(written, 0)) == written, "a layout note survives rewriting");
  static const std::string kernels = metadata_note(metadata_seeds().front());
  read_notes(kernels + note(std::string(abi::kNoteOwner), abi::kLayoutNoteType, input));
}

void read_name(std::string_view input) {
  object::has_internal_linkage(input);
  for (std::vector<uint32_t> sizes; sizes.size() < 5; sizes.push_back(8)) object::mangled_parameters(input, sizes);
  object::NameIndex({input}).called(object::Name(input));
  const std::string shown = printable(object::spellings_of(input).full);
  require(std::none_of(shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }), "a name stays text");
}

// Three sizes, the sections of those sizes, and then .debug_info.
void read_dwarf(std::string_view input) {
  if (input.size() < 6) return;
  std::string_view rest = input.substr(6);
  const auto take = [&](size_t index) -> object::Section {
    const std::string_view part = rest.substr(0, value_at<uint16_t>(input, 2 * index));
    rest.remove_prefix(part.size());
    return {object::copy_bytes(part)};
  };
  object::DwarfSections sections{.info = {}, .abbreviations = take(0), .strings = take(1), .string_offsets = take(2)};
  sections.info = {object::copy_bytes(rest)};
  object::DebugInfo(std::move(sections)).parameters("k");
}

void read_triton(std::string_view input) {
  static const std::vector<KernelInfo> sound = [] {
    std::vector<KernelInfo> kernels;
    for (const std::string& code : triton_code_objects())
      kernels.push_back(open_bytes(code).code_objects()[0].kernels()[0]);
    return kernels;
  }();
  const size_t end = input.find('\0');
  object::TritonKernel triton = object::parse_triton_json(input.substr(0, end));
  if (end != std::string_view::npos)
    triton.parameters = object::read_ttir_signature(input.substr(end + 1), triton.name);
  std::vector<KernelInfo> kernels = sound;
  object::amend(kernels, triton);
  for (const KernelInfo& kernel : kernels) try_launch(kernel, Target{"gfx942"});
}

void read_npy(std::string_view input) {
  const auto check = [&](const char* type, uint64_t count) {
    require(cli::check_npy_header(input, *cli::find_scalar_type(type), count, "a.npy") <= input.size(),
            "a header ends inside its file");
  };
  attempt([&] { check("bf16", 0); });
  attempt([&] { check("u8", 1); });
  check("u16", 6);
}

void read_arg(std::string_view input) {
  attempt([&] { cli::parse_sizes(input, "--block"); });
  attempt([&] { cli::parse_duration(input, "--timeout"); });
  const cli::ArgSpec spec = cli::ArgSpec::parse(input);
  // A path that the fuzzer made up is never opened.
  if (!spec.is_buffer() || spec.fill == cli::ArgSpec::Fill::file || spec.buffer_bytes() > kMostBytes) return;
  require(spec.contents(0).size() == spec.buffer_bytes(), "a buffer is filled to its end");
  spec.element->to_text(spec.fill_value);
}

void read_record_notes(std::string_view input) {
  static const std::string kernels = metadata_note(metadata_seeds().front());
  read_notes(kernels + note(std::string(abi::kNoteOwner), abi::kArgumentNoteType, input));
  abi::decode_life_note(input, 0, 0);
}

void read_printf(std::string_view input) {
  runtime::format_device_message(input.size() < 8 ? std::vector<uint64_t>() : values_of<uint64_t>(input));
}

constexpr FuzzTarget kTargets[] = {
    {"container", read_container, container_seeds},
    {"elf", read_elf, elf_seeds},
    {"metadata", read_metadata, metadata_seeds},
    {"layout_note", read_layout_note, layout_note_seeds},
    {"record_notes", read_record_notes, record_note_seeds},
    {"name", read_name, name_seeds},
    {"dwarf", read_dwarf, dwarf_seeds},
    {"triton", read_triton, triton_seeds},
    {"npy", read_npy, npy_seeds},
    {"arg", read_arg, arg_seeds},
    {"printf", read_printf, printf_seeds},
};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return kTargets; }

}  // namespace aqlet::test
