#include "seeds.hpp"

#include <fmt/format.h>

#include "abi/layout_note.hpp"
#include "abi/record_notes.hpp"
#include "cli/npy.hpp"
#include "object/elf_image.hpp"
#include "samples.hpp"

namespace aqlet::test {
namespace {

constexpr const char* kTritonKernels[] = {"rms", "scal"};

std::string triton_file(const std::string& name) {
  return read_file(source_dir() / "tests/harness/triton/gfx942" / name);
}

Packed triple(int x, int y, int z) { return Packed::array({x, y, z}); }

std::string padded(std::string text) { return text.append(8 - text.size() % 8, '\0'); }

}  // namespace

Words container_seeds() {
  const std::string plain = bundle_of("k");
  const std::string mixed = bundle({{"hip-spirv64-amd-amdhsa--amdgcnspirv", "\x03\x02\x23\x07"},
                                    {"hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", code_object()},
                                    {"hipv4-amdgcn-amd-amdhsa--gfx90a:sramecc+", code_object()}});
  const std::string two = compressed(plain, 1) + std::string(5, '\0') + compressed(mixed, 3);
  const std::string member = host_object({{".hip_fatbin", plain}});
  const std::string library = fmt::format("!<arch>\n{:<48}{:<10}`\n", "k.o/", member.size()) + member;
  return {library,
          plain,
          compressed(plain, 1, Codec::zlib),
          compressed(mixed, 2),
          two,
          host_object({{".hip_fatbin", plain}}),
          host_object({{".hip_fatbin", two}})};
}

Words elf_seeds() {
  const std::string relocated = read_file(compile_text(
      "#include \"device.h\"\n__attribute__((device)) u32 value, *address = &value;\nKERNEL k(u32 x) { *address = x; }",
      ".hip"));
  // With e_shoff and e_shnum cleared, the symbols must be found through the dynamic segment.
  const std::string no_sections = with_value_at<uint16_t>(with_value_at<uint64_t>(relocated, 40, 0), 60, 0);
  return {code_object("k", {.target = "gfx1100", .version = 4}), relocated, no_sections,
          read_file(compile("conform/locals.cl"))};
}

Words metadata_seeds() {
  const Packed local = Packed::map({".value_kind", "dynamic_shared_pointer", ".offset", 12, ".size", 4,
                                    ".pointee_align", 16, ".name", "tile", ".type_name", "float*"});
  const Packed rich = kernel_entry(
      "a",
      {argument("global_buffer", 0, 8), argument("by_value", 8, 4), local, argument("hidden_block_count_x", 16, 4),
       argument("hidden_dynamic_lds_size", 20, 4), argument("hidden_hostcall_buffer", 24, 8)},
      32,
      {".kernarg_segment_align",
       8,
       ".reqd_workgroup_size",
       triple(8, 4, 2),
       ".max_flat_workgroup_size",
       64,
       ".max_num_workgroups_x",
       9,
       ".cluster_dims",
       triple(1, 1, 1),
       ".uniform_work_group_size",
       1,
       ".sgpr_count",
       20,
       ".vgpr_count",
       8,
       ".uses_dynamic_stack",
       Packed::raw("\xc3"),
       ".kind",
       "normal"});
  const Packed plain = kernel_entry("b", {argument("by_value", 0, 24)}, 24);
  return {metadata({rich, plain}).bytes,
          Packed::map({"amdhsa.version", Packed::array({1, 2}), "amdhsa.target", "amdgcn-amd-amdhsa--gfx90a:xnack-",
                       "amdhsa.kernels", Packed::array({plain})})
              .bytes};
}

Words record_note_seeds() {
  const std::string arguments = abi::encode_arguments({{0, {ElementType::f32, true, true, false, false}}, {8, {}}});
  return {abi::encode_argument_note({{"a", arguments}, {"dropped", arguments}})};
}

Words layout_note_seeds() {
  return {abi::encode_layout_note({{"a", {12, 1, {{"tile", 0, 8, 8}, {"_ZZ1avE4flag", 8, 4, 4}}}}, {"b", {}}}),
          abi::encode_layout_note({{"dropped", {4, 16, {{"x", 0, 4, 4}}}}})};
}

Words name_seeds() {
  return {"reduce",
          "_Z6reducePKfPfj",
          "_ZN2ns5scaleIDF16_Lj256ELb1EEEvPT_PU3AS1KS1_RA4_i",
          "_Z5applyIJifdEEvDpRKT_",
          "_Z4eachIZ4mainEUliE_EvT_.intern.1f",
          "_Z3sumIiEDTplfp_szT_ES0_PFvS0_EDv4_f",
          "_Z4eachIdZ4hostIfEvPT_EUlvE_EvS2_T0_",
          "_ZN1AcvT_IiEEv",
          "_Z1fITk1CiLf3f800000EEvMSt6vectorIT_SaIS1_EEi"};
}

Words dwarf_seeds() {
  constexpr std::string_view kSource = R"(
namespace n { struct Base { unsigned bits : 3; }; }
typedef float four __attribute__((ext_vector_type(4)));
enum class Mode : short { a };
struct Params : n::Base { union { int i; float f; }; n::Base items[2]; const four* rows; };
extern "C" __attribute__((global)) void k(Params p, Mode mode, volatile _Float16 (&tile)[4][2]) {})";
  Words seeds;
  for (const char* version : {"-gdwarf-4", "-gdwarf-5"}) {
    const std::string code = read_file(compile_text(kSource, ".hip", {.flags = {version}}));
    const object::ElfImage image({code});
    std::string sizes, sections;
    for (const char* name : {".debug_abbrev", ".debug_str", ".debug_str_offsets"}) {
      sizes += bytes_of<uint16_t>(image.section(name).size());
      sections += image.section(name);
    }
    seeds.push_back(sizes.append(sections).append(image.section(".debug_info")));
  }
  return seeds;
}

