#include "io/entries.hpp"

#include <fmt/core.h>

#include "io/blocks.hpp"
#include "io/words.hpp"

namespace kleene {
namespace {

/// Grown as lines arrive: the header's count is only a claim.
struct Collected {
  GrowingArray<NodeId> sources;
  GrowingArray<NodeId> targets;
  WeightCollector weights;
};

class EntryWorker final : public BlockWorker {
 public:
  EntryWorker(const EntryFormat& format, Collected& all)
      : format_(format), all_(all), weights_(format.weight_rules) {}

  void parse(const Block& block) override {
    sources_.clear();
    targets_.clear();
    weights_.clear();
    for (Words line(block); !line.at_block_end();) {
      const char first = line.peek();
      if (first == '\n' || first == format_.comment || starts_comment(first)) {
        line.skip_line();
        continue;
      }
      if (format_.tag != '\0') {
        const Words before = line;
        if (line.word() != std::string_view(&format_.tag, 1)) {
          before.fail_expected(fmt::format("a line that starts with \"{}\"", format_.tag));
        }
      }
      sources_.push_back(line.node(format_.nodes));
      targets_.push_back(line.node(format_.nodes));
      if (format_.weighted) line.weight(weights_);
      line.finish_line();
    }
  }

  void merge(const Block& /*block*/) override {
    all_.sources.append(sources_);
    all_.targets.append(targets_);
    all_.weights.append(weights_);
  }

 private:
  const EntryFormat format_;
  Collected& all_;
  std::vector<NodeId> sources_;
  std::vector<NodeId> targets_;
  WeightBatch weights_;
};

}  // namespace

void check_count(const TextInput& input, u64 found, u64 expected, std::string_view things) {
  if (found == expected) return;
  input.fail(fmt::format("the header promises {} {}, but the file has {}{}", expected, things,
                         found, found < expected ? ": it may be cut off" : ""));
}

Graph read_entries(TextInput& input, const EntryFormat& format, unsigned threads) {
  Collected all;
  read_blocks(input, {}, threads, [&] { return std::make_unique<EntryWorker>(format, all); });
  check_count(input, all.sources.size(), format.entries, "entries");
  EdgeTable table;
  table.ids = Names(format.nodes, Names::Numbered{1});
  table.sources = all.sources.finish();
  table.targets = all.targets.finish();
  table.mirror = format.mirror;
  if (format.weighted) all.weights.finish(table);
  return build_graph(std::move(table), threads);
}

}  // namespace kleene
