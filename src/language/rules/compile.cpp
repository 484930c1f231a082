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

  struct Entry {
    std::weak_ptr<const RulesData> rules;
    std::shared_ptr<const Compiled> compiled;
  };

  /// Held while compiling, so that two threads never derive the same graph.
  std::mutex mutex;
  /// The latest first.
  std::list<Entry> entries;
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
  kernel.step = priority_step(binding, facts);
  kernel.cuda = generate_cuda(kernel);
  CodeBuilder code;
  compiled.seed_code =
      code.finish(Lowering(binding, code, &facts).transfer(binding.program.seeds).outputs());
  compiled.divergence_tests = divergence_tests(binding, facts);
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
    const Binding& binding = entry->compiled->binding;
    if (entry->rules.lock() != rules.data() || binding.setting.walk != setting.walk) continue;
    if (binding.setting == setting) {
      entries.splice(entries.begin(), entries, entry);
      return entry->compiled;
    }
    if (earlier == nullptr) earlier = &binding.memo;
  }

  entries.remove_if([](const Cache::Entry& entry) { return entry.rules.expired(); });
  const auto compiled = std::make_shared<Compiled>(
      Compiled{{std::move(setting), Columns(graph, rules.data()->nodes), {}, threads}});
  compiled->binding.memo.open(earlier);
  run_stages(rules.data()->parsed->program, *compiled);
  compiled->binding.memo.close();
  entries.push_front({rules.data(), compiled});
  if (entries.size() > Cache::capacity) entries.pop_back();
  return compiled;
}

}  // namespace kleene::rules
