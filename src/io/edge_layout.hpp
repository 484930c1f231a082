#pragma once

#include <string>
#include <vector>

#include "io/column_names.hpp"
#include "io/rows.hpp"
#include "kleene/read.hpp"

namespace kleene {

/// How the rows of an edge list are to be read.
struct EdgeLayout {
  char separator = blanks;
  EdgeRoles roles{};
  /// The roles were told from the look of the first rows, so a row that looks otherwise is an
  /// error.
  bool inferred = false;
  /// Empty if there is none.
  std::vector<std::string> header{};
};

/// Works the layout out from the first rows and the options, and passes over the header and any
/// titles above it. Where the rows could be read in two ways, it throws rather than guesses.
EdgeLayout read_edge_layout(TextInput& input, const ReadOptions& options, bool is_csv);

}  // namespace kleene
