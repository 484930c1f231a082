#include "settings.hpp"

#include <CLI/CLI.hpp>

#include "cli/values.hpp"
#include "kleene/error.hpp"
#include "kleene/plan/names.hpp"
#include "works.hpp"

namespace kleene::bench {

std::optional<Settings> parse_settings(int count, const char* const* words) {
  using Text = const std::string&;
  Settings settings;
  Overrides& forced = settings.overrides;
  CLI::App app("Times Kleene, verifies each answer, and prints each figure beside its target.");
  const auto list = [&](Text name, std::vector<std::string>& items, Text help) {
    return app.add_option(name, items, help)->delimiter(',')->allow_extra_args(false);
  };

  std::vector<std::string> names{"all"};
  std::string catalogue = "Works:";
  for (const Work& work : works()) {
    names.emplace_back(work.name);
    catalogue.append("\n  ").append(work.name).append(18 - work.name.size(), ' ').append(work.help);
  }
  app.footer(catalogue);
  app.add_option("GRAPH", settings.graphs, "Files, folders, or kronS, urandS, roadW to generate");
  app.add_option("--seed", settings.seed, "For generated graphs");
  app.add_flag("--directed", settings.directed, "Drop one arc in eight");
  app.add_flag("--real", settings.real_weights, "Add a fraction to each weight");
  list("--works", settings.works,
       "Default: hops-1,distances-1,hops-batch. 'all' is each that takes a graph")
      ->check(CLI::IsMember(names).description(""));
  app.add_option("--queries", settings.batch_size, "In a batch")->check(CLI::Range(1, 4096));
  app.add_option("--repeats", settings.repeats, "Timed runs of a batch, within 3 s")
      ->check(CLI::Range(1, 1000));
  app.add_option("--serial", settings.serial_queries, "Queries that the serial solver checks");
  app.add_flag_callback(
      "--quick", [&] { settings.cross_check = false; }, "Do not also check against another shape");
  app.add_option("--device", settings.engine.device, "cpu (default), cuda, cuda:N or auto");
  app.add_option("--threads", settings.engine.threads, "Default: all");
  app.add_option_function<std::string>(
      "--memory", [&](Text size) { settings.engine.memory_bytes = cli::parse_bytes(size); },
      "Such as 256M");
  app.add_option_function<std::string>(
      "--shape", [&](Text name) { forced.shape = parse_shape(name); }, "Force a shape");
  app.add_option_function<std::string>(
      "--topology", [&](Text name) { forced.topology = parse_topology(name); }, "Force a topology");
  std::vector<std::string> passes;
  list("--pass", passes, "Force a pass: NAME=on or NAME=off");
  list("--sweep", settings.sweep, "Also force each of these in turn")
      ->check(CLI::IsMember({"shapes", "topologies", "passes"}));
  app.add_option("--json", settings.json_path, "Append each figure here, with its plan");
  app.add_option("--export", settings.export_folder, "Save each graph here as raw arrays");

  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  if (std::erase(settings.works, "all") > 0) {
    for (const Work& work : works()) {
      if (work.on_graph != nullptr) settings.works.emplace_back(work.name);
    }
  }
  for (const std::string& pass : passes) cli::force_pass(pass, forced);
  return settings;
}

}  // namespace kleene::bench
