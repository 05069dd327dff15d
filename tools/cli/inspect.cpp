// aqlet inspect
#include <fmt/format.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_os_ostream.h>

#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/commands.hpp"
#include "cli/views.hpp"
#include "common/table.hpp"
#include "common/terminal.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

using std::to_string;

constexpr size_t kMostRows = 40;

struct Selected {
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

// Everything is read before anything is printed, so that an error leaves no half-written JSON.
std::vector<Selected> select(const File& file, const InspectOptions& options) {
  const std::optional<Target> target = options.target ? std::optional(Target::parse(*options.target)) : std::nullopt;
  if (options.unsupported && !target)
    throw make_error(Errc::invalid_argument, "--unsupported needs --target, to say which simulated GPU is meant");
  const std::vector<CodeObject> objects =
      target ? file.code_objects(*target) : std::vector(file.code_objects().begin(), file.code_objects().end());
  const std::string_view name = options.kernel ? resolve_kernel(file, objects, *options.kernel) : "";
  const bool picks_a_bundle = options.kernel && options.kernel->find('@') != std::string::npos;

  std::vector<Selected> selection;
  for (const CodeObject& code : objects) {
    Selected selected{code, {}};
    for (const KernelInfo& kernel : code.kernels())
      if (!options.kernel || kernel.name == name) selected.kernels.push_back(&kernel);
    if (options.kernel && selected.kernels.empty()) continue;
    if (picks_a_bundle && !symbol_in(File(code), *options.kernel, code.target())) continue;
    if (options.unsupported) selected.unsupported = unsupported_instructions(code, *target);
    selection.push_back(std::move(selected));
  }
  return selection;
}

Json argument_json(const ArgInfo& arg) {
  Json json = {{"kind", arg.kind == ArgKind::unknown ? arg.type_name : aqlet::to_string(arg.kind)},
               {"offset", arg.offset},
               {"size", arg.size}};
  if (!arg.name.empty()) json["name"] = arg.name;
  if (!arg.type_name.empty()) json["type"] = arg.type_name;
  if (arg.kind == ArgKind::dynamic_shared_pointer) json["pointee_align"] = arg.pointee_align;
  if (arg.divisibility > 1) json["divisibility"] = arg.divisibility;
  if (arg.small_buffer) json["small_buffer"] = true;
  if (arg.facts)
    json["facts"] = {{"element", aqlet::to_string(arg.facts->element)},
                     {"inferred", arg.facts->inferred},
                     {"may_read", arg.facts->may_read},
                     {"may_write", arg.facts->may_write},
                     {"may_escape", arg.facts->may_escape}};
  return json;
}

Json kernel_json(const KernelInfo& kernel) {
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
               {"max_block_size", kernel.max_block_size},
               {"uniform_groups", kernel.uniform_groups}};
  if (kernel.required_block[0] != 0) json["required_block"] = kernel.required_block;
  if (kernel.required_lds != 0) json["required_lds"] = kernel.required_lds;
  if (kernel.lds_layout) json["lds_layout"] = lds_layout_json(*kernel.lds_layout);
  Json& args = json["args"] = Json::array();
  for (const ArgInfo& arg : kernel.args) args.push_back(argument_json(arg));
  return json;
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
void print_json(const std::vector<Selected>& selection, bool with_unsupported) {
  llvm::raw_os_ostream stream(std::cout);
  llvm::json::OStream out(stream);
  const auto put = [&](const char* key, const Json& value) {
    out.attributeBegin(key);
    out.rawValue(to_text(value));
    out.attributeEnd();
  };
  const auto put_code_object = [&](const Selected& selected) {
    put("target", selected.code.target().id());
    put("version", selected.code.version());
    put("bundle", selected.code.bundle());
    if (with_unsupported) put("unsupported_instructions", unsupported_json(selected));
    out.attributeArray("kernels", [&] {
      for (const KernelInfo* kernel : selected.kernels) out.rawValue("\n  " + to_text(kernel_json(*kernel)));
    });
  };
  out.object([&] {
    out.attributeArray("code_objects", [&] {
      for (const Selected& selected : selection) out.object([&] { put_code_object(selected); });
    });
  });
  stream << '\n';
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
  fmt::print("Registers  {} vector, {} scalar, waves of {}\n", kernel.vgprs, kernel.sgprs, kernel.wave_size);
  fmt::print("Private    {} bytes per work-item{}\n", kernel.private_size,
             kernel.dynamic_stack ? ", and a dynamic stack" : "");
  fmt::print("LDS        {} static bytes\n", kernel.static_lds);
  print_lds_map(kernel);
  fmt::print("Kernarg    {} bytes, aligned to {}\n", kernel.kernarg_size, kernel.kernarg_align);
  Table table({">--arg", ">offset", ">bytes", "kind"});
  size_t index = 0;
  for (const ArgInfo& arg : kernel.args)
    table.add({is_hidden(arg.kind) ? "" : to_string(index++), to_string(arg.offset), to_string(arg.size),
               describe_argument(arg)});
  if (!kernel.args.empty()) table.print("  ");
}

void print_kernels(const Selected& selected, size_t most) {
  fmt::print("{}: {} kernel{}\n", heading(selected.code), selected.kernels.size(),
             selected.kernels.size() == 1 ? "" : "s");
  Table table({">LDS", ">private", ">VGPRs", ">args", ">kernarg", "kernel"});
  for (const KernelInfo* kernel : std::span(selected.kernels).first(std::min(most, selected.kernels.size()))) {
    const auto given =
        std::count_if(kernel->args.begin(), kernel->args.end(), [](auto& arg) { return !is_hidden(arg.kind); });
    table.add({to_string(kernel->static_lds), to_string(kernel->private_size) + (kernel->dynamic_stack ? "+" : ""),
               to_string(kernel->vgprs), to_string(given), to_string(kernel->kernarg_size),
               display_name(kernel->name)});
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
  for (const Selected& selected : selection) rows += selected.kernels.size() + 1;
  if (!options.kernel && !options.all && rows > kMostRows) {
    if (selection.size() == 1) print_kernels(selection.front(), kMostRows / 2);
    if (selection.size() == 1) fmt::print("  ...\n\n");
    return print_summary(selection);
  }
  // A library repeats a template kernel in many bundles.
  std::set<std::string> shown;
  for (const Selected& selected : selection) {
    const bool is_repeat = !shown.insert(selected.code.target().id()).second;
    if (options.kernel && is_repeat && !options.all) continue;
    if (&selected != selection.data()) fmt::print("\n");
    if (options.kernel)
      print_details(selected.code, *selected.kernels.front());
    else
      print_kernels(selected, SIZE_MAX);
  }
}

}  // namespace

int inspect(const InspectOptions& options) {
  const File file = File::open(options.file);
  const std::vector<Selected> selection = select(file, options);
  if (options.json)
    print_json(selection, options.unsupported);
  else if (options.unsupported)
    print_unsupported(selection, *options.target);
  else
    print_for_people(selection, options);
  return 0;
}

}  // namespace aqlet::cli
