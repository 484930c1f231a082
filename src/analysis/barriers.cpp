#include "analysis/barriers.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

namespace kleene {
namespace {

template <class Item, class Key, class ToKey = std::identity>
void refresh(const std::optional<std::vector<Item>>& list, const std::vector<Item>*& origin,
             std::vector<Key>& keys, ToKey to_key = {}) {
  const std::vector<Item>* items = list ? &*list : nullptr;
  if (std::exchange(origin, items) == items) return;
  keys.clear();
  if (items != nullptr) std::ranges::transform(*items, std::back_inserter(keys), to_key);
  std::ranges::sort(keys);
}

}  // namespace

void Barriers::use(const Queries& queries, std::size_t query) {
  refresh(queries.restriction(query, &Restrictions::labels), labels_from_, labels_);
  refresh(queries.restriction(query, &Restrictions::avoid), avoided_from_, avoided_);
  refresh(queries.restriction(query, &Restrictions::cut), cuts_from_, cuts_,
          [](const Cut& cut) { return CutKey(cut.src, cut.dst, cut.label); });
}

bool Barriers::admit(NodeId tail, NodeId head, std::uint32_t code) const {
  const LabelId label = code / 2;
  if (labels_from_ != nullptr && !std::ranges::binary_search(labels_, label)) return false;
  if (std::ranges::binary_search(avoided_, head)) return false;
  if (code % 2 != 0) std::swap(tail, head);
  return cuts_.empty() || !(std::ranges::binary_search(cuts_, CutKey(tail, head, std::nullopt)) ||
                            std::ranges::binary_search(cuts_, CutKey(tail, head, label)));
}

}  // namespace kleene
