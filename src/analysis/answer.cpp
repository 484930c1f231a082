// Where the analyses that are built on the engine's search come into every request.
#include "analysis/closure/pass.hpp"
#include "analysis/witness/witnesses.hpp"
#include "engine/invocation.hpp"
#include "engine/negative_cycles.hpp"

namespace kleene {

void answer(Invocation& call, const Queries& queries, Sink& sink) {
  const Request& request = queries.request();
  call.decisions().forced = request.overrides;
  refuse_negative_cycles(queries, call.engine().options.threads, call.control());
  if (request.paths) {
    answer_with_witnesses(call, queries, sink);
  } else {
    collapse_or_search(call, queries, sink);
  }
}

}  // namespace kleene
