// The solver lists the calls of each return. This is the transpose.
#include "analysis/cfl/calls.hpp"

#include <tuple>

namespace kleene::grammar {

Calls::Calls(const Unfolding& cells, const Reduction& reduction,
             std::span<const std::vector<SetGain>> gains, const Means& means) {
  std::vector<SetSystem::Join> joins = reduction.joins;
  std::ranges::sort(joins, {}, [&](const SetSystem::Join& join) {
    return std::pair(join.family, cells.places[join.into]);
  });
  for_each_family(joins, [&](auto family) { add_family(cells, reduction, family, gains, means); });
  std::erase_if(calls_, [](const Call& call) { return call.layers.empty(); });
  std::ranges::sort(calls_, {}, [](const Call& call) { return std::pair(call.caller, call.site); });
}

void Calls::add_family(const Unfolding& cells, const Reduction& reduction,
                       std::span<const SetSystem::Join> joins,
                       std::span<const std::vector<SetGain>> gains, const Means& means) {
  const u32 family = joins[0].family;
  const auto& members = cells.families[family];
  const std::size_t first_call = calls_.size();
  for (const SetSystem::Member& member : members) {
    calls_.push_back({cells.places[member.set], cells.sites[family], cells.places[member.entry]});
  }
  bytes_ += members.size() * sizeof(Call) + joins.size() * sizeof(Place);

  // In the order in which the layers take them.
  std::vector<std::tuple<u64, u32, const ColumnSet*>> found;
  for (const SetSystem::Join& join : joins) {
    for (const auto& [round, columns] : gains[join.left]) {
      found.emplace_back(round, static_cast<u32>(afters_.size()), &columns);
    }
    afters_.push_back(cells.places[join.into]);
  }
  std::ranges::sort(found);

  const ColumnSet own_columns = reduction.system.columns_of(family);
  ColumnSet chosen;
  for (const auto& [round, number, columns] : found) {
    chosen.assign_intersection(*columns, own_columns);
    auto member = members.begin();
    chosen.for_each([&, height = round, return_number = number](u32 column) {
      member = seek(member, members.end(), column, &SetSystem::Member::column);
      auto& layers =
          calls_[first_call + static_cast<std::size_t>(member++ - members.begin())].layers;
      if (layers.empty() || layers.back().height != height) {
        layers.push_back({height});
        bytes_ += 2 * sizeof(Layer);
      }
      ColumnSet& returns = layers.back().returns;
      bytes_ -= returns.bytes();
      returns.append(return_number);
      bytes_ += returns.bytes();
    });
    means.check(bytes_, "the witnesses");
  }
}

std::span<const Calls::Call> Calls::from(Place caller) const {
  return std::ranges::equal_range(calls_, caller, {}, &Call::caller);
}

}  // namespace kleene::grammar
