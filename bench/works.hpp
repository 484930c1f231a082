#pragma once

#include <span>
#include <string_view>

namespace kleene::bench {

struct Bench;
class Subject;

/// Exactly one of the two functions is set.
struct Work {
  std::string_view name;
  std::string_view help;
  void (*on_graph)(Bench&, Subject&) = nullptr;
  void (*alone)(Bench&) = nullptr;
};

std::span<const Work> works();

void time_small_query(Bench& bench);
void time_cache_hit(Bench& bench);
void time_pipeline_hit(Bench& bench);
void time_compiles(Bench& bench);

}  // namespace kleene::bench
