#include "object/dwarf.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Support/LEB128.h>

#include <algorithm>

#include "object/input.hpp"
#include "object/limits.hpp"

namespace aqlet::object {
namespace {

using namespace llvm::dwarf;

// Attributes can take no room, so without a bound an entry of one byte could take any time to read.
constexpr size_t kMostAttributes = 64;
constexpr size_t kLongestName = 1 << 16;

[[noreturn]] void fail() { throw damaged(0, "the DWARF cannot be read"); }

Bytes unpacked(const Section& section) {
  Bytes bytes = detached(section.bytes);
  if (!section.is_compressed) return bytes;
  auto decompressor = llvm::object::Decompressor::create("", bytes.data, true, true);
  if (llvm::errorToBool(decompressor.takeError())) fail();
  const uint64_t size = decompressor->getDecompressedSize();
  if (size > UINT32_MAX || size > kCompressionRatio.most * bytes.size()) fail();
  const auto memory = std::make_shared<std::string>(size, '\0');
  if (llvm::errorToBool(decompressor->decompress({reinterpret_cast<uint8_t*>(memory->data()), size}))) fail();
  return {*memory, memory};
}

std::string_view string_at(std::string_view data, uint64_t offset) {
  if (offset >= data.size()) fail();
  const std::string_view rest = data.substr(offset, kLongestName);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

std::optional<DwarfSections> keep_dwarf(const ElfImage& image) try {
  const auto keep = [&](std::string_view name) {
    Section section = image.find_section(name);
    if (section.bytes.size() != 0 && !section.bytes.owner) section.bytes = copy_bytes(section.bytes.data);
    return section;
  };
  Section info = keep(".debug_info");
  if (info.bytes.size() == 0) return std::nullopt;
  return DwarfSections{std::move(info), keep(".debug_abbrev"), keep(".debug_str"), keep(".debug_str_offsets")};
} catch (const Error& error) {
  if (error.code() != Errc::bad_file) throw;
  return std::nullopt;
}

class Dwarf::Reader {
 public:
  Reader(std::string_view data, uint64_t offset) : data_(data) { skip(offset); }

  uint64_t offset() const { return at_; }
  bool is_done() const { return at_ == data_.size(); }

  void skip(uint64_t count) {
    if (count > data_.size() - at_) fail();
    at_ += count;
  }
  // Of a wider value, the low eight bytes.
  uint64_t fixed(size_t size) {
    uint64_t value = 0;
    skip(size);
    std::copy_n(data_.data() + at_ - size, std::min(size, sizeof value), reinterpret_cast<char*>(&value));
    return value;
  }
  uint64_t unsigned_leb() { return leb(llvm::decodeULEB128); }
  uint64_t signed_leb() { return leb(llvm::decodeSLEB128); }
  // Takes the next `count` bytes, which keep their offsets.
  Reader take(uint64_t count) {
    skip(count);
    return {data_.substr(0, at_), at_ - count};
  }

 private:
  template <class Number>
  uint64_t leb(Number (*decode)(const uint8_t*, unsigned*, const uint8_t*, const char**)) {
    const auto* const start = reinterpret_cast<const uint8_t*>(data_.data()) + at_;
    unsigned length = 0;
    const char* error = nullptr;
    const Number value = decode(start, &length, start + std::min<uint64_t>(data_.size() - at_, 10), &error);
    if (error) fail();
    at_ += length;
    return value;
  }

  std::string_view data_;
  uint64_t at_ = 0;
};

Dwarf::Dwarf(const DwarfSections& sections)
    : info_(unpacked(sections.info)),
      abbreviations_(unpacked(sections.abbreviations)),
      strings_(unpacked(sections.strings)),
      string_offsets_(unpacked(sections.string_offsets)) {
  if (info_.size() >= UINT32_MAX) fail();
  for (Reader in(info_.data, 0); !in.is_done();) add_unit(in);
  index_functions();
}

const Dwarf::Abbreviations& Dwarf::abbreviations_at(uint64_t offset) {
  const auto [table, is_new] = tables_.try_emplace(offset);
  if (!is_new) return table->second;
  Reader in(abbreviations_.data, offset);
  while (const uint64_t code = in.unsigned_leb()) {
    Abbreviation abbreviation{static_cast<uint32_t>(in.unsigned_leb()), in.fixed(1) != 0, {}};
    for (Field field{}; field.attribute = in.unsigned_leb(), field.form = in.unsigned_leb(), field.attribute != 0;) {
      if (field.form == DW_FORM_implicit_const) field.constant = in.signed_leb();
      if (abbreviation.fields.size() == kMostAttributes) fail();
      abbreviation.fields.push_back(field);
    }
    table->second.try_emplace(code, std::move(abbreviation));
  }
  // Tables that overlap would take quadratic time.
  table_bytes_ += in.offset() - offset;
  if (table_bytes_ > abbreviations_.size()) fail();
  return table->second;
}

void Dwarf::add_unit(Reader& all) {
  Unit unit{.start = all.offset(), .offset_size = 4};
  uint64_t length = all.fixed(4);
  if (length == DW_LENGTH_DWARF64) length = all.fixed(unit.offset_size = 8);
  Reader in = all.take(length);
  unit.version = in.fixed(2);
  if (unit.version < 2 || unit.version > 5 || (unit.version == 5 && in.fixed(1) != DW_UT_compile)) return;
  if (unit.version == 5) unit.address_size = in.fixed(1);
  const Abbreviations& table = abbreviations_at(in.fixed(unit.offset_size));
  if (unit.version < 5) unit.address_size = in.fixed(1);
  if (unit.address_size == 0) fail();
  units_.push_back(unit);

  const auto root = static_cast<Id>(entries_.size());
  Id parent = kNone, previous = kNone;
  while (!in.is_done()) {
    const auto offset = static_cast<uint32_t>(in.offset());
    const uint64_t code = in.unsigned_leb();
    if (code == 0) {
      previous = std::exchange(parent, entries_[parent].parent);
      continue;
    }
    const auto found = table.find(code);
    if (found == table.end()) fail();
    const auto id = static_cast<Id>(entries_.size());
    entries_.push_back({offset, static_cast<uint32_t>(in.offset()), parent, kNone,
                        static_cast<uint32_t>(units_.size() - 1), &found->second});
    if (previous != kNone) entries_[previous].next = id;
    previous = id;
    if (found->second.has_children) parent = std::exchange(previous, kNone);
    for (const Field& field : found->second.fields) read_value(in, field, unit);
  }
  if (root < entries_.size())
    if (const std::optional<Value> base = find(root, DW_AT_str_offsets_base)) units_.back().string_base = base->number;
}

void Dwarf::index_functions() {
  uint64_t name_bytes = 0;
  for (Id id = 1; id < entries_.size(); ++id) {
    if (tag(id) != DW_TAG_subprogram || !has(id, DW_AT_low_pc)) continue;
    std::string_view symbol = text(id, DW_AT_linkage_name);
    if (symbol.empty()) symbol = text(id, DW_AT_name);
    name_bytes += symbol.size();
    if (name_bytes > 64 * (info_.size() + strings_.size())) fail();
    // A mangled name states its types, so the copies that several units have of such a function are alike.
    if (const auto [place, is_new] = functions_.try_emplace(symbol, id); !is_new && !symbol.starts_with("_Z"))
      place->second = kNone;
  }
}

Dwarf::Value Dwarf::read_value(Reader& in, const Field& field, const Unit& unit) const {
  Value value{field.form, in.offset(), &unit};
  switch (field.form) {
    case DW_FORM_implicit_const: value.number = field.constant; break;
    case DW_FORM_flag_present: value.number = 1; break;
    case DW_FORM_sdata: value.number = in.signed_leb(); break;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx: value.number = in.unsigned_leb(); break;
    case DW_FORM_string: in.skip(string_at(info_.data, in.offset()).size() + 1); break;
    case DW_FORM_block:
    case DW_FORM_exprloc: in.skip(in.unsigned_leb()); break;
    case DW_FORM_block1: in.skip(in.fixed(1)); break;
    case DW_FORM_block2: in.skip(in.fixed(2)); break;
    case DW_FORM_block4: in.skip(in.fixed(4)); break;
    default:
      const FormParams params{unit.version, unit.address_size, unit.offset_size == 8 ? DWARF64 : DWARF32};
      const std::optional<uint8_t> size = field.form <= UINT16_MAX
                                              ? getFixedFormByteSize(static_cast<llvm::dwarf::Form>(field.form), params)
                                              : std::nullopt;
      if (!size) fail();
      value.number = in.fixed(*size);
  }
  return value;
}

std::optional<Dwarf::Value> Dwarf::find(Id id, uint32_t attribute) const {
  if (id == kNone) return std::nullopt;
  const Entry& entry = entries_[id];
  const std::vector<Field>& fields = entry.abbreviation->fields;
  const auto wanted = std::ranges::find(fields, attribute, &Field::attribute);
  if (wanted == fields.end()) return std::nullopt;
  Reader in(info_.data, entry.values);
  for (auto field = fields.begin(); field != wanted; ++field) read_value(in, *field, units_[entry.unit]);
  return read_value(in, *wanted, units_[entry.unit]);
}

// The longest chain is a concrete copy, its abstract origin, and that one's declaration.
std::optional<Dwarf::Value> Dwarf::find_inherited(Id id, uint32_t attribute) const {
  for (int step = 0; step < 3; ++step) {
    if (const std::optional<Value> value = find(id, attribute)) return value;
    std::optional<Value> link = find(id, DW_AT_abstract_origin);
    if (!link) link = find(id, DW_AT_specification);
    if (!link) break;
    id = target_of(*link);
  }
  return std::nullopt;
}

Dwarf::Id Dwarf::target_of(const Value& value) const {
  const bool is_relative = value.form >= DW_FORM_ref1 && value.form <= DW_FORM_ref_udata;
  if (!is_relative && value.form != DW_FORM_ref_addr) fail();
  const uint64_t offset = value.number + (is_relative ? value.unit->start : 0);
  const auto found = std::ranges::lower_bound(entries_.begin() + 1, entries_.end(), offset, {}, &Entry::offset);
  if (found == entries_.end() || found->offset != offset) fail();
  return static_cast<Id>(found - entries_.begin());
}

Dwarf::Id Dwarf::function(std::string_view symbol) const {
  const auto found = functions_.find(symbol);
  return found == functions_.end() ? kNone : found->second;
}

uint32_t Dwarf::tag(Id id) const { return id == kNone ? 0 : entries_[id].abbreviation->tag; }

std::optional<uint64_t> Dwarf::number(Id id, uint32_t attribute) const {
  const std::optional<Value> value = find_inherited(id, attribute);
  constexpr uint64_t kConstants[] = {DW_FORM_data1, DW_FORM_data2,        DW_FORM_data4,
                                     DW_FORM_data8, DW_FORM_udata,        DW_FORM_sdata,
                                     DW_FORM_flag,  DW_FORM_flag_present, DW_FORM_implicit_const};
  if (!value || std::ranges::count(kConstants, value->form) == 0) return std::nullopt;
  return value->number;
}

std::string_view Dwarf::text(Id id, uint32_t attribute) const {
  const std::optional<Value> value = find_inherited(id, attribute);
  if (!value) return {};
  if (value->form == DW_FORM_string) return string_at(info_.data, value->number);
  if (value->form == DW_FORM_strp) return string_at(strings_.data, value->number);
  if (value->form != DW_FORM_strx && (value->form < DW_FORM_strx1 || value->form > DW_FORM_strx4)) fail();
  const Unit& unit = *value->unit;
  Reader offsets(string_offsets_.data, unit.string_base + value->number * unit.offset_size);
  return string_at(strings_.data, offsets.fixed(unit.offset_size));
}

Dwarf::Id Dwarf::reference(Id id, uint32_t attribute) const {
  const std::optional<Value> value = find_inherited(id, attribute);
  return value ? target_of(*value) : kNone;
}

Dwarf::Id Dwarf::origin(Id id) const {
  const std::optional<Value> link = find(id, DW_AT_abstract_origin);
  return link ? target_of(*link) : id;
}

}  // namespace aqlet::object
