#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

namespace kleene {

/// Holds what is worked out from a graph, such as its layouts, for as long as the graph lives.
class DerivedCache {
 public:
  DerivedCache() = default;
  /// A copy of a graph starts afresh.
  DerivedCache(const DerivedCache& /*other*/) {}
  DerivedCache& operator=(const DerivedCache&) = delete;

  /// The one `T` of this graph, default-constructed at first use. It must guard itself against
  /// other threads, and must not own the graph.
  template <class T>
  T& get() const {
    const std::lock_guard lock(mutex_);
    auto& slot = slots_[typeid(T)];
    if (!slot) slot = std::make_shared<T>();
    return *static_cast<T*>(slot.get());
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::type_index, std::shared_ptr<void>> slots_;
};

}  // namespace kleene
