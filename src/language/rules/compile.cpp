#include "language/rules/compile.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "language/rules/check.hpp"
#include "language/rules/generate.hpp"
#include "language/rules/lower.hpp"
#include "language/rules/monotonicity.hpp"
#include "language/rules/order.hpp"
#include "language/rules/ranges.hpp"

namespace kleene::rules {
namespace {

struct Cache {
  /// Each may hold a derived graph as large as the user's.
  static constexpr std::size_t capacity = 4;

  /// Held while compiling, so that two threads never derive the same graph.
  std::mutex mutex;
  /// The latest first.
  std::list<std::shared_ptr<const Compiled>> entries;
};

void run_stages(const Program& parsed, Compiled& compiled) {
  Binding& binding = compiled.binding;
  u64 query_params = 0;
  for (std::size_t param = 0; param < binding.setting.params.size(); ++param) {
    const auto [low, high] = binding.setting.params[param];
    query_params |= u64{low != high} << param;
  }
  binding.program = check(parsed, binding.columns, query_params);
  const Facts facts = find_ranges(binding);
  require_monotone(binding.program, facts);
  compiled.built_in = as_built_in(binding, facts);
  if (compiled.built_in) return;

  compiled.hoisted = hoist(binding, facts);
  Kernel& kernel = compiled.hoisted.kernel;
  if (kernel.keyed) {
    kernel.step = priority_step(binding, facts, 0);
  } else {
    kernel.leads = leading_states(binding, facts);
  }
  kernel.cuda = generate_cuda(kernel);
  CodeBuilder code;
  compiled.seed_code =
      code.finish(Lowering(binding, code, &facts).transfer(binding.program.seeds).outputs());
  compiled.divergence_tests = divergence_tests(binding, facts);
}

/// By content, since a caller may well make its rules anew for each request.
bool same(const RulesData& a, const RulesData& b) {
  const auto same_column = [](const Column& x, const Column& y) {
    const auto* reals = std::get_if<std::vector<double>>(&x.values);
    const auto* others = std::get_if<std::vector<double>>(&y.values);
    // An empty cell is a NaN, which equals nothing.
    if (reals == nullptr || others == nullptr) return x.name == y.name && x.values == y.values;
    return x.name == y.name && std::ranges::equal(*reals, *others, {}, word_of, word_of);
  };
  return &a == &b || (a.parsed->name == b.parsed->name && a.parsed->text == b.parsed->text &&
                      std::ranges::equal(a.nodes, b.nodes, same_column));
}

bool tells_the_ends_apart(const Program& parsed) {
  return std::ranges::any_of(parsed.terms, [&](const Term& term) {
    const bool at_an_end =
        term.op == Operator::column && (term.scope == Scope::src || term.scope == Scope::dst);
    return at_an_end && !find_named(parsed.states, term.text);
  });
}

}  // namespace

std::shared_ptr<const Compiled> compile(const Rules& rules, const GraphData& graph, Setting setting,
                                        unsigned threads) {
  if (!tells_the_ends_apart(rules.data()->parsed->program)) setting.walk = Walk::forward;
  auto& cache = graph.derived.get<Cache>();
  const std::lock_guard lock(cache.mutex);
  auto& entries = cache.entries;
  const Memo* earlier = nullptr;
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const Binding& binding = (*entry)->binding;
    if (binding.setting.walk != setting.walk || !same(*(*entry)->rules, *rules.data())) continue;
    if (binding.setting == setting) {
      entries.splice(entries.begin(), entries, entry);
      return *entry;
    }
    if (earlier == nullptr) earlier = &binding.memo;
  }

  const auto compiled = std::make_shared<Compiled>(Compiled{
      rules.data(), {std::move(setting), Columns(graph, rules.data()->nodes), {}, threads}});
  compiled->binding.memo.open(earlier);
  run_stages(rules.data()->parsed->program, *compiled);
  compiled->binding.memo.close();
  entries.push_front(compiled);
  if (entries.size() > Cache::capacity) entries.pop_back();
  return compiled;
}

}  // namespace kleene::rules