Words triton_code_objects() {
  Words objects;
  for (const std::string name : kTritonKernels)
    objects.push_back(read_file(compile_text(triton_file(name + ".amdgcn"), ".s", {.target = "gfx942"})));
  return objects;
}

Words triton_seeds() {
  Words seeds;
  for (const std::string name : kTritonKernels) {
    seeds.push_back(triton_file(name + ".json"));
    // A short .json, so that most mutations fall in the signature.
    const std::string ttir = triton_file(name + ".ttir");
    seeds.push_back(R"({"shared": 16, "warp_size": 64, "num_warps": 4, "name": ")" + name + "\"}" + '\0' +
                    ttir.substr(0, ttir.find('\n', ttir.find("tt.func"))));
  }
  return seeds;
}

Words npy_seeds() {
  const std::string dictionary = "{\"shape\": (2L, 3L), \"fortran_order\": False, \"descr\": \"<u2\"}\n";
  return {cli::npy_header(*cli::find_scalar_type("u16"), 6) + "abcdefghijkl",
          "\x93NUMPY" + bytes_of<uint16_t>(3) + bytes_of<uint32_t>(dictionary.size()) + dictionary};
}

Words arg_seeds() {
  return {"bool=true",   "i8=-128",       "I32=0xffffffff", "f16=1.5e-3",    "f64=-inf",         "ptr=0x1000",
          "local=64KiB", "bytes=0x01 ff", "u64[3]",         "bf16[1K]=iota", "f32[0x10]=random", "u8[4]=@in.npy"};
}

Words printf_seeds() {
  const auto message = [](const char* format, const std::string& arguments) {
    return bytes_of<uint64_t>(0) + padded(format) + arguments;
  };
  return {message("%d %hhu %#llx %c %p 100%%\n", bytes_of(std::vector<uint64_t>{1, 2, 3, 'z', 4096})),
          message("%-8.3s|%+*.*f|%Lg",
                  padded("some text") + bytes_of(std::vector<uint64_t>{8, 2}) + bytes_of(1.5) + bytes_of(1e10))};
}

}  // namespace aqlet::test
