#include "harness/portable.hpp"

#include <algorithm>
#include <sstream>

namespace aqlet::test {

std::vector<PortableCase> portable_cases() {
  std::string table = read_file(source_dir() / "kernels/portable/expected.tsv");
  std::replace(table.begin(), table.end(), ',', ' ');
  std::istringstream in(table.substr(table.find('\n')));
  std::vector<PortableCase> cases;
  PortableCase row;
  for (std::string source; in >> source >> row.kernel >> row.groups[0] >> row.groups[1] >> row.groups[2] >>
                           row.block[0] >> row.block[1] >> row.block[2] >> row.dynamic_lds >> row.verdict >>
                           row.sha256;) {
    row.source = Path("portable") / source;
    cases.push_back(row);
  }
  return cases;
}

std::vector<uint32_t> portable_input() {
  std::vector<uint32_t> words(kPortableWords);
  uint32_t state = 2463534242;
  for (uint32_t& word : words) {
    state ^= state << 13;
    state ^= state >> 17;
    word = state ^= state << 5;
  }
  return words;
}

}  // namespace aqlet::test
