// What the search needs of an edge is packed by its measured range, so that a label test, a time
// and a cost together are often one 32-bit weight, which arrives with the arc at no further cost.
#include "language/rules/hoist.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "graph/weights.hpp"
#include "language/rules/derive.hpp"
#include "language/rules/lower.hpp"

namespace kleene::rules {
namespace {

/// A value in the words of an edge.
struct Field {
  Range range;
  bool real = false;
  u32 word = 0;
  u32 shift = 0;

  /// Widths are few, so that like graphs share a compiled kernel.
  u32 width() const {
    if (real) return 64;
    const auto most =
        static_cast<u64>(range.low < 0 ? std::max(-range.low - 1, range.high) : range.high);
    const u32 needed = std::bit_width(most) + (range.low < 0 ? 1 : 0);
    return needed <= 1 ? 1 : std::max(std::bit_ceil(needed), 8U);
  }
  i64 mask() const { return static_cast<i64>(~u64{0} >> (64 - width())); }
  /// What is added so that no packed value is negative.
  i64 bias() const { return range.low < 0 && width() < 64 ? i64{1} << (width() - 1) : 0; }
};

class Hoister {
 public:
  /// With `columns_only`, edges carry their cells, and the search computes with them.
  Hoister(const Binding& binding, const Facts& facts, bool columns_only)
      : binding_(binding),
        program_(binding.program),
        facts_(facts),
        columns_only_(columns_only),
        before_(binding, outer_),
        during_(binding, inner_, &facts),
        derivation_{.keep = facts.drops_edges ? CodeBuilder::no : CodeBuilder::yes} {
    for (std::size_t number = 0; number < program_.rules.size(); ++number) {
      const Rule& rule = program_.rules[number];
      const Ref gate = before_.gate(rule);
      derivation_.keep = outer_(Op::either, derivation_.keep, gate);
      gates_.push_back(on_edges(facts_.ungated[number] ? CodeBuilder::yes : gate));
      for (const TermId condition : rule.conditions) collect(condition);
      collect(rule.value);
    }
    for (const StateInfo& state : program_.states) kernel_.joins.push_back(storage_of(state).join);
    pack(derivation_);
  }

  u32 edge_words() const { return kernel_.edge_words; }

  Hoisted hoist() && {
    for (const auto& [id, outer] : on_edges_)
      during_.substitute(id, {unpacked(outer.value), unpacked(outer.fault)});
    for (const auto& [id, outer] : on_queries_) {
      during_.substitute(id,
                         {query_word(outer.value),
                          outer.fault == CodeBuilder::no ? outer.fault : query_word(outer.fault)});
    }
    for (Ref& gate : gates_) gate = unpacked(gate);
    Transfer transfer = during_.transfer(program_.rules, gates_);

    kernel_.keyed = program_.is_scalar();
    if (kernel_.keyed) {
      kernel_.real = program_.states[0].type == ValueType::real;
      kernel_.inverted = storage_of(program_.states[0]).inverted;
      transfer.fires = CodeBuilder::yes;
    }
    kernel_.code = inner_.finish(transfer.outputs());
    kernel_.query_words = static_cast<u32>(query_words_.size());
    kernel_.two_way = binding_.setting.walk == Walk::both && kernel_.edge_words != 0;
    kernel_.in_table = kernel_.edge_words > 1 || kernel_.two_way;
    DerivedGraph derived = derive_graph(binding_, outer_, derivation_);
    kernel_.table = derived.table;
    return {std::move(kernel_), std::move(derived.graph), outer_.finish(query_words_)};
  }

