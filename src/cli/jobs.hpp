// What each subcommand does. A job returns the exit code, or throws.
#pragma once

namespace kleene::cli {

class Session;

enum ExitCode {
  exit_complete = 0,
  exit_matched = 1,
  exit_bad_input = 2,
  exit_cannot_finish = 3,
  /// Plus the signal's number, as shells report it.
  exit_signalled = 128,
};

int search(Session& session);
int find_components(Session& session);
int solve_dataflow(Session& session);
int follow_grammar(Session& session);
int describe_graph(Session& session);
int convert_graph(Session& session);
int list_devices(Session& session);
int tune_passes(Session& session);

}  // namespace kleene::cli
