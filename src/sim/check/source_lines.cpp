#include "sim/check/source_lines.hpp"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>

#include <algorithm>
#include <filesystem>

#include "object/demangle.hpp"

namespace aqlet::sim {
namespace {

bool is_system_header(std::string_view file) {
  constexpr std::string_view kRoots[] = {"/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/local/include/",
                                         "/opt/rocm"};
  // A toolchain, or aqlet, may be installed anywhere.
  constexpr std::string_view kParts[] = {"/hip/amd_detail/", "/include/hip/hip_", "/lib/clang/", "/include/c++/",
                                         "/include/aqlet/"};
  return std::ranges::any_of(kRoots, [&](std::string_view root) { return file.starts_with(root); }) ||
         std::ranges::any_of(kParts, [&](std::string_view part) { return file.find(part) != std::string_view::npos; });
}

std::string known(const std::string& text) { return text == llvm::DILineInfo::BadString ? "" : text; }

std::string symbol_at(const llvm::object::ObjectFile& file, uint64_t address) {
  const auto& elf = llvm::cast<llvm::object::ELFObjectFileBase>(file);
  for (const auto& table : {elf.symbols(), elf.getDynamicSymbolIterators()})
    for (const llvm::object::ELFSymbolRef& symbol : table) {
      // The other questions end the process if the entry is damaged.
      const std::optional<uint64_t> start = llvm::expectedToOptional(symbol.getAddress());
      if (start && symbol.getELFType() == llvm::ELF::STT_FUNC && address - *start < symbol.getSize())
        return llvm::expectedToOptional(symbol.getName()).value_or("").str();
    }
  return "";
}

}  // namespace

const Frame* headline_of(std::span<const Frame> frames) {
  const auto has_line = [](const Frame& frame) { return frame.line != 0; };
  auto found = std::ranges::find_if(
      frames, [&](const Frame& frame) { return has_line(frame) && !is_system_header(frame.file); });
  if (found == frames.end()) found = std::ranges::find_if(frames, has_line);
  return found == frames.end() ? nullptr : &*found;
}

struct SourceLines::Reader {
  std::unique_ptr<llvm::object::ObjectFile> file;
  std::unique_ptr<llvm::DWARFContext> dwarf;
};

SourceLines::SourceLines(std::string_view image) {
  auto file = llvm::object::ObjectFile::createELFObjectFile(llvm::MemoryBufferRef(image, "image"));
  if (!file) {
    llvm::consumeError(file.takeError());
    return;
  }
  // The default handlers print.
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  auto dwarf = llvm::DWARFContext::create(**file, llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr, "",
                                          ignore, ignore);
  reader_ = std::make_unique<Reader>(Reader{std::move(*file), std::move(dwarf)});
}

SourceLines::~SourceLines() = default;

Frames SourceLines::frames_at(uint64_t address) {
  if (!reader_) return {};
  using Specifier = llvm::DILineInfoSpecifier;
  const llvm::DIInliningInfo calls = reader_->dwarf->getInliningInfoForAddress(
      {address, llvm::object::SectionedAddress::UndefSection},
      Specifier(Specifier::FileLineInfoKind::AbsoluteFilePath, Specifier::FunctionNameKind::LinkageName));
  Frames frames;
  for (uint32_t i = 0; i < calls.getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& call = calls.getFrame(i);
    frames.push_back(
        {known(call.FunctionName), std::filesystem::path(known(call.FileName)).lexically_normal(), call.Line});
  }
  // Line tables alone leave out namespaces, and most functions that inline nothing.
  if (std::string symbol = symbol_at(*reader_->file, address); !symbol.empty())
    (frames.empty() ? frames.emplace_back() : frames.back()).function = std::move(symbol);
  for (Frame& frame : frames) frame.function = object::spellings_of(frame.function).brief;
  return frames;
}

}  // namespace aqlet::sim
