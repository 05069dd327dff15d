#include "abi/record_notes.hpp"

namespace aqlet {
namespace {

constexpr std::string_view kElementNames[] = {"unknown", "bool", "i8",  "i16", "i32",    "i64",
                                              "f16",     "bf16", "f32", "f64", "pointer"};

}  // namespace

std::string_view to_string(ElementType type) noexcept { return kElementNames[static_cast<size_t>(type)]; }

}  // namespace aqlet

namespace aqlet::abi {
namespace {

ArgumentRecord read_argument(NoteReader in) {
  const uint32_t offset = in.word(), element = in.word(), flags = in.word();
  const bool is_known = element < std::size(kElementNames), escapes = (flags & kMayEscape) != 0;
  return {offset,
          {.element = is_known ? static_cast<ElementType>(element) : ElementType::unknown,
           .inferred = is_known && (flags & kInferred) != 0,
           .may_read = escapes || (flags & kMayRead) != 0,
           .may_write = escapes || (flags & kMayWrite) != 0,
           .may_escape = escapes}};
}

}  // namespace

std::vector<KernelArguments> decode_argument_note(std::string_view payload, uint64_t file_offset) {
  NoteReader in("argument", payload, file_offset);
  if (in.word() != kArgumentNoteVersion) return {};
  std::vector<KernelArguments> kernels;
  while (!in.at_end()) {
    NoteReader record = in.record();
    KernelArguments& kernel = kernels.emplace_back();
    kernel.kernel = record.name();
    for (uint32_t count = record.word(); count > 0; --count) kernel.arguments.push_back(read_argument(record.record()));
  }
  return kernels;
}

std::vector<LifeMark> decode_life_note(std::string_view payload, uint64_t file_offset, uint64_t address) {
  NoteReader in("life", payload, file_offset);
  if (in.word() != kLifeNoteVersion) return {};
  std::vector<LifeMark> marks;
  while (!in.at_end()) {
    NoteReader record = in.record();
    const uint64_t field = address + (record.file_offset() - file_offset);
    marks.push_back({field + static_cast<int32_t>(record.word()), record.word()});
  }
  return marks;
}

}  // namespace aqlet::abi
