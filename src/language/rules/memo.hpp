#pragma once

#include <any>
#include <map>
#include <utility>

#include "language/rules/code.hpp"

namespace kleene::rules {

/// What passes over a graph gave, by their code. Rules that are compiled again for other params
/// repeat only the passes that read those, and so mostly keep their derived graph, and its upload.
class Memo {
 public:
  /// Makes the results of an earlier compilation available, until `close`.
  void open(const Memo* earlier) { earlier_ = earlier; }
  void close() { earlier_ = nullptr; }

  /// `form` stands for whatever else the result depends on.
  template <class Pass>
  auto recall(Code code, std::size_t form, Pass pass) {
    using Result = decltype(pass(code));
    auto& [key, result] = *results_.try_emplace({form, std::move(code)}).first;
    if (earlier_ != nullptr && earlier_->results_.contains(key))
      result = earlier_->results_.at(key);
    if (result.type() != typeid(Result)) result = pass(key.second);
    return std::any_cast<Result>(result);
  }

 private:
  std::map<std::pair<std::size_t, Code>, std::any> results_;
  const Memo* earlier_ = nullptr;
};

}  // namespace kleene::rules
