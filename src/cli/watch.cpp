#include "watch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "jobs.hpp"

namespace kleene::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 50ms;
/// How long a cancelled run has to unwind.
constexpr auto grace = 800ms;
/// A shorter run shows no progress.
constexpr double quiet_seconds = 0.5;

std::atomic<int> caught_signal{0};

void note_signal(int signal) { caught_signal = signal; }

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(seconds);
  if (whole >= 3600)
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

void say(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Watch::Watch(double time_limit) : time_limit_(time_limit), thread_([this] { keep_watch(); }) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup, or a shell's background job, has set to be ignored stays so.
    if (std::signal(signal, note_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A file past its size limit is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
}

Watch::~Watch() {
  {
    const std::lock_guard lock(mutex_);
    done_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Watch::show_progress(std::uint64_t queries) {
  const std::lock_guard lock(mutex_);
  if (drawn_) say("\r\x1b[K");
  drawn_ = false;
  queries_ = isatty(STDERR_FILENO) != 0 ? queries : 0;
  queries_began_ = Clock::now();
}

int Watch::report_stop() const {
  if (caught_signal != 0) {
    say("kleene: interrupted\n");
    return exit_signalled + caught_signal;
  }
  say(fmt::format("kleene: stopped at the time limit of {} s\n", time_limit_));
  return exit_cannot_finish;
}

void Watch::keep_watch() {
  const auto began = Clock::now();
  const auto done = [this] { return done_; };
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, tick, done)) {
    if (caught_signal != 0 || (time_limit_ > 0 && seconds_since(began) >= time_limit_)) {
      control_.cancelled = true;
      if (!wake_.wait_for(lock, grace, done)) std::_Exit(report_stop());
    } else if (queries_ > 0) {
      draw_progress();
    }
  }
}

void Watch::draw_progress() {
  const double spent = seconds_since(queries_began_);
  const std::uint64_t answered = std::min(control_.queries_done.load(), queries_);
  // Queries finish a batch at a time, so the pace is that up to the end of the last batch.
  if (std::exchange(answered_, answered) != answered) {
    expected_seconds_ = spent * static_cast<double>(queries_) / static_cast<double>(answered);
  }
  if (spent < quiet_seconds) return;
  std::string line = fmt::format("\r{} of {} queries in {}", answered, queries_, clock_text(spent));
  if (answered > 0 && expected_seconds_ > spent) {
    line += fmt::format(", about {} left", clock_text(expected_seconds_ - spent));
  }
  say(line + "\x1b[K");
  drawn_ = true;
}

}  // namespace kleene::cli
