// Reads files and pipes. Any thread may call these.
//
// A large file is mapped, so that a question about one code object in a library costs only that object's pages. But a
// mapping follows its file: after a rebuild in place it shows other bytes, or raises SIGBUS. So mapped bytes are read
// only after require_unchanged(), and whatever must last is copied out of them.
#pragma once

#include <filesystem>

#include "object/bytes.hpp"

namespace aqlet::object {

// Throws bad_file, limit_exceeded or out_of_memory.
Bytes read_input(const std::filesystem::path& path);

// Throws bad_file if `bytes` are mapped, and their file has been written since it was opened.
void require_unchanged(const Bytes& bytes);
// Lets the pages of mapped bytes leave this process's resident memory. They come back if they are read again.
void release_pages(const Bytes& bytes);
// A copy of mapped bytes, and any others as they are. Throws bad_file or out_of_memory.
Bytes detached(const Bytes& bytes);

}  // namespace aqlet::object
