#include "interrupt.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

namespace kleene::python {
namespace {

struct sigaction python_action {};
std::atomic<Control*> watched{nullptr};
std::atomic<bool> signalled{false};
/// A handler may run on any thread, and the control must outlive it.
std::atomic<int> handlers_running{0};

void cancel_and_pass_on(int signal, siginfo_t* info, void* context) {
  // Python hears of it first, so that it has the signal when the run stops.
  if ((python_action.sa_flags & SA_SIGINFO) != 0) {
    python_action.sa_sigaction(signal, info, context);
  } else {
    python_action.sa_handler(signal);
  }
  ++handlers_running;
  if (Control* control = watched) {
    signalled = true;
    control->cancelled = true;
  }
  --handlers_running;
}

}  // namespace

InterruptScope::InterruptScope(Control& control) {
  if (gettid() != getpid()) return;
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL) return;
  // A child that was forked during a run still has our handler.
  if (action.sa_sigaction != cancel_and_pass_on) python_action = action;
  signalled = false;
  watched = &control;
  action.sa_sigaction = cancel_and_pass_on;
  action.sa_flags |= SA_SIGINFO;
  installed_ = sigaction(SIGINT, &action, nullptr) == 0;
}

InterruptScope::~InterruptScope() {
  if (!installed_) return;
  sigaction(SIGINT, &python_action, nullptr);
  watched = nullptr;
  while (handlers_running != 0) std::this_thread::yield();
}

bool InterruptScope::was_signalled() const { return installed_ && signalled; }

}  // namespace kleene::python
