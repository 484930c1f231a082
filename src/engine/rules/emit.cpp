#include <fmt/core.h>

#include "backend/cuda/parameters.hpp"
#include "engine/batch.hpp"
#include "engine/planning.hpp"
#include "engine/rules/run.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

/// No card is asked, so the kernel is planned and compiled for an H100.
constexpr unsigned processors = 132;
constexpr std::string_view architecture = "sm_90";

/// That of the request's first batch.
cuda::Variant variant_for(const Queries& queries) {
  const Overrides& forced = queries.request().overrides;
  const TraversalDemand demand{.traversal = queries.traversal_of(0), .query_count = queries.size()};
  std::vector<std::size_t> members;
  for (std::size_t query = 0; query < std::min<u64>(queries.size(), mask_lanes); ++query) {
    if (queries.traversal_of(query) == demand.traversal) members.push_back(query);
  }
  const Search search = search_of(queries, demand, {});
  const Strategy strategy =
      choose_strategy(search, DeviceKind::cuda, processors, forced.shape, forced.topology);

  const Traversal& traversal = queries.traversals()[demand.traversal];
  Layout layout;
  layout.key.codes = traversal.codes;
  const Batch batch(queries, traversal, members, layout, Harvest::tallies);
  return cuda::variant_of(queries.graph().data()->edges.weights, search.arc_count,
                          batch.job({.shape = strategy.shape, .values = strategy.values}, nullptr));
}

}  // namespace

std::string emit_kernel(const Graph& graph, const Request& request, KernelForm form) {
  if (!request.rules) throw InputError("only rules have a kernel to emit");
  Request asked = request;
  if (asked.query_count() == 0) asked.queries.emplace_back();
  const RuleRun run(graph, asked, 0);
  const KernelSource source = cuda::traversal_source(variant_for(run.queries()));
  if (form == KernelForm::ptx) return compile_to_ptx(source, architecture);
  return fmt::format("// Rules: {}.\n{}", run.describe(), source.text);
}

}  // namespace kleene
