#include "support/textbook.hpp"

#include <algorithm>
#include <array>
#include <queue>
#include <unordered_map>

namespace kleene::test {
namespace {

using Symbol = std::size_t;

std::string mirrored(const std::string& word) {
  return word.starts_with('^') ? word.substr(1) : "^" + word;
}

class Worklist {
 public:
  explicit Worklist(NodeId node_count) : node_count_(node_count) {
    for (NodeId node = 0; node < node_count; ++node) offer(0, symbol("eps"), node, node);
  }

  void add_edge(const std::string& label, NodeId src, NodeId dst) {
    offer(1, symbol(label), src, dst);
    offer(1, symbol(mirrored(label)), dst, src);
  }

  void add_rule(const std::string& head, std::vector<std::string> body) {
    body.resize(std::max<std::size_t>(body.size(), 2), "eps");
    std::string prefix = body[0];
    for (std::size_t at = 1; at < body.size(); ++at) {
      const std::string longer = at + 1 == body.size() ? head : prefix + " " + body[at];
      const std::array rule{symbol(longer), symbol(prefix), symbol(body[at])};
      if (std::ranges::count(rules_, rule) == 0) rules_.push_back(rule);
      prefix = longer;
    }
  }

  auto pairs_of(const std::string& name) {
    const Symbol wanted = symbol(name);
    std::map<std::pair<NodeId, NodeId>, std::size_t> pairs;
    // By symbol and node: the other end and the length of each settled fact.
    std::vector<std::vector<std::pair<NodeId, std::size_t>>> out(symbols_.size() * node_count_);
    auto in = out;
    while (!waiting_.empty()) {
      const auto [length, own, src, dst] = waiting_.top();
      waiting_.pop();
      if (length != lengths_[key(own, src, dst)]) continue;
      if (own == wanted) pairs[{src, dst}] = length;
      out[own * node_count_ + src].emplace_back(dst, length);
      in[own * node_count_ + dst].emplace_back(src, length);
      for (const auto& [head, left, right] : rules_) {
        if (left == own) {
          for (const auto& [end, more] : out[right * node_count_ + dst]) {
            offer(length + more, head, src, end);
          }
        }
        if (right == own) {
          for (const auto& [begin, more] : in[left * node_count_ + src]) {
            offer(length + more, head, begin, dst);
          }
        }
      }
    }
    return pairs;
  }

 private:
  using Fact = std::tuple<std::size_t, Symbol, NodeId, NodeId>;

  Symbol symbol(const std::string& name) {
    return symbols_.try_emplace(name, symbols_.size()).first->second;
  }
  std::size_t key(Symbol own, NodeId src, NodeId dst) const {
    return (own * node_count_ + src) * node_count_ + dst;
  }

  void offer(std::size_t length, Symbol own, NodeId src, NodeId dst) {
    const auto [known, fresh] = lengths_.try_emplace(key(own, src, dst), length);
    if (!fresh && known->second <= length) return;
    known->second = length;
    waiting_.emplace(length, own, src, dst);
  }

  NodeId node_count_;
  std::map<std::string, Symbol> symbols_;
  std::vector<std::array<Symbol, 3>> rules_;
  std::unordered_map<std::size_t, std::size_t> lengths_;
  std::priority_queue<Fact, std::vector<Fact>, std::greater<>> waiting_;
};

}  // namespace

std::string grammar_text(const std::vector<Production>& rules) {
  std::string text;
  for (const auto& [head, body] : rules) {
    text += head + (body.empty() ? " -> eps" : " ->");
    for (const std::string& word : body) text += " " + word;
    text += "\n";
  }
  return text;
}

std::map<std::pair<NodeId, NodeId>, std::size_t> textbook_pairs(
    const TestGraph& graph, const std::vector<Production>& rules, unsigned index_count) {
  Worklist worklist(graph.node_count);
  for (const Edge& edge : graph.edges) {
    worklist.add_edge(graph.labels[edge.label], edge.src, edge.dst);
  }
  for (unsigned index = 0; index < index_count; ++index) {
    const auto with_index = [&](const std::string& word) {
      return word.ends_with("_i") ? word.substr(0, word.size() - 1) + std::to_string(index) : word;
    };
    worklist.add_rule("the start", {with_index(rules[0].head)});
    for (auto [head, body] : rules) {
      std::ranges::transform(body, body.begin(), with_index);
      worklist.add_rule(with_index(head), body);
      std::ranges::reverse(body);
      std::ranges::transform(body, body.begin(), mirrored);
      worklist.add_rule(mirrored(with_index(head)), body);
    }
  }
  return worklist.pairs_of("the start");
}

}  // namespace kleene::test
