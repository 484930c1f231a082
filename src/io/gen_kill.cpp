#include <unordered_map>

#include "kleene/dataflow.hpp"
#include "kleene/read.hpp"

namespace kleene {

std::vector<Fact> read_gen_kill(const std::string& gen_path,
                                const std::optional<std::string>& kill_path, const Graph& graph) {
  std::vector<Fact> facts;
  std::unordered_map<std::string, std::size_t> places;
  const auto read = [&](const std::string& path, std::vector<NodeId> Fact::*list) {
    for (FactNodes& rows : read_facts(path, graph)) {
      const auto [place, added] = places.try_emplace(rows.fact, facts.size());
      if (added) facts.push_back({rows.fact});
      facts[place->second].*list = std::move(rows.nodes);
    }
  };
  read(gen_path, &Fact::gen);
  if (kill_path) read(*kill_path, &Fact::kill);
  return facts;
}

}  // namespace kleene
