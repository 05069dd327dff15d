// Files, kernel descriptions, plans and occupancy.
#include "capi/args.hpp"

using namespace aqlet;
using namespace aqlet::capi;

struct aqlet_declarations {
  std::vector<DeclaredArg> value;
};

namespace {

const DeclaredArg& declared_at(const aqlet_declarations* declarations, size_t index) {
  const std::vector<DeclaredArg>& all = AQLET_VALUE(declarations);
  return all[below(index, all.size(), "the argument's index")];
}

const KernelInfo& info_of(const aqlet_kernel_info* info) {
  return *reinterpret_cast<const KernelInfo*>(AQLET_REQUIRED(info));
}
Target target_of(const char* target) { return Target::parse(AQLET_REQUIRED(target)); }
std::span<const std::byte> bytes_of(const void* bytes, size_t size) {
  return {static_cast<const std::byte*>(AQLET_REQUIRED(bytes)), size};
}

const CodeObject& code_object_at(const aqlet_file* file, size_t index) {
  const std::span<const CodeObject> all = AQLET_VALUE(file).code_objects();
  return all[below(index, all.size(), "the code object's index")];
}

}  // namespace

aqlet_file::aqlet_file(File file) : value(std::move(file)) {
  for (const CodeObject& code : value.code_objects()) targets.push_back(code.target().id());
}

aqlet_status aqlet_file_open(const char* path, aqlet_file** file) {
  return create(file, [&] { return File::open(AQLET_REQUIRED(path)); });
}
aqlet_status aqlet_file_from_memory(const void* bytes, size_t size, aqlet_file** file) {
  return create(file, [&] { return File::from_memory(bytes_of(bytes, size)); });
}
aqlet_status aqlet_file_borrow(const void* bytes, size_t size, aqlet_file** file) {
  return create(file, [&] { return File::borrow(bytes_of(bytes, size)); });
}
aqlet_status aqlet_file_select(const aqlet_file* file, size_t code_object, aqlet_file** selected) {
  return create(selected, [&] { return File(code_object_at(file, code_object)); });
}
void aqlet_file_release(aqlet_file* file) { delete file; }

size_t aqlet_file_code_object_count(const aqlet_file* file) { return file ? file->targets.size() : 0; }

aqlet_status aqlet_file_code_object(const aqlet_file* file, size_t index, aqlet_code_object_properties* properties) {
  return guard([&] {
    const CodeObject& code = code_object_at(file, index);
    output(properties, {0, file->targets[index].c_str(), code.image().data(), code.image().size(), code.bundle(),
                        code.kernels().size(), code.version()});
  });
}

aqlet_status aqlet_file_kernel_at(const aqlet_file* file, size_t code_object, size_t index,
                                  const aqlet_kernel_info** info) {
  return guard([&] {
    *AQLET_REQUIRED(info) = nullptr;
    const std::span<const KernelInfo> kernels = code_object_at(file, code_object).kernels();
    *info = to_handle(kernels[below(index, kernels.size(), "the kernel's index")]);
  });
}

aqlet_status aqlet_file_find_kernel(const aqlet_file* file, const char* name, const char* target,
                                    const aqlet_kernel_info** info) {
  return guard([&] {
    *AQLET_REQUIRED(info) = nullptr;
    *info = to_handle(AQLET_VALUE(file).kernel(AQLET_REQUIRED(name), target_of(target)));
  });
}

aqlet_status aqlet_kernel_info_properties(const aqlet_kernel_info* info, aqlet_kernel_properties* properties) {
  return guard([&] {
    const KernelInfo& kernel = info_of(info);
    const auto [x, y, z] = kernel.required_block;
    output(properties, {.struct_size = 0,
                        .name = kernel.name.begin(),
                        .name_length = kernel.name.size(),
                        .arg_count = kernel.args.size(),
                        .lds_variable_count = kernel.lds_layout ? kernel.lds_layout->variables.size() : 0,
                        .kernarg_size = kernel.kernarg_size,
                        .kernarg_align = kernel.kernarg_align,
                        .static_lds = kernel.static_lds,
                        .required_lds = kernel.required_lds,
                        .private_size = kernel.private_size,
                        .dynamic_stack = kernel.dynamic_stack,
                        .wave_size = kernel.wave_size,
                        .vgprs = kernel.vgprs,
                        .sgprs = kernel.sgprs,
                        .max_block_size = kernel.max_block_size,
                        .required_block = {x, y, z},
                        .uniform_groups = kernel.uniform_groups,
                        .has_lds_layout = kernel.lds_layout.has_value(),
                        .dynamic_lds_align = kernel.lds_layout ? kernel.lds_layout->dynamic_align : 0,
                        .lacks_side_files = kernel.lacks_side_files,
                        .vgpr_count = kernel.vgpr_count,
                        .agpr_count = kernel.agpr_count,
                        .vgpr_spills = kernel.vgpr_spills,
                        .sgpr_spills = kernel.sgpr_spills});
  });
}

