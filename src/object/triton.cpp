#include "object/triton.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "object/input.hpp"
#include "object/limits.hpp"

namespace aqlet::object {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// The parser's own depth callback is of no use: with one, it searches a list for each object in it, which takes
// quadratic time, and it does not tell the offset.
void check_nesting(std::string_view text) {
  uint64_t depth = 0;
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (quoted)
      at += c == '\\';
    else if (c == '[' || c == '{')
      kNesting.check(++depth, at);
    else if ((c == ']' || c == '}') && depth > 0)
      --depth;
  }
}

// Without the library's own "[json.exception.parse_error.101]".
std::string_view cause_of(const Json::exception& error) {
  const std::string_view text = error.what();
  return text.substr(text.find(' ') + 1, 300);
}

Json parse_json(std::string_view text) {
  kTritonJsonBytes.check(text.size(), 0);
  check_nesting(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw damaged(error.byte, cause_of(error));
  } catch (const Json::exception& error) {
    throw damaged(0, cause_of(error));
  }
}

[[noreturn]] void bad_key(std::string_view key, std::string_view expected) {
  throw make_error(Errc::bad_file, "\"{key}\" should be {expected}; aqlet reads the NAME.json of Triton's cache",
                   {{"key", key}, {"expected", expected}});
}

// Null if the key is absent or null.
const Json* member(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

uint32_t number(const Json& object, const char* key, std::optional<uint32_t> fallback = {}) {
  const Json* value = member(object, key);
  if (!value && fallback) return *fallback;
  const double real = value && value->is_number() ? value->get<double>() : -1;
  if (real < 0 || real > UINT32_MAX || real != std::floor(real)) bad_key(key, "a whole number from 0 to 4294967295");
  return static_cast<uint32_t>(real);
}

std::string text(const Json& object, const char* key, const char* fallback = nullptr) {
  const Json* value = member(object, key);
  if (!value && fallback) return fallback;
  if (!value || !value->is_string()) bad_key(key, "a string");
  return value->get<std::string>();
}

// Triton 3.3 appended a pointer to global scratch, and the release that added profile scratch appended another.
uint32_t count_scratch_pointers(const Json& json) {
  if (json.contains("profile_scratch_size")) return 2;
  const std::string version = text(json, "triton_version", "0");
  return strverscmp(version.c_str(), "3.3") >= 0;
}

[[noreturn]] void mismatch(const TritonKernel& triton, const std::string& problem) {
  throw make_error(Errc::bad_file,
                   "{file} does not fit its code object: {problem}; take all files from one compilation",
                   {{"file", triton.json_name}, {"problem", problem}});
}

void add_parameters(KernelInfo& kernel, const TritonKernel& triton) {
  std::vector<ArgInfo*> given;
  for (ArgInfo& arg : kernel.args)
    if (!is_hidden(arg.kind)) given.push_back(&arg);
  const size_t declared = triton.parameters ? triton.parameters->size() : given.size() - triton.scratch_pointers;
  if (declared > given.size() || given.size() - declared > 2)
    mismatch(triton, fmt::format("the kernel has {} arguments, which is not its parameters and scratch pointers",
                                 given.size()));

  for (size_t i = declared; i < given.size(); ++i) {
    if (given[i]->kind != ArgKind::global_buffer || given[i]->size != 8)
      mismatch(triton, fmt::format("argument {} should be a scratch pointer", i));
    given[i]->name = i == declared ? "global_scratch" : "profile_scratch";
    // Scratch that is really used depends on the grid, so the caller passes it.
    if (!triton.uses_scratch) given[i]->kind = ArgKind::hidden_triton_scratch;
  }
  for (size_t i = 0; triton.parameters && i < declared; ++i) {
    const TritonParameter& parameter = (*triton.parameters)[i];
    ArgInfo& arg = *given[i];
    if (parameter.size != 0 && parameter.size != arg.size)
      mismatch(triton, fmt::format("'{}' is {} in the .ttir and has {} bytes in the code object", parameter.name,
                                   parameter.type_name, arg.size));
    arg.name = parameter.name;
    arg.type_name = parameter.type_name;
    arg.type = parameter.type;
    arg.small_buffer = parameter.small_buffer;
    if (arg.type == ValueType::pointer || arg.type == ValueType::integer) arg.divisibility = parameter.divisibility;
  }
}

bool looks_like_json(std::string_view data) {
  if (data.starts_with("\xef\xbb\xbf")) data.remove_prefix(3);
  const size_t first = data.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && data[first] == '{';
}

Bytes read_named(const fs::path& path) {
  return within(path.native(), [&] { return read_input(path); });
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path beside(fs::path path, const char* extension) { return path.replace_extension(extension); }

std::shared_ptr<const TritonKernel> read_side_files(const fs::path& json_path, const Bytes& json) {
  TritonKernel kernel = within(json_path.native(), [&] { return parse_triton_json(json.data); });
  kernel.json_name = json_path;
  if (const fs::path ttir_path = beside(json_path, ".ttir"); is_file(ttir_path))
    kernel.parameters = within(ttir_path.native(), [&] {
      const Bytes ttir = read_input(ttir_path);
      kTtirBytes.check(ttir.size(), 0);
      return read_ttir_signature(ttir.data, kernel.name);
    });
  return std::make_shared<const TritonKernel>(std::move(kernel));
}

// A NAME.json that lacks Triton's keys is somebody else's, such as a saved report, and is left alone.
std::shared_ptr<const TritonKernel> side_files_of(const fs::path& code_path) {
  const fs::path json_path = beside(code_path, ".json");
  if (code_path.extension() != ".hsaco" || !is_file(json_path)) return nullptr;
  const Bytes json = read_named(json_path);
  const auto has = [&](std::string_view key) {
    return json.data.substr(0, kTritonJsonBytes.most).find(key) != std::string_view::npos;
  };
  return has("\"num_warps\"") && has("\"shared\"") ? read_side_files(json_path, json) : nullptr;
}

// Triton's cache has a __grp__NAME.json beside each NAME.json, which only lists the files.
void refuse_group_file(const Json& json) {
  const Json* const children = member(json, "child_paths");
  if (!children || !children->is_object()) return;
  std::string name = "NAME.json";
  for (const auto& child : children->items())
    if (child.key().ends_with(".json")) name = child.key();
  throw make_error(Errc::bad_file, "it is the list of files in Triton's cache, not a kernel; open {json} beside it",
                   {{"json", name}});
}

}  // namespace

TritonKernel parse_triton_json(std::string_view json_text) {
  const Json json = parse_json(json_text);
  refuse_group_file(json);
  const Json no_target = Json::object(), *const stated_target = member(json, "target");
  const Json& target = stated_target && stated_target->is_object() ? *stated_target : no_target;
  if (const std::string backend = text(target, "backend", "hip"); backend != "hip")
    throw make_error(Errc::bad_file, "it describes a kernel for Triton's {backend} backend; compile for hip",
                     {{"backend", backend}});
  if (const Json* cooperative = member(json, "launch_cooperative_grid"); cooperative && *cooperative == true)
    throw make_error(Errc::unsupported, "the kernel needs a cooperative launch, which aqlet does not offer");

  TritonKernel kernel;
  kernel.name = text(json, "name");
  kernel.lds = number(json, "shared");
  kernel.wave_size = number(member(json, "warp_size") ? json : target, "warp_size");
  const uint64_t block_size = uint64_t{number(json, "num_warps")} * kernel.wave_size;
  if (block_size == 0 || block_size > UINT32_MAX) bad_key("num_warps", "a small number above 0");
  kernel.block_size = static_cast<uint32_t>(block_size);
  kernel.scratch_pointers = count_scratch_pointers(json);
  kernel.uses_scratch = number(json, "global_scratch_size", 0) != 0 || number(json, "profile_scratch_size", 0) != 0;
  return kernel;
}

CodeFile read_with_side_files(const fs::path& path) {
  Bytes bytes = read_named(path);
  if (!looks_like_json(bytes.data)) return {path, std::move(bytes), side_files_of(path)};
  std::shared_ptr<const TritonKernel> triton = read_side_files(path, bytes);
  const fs::path code_path = beside(path, ".hsaco");
  if (!is_file(code_path))
    throw make_error(Errc::bad_file, "{file} needs its code object beside it, and there is no {code}",
                     {{"file", path.native()}, {"code", code_path.native()}});
  return {code_path, read_named(code_path), std::move(triton)};
}

void amend(std::vector<KernelInfo>& kernels, const TritonKernel& triton) {
  const auto kernel = std::find_if(kernels.begin(), kernels.end(), [&](auto& k) { return k.name == triton.name; });
  if (kernel == kernels.end()) mismatch(triton, fmt::format("there is no kernel '{}'", triton.name));
  if (kernel->wave_size != triton.wave_size)
    mismatch(triton, fmt::format("warp_size is {} and the kernel's is {}", triton.wave_size, kernel->wave_size));
  kernel->required_block = {triton.block_size, 1, 1};
  kernel->required_lds = triton.lds;
  add_parameters(*kernel, triton);
}

// Triton compiles one kernel at a time, keeps all its LDS dynamic, and erases the language and clang's signature that
// the device libraries bring. It names itself only in the line table, which can be turned off; what remains then is a
// kernel for whole groups whose arguments have no names and end in a scratch pointer.
bool is_tritons(const ElfImage& image, const Metadata& metadata) {
  if (metadata.kernels.size() != 1 || metadata.names_a_language) return false;
  const KernelInfo& kernel = metadata.kernels.front();
  if (kernel.static_lds != 0 || kernel.lds_layout) return false;
  if (image.section(".comment").find("clang version") != std::string_view::npos) return false;

  constexpr std::string_view kProducer("\0triton\0", 8);
  const std::string_view strings = image.section(".debug_str");
  if (strings.starts_with(kProducer.substr(1)) || strings.find(kProducer) != std::string_view::npos) return true;
  const auto last = std::find_if(kernel.args.rbegin(), kernel.args.rend(), [](auto& a) { return !is_hidden(a.kind); });
  return kernel.uniform_groups && last != kernel.args.rend() && last->kind == ArgKind::global_buffer &&
         last->name.empty();
}

}  // namespace aqlet::object
