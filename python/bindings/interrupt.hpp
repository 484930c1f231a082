// Python only notes a signal, and handles it when its main thread next runs bytecode. To stop a run
// on that thread, SIGINT must also cancel it. Handing the run to another thread instead would cost
// more than a small query takes.
#pragma once

#include "job.hpp"
#include "kleene/error.hpp"

namespace kleene::python {

/// While it lives on the main thread, SIGINT cancels `control` and then goes to Python's handler.
class InterruptScope {
 public:
  explicit InterruptScope(Control& control);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  bool was_signalled() const;

 private:
  bool installed_ = false;
};

/// Runs Python's signal handlers, and throws what they raise.
inline void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// Does `work` without the GIL. If Ctrl-C stops it and the handler raises nothing, it starts again.
template <class Work>
void interruptibly(Control& control, Work work) {
  for (;; control.cancelled = false, control.queries_done = 0) {
    check_signals();
    const InterruptScope scope(control);
    try {
      const GilReleased released;
      const Running running;
      return work();
    } catch (const Interrupted&) {
      if (!scope.was_signalled()) throw;
    }
  }
}

}  // namespace kleene::python