aqlet_status aqlet_kernel_info_arg(const aqlet_kernel_info* info, size_t index, aqlet_arg_properties* properties) {
  return guard([&] {
    const std::vector<ArgInfo>& args = info_of(info).args;
    const ArgInfo& arg = args[below(index, args.size(), "the argument's index")];
    const ArgFacts facts = arg.facts.value_or(ArgFacts());
    static_assert(AQLET_ELEMENT_POINTER == static_cast<int>(ElementType::pointer));
    output(properties, {0,
                        to_string(arg.kind).begin(),
                        arg.name.begin(),
                        arg.type_name.begin(),
                        arg.name.size(),
                        arg.type_name.size(),
                        is_hidden(arg.kind),
                        static_cast<uint32_t>(arg.type),
                        arg.offset,
                        arg.size,
                        arg.pointee_align,
                        arg.divisibility,
                        arg.small_buffer,
                        arg.facts.has_value(),
                        static_cast<uint32_t>(facts.element),
                        facts.inferred,
                        facts.may_read,
                        facts.may_write,
                        facts.may_escape,
                        arg.points_to_const});
  });
}

aqlet_status aqlet_kernel_info_lds_variable(const aqlet_kernel_info* info, size_t index, aqlet_lds_variable* variable) {
  return guard([&] {
    const std::optional<LdsLayout>& layout = info_of(info).lds_layout;
    below(index, layout ? layout->variables.size() : 0, "the variable's index");
    const LdsVariable& found = layout->variables[index];
    output(variable, {0, found.name.c_str(), found.offset, found.size, found.align});
  });
}

aqlet_status aqlet_kernel_info_declarations(const aqlet_kernel_info* info, aqlet_declarations** declarations) {
  return create(declarations, [&] { return declared_args(info_of(info)); });
}
void aqlet_declarations_release(aqlet_declarations* declarations) { delete declarations; }

size_t aqlet_declarations_count(const aqlet_declarations* declarations) {
  return declarations ? declarations->value.size() : 0;
}

aqlet_status aqlet_declarations_arg(const aqlet_declarations* declarations, size_t index, aqlet_declared_arg* arg) {
  return guard([&] {
    const auto& [name, type, source] = declared_at(declarations, index);
    static_assert(AQLET_FORM_POINTER == static_cast<int>(DeclaredType::Form::pointer) &&
                  AQLET_SOURCE_SIDE_FILES == static_cast<int>(DeclaredArg::Source::side_files));
    output(arg, {0, name.c_str(), type.text.c_str(), type.resolved.c_str(), type.fields.size(),
                 static_cast<uint32_t>(source), static_cast<uint32_t>(type.form), static_cast<uint32_t>(type.element),
                 type.is_unsigned, type.sign_is_known, type.lanes});
  });
}

aqlet_status aqlet_declarations_field(const aqlet_declarations* declarations, size_t arg, size_t index,
                                      aqlet_declared_field* field) {
  return guard([&] {
    const std::vector<DeclaredField>& fields = declared_at(declarations, arg).type.fields;
    const DeclaredField& found = fields[below(index, fields.size(), "the field's index")];
    output(field, {0, found.name.c_str(), found.type.c_str(), found.offset, found.size, found.first_bit, found.bits});
  });
}

aqlet_status aqlet_plan_launch(const aqlet_kernel_info* info, const char* target, const aqlet_launch* launch,
                               const aqlet_arg* args, size_t arg_count, aqlet_plan* plan, void* kernarg,
                               size_t kernarg_capacity) {
  return guard([&] {
    const LaunchPlan made = plan_launch(info_of(info), target_of(target), to_launch(launch), ArgList(args, arg_count));
    if (kernarg && kernarg_capacity < made.kernarg.size())
      throw make_error(Errc::invalid_argument, "the kernarg segment has {size} bytes, and there is room for {capacity}",
                       {{"size", made.kernarg.size()}, {"capacity", kernarg_capacity}});
    output(plan, {0,
                  made.lds.static_size,
                  made.lds.dynamic_base,
                  made.lds.dynamic_size,
                  made.lds.total,
                  made.lds.limit,
                  {made.items[0], made.items[1], made.items[2]},
                  {made.block[0], made.block[1], made.block[2]},
                  made.private_size});
    if (kernarg) std::copy(made.kernarg.begin(), made.kernarg.end(), static_cast<std::byte*>(kernarg));
  });
}

aqlet_status aqlet_get_occupancy(const aqlet_kernel_info* info, const char* target, uint64_t block_size,
                                 uint64_t dynamic_lds, aqlet_occupancy* occupancy) {
  return guard([&] {
    const Occupancy found = aqlet::occupancy(info_of(info), target_of(target), block_size, dynamic_lds);
    output(occupancy, {0, found.groups_per_unit, found.waves_per_simd, to_string(found.limited_by).begin()});
  });
}

aqlet_status aqlet_max_dynamic_lds(const aqlet_kernel_info* info, const char* target, uint32_t groups_per_unit,
                                   uint32_t* bytes) {
  return guard([&] { *AQLET_REQUIRED(bytes) = max_dynamic_lds(info_of(info), target_of(target), groups_per_unit); });
}

aqlet_status aqlet_suggest_block_size(const aqlet_kernel_info* info, const char* target, uint64_t lds_per_group,
                                      uint64_t lds_per_item, uint32_t* block_size) {
  return guard([&] {
    *AQLET_REQUIRED(block_size) = suggest_block_size(info_of(info), target_of(target), lds_per_group, lds_per_item);
  });
}
