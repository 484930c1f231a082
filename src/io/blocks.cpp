#include "io/blocks.hpp"

#include "core/in_order.hpp"

namespace kleene {

void read_blocks(TextInput& input, const Records& records, unsigned threads,
                 const std::function<std::unique_ptr<BlockWorker>()>& make_worker) {
  InOrder::run(input.nearly_done() ? 1 : threads, [&](InOrder& order) {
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

void for_each_line(Block block, const std::function<void(const Block&)>& visit) {
  for (; !block.text.empty(); ++block.first_line) {
    const std::string_view line = block.text.substr(0, block.text.find('\n') + 1);
    visit({line, block.file, block.first_line});
    block.text.remove_prefix(line.size());
  }
}

}  // namespace kleene
