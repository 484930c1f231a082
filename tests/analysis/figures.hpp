#pragma once

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "kleene/read.hpp"

namespace kleene::test {

using Figures = std::map<std::string, std::string>;

/// The rows of a tab-separated table, by the names in its header.
inline std::vector<Figures> read_figures(const std::string& path) {
  std::istringstream lines(read_text(path));
  std::string header;
  std::getline(lines, header);
  std::vector<Figures> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream names(header);
    std::istringstream cells(line);
    Figures& row = rows.emplace_back();
    for (std::string name; std::getline(names, name, '\t');) std::getline(cells, row[name], '\t');
  }
  return rows;
}

}  // namespace kleene::test
