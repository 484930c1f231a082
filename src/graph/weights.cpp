#include "graph/weights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/parallel.hpp"
#include "graph/builder.hpp"

namespace kleene {
namespace {

template <class T>
using Widest = std::conditional_t<std::is_integral_v<T>, i64, double>;

WeightScan scan(std::monostate /*absent*/, unsigned /*threads*/) { return {}; }

template <class T>
WeightScan scan(const Array<const T>& weights, unsigned threads) {
  struct Part {
    T min = std::numeric_limits<T>::max();
    T max = std::numeric_limits<T>::lowest();
    bool sound = true;
  };
  Part all;
  std::mutex mutex;
  parallel_for(weights.size(), light_grain, threads, [&](u64 begin, u64 end) {
    Part part;
    for (const T weight : weights.subspan(begin, end - begin)) {
      if constexpr (sizeof(T) == 8) {
        const bool sound = is_sound_weight(weight);
        part.sound &= sound;
        if (!sound || weight > std::numeric_limits<T>::max()) continue;
      }
      part.min = std::min(part.min, weight);
      part.max = std::max(part.max, weight);
    }
    const std::lock_guard lock(mutex);
    all = {std::min(all.min, part.min), std::max(all.max, part.max), all.sound && part.sound};
  });
  if (all.min > all.max) all.min = all.max = 0;
  return {{Widest<T>{all.min}, Widest<T>{all.max}}, all.sound};
}

template <class To, class From>
Array<const To> sound_copy(std::span<const From> weights, unsigned threads) {
  const auto copy = Array<To>::uninitialised(weights.size());
  parallel_for(copy.size(), light_grain, threads,
               [from = weights.data(), to = copy.data()](u64 begin, u64 end) {
                 std::transform(from + begin, from + end, to + begin, [](From weight) {
                   return is_sound_weight(Widest<From>{weight}) ? static_cast<To>(weight) : To{0};
                 });
               });
  return copy;
}

Weights adopt(std::monostate /*absent*/, std::string& /*fault*/, unsigned /*threads*/) {
  return {};
}

template <class T>
Weights adopt(const Array<const T>& weights, std::string& fault, unsigned threads) {
  const WeightScan found = scan(weights, threads);
  if (!found.sound) {
    const auto bad = std::ranges::find_if(weights, [](Widest<T> w) { return !is_sound_weight(w); });
    fault = fmt::format("edge {}: the weight {} {}", bad - weights.begin(), *bad,
                        why_unsound(Widest<T>{*bad}));
  }
  const auto as = [&]<class To>(Array<const To>) -> Weights {
    if (std::is_same_v<To, T> && found.sound && weights.owner()) return weights;
    return sound_copy<To, T>(weights, threads);
  };
  if constexpr (std::is_integral_v<T>) {
    const Weights type =
        narrowest_weights(std::get<i64>(found.range.min), std::get<i64>(found.range.max));
    if (const auto* bytes = std::get_if<Array<const u8>>(&type)) return as(*bytes);
    if (const auto* words = std::get_if<Array<const u32>>(&type)) return as(*words);
  }
  return as(Array<const Widest<T>>());
}

}  // namespace

std::string_view why_unsound(i64 /*weight*/) {
  return "is too large: integer weights lie strictly between -2^62 and 2^62";
}

std::string_view why_unsound(double weight) {
  if (std::isnan(weight)) return "is not a number";
  return "is too large: weights lie between -1e289 and 1e289, or are inf for no edge";
}

Weights narrowest_weights(i64 min, i64 max) {
  if (min < 0 || max > std::numeric_limits<u32>::max()) return Array<const i64>();
  if (max > std::numeric_limits<u8>::max()) return Array<const u32>();
  return Array<const u8>();
}

WeightScan scan_weights(const Weights& weights, unsigned threads) {
  return std::visit([&](const auto& array) { return scan(array, threads); }, weights);
}

Weights adopt_weights(const Weights& weights, std::string& fault, unsigned threads) {
  return std::visit([&](const auto& array) { return adopt(array, fault, threads); }, weights);
}

}  // namespace kleene
