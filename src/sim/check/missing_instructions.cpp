#include "sim/check/missing_instructions.hpp"

#include <algorithm>
#include <map>

#include "aqlet/file.hpp"
#include "object/elf_image.hpp"
#include "sim/decode/decoder.hpp"
#include "sim/decode/spellings.hpp"

namespace aqlet::sim {
namespace {

// Hand-written functions may have no size. Such a one runs up to the next, or to the end of its segment.
std::vector<object::Symbol> functions_of(const object::ElfImage& image) {
  std::vector<object::Symbol> functions = image.all_symbols();
  std::erase_if(functions, [](const object::Symbol& symbol) { return !symbol.is_function; });
  std::sort(functions.begin(), functions.end(), [](const auto& a, const auto& b) { return a.address < b.address; });
  for (size_t i = 0; i < functions.size(); ++i) {
    object::Symbol& function = functions[i];
    uint64_t room = 0;
    for (const object::Segment& segment : image.segments())
      if (segment.executable && function.address - segment.address < segment.contents.size())
        room = segment.address + segment.contents.size() - function.address;
    if (i + 1 < functions.size()) room = std::min(room, functions[i + 1].address - function.address);
    function.size = function.size == 0 ? room : std::min(function.size, room);
  }
  return functions;
}

}  // namespace

std::vector<MissingInstruction> find_missing_instructions(std::span<const std::byte> bytes,
                                                          const abi::Processor& processor) {
  const object::ElfImage image({object::as_text(bytes)});
  const CodeObject code_object = File::borrow(bytes).code_objects().front();
  std::map<std::string_view, uint32_t> wave_sizes;
  for (const KernelInfo& kernel : code_object.kernels()) wave_sizes.emplace(kernel.name, kernel.wave_size);
  // A function that is no kernel has the wave size of those that call it.
  const uint32_t usual_size = wave_sizes.empty() ? processor.wave_size : wave_sizes.begin()->second;

  Decoder narrow({&processor, processor.wave_size}), wide({&processor, kMaxLanes});
  std::map<std::string, MissingInstruction> missing;
  for (const object::Symbol& function : functions_of(image)) {
    if (function.size == 0) continue;
    const auto kernel = wave_sizes.find(function.name);
    Decoder& decoder = (kernel == wave_sizes.end() ? usual_size : kernel->second) == kMaxLanes ? wide : narrow;
    auto code = std::as_bytes(std::span(image.contents_at(function.address, function.size, "a function")));
    while (code.size() >= 4) {
      const Instruction& instruction = decoder.decode(code);
      const bool is_padding = load_unaligned<uint32_t>(code.data()) == 0 || instruction.text == "s_code_end";
      code = code.subspan(instruction.size);
      if (instruction.refusal.empty() || is_padding) continue;
      const std::string_view text = instruction.text;
      const std::string mnemonic(without_encoding(text.substr(0, text.find(' '))));
      ++missing.try_emplace(mnemonic, mnemonic, instruction.text, std::string(function.name)).first->second.count;
    }
  }
  std::vector<MissingInstruction> sorted;
  sorted.reserve(missing.size());
  for (auto& [mnemonic, entry] : missing) sorted.push_back(std::move(entry));
  return sorted;
}

}  // namespace aqlet::sim
