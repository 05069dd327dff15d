// aqlet inspect
#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/views.hpp"
#include "common/table.hpp"
#include "common/terminal.hpp"
#include "diff/baseline.hpp"
#include "diff/inputs.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

using std::to_string;

constexpr size_t kMostRows = 40;

struct Selected {
  // As it was named or found, and as a baseline has it.
  std::string path, relative;
  CodeObject code;
  std::vector<const KernelInfo*> kernels;
  std::vector<UnsupportedInstruction> unsupported = {};
};

// Empty if `file` has no such kernel for `target`, or several.
std::optional<std::string_view> symbol_in(const File& file, const std::string& name, const Target& target) try {
  return file.kernel(name, target).name;
} catch (const Error& error) {
  if (error.code() != Errc::no_such_kernel) throw;
  return std::nullopt;
}

// The kernel's symbol, from the first target that has it. Static kernels that share a symbol can all be shown, though a
// launch must pick one.
std::string_view resolve_kernel(const File& file, const std::vector<CodeObject>& objects, const std::string& name) {
  std::set<std::string> tried;
  for (const CodeObject& code : objects)
    if (tried.insert(code.target().id()).second)
      if (const auto symbol = symbol_in(file, name, code.target())) return *symbol;
  std::set<std::string_view> symbols;
  for (const CodeObject& code : objects)
    if (const auto symbol = symbol_in(File(code), name, code.target())) symbols.insert(*symbol);
  return symbols.size() == 1 ? *symbols.begin() : file.kernel(name, objects.front().target()).name;
}

// A name may look like a glob, as k(float*) does, so it is tried as a name first. Empty for a glob.
std::string_view symbol_for(const File& file, const std::vector<CodeObject>& objects, const std::string& name) try {
  return resolve_kernel(file, objects, name);
} catch (const Error& error) {
  const auto has_match = [&](const CodeObject& code) {
    return std::ranges::any_of(code.kernels(), [&](auto& kernel) { return diff::kernel_matches(name, kernel.name); });
  };
  const bool is_glob = name.find_first_of("*?[") != std::string::npos;
  if (error.code() != Errc::no_such_kernel || !is_glob || std::ranges::none_of(objects, has_match)) throw;
  return "";
}

void select_in(const diff::Input& input, const InspectOptions& options, const std::optional<Target>& target,
               std::vector<Selected>& selection) {
  const File& file = input.file;
  const std::vector<CodeObject> objects =
      target ? file.code_objects(*target) : std::vector(file.code_objects().begin(), file.code_objects().end());
  const std::string_view name = options.kernel ? symbol_for(file, objects, *options.kernel) : "";
  const bool picks_a_bundle = !name.empty() && options.kernel->find('@') != std::string::npos;

  for (const CodeObject& code : objects) {
    Selected selected{file.name(), input.relative, code, {}};
    for (const KernelInfo& kernel : code.kernels())
      if (!options.kernel || (name.empty() ? diff::kernel_matches(*options.kernel, kernel.name) : kernel.name == name))
        selected.kernels.push_back(&kernel);
    if (options.kernel && selected.kernels.empty()) continue;
    if (picks_a_bundle && !symbol_in(File(code), *options.kernel, code.target())) continue;
    if (options.unsupported) selected.unsupported = unsupported_instructions(code, *target);
    selection.push_back(std::move(selected));
  }
}

// Everything is read before anything is printed, so that an error leaves no half-written JSON. Among several files,
// one that lacks the target or the kernel is no error.
std::vector<Selected> select(const InspectOptions& options) {
  const std::optional<Target> target = options.target ? std::optional(Target::parse(*options.target)) : std::nullopt;
  if (options.unsupported && !target)
    throw make_error(Errc::invalid_argument, "--unsupported needs --target, to say which simulated GPU is meant");
  std::vector<Selected> selection;
  std::optional<Error> first_miss;
  const auto visit = [&](const diff::Input& input) {
    try {
      select_in(input, options, target, selection);
    } catch (const Error& error) {
      if (error.code() != Errc::no_such_kernel && error.code() != Errc::no_matching_target) throw;
      if (!first_miss || (first_miss->code() != error.code() && error.code() == Errc::no_such_kernel))
        first_miss = error;
    }
  };
  for (const std::string& path : options.files) diff::visit_inputs(path, visit);
  if (!selection.empty()) return selection;
  throw first_miss.value_or(make_error(Errc::bad_file, "no file in {file} has code for an AMD GPU",
                                       {{"file", fmt::to_string(fmt::join(options.files, ", "))}}));
}

Json unsupported_json(const Selected& selected) {
  Json rows = Json::array();
  for (const UnsupportedInstruction& row : selected.unsupported)
    rows.push_back(
        {{"mnemonic", row.mnemonic}, {"count", row.count}, {"example", row.example}, {"function", row.function}});
  return rows;
}

