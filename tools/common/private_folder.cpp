#include "common/private_folder.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

#include <cstdlib>
#include <system_error>

#include "support/error.hpp"

namespace aqlet::cli {

// LLVM's createUniqueDirectory would open the folder to the group, and replace every % in TMPDIR.
PrivateFolder::PrivateFolder() {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(true, parent);
  std::string name = std::filesystem::absolute(std::filesystem::path(parent.c_str()) / "aqlet-XXXXXX");
  if (!mkdtemp(name.data()))
    throw make_error(Errc::io_error, "cannot create a folder in {folder}: {cause}; set TMPDIR to a writable folder",
                     {{"folder", parent.c_str()}, {"cause", std::generic_category().message(errno)}});
  path_ = name;
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace aqlet::cli
