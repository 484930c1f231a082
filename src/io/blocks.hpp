#pragma once

#include <functional>
#include <memory>

#include "io/text_input.hpp"

namespace kleene {

/// One thread's share of reading a file. It is given block after block.
class BlockWorker {
 public:
  virtual ~BlockWorker() = default;
  /// Runs alongside the other workers.
  virtual void parse(const Block& block) = 0;
  /// Hands on what was just parsed. Runs alone, and in the order of the file.
  virtual void merge(const Block& block) = 0;
};

/// Reads the rest of `input` on `threads` threads (0 for every core), holding one block for each.
/// If several blocks are faulty, the error is that of the first.
void read_blocks(TextInput& input, const Records& records, unsigned threads,
                 const std::function<std::unique_ptr<BlockWorker>()>& make_worker);

/// On this thread alone.
void for_each_block(TextInput& input, const Records& records,
                    const std::function<void(const Block&)>& visit);

void for_each_line(Block block, const std::function<void(const Block&)>& visit);

}  // namespace kleene
