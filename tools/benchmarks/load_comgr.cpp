#include <amd_comgr.h>
#include <fcntl.h>

#include <filesystem>
#include <stdexcept>

#include "load.hpp"

namespace {

void check(amd_comgr_status_t status) {
  if (status != AMD_COMGR_STATUS_SUCCESS)
    throw std::runtime_error("comgr failed with status " + std::to_string(status));
}

class Node {
 public:
  explicit Node(amd_comgr_data_t data) { check(amd_comgr_get_data_metadata(data, &node_)); }
  Node(const Node& map, const char* key) { check(amd_comgr_metadata_lookup(map.node_, key, &node_)); }
  Node(const Node& list, size_t index) { check(amd_comgr_index_list_metadata(list.node_, index, &node_)); }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { amd_comgr_destroy_metadata(node_); }

  size_t size() const {
    size_t count = 0;
    check(amd_comgr_get_metadata_list_size(node_, &count));
    return count;
  }
  std::string text() const {
    size_t size = 0;
    check(amd_comgr_get_metadata_string(node_, &size, nullptr));
    std::string value(size - 1, '\0');
    check(amd_comgr_get_metadata_string(node_, &size, value.data()));
    return value;
  }
  // comgr gives numbers as text.
  uint64_t number() const { return std::stoull(text()); }

 private:
  amd_comgr_metadata_node_t node_{};
};

uint64_t read_with_comgr(const char* path) {
  amd_comgr_data_t data{};
  check(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
  // Its quickest way in: this one maps the file instead of copying it.
  check(amd_comgr_set_data_from_file_slice(data, open(path, O_RDONLY), 0, std::filesystem::file_size(path)));
  const Node root(data), kernels(root, "amdhsa.kernels");
  uint64_t sum = 0;
  for (size_t k = 0, kernel_count = kernels.size(); k < kernel_count; ++k) {
    const Node kernel(kernels, k), args(kernel, ".args");
    sum += Node(kernel, ".name").text().size() + Node(kernel, ".symbol").text().size();
    for (const char* key :
         {".kernarg_segment_size", ".kernarg_segment_align", ".group_segment_fixed_size", ".private_segment_fixed_size",
          ".wavefront_size", ".sgpr_count", ".max_flat_workgroup_size"})
      sum += Node(kernel, key).number();
    for (size_t a = 0, arg_count = args.size(); a < arg_count; ++a) {
      const Node arg(args, a);
      sum += Node(arg, ".offset").number() + Node(arg, ".size").number() + Node(arg, ".value_kind").text().size();
    }
  }
  return sum;
}

}  // namespace

int main(int count, char** words) { return aqlet::bench::time_reader(count, words, read_with_comgr); }
