// The one file that sees CLI11.
#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>

#include "jobs.hpp"
#include "kleene/error.hpp"
#include "kleene/plan/names.hpp"
#include "values.hpp"

namespace kleene::cli {
namespace {

using Text = const std::string&;

std::string joined(std::span<const std::string_view> names, std::string_view separator) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : separator).append(name);
  return text;
}

/// Declares one subcommand's options, under the heading that was set last.
class Options {
 public:
  Options(CLI::App& app, Text name, Text help, std::function<void()> chosen)
      : command_(app.add_subcommand(name, help)->callback(std::move(chosen))) {}

  void heading(Text text) { command_->option_defaults()->group(text); }

  CLI::Option* value(Text name, Text kind, Text help, const std::function<void(Text)>& take) {
    return command_->add_option_function<std::string>(name, take, help)->type_name(kind);
  }
  CLI::Option* path(Text name, Text help, std::string& target) {
    return value(name, "FILE", help, [name, &target](Text text) {
      if (text.empty()) throw InputError(name + ": the path is empty");
      target = text;
    });
  }
  /// Each use is taken in its place on the command line.
  CLI::Option* repeatable(Text name, Text kind, Text help, const std::function<void(Text)>& take) {
    return value(name, kind, help, take)->trigger_on_parse();
  }
  template <class Target, class Value = bool>
  CLI::Option* flag(Text name, Text help, Target& target, Value setting = true) {
    return action(name, help, [&target, setting] { target = setting; });
  }
  CLI::Option* action(Text name, Text help, const std::function<void()>& act) {
    return command_->add_flag_callback(name, act, help);
  }
  void nodes(Text name, Text help, std::vector<NodeArgument>& list) {
    using Kind = NodeArgument::Kind;
    repeatable(name, "ID", help + " (repeatable)", [&](Text id) {
      list.push_back({Kind::id, id});
    });
    repeatable(name + "-file", "FILE", "The same for a file of ids, one a line", [&](Text file) {
      list.push_back({Kind::file, file});
    });
  }

 private:
  CLI::App* command_;
};

void add_graph(Options& options, Arguments& arguments) {
  ReadOptions& read = arguments.read;
  options.path("GRAPH", "A graph file, or - for standard input", arguments.graph_path)->required();
  options.heading("Input");
  options.value("--input-format", "FORMAT", "edges, mtx, gr or metis (default: by extension)",
                [&](Text name) { read.format = parse_input_format(name); });
  options.value("--columns", "LIST", "The columns in order, such as src,label,dst; _ skips one",
                [&](Text list) { read.columns = split_list(list); });
  options.flag("--header", "The first row names the columns", read.header)
      ->excludes(options.flag("--no-header", "The first row is an edge", read.header, false));
}

void add_sources(Options& options, Arguments& arguments) {
  options.heading("Queries");
  options.nodes("--from", "One query from this node", arguments.from);
  options
      .action("--from-all", "One query from every node",
              [&] { arguments.from.push_back({NodeArgument::Kind::all}); })
      ->trigger_on_parse();
  options.flag("--merge", "Make the sources one query", arguments.merge)
      ->excludes(options.path("--queries", "JSON Lines: a query a line, with its own restrictions",
                              arguments.queries_path));
}

void add_restrictions(Options& options, Arguments& arguments) {
  options.heading("Restrictions");
  options.nodes("--to", "Report only this node", arguments.to);
  options.nodes("--avoid", "Never enter this node", arguments.avoid);
  options.repeatable("--labels", "A,B", "Follow only edges with these labels",
                     [&](Text list) { arguments.labels.push_back(list); });
  options.value("--limit", "N",
                "Inclusive bound: on weight for distances, on the state for run, else on edges",
                [&](Text number) { arguments.limit = parse_limit(number); });
  options.value("--pattern", "PATH", "The labels along the walk match this SPARQL property path",
                [&](Text pattern) { arguments.pattern = pattern; });
  Direction& direction = arguments.direction;
  options.flag("--reverse", "Turn the edges round", direction, Direction::reverse)
      ->excludes(
          options.flag("--undirected", "Follow edges both ways", direction, Direction::undirected));
}

