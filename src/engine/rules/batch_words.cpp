#include "engine/rules/batch_words.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/quoted.hpp"
#include "language/rules/compile.hpp"
#include "language/rules/faults.hpp"
#include "language/rules/params.hpp"

namespace kleene {

void load_params(const Queries& queries, std::size_t query, rules::Interpreter& interpreter) {
  const Query* own = queries.explicit_query(query);
  const std::vector<i64> words =
      rules::param_words(queries.rules()->binding.program, queries.request().params,
                         own != nullptr ? own->params : Params());
  for (std::size_t param = 0; param < words.size(); ++param)
    interpreter.set_input(rules::param_input(param), words[param]);
}

BatchWords::BatchWords(const Queries& queries)
    : queries_(queries),
      compiled_(*queries.rules()),
      seeder_(compiled_.binding, compiled_.seed_code),
      query_worder_(compiled_.hoisted.query_code) {}

void BatchWords::add(std::size_t query, i64 limit, std::vector<NodeId>& seeds) {
  const rules::Kernel& kernel = compiled_.hoisted.kernel;
  const Query* own = queries_.explicit_query(query);
  const bool plain = own == nullptr || own->params.empty();
  if (!plain || !plain_params_) {
    load_params(queries_, query, seeder_);
    load_params(queries_, query, query_worder_);
    query_worder_.run(1);
    plain_params_ = plain;
  }
  for (u32 word = 0; word < kernel.query_words; ++word)
    query_words_.push_back(query_worder_.output(word)[0]);
  faults_.push_back(0);

  const u32 states = kernel.state_count();
  std::size_t kept = 0;
  for (std::size_t first = 0; first < seeds.size(); first += rules::Interpreter::block) {
    const auto count =
        static_cast<u32>(std::min<std::size_t>(rules::Interpreter::block, seeds.size() - first));
    seeder_.run({.count = count, .tails = &seeds[first]});
    for (u32 at = 0; at < count; ++at) {
      if (seeder_.output(states + 1)[at] != 0) report_fault(query, seeds[first + at]);
      if (seeder_.output(states)[at] == 0 || (kernel.step && seeder_.output(0)[at] > limit))
        continue;
      seeds[kept++] = seeds[first + at];
      for (u32 state = 0; state < states; ++state) seed_words_.push_back(seeder_.output(state)[at]);
    }
  }
  seeds.resize(kept);
}

void BatchWords::report_fault(std::size_t query, NodeId seed) const {
  rules::FaultFinder finder(compiled_.binding, compiled_.binding.program.seeds);
  load_params(queries_, query, finder.scanner());
  finder.scanner().run({.count = 1, .tails = &seed});
  finder.report(0, fmt::format("at node {} in {}", in_quotes(queries_.graph().id(seed)),
                               queries_.title(query)));
}

}  // namespace kleene
