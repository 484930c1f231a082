#include "io/blocks.hpp"

#include <algorithm>

#include "core/in_order.hpp"
#include "core/parallel.hpp"

namespace kleene {
namespace {

/// Reading and merging are serial, so more threads than this would only wait.
constexpr unsigned max_workers = 12;

}  // namespace

void read_blocks(TextInput& input, const Records& records, unsigned threads,
                 const std::function<std::unique_ptr<BlockWorker>()>& make_worker) {
  InOrder order;
  const unsigned workers = input.nearly_done() ? 1 : std::min(thread_count(threads), max_workers);
  parallel_for(workers, 1, workers, [&](u64, u64) {
    const std::unique_ptr<BlockWorker> worker = make_worker();
    GrowingBytes buffer;
    Block block;
    order.work(
        [&] {
          block = input.take(buffer, records);
          return !block.text.empty();
        },
        [&] { worker->parse(block); }, [&] { worker->merge(block); });
  });
  order.rethrow();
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
