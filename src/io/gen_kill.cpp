#include "graph/name_table.hpp"
#include "kleene/dataflow.hpp"
#include "kleene/read.hpp"

namespace kleene {

std::vector<Fact> read_gen_kill(const std::string& gen_path,
                                const std::optional<std::string>& kill_path, const Graph& graph) {
  std::vector<Fact> facts;
  NameTable names;
  const auto read = [&](const std::string& path, std::vector<NodeId> Fact::*list) {
    std::vector<FactNodes> found = read_facts(path, graph);
    NameBatch batch(names);
    for (const FactNodes& rows : found) batch.add(rows.fact);
    const std::span<const u32> places = batch.take_numbers();
    facts.resize(names.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      facts[places[i]].name = std::move(found[i].fact);
      facts[places[i]].*list = std::move(found[i].nodes);
    }
  };
  read(gen_path, &Fact::gen);
  if (kill_path) read(*kill_path, &Fact::kill);
  return facts;
}

}  // namespace kleene
