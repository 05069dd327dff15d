#include "common/input_file.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <fstream>
#include <system_error>

#include "support/error.hpp"

namespace aqlet::cli {
namespace {

constexpr uint64_t kLargestList = 1 << 20;

llvm::StringRef without_comment(llvm::StringRef line, Comments comments) {
  size_t start = line.find('#');
  while (comments == Comments::at_words && start != 0 && start != llvm::StringRef::npos &&
         !llvm::isSpace(line[start - 1]))
    start = line.find('#', start + 1);
  return line.take_front(start);
}

}  // namespace

std::string read_text(const std::filesystem::path& path, uint64_t most, std::string_view what) {
  std::error_code is_pipe;
  const bool is_too_long = std::filesystem::file_size(path, is_pipe) > most && !is_pipe;
  std::string bytes = is_too_long ? "" : read_up_to(path, most + 1);
  if (is_too_long || bytes.size() > most)
    throw make_error(Errc::limit_exceeded, "{file} has more than {limit} bytes, which is too long for {what}",
                     {{"file", path.native()}, {"limit", most}, {"what", what}});
  const llvm::ArrayRef<char> all(bytes.data(), bytes.size());
  if (!llvm::hasUTF16ByteOrderMark(all)) return bytes;
  std::string text;
  if (!llvm::convertUTF16ToUTF8String(all, text))
    throw make_error(Errc::bad_file, "{file} starts as UTF-16 and is not; save it as UTF-8", {{"file", path.native()}});
  return text;
}

std::string read_up_to(const std::filesystem::path& path, uint64_t most) {
  std::ifstream in(path, std::ios::binary);
  std::string data;
  std::vector<char> block(1 << 16);
  while (data.size() < most && (in.read(block.data(), static_cast<std::streamsize>(block.size())) || in.gcount() > 0))
    data.append(block.data(), in.gcount());
  if (!in.is_open() || in.bad())
    throw make_error(Errc::bad_file, "cannot read {file}: {cause}",
                     {{"file", path.native()}, {"cause", std::generic_category().message(errno)}});
  return data;
}

std::vector<RuleLine> read_rules(const std::filesystem::path& path, Comments comments) {
  const std::string text = read_text(path, kLargestList, "a list");
  llvm::StringRef rest = text;
  rest.consume_front("\xef\xbb\xbf");
  std::vector<RuleLine> rules;
  for (size_t number = 1; !rest.empty(); ++number) {
    const llvm::StringRef line = rest.take_front(rest.find_first_of("\r\n"));
    rest = rest.drop_front(line.size());
    rest.consume_front("\r");
    rest.consume_front("\n");
    if (const llvm::StringRef rule = without_comment(line, comments).trim(); !rule.empty())
      rules.push_back({number, rule.str()});
  }
  return rules;
}

}  // namespace aqlet::cli
