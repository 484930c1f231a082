#include "analysis/acyclic/sweeper.hpp"

#include <algorithm>
#include <utility>

#include "core/cancel.hpp"
#include "core/vectors.hpp"
#include "engine/rules/batch_words.hpp"
#include "engine/values.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace {

constexpr auto any_arc = [](Vertex, EdgeIndex) { return true; };

}  // namespace

Sweeper::Sweeper(const Queries& queries, const Incidence& edges, const FlowOrder& order,
                 Harvest harvest, const Control* control)
    : queries_(queries),
      order_(order),
      harvest_(harvest),
      control_(control),
      kernel_(queries.kernel()),
      cell_words_(kernel_ != nullptr ? kernel_->cell_words() : 0),
      arcs_(queries, edges),
      pending_(queries.graph().node_count()),
      reached_(queries.graph().node_count()) {
  if (kernel_ != nullptr) interpreter_.emplace(kernel_->code);
}

void Sweeper::reach(Vertex vertex, i64 key) {
  if (key >= keys_[arcs_.place(vertex)]) return;
  keys_.set(arcs_.place(vertex), key);
  pending_.insert(order_.rank(vertex.node, traversal_->direction));
}

/// Calls `expand(vertex)` for each that is reached, once its value is final.
template <class Expand>
void Sweeper::sweep(Expand expand) {
  pending_.drain([&](NodeId rank) {
    throw_if_cancelled(control_);
    const NodeId node = order_.node(rank, traversal_->direction);
    reached_.insert(node);
    for (u32 state = 0; state < traversal_->state_count(); ++state) {
      if (keys_[arcs_.place({node, state})] != VertexKeys::none) expand(Vertex{node, state});
    }
  });
}

template <class Weight>
void Sweeper::sweep_distances(std::size_t query, const Weight* weights) {
  using Program = DistancesOf<Weight>;
  arcs_.for_each_start(queries_.seeds(query), [&](Vertex start) { reach(start, 0); });
  sweep([&](Vertex tail) {
    const i64 key = keys_[arcs_.place(tail)];
    troubled_ = troubled_ || (!Program::real && std::abs(key) >= Program::ceiling);
    arcs_.for_each<true>(tail, any_arc, [&](Vertex head, EdgeIndex edge) {
      const i64 offer = Program::extend(key, weights[edge]);
      if (offer < Program::unreached) reach(head, offer);
    });
  });
}

i64 Sweeper::word(u32 place, u32 state) const {
  return cell_words_ == 0 ? keys_[place] : cells_[u64{place} * cell_words_ + state];
}

template <class WordOf>
void Sweeper::join(Vertex vertex, WordOf word_of) {
  if (cell_words_ == 0) return reach(vertex, word_of(0));
  const u32 place = arcs_.place(vertex);
  const bool fresh = keys_[place] == VertexKeys::none;
  for (u32 state = 0; state < cell_words_; ++state) {
    i64& held = cells_[u64{place} * cell_words_ + state];
    held = fresh ? word_of(state) : join_words(kernel_->joins[state], held, word_of(state));
  }
  reach(vertex, 0);
}

void Sweeper::load_edge(EdgeIndex edge, u32 at) {
  i64 weight = 1;
  visit_weights(arcs_.graph().edges.weights, [&]<class Weight>(const Array<const Weight>& all) {
    if constexpr (std::is_floating_point_v<Weight>) {
      weight = bits_as<i64>(all[edge]);
    } else {
      weight = all[edge];
    }
  });
  const u32 code = arc_code(0, traversal_->direction == Direction::reverse);
  for (u32 number = 0; number < kernel_->edge_words; ++number) {
    i64* const input = interpreter_->input(kernel_->edge_input(number));
    if (input == nullptr) continue;
    const u64 row = kernel_->in_table ? rules::table_row(weight, code, kernel_->two_way) : 0;
    input[at] = kernel_->in_table ? kernel_->table[row * kernel_->edge_words + number] : weight;
  }
}

