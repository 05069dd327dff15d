#include "diff/baseline.hpp"

#include <nlohmann/json.hpp>

#include "common/input_file.hpp"
#include "support/error.hpp"

namespace aqlet::diff {
namespace {

using cli::Json;

constexpr uint64_t kLargestSaved = uint64_t{2} << 30;
constexpr int kDeepest = 64;

// Writing.

Json declared_json(const DeclaredArg& declared) {
  const DeclaredType& type = declared.type;
  Json json = Json::object();
  json["source"] = to_string(declared.source);
  json["form"] = to_string(type.form);
  if (!type.text.empty()) json["type"] = type.text;
  if (!type.resolved.empty()) json["resolved"] = type.resolved;
  if (type.element != ElementType::unknown) json["element"] = to_string(type.element);
  if (type.sign_is_known) json["unsigned"] = type.is_unsigned;
  if (type.lanes != 0) json["lanes"] = type.lanes;
  for (const DeclaredField& field : type.fields) {
    Json entry = {{"name", field.name}, {"type", field.type}, {"offset", field.offset}, {"size", field.size}};
    if (field.bits != 0) entry.update({{"first_bit", field.first_bit}, {"bits", field.bits}});
    json["fields"].push_back(std::move(entry));
  }
  return json;
}

Json argument_json(const ArgInfo& arg, const DeclaredArg* declared) {
  Json json = Json::object();
  json["kind"] = arg.kind == ArgKind::unknown ? arg.type_name : to_string(arg.kind);
  json["offset"] = arg.offset;
  json["size"] = arg.size;
  if (const std::string_view name = declared ? declared->name : arg.name; !name.empty()) json["name"] = name;
  if (const std::string_view type = declared && arg.type_name.empty() ? declared->type.text : arg.type_name;
      !type.empty())
    json["type"] = type;
  if (arg.kind == ArgKind::dynamic_shared_pointer) json["pointee_align"] = arg.pointee_align;
  if (arg.divisibility > 1) json["divisibility"] = arg.divisibility;
  if (arg.small_buffer) json["small_buffer"] = true;
  if (declared && declared->source != DeclaredArg::Source::none) json["declared"] = declared_json(*declared);
  if (arg.facts)
    json["facts"] = {{"element", to_string(arg.facts->element)},
                     {"inferred", arg.facts->inferred},
                     {"may_read", arg.facts->may_read},
                     {"may_write", arg.facts->may_write},
                     {"may_escape", arg.facts->may_escape}};
  return json;
}

// Reading. The ordered kind of JSON searches its keys one by one, which a file could make slow.

using Read = nlohmann::json;

struct Unreadable {
  std::string cause;
};

uint64_t number(const Read& object, const char* key, std::optional<uint64_t> fallback = {}) {
  const auto found = object.find(key);
  if (found == object.end() && fallback) return *fallback;
  if (found == object.end() || !found->is_number_unsigned()) throw Unreadable{std::string(key) + " should be a count"};
  return *found;
}

uint32_t small_number(const Read& object, const char* key, std::optional<uint64_t> fallback = {}) {
  const uint64_t value = number(object, key, fallback);
  if (value > UINT32_MAX) throw Unreadable{std::string(key) + " is too large"};
  return static_cast<uint32_t>(value);
}

const Read::array_t& list(const Read& object, const char* key) {
  return object.at(key).get_ref<const Read::array_t&>();
}

// A name from a later release counts as the first value, which claims nothing.
template <class Enum>
Enum enum_named(const Read& object, const char* key, Enum last) {
  const std::string name = object.value(key, "");
  for (auto value = static_cast<int>(last); value > 0; --value)
    if (to_string(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  return Enum();
}

DeclaredArg read_declared(const Read& arg) {
  DeclaredArg declared{arg.value("name", "")};
  const auto found = arg.find("declared");
  if (found == arg.end()) return declared;
  const Read& json = *found;
  declared.source = enum_named(json, "source", DeclaredArg::Source::side_files);
  declared.type = {.form = enum_named(json, "form", DeclaredType::Form::pointer),
                   .element = enum_named(json, "element", ElementType::pointer),
                   .is_unsigned = json.value("unsigned", false),
                   .sign_is_known = json.contains("unsigned"),
                   .lanes = small_number(json, "lanes", 0),
                   .text = json.value("type", ""),
                   .resolved = json.value("resolved", "")};
  if (!json.contains("fields")) return declared;
  for (const Read& field : list(json, "fields"))
    declared.type.fields.push_back({field.at("name"), field.at("type"), number(field, "offset"), number(field, "size"),
                                    small_number(field, "first_bit", 0), small_number(field, "bits", 0)});
  return declared;
}

bool is_explicit(const std::string& kind) {
  for (auto value = 0; value <= static_cast<int>(ArgKind::queue); ++value)
    if (to_string(static_cast<ArgKind>(value)) == kind) return true;
  return false;
}

KernelFacts read_kernel(const Read& json, ArgumentPool& pool) {
  if (!json.contains("vgpr_spills"))
    throw Unreadable{"a kernel has no vgpr_spills, as in what aqlet 0.1 wrote, which was no baseline"};
  KernelFacts facts{"", "", json.at("name")};
  facts[Measure::lds] = uint64_t{small_number(json, "static_lds")} + small_number(json, "required_lds", 0);
  for (const auto& [measure, key] : {std::pair{Measure::scratch, "private_size"},
                                     {Measure::vgpr_spills, "vgpr_spills"},
                                     {Measure::sgpr_spills, "sgpr_spills"},
                                     {Measure::vgprs, "vgpr_count"},
                                     {Measure::agprs, "agpr_count"},
                                     {Measure::sgprs, "sgpr_count"}})
    facts[measure] = small_number(json, key);
  if (json.contains("occupancy")) {
    facts[Measure::occupancy] = small_number(json["occupancy"], "waves_per_simd");
    facts.limited_by = json["occupancy"].at("limited_by");
  }
  facts.dynamic_stack = json.at("dynamic_stack");
  facts.uniform_groups = json.at("uniform_groups");
  if (json.contains("dynamic_lds")) facts.dynamic_lds = json["dynamic_lds"].get<bool>();
  facts.wave_size = small_number(json, "wave_size");
  facts.max_block_size = small_number(json, "max_block_size");
  facts.required_block = json.value("required_block", facts.required_block);

  Arguments arguments;
  for (const Read& arg : list(json, "args"))
    if (std::string kind = arg.at("kind"); is_explicit(kind))
      arguments.push_back({std::move(kind), small_number(arg, "offset"), small_number(arg, "size"),
                           small_number(arg, "pointee_align", 1), small_number(arg, "divisibility", 1),
                           arg.value("small_buffer", false), read_declared(arg)});
  facts.arguments = pool.add(arguments);
  return facts;
}

void require_version(const Read& json) {
  if (const uint64_t version = number(json, "format_version"); version != kBaselineVersion)
    throw make_error(Errc::bad_file, "it has format {version}, and this aqlet reads format {known}; use a newer aqlet",
                     {{"version", version}, {"known", kBaselineVersion}});
}

// Each kernel is dropped as soon as it has been read: a library's would not fit in memory as one document. Keys may
// come in any order, as after `jq --sort-keys`.
class Reader {
 public:
  explicit Reader(ArgumentPool& pool) : pool_(pool) {}

  std::optional<Saved> read(const std::string& text) {
    const Read json = Read::parse(
        text, [this](int depth, Read::parse_event_t event, Read& value) { return take(depth, event, value); });
    if (!json.contains("code_objects") && !json.contains("cases")) return std::nullopt;
    if (json.contains("format_version")) require_version(json);
    if (problem_) std::rethrow_exception(problem_);
    require_version(json);
    if (json.contains("code_objects")) return std::move(saved_);
    if (!saved_.cases) saved_.cases.emplace();
    return std::move(saved_);
  }

 private:
  // A problem waits for the version, which may explain it.
  bool take(int depth, Read::parse_event_t event, const Read& value) {
    if (depth > kDeepest) throw Unreadable{"it is nested too deeply"};
    if (event == Read::parse_event_t::key && depth <= 3) keys_[depth] = value;
    if (event != Read::parse_event_t::object_end) return true;
    const bool is_code = keys_[1] == "code_objects", is_kernel = is_code && depth == 4 && keys_[3] == "kernels";
    const bool is_list_entry = depth == 2 && (is_code || keys_[1] == "cases");
    if (!is_kernel && !is_list_entry) return true;
    try {
      if (problem_) return false;
      if (is_kernel)
        saved_.kernels.push_back(read_kernel(value, pool_));
      else if (is_code)
        finish_code_object(value);
      else
        add_case(value);
    } catch (...) {
      problem_ = std::current_exception();
    }
    return false;
  }

  void finish_code_object(const Read& json) {
    if (!list(json, "kernels").empty()) throw Unreadable{"kernels should be a list of objects"};
    for (; placed_ < saved_.kernels.size(); ++placed_) {
      saved_.kernels[placed_].target = json.at("target");
      saved_.kernels[placed_].file = json.value("file", "");
    }
  }

  void add_case(const Read& json) {
    if (!saved_.cases) saved_.cases.emplace();
    (*saved_.cases)[json.at("name")] = {json.at("status"), json.value("message", json.value("reason", ""))};
  }

  ArgumentPool& pool_;
  Saved saved_;
  std::array<std::string, 4> keys_;
  size_t placed_ = 0;
  std::exception_ptr problem_;
};

// Only a regular file can be looked at and then read again.
bool starts_as_json(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  const std::string start = cli::read_up_to(path, 1);
  const size_t first = start.find_first_not_of(std::string_view("\xef\xbb\xbf\xff\xfe \t\r\n\0", 10));
  return first != std::string::npos && start[first] == '{';
}

}  // namespace

Json kernel_json(const KernelInfo& kernel, const CodeObject& code) {
  Json json = {{"name", kernel.name},
               {"demangled", demangle(kernel.name)},
               {"symbol", kernel.symbol},
               {"static_lds", kernel.static_lds},
               {"private_size", kernel.private_size},
               {"dynamic_stack", kernel.dynamic_stack},
               {"kernarg_size", kernel.kernarg_size},
               {"kernarg_align", kernel.kernarg_align},
               {"wave_size", kernel.wave_size},
               {"vgprs", kernel.vgprs},
               {"sgprs", kernel.sgprs},
               {"vgpr_count", kernel.vgpr_count},
               {"agpr_count", kernel.agpr_count},
               {"sgpr_count", kernel.sgprs},
               {"vgpr_spills", kernel.vgpr_spills},
               {"sgpr_spills", kernel.sgpr_spills},
               {"max_block_size", kernel.max_block_size},
               {"uniform_groups", kernel.uniform_groups}};
  if (const std::optional<BestOccupancy> best = best_occupancy(kernel, code.target()))
    json["occupancy"] = {{"waves_per_simd", best->occupancy.waves_per_simd},
                         {"groups_per_unit", best->occupancy.groups_per_unit},
                         {"block_size", best->block_size},
                         {"limited_by", to_string(best->occupancy.limited_by)}};
  if (const std::optional<bool> uses = uses_dynamic_lds(kernel, code.version())) json["dynamic_lds"] = *uses;
  if (kernel.required_block[0] != 0) json["required_block"] = kernel.required_block;
  if (kernel.required_lds != 0) json["required_lds"] = kernel.required_lds;
  if (kernel.lds_layout) json["lds_layout"] = lds_layout_json(*kernel.lds_layout);
  const std::vector<DeclaredArg> declared = declared_args(kernel);
  Json& args = json["args"] = Json::array();
  size_t index = 0;
  for (const ArgInfo& arg : kernel.args)
    args.push_back(argument_json(arg, is_hidden(arg.kind) ? nullptr : &declared[index++]));
  return json;
}

Json lds_layout_json(const LdsLayout& layout) {
  Json variables = Json::array();
  for (const LdsVariable& variable : layout.variables)
    variables.push_back(
        {{"name", variable.name}, {"offset", variable.offset}, {"size", variable.size}, {"align", variable.align}});
  return {{"static_size", layout.static_size}, {"dynamic_align", layout.dynamic_align}, {"variables", variables}};
}

std::optional<Saved> read_saved(const std::filesystem::path& path, ArgumentPool& pool) {
  if (!starts_as_json(path)) return std::nullopt;
  const std::string text = cli::read_text(path, kLargestSaved, "a baseline");
  const auto unreadable = [&](std::string_view cause) {
    return make_error(Errc::bad_file, "{file} cannot be read: {cause}; write it again with `aqlet inspect --save`",
                      {{"file", path.native()}, {"cause", cause.substr(0, 300)}});
  };
  try {
    return Reader(pool).read(text);
  } catch (const Unreadable& problem) {
    throw unreadable(problem.cause);
  } catch (const Read::exception& error) {
    const std::string_view message = error.what();
    throw unreadable(message.substr(message.find(' ') + 1));
  } catch (const Error& error) {
    throw make_error(error.code(), "{file}: {cause}", {{"file", path.native()}, {"cause", error.what()}});
  }
}

}  // namespace aqlet::diff