void add_destination(Options& options, Arguments& arguments, bool& format_given) {
  options.heading("Output");
  options.path("-o,--output", "Write here, once the answer is whole", arguments.write.path);
  options.value("--output-format", "FORMAT",
                "tsv, csv, jsonl, npy or dot (default: the extension of -o, else tsv)",
                [&](Text name) {
                  arguments.write.format = parse_output_format(name);
                  format_given = true;
                });
}

void add_forms(Options& options, Arguments& arguments) {
  Output& output = arguments.output;
  const std::vector forms{
      options.flag("--summary", "One row of totals for each query", output, Output::summary),
      options.flag("--per-node", "How many queries reach each node", output, Output::per_node),
      options.flag("--count", "Only the number of rows", output, Output::count),
      options.flag("--paths", "Add a best path to each row", arguments.paths)};
  for (std::size_t form = 0; form < forms.size(); ++form) {
    for (std::size_t other = 0; other < form; ++other) forms[form]->excludes(forms[other]);
  }
  options.flag("--fail-on-match", "Exit 1 if any node but a query's own source is reported",
               arguments.fail_on_match);
}

void add_threads(Options& options, Arguments& arguments) {
  options.value("--threads", "N", "Host threads (default: all)",
                [&](Text count) { arguments.engine.threads = parse_threads(count); });
}

void add_device(Options& options, Arguments& arguments) {
  options.heading("Running");
  options.value("--device", "NAME", "auto (default), cpu, cuda or cuda:N",
                [&](Text name) { arguments.engine.device = name; });
  add_threads(options, arguments);
  options.value("--memory", "SIZE", "The most to hold on the device, such as 8G",
                [&](Text size) { arguments.engine.memory_bytes = parse_bytes(size); });
  options.value("--time-limit", "SECONDS", "Stop with exit code 3 after this long",
                [&](Text seconds) { arguments.time_limit = parse_seconds(seconds); });
}

void add_reporting(Options& options, Arguments& arguments) {
  options.flag("--explain", "Print the plan and its reasons on standard error", arguments.explain);
  options.path("--stats", "Write times and counters as JSON", arguments.stats_path);
}

void add_overrides(Options& options, Overrides& overrides) {
  options.heading("Forcing the plan (never changes an answer)");
  options.value("--shape", "NAME", joined(shape_names, ", "),
                [&](Text name) { overrides.shape = parse_shape(name); });
  options.value("--topology", "NAME", joined(topology_names, ", "),
                [&](Text name) { overrides.topology = parse_topology(name); });
  options.repeatable("--pass", "NAME=on|off", joined(pass_names, ",\n"),
                     [&](Text setting) { force_pass(setting, overrides); });
}

void add_rules(Options& options, Arguments& arguments) {
  options.path("PROGRAM", "A file of states, seeds and rules", arguments.rules_path)->required();
  options.heading("Rules");
  options.repeatable("--param", "NAME=VALUE", "The value of a param (repeatable)",
                     [&](Text setting) { set_param(setting, arguments.params); });
  options.path("--nodes", "A table of node columns, with a header row", arguments.nodes_path);
  options.value("--max-rounds", "N", "Give up on converging after this many rounds",
                [&](Text count) { arguments.max_rounds = parse_rounds(count); });
  options.value("--emit", "cuda|ptx", "Print the GPU's kernel instead of running it",
                [&](Text name) { arguments.emit = parse_kernel_form(name); });
}

