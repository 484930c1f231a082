// Runs code over the edges or the nodes of a graph, with their columns as its inputs.
#pragma once

#include <functional>

#include "language/rules/binding.hpp"
#include "language/rules/interpreter.hpp"

namespace kleene::rules {

/// Enough that a task repays the scanner that it makes.
inline constexpr u64 nodes_per_scan = 1 << 13;

class Scanner : public Interpreter {
 public:
  Scanner(const Binding& binding, const Code& code)
      : Interpreter(code), columns_(binding.columns) {}

  /// At most a block of them.
  void run(const Places& places);

 private:
  const Columns& columns_;
};

/// Visits, in blocks, the stored edges of the nodes from `begin` to `end`. A block is visited once
/// for each way that it is walked, forward first.
void for_each_block(const GraphData& graph, u64 begin, u64 end, Walk walk,
                    const std::function<void(const Places&, bool backward)>& visit);

/// Asks what a value is, where some test holds.
struct Probe {
  Ref where = CodeBuilder::yes;
  Ref value = CodeBuilder::no;
  ValueType type = ValueType::boolean;
};

struct Finding {
  u64 count = 0;
  /// Just 0 if the count is.
  Range range{};
};

enum class Domain { edges, nodes };

/// One pass answers all the probes, and none is made if they are all constant.
std::vector<Finding> measure(const Binding& binding, CodeBuilder& code,
                             std::span<const Probe> probes, Domain domain);

}  // namespace kleene::rules