// One kernel at a time, each on a line: a library's would not fit in memory as one document. Text from the file goes
// through to_text(), because LLVM leaves characters that reorder a terminal's text unescaped.
void write_json(const std::vector<Selected>& selection, bool with_unsupported,
                const std::function<void(std::string_view)>& write) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream out(stream);
  const auto put = [&](const char* key, const Json& value) {
    out.attributeBegin(key);
    out.rawValue(to_text(value));
    out.attributeEnd();
  };
  const auto put_code_object = [&](const Selected& selected) {
    put("file", selected.relative);
    put("target", selected.code.target().id());
    put("version", selected.code.version());
    put("bundle", selected.code.bundle());
    if (with_unsupported) put("unsupported_instructions", unsupported_json(selected));
    out.attributeArray("kernels", [&] {
      for (const KernelInfo* kernel : selected.kernels) {
        out.rawValue("\n  " + to_text(diff::kernel_json(*kernel, selected.code)));
        if (text.size() > 1 << 20) write(std::exchange(text, {}));
      }
    });
  };
  out.object([&] {
    put("format_version", diff::kBaselineVersion);
    out.attributeArray("code_objects", [&] {
      for (const Selected& selected : selection) out.object([&] { put_code_object(selected); });
    });
  });
  write(text + '\n');
}

std::string heading(const CodeObject& code) {
  return fmt::format("{}, code object v{}{}", printable(code.target().id()), code.version(),
                     code.bundle() ? fmt::format(", bundle {}", code.bundle()) : "");
}

void print_details(const CodeObject& code, const KernelInfo& kernel) {
  fmt::print("{}  ({})\n", display_name(kernel.name), heading(code));
  if (demangle(kernel.name) != kernel.name) fmt::print("Name       {}\n", printable(kernel.name));
  fmt::print("Block      {}{}\n",
             kernel.required_block[0] ? fmt::format("exactly {}", fmt::join(kernel.required_block, "x"))
                                      : fmt::format("at most {} work-items", kernel.max_block_size),
             kernel.uniform_groups ? ", whole groups only" : "");
  fmt::print("Registers  {} vector ({} allocated), {} accumulation, {} scalar, waves of {}\n", kernel.vgpr_count,
             kernel.vgprs, kernel.agpr_count, kernel.sgprs, kernel.wave_size);
  fmt::print("Spills     {} vector, {} scalar\n", kernel.vgpr_spills, kernel.sgpr_spills);
  if (const auto best = diff::best_occupancy(kernel, code.target()))
    fmt::print("Occupancy  {}, with blocks of {}\n", describe_occupancy(best->occupancy), best->block_size);
  fmt::print("Private    {} bytes per work-item{}\n", kernel.private_size,
             kernel.dynamic_stack ? ", and a dynamic stack" : "");
  fmt::print("LDS        {} static bytes\n", kernel.static_lds);
  print_lds_map(kernel);
  fmt::print("Kernarg    {} bytes, aligned to {}\n", kernel.kernarg_size, kernel.kernarg_align);
  Table table({">--arg", ">offset", ">bytes", "kind"});
  size_t index = 0;
  const std::vector<DeclaredArg> declared = declared_args(kernel);
  for (const ArgInfo& arg : kernel.args) {
    if (is_hidden(arg.kind)) {
      table.add({"", to_string(arg.offset), to_string(arg.size), describe_argument(arg)});
      continue;
    }
    table.add({to_string(index), to_string(arg.offset), to_string(arg.size), describe_argument(arg, declared[index])});
    const DeclaredType& type = declared[index++].type;
    for (const DeclaredField& field : type.fields)
      table.add({"", "+" + to_string(field.offset), to_string(field.size),
                 printable(fmt::format(
                     "  {} {}{}{}", field.type, type.form == DeclaredType::Form::pointer ? "->" : ".", field.name,
                     field.bits ? fmt::format(" : {}, from bit {}", field.bits, field.first_bit) : ""))});
  }
  if (!kernel.args.empty()) table.print("  ");
}

