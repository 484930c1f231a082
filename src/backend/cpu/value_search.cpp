// Distances for one query.
#include "backend/cpu/value_search.hpp"

namespace kleene::cpu {
namespace {

template <class Distances>
class DistanceSearch final : public ValueSearch<Distances> {
  using Base = ValueSearch<Distances>;

 public:
  using Base::Base;

 private:
  void push(std::span<const Slot> tails, RowPart part, unsigned worker) override {
    vectorised([&] {
      typename Base::Program program{*this, worker};
      Push(program, this->run_->graph)(tails, part);
      this->waiting_.flush(program.added, program.shared);
    });
  }

  void pull(std::span<const Slot> heads, const u64* active, unsigned worker) override {
    typename Base::Program program{*this, worker};
    Pull(program, this->run_->graph, active)(heads);
    this->waiting_.flush(program.added, this->shared_);
  }
};

template <class Distances>
std::unique_ptr<Search> make(const SearchSpec& spec, bool measuring) {
  return std::make_unique<DistanceSearch<Distances>>(spec, measuring);
}

}  // namespace

std::unique_ptr<Search> make_value_search(const SearchSpec& spec, bool measuring) {
  if (spec.values == ValueKind::real) return make<RealDistances>(spec, measuring);
  if (spec.values != ValueKind::wide) {
    if (spec.weight_bytes == 1) return make<NarrowDistances<u32, u8>>(spec, measuring);
    if (spec.weight_bytes == 4) return make<NarrowDistances<u32, u32>>(spec, measuring);
  }
  return make<WideDistances<i64>>(spec, measuring);
}

}  // namespace kleene::cpu
