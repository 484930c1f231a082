// The engine pushes rows, and an iterator pulls them. So the run has a thread of its own, which
// never touches Python, and fills one chunk while the caller works on the one before.
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "columns.hpp"
#include "interrupt.hpp"

namespace kleene::python {
namespace {

Rows slice(const Rows& rows, std::size_t first, std::size_t count, std::vector<StateRows>& states) {
  const auto part = [&](auto column) {
    return column.empty() ? column : column.subspan(first, count);
  };
  states.clear();
  for (const StateRows& state : rows.states) {
    states.push_back({part(state.integers), part(state.reals), part(state.marks)});
  }
  return {rows.query,       part(rows.nodes), part(rows.integers),
          part(rows.reals), part(rows.paths), states};
}

class Producer final : public RowsSink {
 public:
  Producer(Engine& engine, Job job, Control& control, std::size_t chunk_rows)
      : job_(std::move(job)),
        control_(control),
        chunk_rows_(chunk_rows),
        filling_(job_),
        thread_([this, &engine] { produce(engine); }) {}

  ~Producer() override {
    change([&] { control_.cancelled = true; });
    thread_.join();
  }

  /// Waits a moment for a chunk. Returns false once there will be no more.
  bool poll(std::optional<Columns>& chunk) {
    constexpr std::chrono::milliseconds moment(50);
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, moment, [&] { return ready_ || done_; });
    chunk = std::exchange(ready_, std::nullopt);
    changed_.notify_all();
    if (!chunk && done_ && failure_) std::rethrow_exception(failure_);
    return chunk || !done_;
  }

  const Report& report() const { return report_; }

  void rows(const Rows& rows) override {
    for (std::size_t first = 0; first < rows.nodes.size();) {
      if (filling_.row_count() == chunk_rows_) hand_over();
      const std::size_t count =
          std::min(rows.nodes.size() - first, chunk_rows_ - filling_.row_count());
      filling_.rows(slice(rows, first, count, states_));
      first += count;
    }
  }

 private:
  template <class Change>
  void change(Change make) {
    const std::lock_guard lock(mutex_);
    make();
    changed_.notify_all();
  }

  void hand_over() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_ || control_.cancelled; });
    if (control_.cancelled) throw Interrupted("cancelled");
    ready_ = std::exchange(filling_, Columns(job_));
    changed_.notify_all();
  }

  void produce(Engine& engine) {
    try {
      report_ = job_.run(engine, *this, control_);
      // An empty answer is one empty chunk, which still shows the columns.
      hand_over();
    } catch (...) {
      failure_ = std::current_exception();
    }
    change([&] { done_ = true; });
  }

  Running running_;
  Job job_;
  Control& control_;
  std::size_t chunk_rows_;
  Columns filling_;
  std::vector<StateRows> states_;
  Report report_;
  std::exception_ptr failure_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Columns> ready_;
  bool done_ = false;
  std::thread thread_;
};

class Chunks {
 public:
  Chunks(const nb::object& engine, const Job& job, const nb::object& control, std::size_t rows)
      : kept_(nb::make_tuple(engine, control)),
        producer_(std::make_unique<Producer>(nb::cast<Engine&>(engine), job,
                                             nb::cast<Control&>(control), rows)) {}
  Chunks(const Chunks&) = delete;
  Chunks& operator=(const Chunks&) = delete;
  ~Chunks() {
    // A forked child has no thread to wait for.
    if (getpid() != process_) std::ignore = producer_.release();
  }

  /// The next chunk, or else the report.
  nb::object next() {
    if (getpid() != process_) throw InputError("chunks cannot be read in a forked process");
    std::optional<Columns> chunk;
    while (without_gil([&] { return producer_->poll(chunk); })) {
      if (chunk) return chunk->release();
      check_signals();
    }
    return nb::cast(producer_->report(), nb::rv_policy::copy);
  }

 private:
  nb::object kept_;
  pid_t process_ = getpid();
  std::unique_ptr<Producer> producer_;
};

}  // namespace

void bind_chunks(nb::module_& module) {
  nb::class_<Chunks>(module, "Chunks")
      .def(nb::init<const nb::object&, const Job&, const nb::object&, std::size_t>())
      .def("next", &Chunks::next);
}

}  // namespace kleene::python