void print_kernels(const Selected& selected, size_t most) {
  fmt::print("{}: {} kernel{}\n", heading(selected.code), selected.kernels.size(),
             selected.kernels.size() == 1 ? "" : "s");
  Table table(
      {">LDS", ">private", ">VGPRs", ">AGPRs", ">SGPRs", ">spills", ">waves", "limit", ">args", ">kernarg", "kernel"});
  for (const KernelInfo* kernel : std::span(selected.kernels).first(std::min(most, selected.kernels.size()))) {
    const auto given =
        std::count_if(kernel->args.begin(), kernel->args.end(), [](auto& arg) { return !is_hidden(arg.kind); });
    const auto best = diff::best_occupancy(*kernel, selected.code.target());
    table.add({to_string(kernel->static_lds), to_string(kernel->private_size) + (kernel->dynamic_stack ? "+" : ""),
               to_string(kernel->vgpr_count), to_string(kernel->agpr_count), to_string(kernel->sgprs),
               to_string(uint64_t{kernel->vgpr_spills} + kernel->sgpr_spills),
               best ? to_string(best->occupancy.waves_per_simd) : "",
               best ? std::string(aqlet::to_string(best->occupancy.limited_by)) : "", to_string(given),
               to_string(kernel->kernarg_size), display_name(kernel->name)});
  }
  if (!selected.kernels.empty()) table.print("  ");
}

void print_summary(const std::vector<Selected>& selection) {
  struct Totals {
    size_t objects = 0, kernels = 0;
    uint32_t most_lds = 0;
    std::set<unsigned> versions;
  };
  std::map<std::string, Totals> by_target;
  for (const Selected& selected : selection) {
    Totals& totals = by_target[printable(selected.code.target().id())];
    ++totals.objects;
    totals.kernels += selected.kernels.size();
    totals.versions.insert(selected.code.version());
    for (const KernelInfo* kernel : selected.kernels) totals.most_lds = std::max(totals.most_lds, kernel->static_lds);
  }
  Table table({"target", "version", ">code objects", ">kernels", ">most static LDS"});
  for (const auto& [target, totals] : by_target)
    table.add({target, fmt::format("v{}", fmt::join(totals.versions, ", v")), to_string(totals.objects),
               to_string(totals.kernels), to_string(totals.most_lds)});
  table.print();
  fmt::print("\n--all lists every kernel, --target narrows the list, and --kernel NAME shows one in full.\n");
}

void print_unsupported(const std::vector<Selected>& selection, const std::string& target) {
  std::map<std::string, UnsupportedInstruction> merged;
  for (const Selected& selected : selection)
    for (const UnsupportedInstruction& row : selected.unsupported)
      if (const auto [entry, is_new] = merged.emplace(row.mnemonic, row); !is_new) entry->second.count += row.count;
  fmt::print("sim:{} {}\n", Target::parse(target).id(),
             merged.empty() ? "supports every instruction here." : "lacks these instructions:");
  Table table({">count", "instruction", "first in"});
  for (const auto& [mnemonic, row] : merged)
    table.add({to_string(row.count), printable(row.example), display_name(row.function)});
  if (!merged.empty()) table.print("  ");
}

void print_for_people(const std::vector<Selected>& selection, const InspectOptions& options) {
  size_t rows = 0;
  std::set<std::string_view> symbols, paths;
  for (const Selected& selected : selection) {
    rows += selected.kernels.size() + 1;
    paths.insert(selected.path);
    for (const KernelInfo* kernel : selected.kernels)
      if (options.kernel) symbols.insert(kernel->name);
  }
  if (!options.kernel && !options.all && rows > kMostRows) {
    if (selection.size() == 1) print_kernels(selection.front(), kMostRows / 2);
    if (selection.size() == 1) fmt::print("  ...\n\n");
    if (paths.size() > 1) fmt::print("{} files\n", paths.size());
    return print_summary(selection);
  }
  // A library repeats a template kernel in many bundles.
  const bool in_full = symbols.size() == 1;
  std::set<std::pair<std::string_view, std::string>> shown;
  for (const Selected& selected : selection) {
    const bool is_repeat = !shown.emplace(selected.path, selected.code.target().id()).second;
    if (in_full && is_repeat && !options.all) continue;
    if (&selected != selection.data()) fmt::print("\n");
    if (paths.size() > 1 || selected.path != options.files.front()) fmt::print("{}: ", printable(selected.path));
    if (in_full)
      print_details(selected.code, *selected.kernels.front());
    else
      print_kernels(selected, SIZE_MAX);
  }
}

}  // namespace

int inspect(const InspectOptions& options) {
  if (options.save) OutputFile::check_writable(*options.save);
  const std::vector<Selected> selection = select(options);
  if (options.save) {
    std::vector<std::string> inputs = options.files;
    for (const Selected& selected : selection)
      if (selected.path != inputs.back()) inputs.push_back(selected.path);
    OutputFile::check_not_input(*options.save, inputs);
    OutputFile file(*options.save);
    write_json(selection, options.unsupported, [&](std::string_view text) { file.write(text); });
    file.commit();
  } else if (options.json) {
    write_json(selection, options.unsupported, [](std::string_view text) { fmt::print("{}", text); });
  } else if (options.unsupported) {
    print_unsupported(selection, *options.target);
  } else {
    print_for_people(selection, options);
  }
  return 0;
}

}  // namespace aqlet::cli
