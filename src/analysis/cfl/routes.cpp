#include "analysis/cfl/routes.hpp"

#include <stdexcept>

namespace kleene::grammar {
namespace {

/// A guess at the edges inside a passage. Anything from 2 to 8 a level does about as well.
u64 cost_of(const Calls::Layer& layer) { return 8 * layer.height; }

}  // namespace

RouteSearch::RouteSearch(const Walks& walks, const Calls& calls, std::span<const Place> starts,
                         u64 ceiling)
    : walks_(walks), calls_(calls), ceiling_(ceiling) {
  for (const Place start : starts) offer(0, {start});
}

Route RouteSearch::to(NodeId node) {
  while (!endings_.contains(node)) {
    if (waiting_.empty()) throw std::logic_error("a row of a grammar has no witness");
    const auto [cost, number] = waiting_.top();
    waiting_.pop();
    const Offer way = offers_[number];
    way.placed ? settle(cost, number) : take_layer(cost, way);
  }

  Route route;
  for (u32 number = endings_.at(node); number != none; number = offers_[number].before) {
    const Offer& way = offers_[number];
    route.first = way.place.node;
    if (way.arc != nullptr) route.steps.push_back({way.arc});
    if (way.call == nullptr) continue;
    route.steps.push_back(
        {.passage = {way.call->entry, way.place.node, way.call->layers[way.layer].height}});
  }
  std::ranges::reverse(route.steps);
  return route;
}

void RouteSearch::offer(u64 cost, const Offer& way) {
  waiting_.emplace(cost, static_cast<u32>(offers_.size()));
  offers_.push_back(way);
}

void RouteSearch::offer_layer(u64 caller_cost, u32 caller, const Calls::Call& call, u32 layer) {
  if (layer == call.layers.size() || call.layers[layer].height >= ceiling_) return;
  offer(caller_cost + cost_of(call.layers[layer]),
        {.before = caller, .call = &call, .layer = layer, .placed = false});
}

void RouteSearch::settle(u64 cost, u32 number) {
  const Place place = offers_[number].place;
  if (!settled_.insert(place).second) return;
  walks_.for_each_step(place, [&](Place next, const Arc* arc) {
    if (settled_.contains(next) || walks_.is_dead_end(next)) return;
    offer(cost + (arc != nullptr ? 1 : 0), {next, number, arc});
  });
  const Machine::State& state = walks_.machine().states[place.state];
  if (state.final) endings_.emplace(place.node, number);
  if (state.calls.empty()) return;
  for (const Calls::Call& call : calls_.from(place)) offer_layer(cost, number, call, 0);
}

void RouteSearch::take_layer(u64 cost, const Offer& way) {
  const Calls::Layer& layer = way.call->layers[way.layer];
  for (Tile tile : layer.returns.tiles()) {
    Tile& returned = returned_[tile.index];
    tile.remove(returned);
    returned.add(tile);
    tile.for_each([&](u32 number) {
      offer(cost, {calls_.after(number), way.before, nullptr, way.call, way.layer});
    });
  }
  offer_layer(cost - cost_of(layer), way.before, *way.call, way.layer + 1);
}

}  // namespace kleene::grammar
