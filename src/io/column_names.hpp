// What the words of an edge list's header mean.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kleene {

/// Where each part of an edge stands in a row.
struct EdgeRoles {
  struct Ends {
    std::size_t source = 0;
    std::size_t target = 1;
  };
  struct Named {
    std::size_t column = 0;
    std::string name;
  };

  Ends ends{};
  std::optional<Named> weight{};
  std::optional<std::size_t> label{};
  std::vector<Named> attributes{};
  /// Says so if several columns could be the weight. They are then all attributes.
  std::string weight_doubt{};
  /// A row has at most this many fields.
  std::size_t width = 2;

  /// A row has at least this many: attributes at its end may be left out.
  std::size_t required_width() const;
};

/// The best-named source and target: none, one pair, or several that are equally good.
std::vector<EdgeRoles::Ends> find_ends(std::span<const std::string> names);

/// Whether the name is that of a weight, a label or an index.
bool has_role(const std::string& name);

/// Gives the other columns their roles. Those named "" or "_" have none.
EdgeRoles assign_roles(std::span<const std::string> names, EdgeRoles::Ends ends);

}  // namespace kleene
