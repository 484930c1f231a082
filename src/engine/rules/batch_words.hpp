#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "engine/queries.hpp"
#include "language/rules/scan.hpp"

namespace kleene {

/// Gives the interpreter the params of a query.
void load_params(const Queries& queries, std::size_t query, rules::Interpreter& interpreter);

/// What the queries of a batch bring to a kernel of rules: their words, and their seeds' values.
class BatchWords {
 public:
  explicit BatchWords(const Queries& queries);

  /// Adds the next query, whose distinct `seeds` are in the user's numbering. Removes those that
  /// get no value, or in an ordered search none within `limit`.
  void add(std::size_t query, i64 limit, std::vector<NodeId>& seeds);

  RuleJob job() { return {queries_.kernel(), seed_words_, query_words_, faults_}; }
  bool met_a_fault(std::size_t place) const { return faults_[place] != 0; }

 private:
  [[noreturn]] void report_fault(std::size_t query, NodeId seed) const;

  const Queries& queries_;
  const rules::Compiled& compiled_;
  rules::Scanner seeder_;
  rules::Interpreter query_worder_;
  /// The params that both hold are the request's.
  bool plain_params_ = false;
  std::vector<i64> seed_words_;
  std::vector<i64> query_words_;
  std::vector<u8> faults_;
};

}  // namespace kleene
