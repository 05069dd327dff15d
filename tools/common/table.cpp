#include "common/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace aqlet::cli {

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    heading.erase(0, right_aligned_.back());
  }
  rows_.push_back(std::move(headings));
}

void Table::print(std::string_view indent) const {
  std::vector<size_t> widths(right_aligned_.size());
  for (const auto& row : rows_)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  for (const auto& row : rows_) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      const bool is_last = column + 1 == row.size();
      line += right_aligned_[column] ? fmt::format("{:>{}}  ", row[column], widths[column])
                                     : fmt::format("{:<{}}  ", row[column], is_last ? 0 : widths[column]);
    }
    fmt::print("{}\n", std::string_view(line).substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace aqlet::cli
