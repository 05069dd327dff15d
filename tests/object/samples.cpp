#include "samples.hpp"

#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

namespace aqlet::test {
namespace {

std::string big_endian(uint64_t value, size_t size) { return bytes_of(__builtin_bswap64(value)).substr(8 - size); }

// The first eight bytes of the MD5.
std::string bundle_hash(const std::string& payload) {
  return big_endian(std::stoull(output_of({"md5sum", cached_file(payload, ".bin")}).substr(0, 16), nullptr, 16), 8);
}

std::string squeeze(const std::string& payload, Codec codec) {
  std::string out(ZSTD_compressBound(payload.size()) + compressBound(payload.size()), '\0');
  uLongf size = out.size();
  if (codec == Codec::zstd)
    size = ZSTD_compress(out.data(), out.size(), payload.data(), payload.size(), 1);
  else
    compress(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(payload.data()),
             payload.size());
  return out.substr(0, size);
}

Packed container(char tag, size_t count, const std::vector<Packed>& values) {
  std::string bytes = tag + big_endian(count, 4);
  for (const Packed& value : values) bytes += value.bytes;
  return Packed::raw(bytes);
}

}  // namespace

std::string code_object(const std::string& name, const Build& build) {
  return read_file(compile_text(
      fmt::format("#include \"device.h\"\nKERNEL {}(u32* out) {{ *out = block_size(); }}", name), ".hip", build));
}

std::string bundle(const std::vector<BundleEntry>& entries) {
  constexpr uint64_t kIndexRoom = 4096;
  std::string index = "__CLANG_OFFLOAD_BUNDLE__" + bytes_of<uint64_t>(entries.size()), payload;
  for (const BundleEntry& entry : entries) {
    index +=
        bytes_of(kIndexRoom + payload.size()) + bytes_of(entry.bytes.size()) + bytes_of(entry.id.size()) + entry.id;
    payload += entry.bytes;
  }
  index.resize(kIndexRoom);
  return index + payload;
}

std::string bundle_of(const std::string& name) {
  return bundle({{"host-x86_64-unknown-linux--", ""}, {"hipv4-amdgcn-amd-amdhsa--gfx90a", code_object(name)}});
}

std::string compressed(const std::string& payload, int version, Codec codec) {
  const std::string stream = squeeze(payload, codec);
  const auto size = [&](uint64_t value) { return bytes_of(value).substr(0, version == 3 ? 8 : 4); };
  const std::string total = version == 1 ? "" : size(stream.size() + (version == 3 ? 32 : 24));
  return "CCOB" + bytes_of<uint16_t>(version) + bytes_of(codec) + total + size(payload.size()) + bundle_hash(payload) +
         stream;
}

std::string host_object(const std::vector<std::pair<std::string, std::string>>& sections) {
  std::string text;
  for (const auto& [name, bytes] : sections)
    text += fmt::format(".section \"{}\",\"a\"\n.incbin \"{}\"\n", name, cached_file(bytes, ".bin").string());
  return read_file(cached_output({"clang-22", "-c", cached_file(text, ".s")}, {}));
}

Packed::Packed(const std::string& text) : bytes('\xdb' + big_endian(text.size(), 4) + text) {}
Packed::Packed(int64_t number) : bytes('\xd3' + big_endian(number, 8)) {}
Packed Packed::array(const std::vector<Packed>& values) { return container('\xdd', values.size(), values); }
Packed Packed::map(const std::vector<Packed>& entries) { return container('\xdf', entries.size() / 2, entries); }
Packed Packed::raw(const std::string& bytes) {
  Packed packed(0);
  packed.bytes = bytes;
  return packed;
}

Packed argument(const char* kind, int offset, int size) {
  return Packed::map({".value_kind", kind, ".offset", offset, ".size", size});
}

Packed kernel_entry(const std::string& name, const std::vector<Packed>& args, int kernarg_size,
                    const std::vector<Packed>& more) {
  std::vector<Packed> entries = {
      ".name", name, ".symbol", name + ".kd", ".args", Packed::array(args), ".kernarg_segment_size", kernarg_size};
  entries.insert(entries.end(), more.begin(), more.end());
  return Packed::map(entries);
}

Packed metadata(const std::vector<Packed>& kernels) { return Packed::map({"amdhsa.kernels", Packed::array(kernels)}); }

std::string with_notes(const std::vector<Packed>& notes) {
  std::string text;
  for (const char* name : {"a", "b"})
    text += fmt::format(
        ".text\n.globl {0}\n.p2align 8\n.type {0},@function\n{0}: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {0}\n"
        ".amdhsa_group_segment_fixed_size 13\n.amdhsa_next_free_vgpr 300\n.amdhsa_next_free_sgpr "
        "8\n.amdhsa_accum_offset 256\n"
        ".end_amdhsa_kernel\n",
        name);
  for (const Packed& note : notes)
    text += fmt::format(
        ".section .note,\"a\",@note\n.p2align 2\n.long 7, {}, 32\n.asciz \"AMDGPU\"\n.p2align 2\n.incbin "
        "\"{}\"\n.p2align 2\n",
        note.bytes.size(), cached_file(note.bytes, ".bin").string());
  return read_file(compile_text(text, ".s"));
}

File open_bytes(const std::string& bytes) { return File::from_memory(span_of(bytes)); }

Error expect_refusal(const std::string& bytes, Errc code) {
  return expect_error(code, [&] {
    const File file = open_bytes(bytes);
    for (const CodeObject& object : file.code_objects()) object.kernels();
  });
}

}  // namespace aqlet::test
