#include "sim/check/source_lines.hpp"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

namespace aqlet::sim {

SourceLine find_source_line(std::string_view image, uint64_t address) {
  auto file = llvm::object::ObjectFile::createELFObjectFile(llvm::MemoryBufferRef(image, "code object"));
  if (!file) {
    llvm::consumeError(file.takeError());
    return {};
  }
  // The default handlers print.
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  const auto dwarf = llvm::DWARFContext::create(**file, llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr,
                                                "", ignore, ignore);
  using Specifier = llvm::DILineInfoSpecifier;
  const auto info = dwarf->getLineInfoForAddress(
      {address, llvm::object::SectionedAddress::UndefSection},
      Specifier(Specifier::FileLineInfoKind::AbsoluteFilePath, Specifier::FunctionNameKind::None));
  if (!info || info->Line == 0) return {};
  return {info->FileName, info->Line};
}

}  // namespace aqlet::sim
