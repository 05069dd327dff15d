#include "diff/inputs.hpp"

#include <algorithm>
#include <set>

#include "common/input_file.hpp"
#include "common/terminal.hpp"
#include "support/error.hpp"
#include "testing/testing.hpp"

namespace aqlet::diff {
namespace {

namespace fs = std::filesystem;

bool is_named_as_code(const fs::path& path) { return path.extension() == ".hsaco" || path.extension() == ".co"; }

bool starts_as_code(const fs::path& path) {
  const std::string start = cli::read_up_to(path, 1);
  constexpr std::string_view kStarts[] = {"\177ELF\2\1", "__CLANG_OFFLOAD_BUNDLE__", "CCOB", "!<arch>\n"};
  return std::ranges::any_of(kStarts, [&](std::string_view magic) { return start.starts_with(magic); });
}

std::optional<File> open_found(const fs::path& path) {
  if (is_named_as_code(path)) return File::open(path);
  if (!starts_as_code(path)) return std::nullopt;
  try {
    return File::open(path);
  } catch (const Error& error) {
    const bool is_of_another_kind = !error.text("remedy").empty() || error.number("value");
    if (error.code() != Errc::bad_file || !is_of_another_kind) throw;
    if (!error.text("what").ends_with("no .hip_fatbin section")) cli::notice(std::string("Left out ") + error.what());
    return std::nullopt;
  }
}

// Files come before links, so that a library is known by its own name.
std::vector<fs::path> files_in(const fs::path& folder) try {
  std::vector<std::pair<bool, fs::path>> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    if (std::error_code dangles; entry.is_regular_file(dangles)) found.emplace_back(entry.is_symlink(), entry.path());
  std::sort(found.begin(), found.end());
  std::set<fs::path> seen;
  std::vector<fs::path> files;
  for (auto& [is_link, path] : found)
    if (seen.insert(fs::canonical(path)).second) files.push_back(std::move(path));
  return files;
} catch (const fs::filesystem_error& error) {
  throw make_error(Errc::bad_file, "cannot search all of {file}: {cause}",
                   {{"file", folder.native()}, {"cause", error.code().message()}});
}

}  // namespace

void visit_inputs(const fs::path& path, const std::function<void(Input)>& visit) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return visit({File::open(path), path.filename()});
  for (const fs::path& found : files_in(path))
    if (std::optional<File> file = open_found(found)) visit({*std::move(file), found.lexically_relative(path)});
}

bool kernel_matches(const std::string& glob, std::string_view symbol) { return testing::kernel_matches(glob, symbol); }

}  // namespace aqlet::diff
