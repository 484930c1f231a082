#include "io/blocks.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "core/parallel.hpp"

namespace kleene {
namespace {

/// Reading and merging are serial, so more threads than this would only wait.
constexpr unsigned max_workers = 12;

template <class Step>
void attempt(std::exception_ptr& failure, const Step& step) {
  try {
    if (!failure) step();
  } catch (...) {
    failure = std::current_exception();
  }
}

}  // namespace

void read_blocks(TextInput& input, const Records& records, unsigned threads,
                 const std::function<std::unique_ptr<BlockWorker>()>& make_worker) {
  std::mutex reading;
  unsigned tickets = 0;
  std::atomic<unsigned> turn = 0;
  std::atomic<bool> stopped = false;
  std::exception_ptr first_failure;

  const unsigned workers = input.nearly_done() ? 1 : std::min(thread_count(threads), max_workers);
  parallel_for(workers, 1, workers, [&](u64, u64) {
    const std::unique_ptr<BlockWorker> worker = make_worker();
    GrowingBytes buffer;
    for (;;) {
      std::exception_ptr failure;
      Block block;
      std::unique_lock lock(reading);
      if (stopped) return;
      const unsigned ticket = tickets++;
      attempt(failure, [&] { block = input.take(buffer, records); });
      if (block.text.empty()) stopped = true;
      lock.unlock();

      attempt(failure, [&] { worker->parse(block); });
      // Every ticket takes its turn, even after a failure: the later ones are waiting for it.
      for (unsigned now = turn; now != ticket; now = turn) turn.wait(now);
      if (!first_failure) {
        attempt(failure, [&] { worker->merge(block); });
        first_failure = failure;
      }
      if (failure) stopped = true;
      ++turn;
      turn.notify_all();
    }
  });
  if (first_failure) std::rethrow_exception(first_failure);
}

void for_each_block(TextInput& input, const Records& records,
                    const std::function<void(const Block&)>& visit) {
  GrowingBytes buffer;
  for (;;) {
    const Block block = input.take(buffer, records);
    if (block.text.empty()) return;
    visit(block);
  }
}

void for_each_line(TextInput& input, const std::function<void(const Block&)>& visit) {
  for_each_block(input, {}, [&](Block rest) {
    for (; !rest.text.empty(); ++rest.first_line) {
      const std::string_view line = rest.text.substr(0, rest.text.find('\n') + 1);
      visit({line, rest.file, rest.first_line});
      rest.text.remove_prefix(line.size());
    }
  });
}

}  // namespace kleene