void Sweeper::interpret(u32 tail) {
  rules::Interpreter& interpreter = *interpreter_;
  const auto count = static_cast<u32>(heads_.size());
  const u32 states = kernel_->state_count();
  for (u32 state = 0; state < states; ++state) {
    if (i64* const input = interpreter.input(state)) std::fill_n(input, count, word(tail, state));
  }
  interpreter.run(count);
  for (u32 at = 0; at < count; ++at) {
    troubled_ = troubled_ || interpreter.output(states + 1)[at] != 0;
    if (interpreter.output(states)[at] == 0) continue;
    join(heads_[at], [&](u32 state) { return interpreter.output(state)[at]; });
  }
  heads_.clear();
}

void Sweeper::sweep_rules(std::size_t query) {
  if (cells_.size() < arcs_.vertex_count() * cell_words_) {
    cells_ = Array<i64>::uninitialised(arcs_.vertex_count() * cell_words_);
  }
  std::vector<NodeId> seeds;
  append(seeds, queries_.seeds(query));
  sort_unique(seeds);
  BatchWords words(queries_);
  words.add(query, rules::no_key, seeds);
  const RuleJob job = words.job();
  for (u32 number = 0; number < kernel_->query_words; ++number) {
    interpreter_->set_input(kernel_->query_input(number), job.query_words[number]);
  }
  for (std::size_t at = 0; at < seeds.size(); ++at) {
    arcs_.for_each_start({&seeds[at], 1}, [&](Vertex start) {
      join(start, [&](u32 state) { return job.seed_words[at * kernel_->state_count() + state]; });
    });
  }
  sweep([&](Vertex tail) {
    arcs_.for_each<true>(tail, any_arc, [&](Vertex head, EdgeIndex edge) {
      if (heads_.size() == rules::Interpreter::block) interpret(arcs_.place(tail));
      load_edge(edge, static_cast<u32>(heads_.size()));
      heads_.push_back(head);
    });
    if (!heads_.empty()) interpret(arcs_.place(tail));
  });
}

/// Places, in order.
std::vector<u32> Sweeper::reported(std::size_t query) {
  std::vector<NodeId> nodes;
  reached_.drain([&](NodeId node) { nodes.push_back(node); });
  const bool every_state = harvest_ == Harvest::state_rows;
  if (const auto& to = queries_.restriction(query, &Restrictions::to); to && !every_state) {
    if (std::exchange(targets_from_, &*to) != &*to) sort_unique(targets_ = *to);
    std::erase_if(nodes, [&](NodeId node) { return !std::ranges::binary_search(targets_, node); });
  }
  const i64 limit = limit_key(queries_, query);
  std::vector<u32> places;
  for (u32 state = 0; state < (every_state ? traversal_->state_count() : 1); ++state) {
    for (const NodeId node : nodes) {
      const u32 place = arcs_.place({node, state});
      if (keys_[place] <= limit) places.push_back(place);
    }
  }
  return places;
}

Swept Sweeper::harvest(std::vector<u32> places) const {
  const i64 inverted = kernel_ != nullptr ? kernel_->inverted : 0;
  const bool real = queries_.real();
  const bool rows = harvest_ == Harvest::rows || harvest_ == Harvest::state_rows;
  Swept swept{.troubled = troubled_};
  for (const u32 place : places) {
    const i64 key = keys_[place] ^ inverted;
    real ? swept.tally.note_real(key) : swept.tally.add_integer(key);
    if (!rows) continue;
    for (u32 state = 0; state < cell_words_; ++state) swept.integers.push_back(word(place, state));
    if (cell_words_ != 0) continue;
    real ? swept.reals.push_back(real_of_key(key)) : swept.integers.push_back(key);
  }
  if (real) {
    const double inverse_scale = 1 / real_scale(bits_as<double>(swept.tally.magnitude));
    for (const u32 place : places) swept.tally.add_real(keys_[place] ^ inverted, inverse_scale);
  }
  if (harvest_ != Harvest::tallies) swept.nodes = std::move(places);
  return swept;
}

Swept Sweeper::solve(std::size_t query) {
  arcs_.use(query);
  keys_.reset(arcs_.vertex_count());
  traversal_ = &queries_.traversals()[queries_.traversal_of(query)];
  troubled_ = false;
  if (kernel_ != nullptr) {
    sweep_rules(query);
  } else {
    visit_weights(arcs_.graph().edges.weights,
                  [&](const auto& weights) { sweep_distances(query, weights.data()); });
  }
  return harvest(reported(query));
}

}  // namespace kleene
