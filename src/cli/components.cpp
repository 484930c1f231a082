// kleene components.
#include "jobs.hpp"
#include "session.hpp"

namespace kleene::cli {

int find_components(Session& session) {
  const Arguments& arguments = session.arguments();
  session.start_engine();
  const Graph graph = session.read_graph();
  const ComponentsRequest request{
      .connectivity = arguments.strong ? Connectivity::strong : Connectivity::weak,
      .count_only = arguments.output == Output::count};
  const Components found = components(session.engine(), graph, request, &session.watch().control());
  session.require_not_cancelled();
  write_components(graph, request, found, arguments.write);
  session.report(found.report);
  return exit_complete;
}

}  // namespace kleene::cli
