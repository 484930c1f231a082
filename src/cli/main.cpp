// The library throws; this picks the message and the exit code.
#include <glob.h>
#include <omp.h>

#include <cstdio>
#include <filesystem>
#include <new>

#include "jobs.hpp"
#include "kleene/error.hpp"
#include "kleene/pipeline.hpp"
#include "session.hpp"

namespace kleene::cli {
namespace {

int fail(std::string_view message, int code) {
  std::fprintf(stderr, "kleene: %s\n", printable(message).c_str());
  return code;
}

/// Where pip has installed the command, NVIDIA's wheels lie beside it.
void add_wheel_folders() {
  std::error_code unknown;
  const auto bin = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
  glob_t found{};
  glob((bin / "../lib/python3*/*-packages/nvidia/*/lib").c_str(), 0, nullptr, &found);
  for (const char* folder : std::span(found.gl_pathv, found.gl_pathc)) add_nvrtc_folder(folder);
  globfree(&found);
}

int run(const Arguments& arguments) {
  add_wheel_folders();
  // Reading and writing use every core that OpenMP offers.
  if (const unsigned threads = arguments.engine.threads; threads != 0)
    omp_set_num_threads(static_cast<int>(threads));
  Watch watch(arguments.time_limit);
  try {
    Session session(arguments, watch);
    return arguments.job(session);
  } catch (const Interrupted&) {
    watch.show_progress(0);
    return watch.report_stop();
  } catch (...) {
    watch.show_progress(0);
    throw;
  }
}

}  // namespace
}  // namespace kleene::cli

int main(int count, char** words) {
  using namespace kleene::cli;
  try {
    const auto arguments = parse_arguments(count, words);
    return arguments ? run(*arguments) : exit_complete;
  } catch (const kleene::InputError& error) {
    return fail(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", exit_cannot_finish);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_cannot_finish);
  }
}
