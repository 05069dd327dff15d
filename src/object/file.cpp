#include "aqlet/file.hpp"

#include <fmt/format.h>

#include <set>

#include "abi/target.hpp"
#include "object/code_object.hpp"
#include "object/lookup.hpp"
#include "object/triton.hpp"
#include "support/access.hpp"

namespace aqlet {
namespace {

using detail::Access;
using detail::CodeObjectState;

File make_file(std::string_view name, const object::Bytes& bytes,
               const std::shared_ptr<const object::TritonKernel>& triton = {}) {
  return object::within(name, [&] {
    object::Contents contents = object::find_code_objects(bytes);
    auto state = std::make_shared<detail::FileState>(detail::FileState{std::string(name), {}, contents.foreign});
    for (object::Entry& entry : contents.entries)
      state->code_objects.push_back(
          Access::make<CodeObject>(std::make_shared<CodeObjectState>(state->name, std::move(entry), triton)));
    return Access::make<File>(std::move(state));
  });
}

}  // namespace

File File::open(const std::filesystem::path& path) {
  const object::CodeFile found = object::read_with_side_files(path);
  File file = make_file(found.path.native(), found.code, found.triton);
  // Side files that do not fit their code object are an error of opening, not of some later call.
  if (found.triton)
    for (const CodeObject& code_object : file.code_objects()) code_object.kernels();
  return file;
}

File File::from_memory(std::span<const std::byte> bytes, std::string_view name) {
  return make_file(name, object::copy_bytes(object::as_text(bytes)));
}

File File::borrow(std::span<const std::byte> bytes, std::string_view name) {
  return make_file(name, {object::as_text(bytes)});
}

File::File(const CodeObject& code_object)
    : state_(std::make_shared<detail::FileState>(
          detail::FileState{Access::state(code_object)->file_name(), {code_object}, {}})) {}

const std::string& File::name() const noexcept { return state_->name; }
std::span<const CodeObject> File::code_objects() const noexcept { return state_->code_objects; }

std::vector<CodeObject> File::code_objects(const Target& device) const {
  std::vector<CodeObject> chosen;
  for (const CodeObject& candidate : state_->code_objects) {
    if (!device.runs(candidate.target())) continue;
    if (chosen.empty() || chosen.back().bundle() != candidate.bundle())
      chosen.push_back(candidate);
    else if (abi::match_rank(candidate.target()) > abi::match_rank(chosen.back().target()))
      chosen.back() = candidate;
  }
  if (!chosen.empty()) return chosen;

  std::set<std::string> available(state_->foreign.begin(), state_->foreign.end());
  for (const CodeObject& candidate : state_->code_objects) available.insert(candidate.target().id());
  throw make_error(
      Errc::no_matching_target,
      "{file} has no code that {target} runs, only {available}; rebuild with --offload-arch={target}",
      {{"file", name()}, {"target", device.id()}, {"available", fmt::to_string(fmt::join(available, ", "))}});
}

const KernelInfo& File::kernel(std::string_view kernel_name, const Target& device) const {
  return *object::find_kernel(code_objects(device), kernel_name).thing;
}

}  // namespace aqlet