 private:
  void collect(TermId id) {
    const Term& term = program_[id];
    if (term.needs == 0) return;
    if ((term.needs & (needs_column | needs_state)) == 0) {
      on_queries_.emplace_back(id, before_(id));
    } else if (is_hoisted(term) && (!columns_only_ || term.arity == 0)) {
      const Range range = facts_.ranges[id];
      const Lowered lowered = before_(id);
      const Ref value =
          range.is_point() ? outer_.constant(exact_word(range.low, term.type)) : lowered.value;
      on_edges_.emplace_back(
          id, Lowered{on_edges(value, {range, term.type == ValueType::real}),
                      on_edges(facts_.may_fault[id] ? lowered.fault : CodeBuilder::no)});
    } else {
      for (const TermId operand : term.operands()) collect(operand);
    }
  }

  Ref on_edges(Ref value, Field field = {{0, 1}}) {
    if (outer_.value_of(value)) return value;
    Field& known = fields_.try_emplace(value, field).first->second;
    known.range = known.range | field.range;
    known.real |= field.real;
    return value;
  }

  void pack(Derivation& derivation) {
    std::vector<std::pair<const Ref, Field>*> order;
    for (auto& entry : fields_) order.push_back(&entry);
    // Widths are powers of two, so in this order none straddles two words.
    std::ranges::stable_sort(order, std::greater(),
                             [](const auto* entry) { return entry->second.width(); });
    u64 used = 0;
    for (auto* entry : order) {
      auto& [value, field] = *entry;
      field.word = static_cast<u32>(used / 64);
      field.shift = used % 64;
      used += field.width();
      derivation.words.resize(field.word + 1, CodeBuilder::no);
      const Ref bits = outer_(Op::bit_and, outer_(Op::add, value, outer_.constant(field.bias())),
                              outer_.constant(field.mask()));
      Ref& word = derivation.words.back();
      word = fields_.size() == 1
                 ? value
                 : outer_(Op::bit_or, word,
                          outer_(Op::shift_left, bits, outer_.constant(field.shift)));
    }
    kernel_.edge_words = static_cast<u32>(derivation.words.size());
    derivation.type = narrowest_weights(0, used < 63 ? (i64{1} << used) - 1 : no_key);
    if (fields_.size() != 1) return;
    const Field& lone = fields_.begin()->second;
    derivation.type = lone.real ? Array<const double>()
                                : narrowest_weights(static_cast<i64>(lone.range.low),
                                                    static_cast<i64>(lone.range.high));
  }

  Ref unpacked(Ref value) {
    if (const auto word = outer_.value_of(value)) return inner_.constant(*word);
    const Field& field = fields_.at(value);
    const Ref word = inner_.input(kernel_.edge_input(field.word));
    if (fields_.size() == 1) return word;
    const Ref bits =
        inner_(Op::bit_and, inner_(Op::shift_right, word, inner_.constant(field.shift)),
               inner_.constant(field.mask()));
    return inner_(Op::subtract, bits, inner_.constant(field.bias()));
  }

  /// Even a param that all queries share is read from memory, so that changing it compiles nothing.
  Ref query_word(Ref value) {
    query_words_.push_back(value);
    return inner_.input(kernel_.query_input(static_cast<u32>(query_words_.size() - 1)));
  }

  const Binding& binding_;
  const Program& program_;
  const Facts& facts_;
  bool columns_only_;
  /// The code that runs before the search, and in it.
  CodeBuilder outer_;
  CodeBuilder inner_;
  Lowering before_;
  Lowering during_;
  Derivation derivation_;
  std::vector<Ref> gates_;
  std::vector<std::pair<TermId, Lowered>> on_edges_;
  std::vector<std::pair<TermId, Lowered>> on_queries_;
  std::map<Ref, Field> fields_;
  std::vector<Ref> query_words_;
  Kernel kernel_;
};

}  // namespace

Hoisted hoist(const Binding& binding, const Facts& facts) {
  // Many terms of a few columns would make each edge far larger than the user's own.
  Hoister whole(binding, facts, false);
  if (whole.edge_words() <= binding.columns.used().size() + 2) return std::move(whole).hoist();
  return Hoister(binding, facts, true).hoist();
}

}  // namespace kleene::rules