void add_subcommands(CLI::App& app, std::span<const char* const> words, Arguments& arguments,
                     bool& format_given) {
  // Declaring the options of them all would take longer than a small job does.
  const auto command = [&](Text name, Text help, auto job, Analysis analysis = Analysis::reach) {
    const Options options(app, name, help, [&arguments, job, analysis] {
      arguments.job = job;
      arguments.analysis = analysis;
    });
    const bool named = std::find(words.begin(), words.end(), name) != words.end();
    return named ? std::optional(options) : std::nullopt;
  };
  const auto add_batch = [&](Options& options) {
    add_restrictions(options, arguments);
    add_destination(options, arguments, format_given);
    add_forms(options, arguments);
    add_device(options, arguments);
    add_reporting(options, arguments);
    add_overrides(options, arguments.overrides);
  };

  for (auto options :
       {command("reach", "Which nodes each query reaches", search, Analysis::reach),
        command("hops", "... and in how many edges", search, Analysis::hops),
        command("distances", "... and at what total weight", search, Analysis::distances)}) {
    if (!options) continue;
    add_graph(*options, arguments);
    add_sources(*options, arguments);
    add_batch(*options);
  }

  if (auto rules = command("run", "Your own analysis, written as rules", search)) {
    add_graph(*rules, arguments);
    add_rules(*rules, arguments);
    add_sources(*rules, arguments);
    add_batch(*rules);
  }

  if (auto parts = command("components", "Weak or strong components", find_components)) {
    parts->flag("--strong", "Nodes that all reach each other", arguments.strong);
    add_graph(*parts, arguments);
    add_destination(*parts, arguments, format_given);
    parts->flag("--count", "Only the number of components", arguments.output, Output::count);
    add_device(*parts, arguments);
    add_reporting(*parts, arguments);
  }

  if (auto flow =
          command("dataflow", "Where each fact of a gen/kill analysis holds", solve_dataflow)) {
    flow->path("--gen", "Rows of `fact node`: where facts arise", arguments.gen_path)->required();
    flow->path("--kill", "Rows of `fact node`: where they stop", arguments.kill_path);
    flow->flag("--must", "A fact must hold on every way in, not just on one", arguments.must);
    add_graph(*flow, arguments);
    add_batch(*flow);
  }

  if (auto nested =
          command("cfl", "Reach by the walks that a grammar derives, from all nodes by default",
                  follow_grammar)) {
    add_graph(*nested, arguments);
    nested->path("GRAMMAR", "Rules such as S -> call_i S ret_i | a S | eps", arguments.grammar_path)
        ->required();
    add_sources(*nested, arguments);
    add_batch(*nested);
  }

  if (auto info = command("info", "What a graph file holds", describe_graph)) {
    add_graph(*info, arguments);
    add_threads(*info, arguments);
  }

  if (auto saving = command("convert", "Save a graph as .kg, which opens at once", convert_graph)) {
    add_graph(*saving, arguments);
    add_threads(*saving, arguments);
    saving->path("OUT", "The .kg file to write", arguments.write.path)->required();
  }

  command("devices", "The devices that Kleene can use", list_devices);
  if (auto tuning = command("tune", "Measure each pass on a device, for later runs", tune_passes)) {
    add_device(*tuning, arguments);
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  CLI::App app("Many reach, hop and distance queries over one graph, on a GPU or the CPU.",
               "kleene");
  app.set_version_flag("--version", "kleene " KLEENE_VERSION);
  app.footer(
      "Example: kleene hops deps.csv --from libc6 --reverse\n"
      "`kleene SUBCOMMAND --help` lists the options of each.");
  app.require_subcommand(0, 1);
  Arguments arguments;
  bool format_given = false;
  add_subcommands(app, {words, words + count}, arguments, format_given);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && count > 1) {
      throw InputError("unknown subcommand '" + std::string(words[1]) + "'\n\n" + app.help());
    }
    throw InputError(std::string(error.what()) + " (see --help)");
  }
  if (arguments.job == nullptr) throw InputError("which subcommand?\n\n" + app.help());
  if (!format_given) arguments.write.format = format_of_path(arguments.write.path);
  if (arguments.write.format == OutputFormat::dot) arguments.paths = true;
  return arguments;
}

}  // namespace kleene::cli
