#include "backend/cuda/solution.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "backend/cuda/workspace.hpp"
#include "language/rules/kernel.hpp"

namespace kleene::cuda {
namespace {

/// Rows in each of the two buffers that a drain goes through.
constexpr u64 drain_rows = 1 << 20;

NodeId user_node(const Layout& layout, NodeId node) {
  return layout.to_user.empty() ? node : layout.to_user[node];
}

}  // namespace

CudaSolution::CudaSolution(const runtime::Gpu& gpu, KernelLibrary& kernels,
                           std::shared_ptr<const Layout> layout, const Job& job,
                           const JobSize& size, u64 workspace_bytes)
    : gpu_(gpu),
      kernels_(kernels),
      layout_(std::move(layout)),
      size_(size),
      maximum_(job.rules.kernel != nullptr && job.rules.kernel->inverted != 0),
      workspace_(gpu.device_memory().allocate(workspace_bytes)) {
  if (const u64 room = size.plan.rows_per_query * job.query_count; room != 0) {
    answer_words_ = list_.emplace(gpu, room, cell_words(size)).words();
  } else if (keeps_answers(size.harvest)) {
    answers_ = gpu.device_memory().allocate(answer_bytes(size, job.query_count));
    if (cell_words(size) != 0)
      answer_words_ = answers_.data<i64>() + job.query_count * size.column_count;
  }
  if (keeps_answers(size.harvest)) {
    for (const Target& target : job.targets.value_or(std::span<const Target>())) {
      target_nodes_.push_back(user_node(*layout_, target.node));
    }
  }
  if (size.harvest == Harvest::per_node) {
    node_counts_ = gpu.device_memory().allocate(u64{size.node_count} * sizeof(u32));
    gpu.fill(node_counts_.data(), 0, u64{size.node_count} * sizeof(u32));
  }
}

void CudaSolution::describe(device::Parameters& p) const {
  p.memory = workspace_.data<u8>();
  p.answers = answers_.data();
  if (list_) p.list = list_->on_device();
  p.rules.answers = answer_words_;
  p.node_counts = node_counts_.data<u32>();
}

void CudaSolution::keep(Ticket launch, std::span<const Tally> tallies) {
  launch_ = std::move(launch);
  tallies_ = tallies;
}

void CudaSolution::add_per_node(std::span<u64> counts, Telemetry& telemetry) {
  const auto batch = Array<u32>::uninitialised(size_.node_count);
  gpu_.download(std::as_writable_bytes(std::span<u32>(batch)), node_counts_.data(), telemetry);
  for (NodeId node = 0; node < size_.node_count; ++node) {
    counts[user_node(*layout_, node)] += batch[node];
  }
}

/// Brings the answer cells back as rows. The tallies say how many rows each query has, so rows need
/// no query number on the bus, and pieces can be cut to fit a buffer before they are launched.
template <class Cell>
class CudaSolution::Drain {
 public:
  Drain(const CudaSolution& solution, const std::function<void(const Rows&)>& take,
        Telemetry& telemetry)
      : solution_(solution),
        take_(take),
        telemetry_(telemetry),
        columns_(solution.size_.column_count),
        row_words_(row_words(solution.size_.rules)),
        with_values_(solution.size_.analysis != Analysis::reach),
        rows_(rows_of(solution.tallies_)),
        capacity_(std::min(std::bit_ceil(rows_), drain_rows / row_words_)),
        source_(solution.answers_.data()),
        end_(solution.tallies_.size() * columns_) {}

  /// While the host hands out one piece, the device compacts the next.
  void compact_on_device() {
    if (solution_.list_) {
      source_ = solution_.list_->sort(rows_, end_, solution_.kernels_, telemetry_);
      end_ = rows_;
    }
    const Pipeline& kernels = solution_.kernels_.load(drain_source(sizeof(Cell)), telemetry_);
    const auto counts = solution_.gpu_.device_memory().allocate(drain_blocks * sizeof(u32));
    std::optional<Ticket> ahead = submit_next_piece(kernels, counts);
    while (ahead) {
      Ticket current = std::move(*ahead);
      ahead = submit_next_piece(kernels, counts);
      const auto outputs = current.wait(&telemetry_);
      const u32 count = view_as<u32>(outputs[0])[0];
      hand_out(view_as<u32>(outputs[1]).first(count), view_as<Cell>(outputs[2]));
    }
  }

  void compact_on_host() {
    constexpr Cell no_answer = sizeof(Cell) == 4 ? Cell(no_node) : Cell(lowest_key);
    std::vector<Cell> cells;
    std::vector<u32> columns;
    std::vector<Cell> words;
    const u64 piece = drain_rows / row_words_;
    for (u64 first = 0; first < end_; first += piece) {
      cells.resize(std::min(piece, end_ - first));
      solution_.gpu_.download(std::as_writable_bytes(std::span(cells)),
                              solution_.answers_.data<Cell>() + first, telemetry_);
      if (cell_words(solution_.size_) != 0) {
        words.resize(cells.size() * row_words_);
        solution_.gpu_.download(std::as_writable_bytes(std::span(words)),
                                solution_.answer_words_ + first * row_words_, telemetry_);
      }
      std::vector<Cell>& values = words.empty() ? cells : words;
      columns.clear();
      u64 column = first % columns_;
      for (u64 at = 0; at < cells.size(); ++at) {
        if (cells[at] != no_answer) {
          for (u64 word = 0; word < row_words_; ++word)
            values[columns.size() * row_words_ + word] = values[at * row_words_ + word];
          columns.push_back(column);
        }
        if (++column == columns_) column = 0;
      }
      hand_out(columns, values);
    }
  }

 private:
  /// Whole queries while their rows fit; a longer one goes in stretches of cells that must.
  u64 next_piece_end() {
    if (solution_.list_) return std::min(next_cell_ + capacity_, end_);
    const auto tallies = solution_.tallies_;
    u64 query = next_cell_ / columns_;
    if (tallies[query].reached > capacity_) {
      return std::min(next_cell_ + capacity_, (query + 1) * columns_);
    }
    for (u64 rows = 0; query < tallies.size() && rows + tallies[query].reached <= capacity_;) {
      rows += tallies[query++].reached;
    }
    return query * columns_;
  }

  std::optional<Ticket> submit_next_piece(const Pipeline& kernels, const runtime::Buffer& counts) {
    if (next_cell_ == end_) return std::nullopt;
    const u64 first = std::exchange(next_cell_, next_piece_end());
    const device::DrainParameters parameters = {source_,
                                                first,
                                                next_cell_ - first,
                                                static_cast<u32>(columns_),
                                                with_values_,
                                                counts.data<u32>(),
                                                solution_.answer_words_,
                                                cell_words(solution_.size_)};
    constexpr unsigned threads = 512;
    const auto blocks =
        static_cast<unsigned>(std::min<u64>(parameters.cell_count / threads + 1, drain_blocks));
    const std::array stages = {
        Stage{kernels.kernel("count_rows"), {blocks}, {threads}},
        Stage{kernels.kernel(solution_.list_ ? "copy_rows" : "write_rows"), {blocks}, {threads}}};
    const std::array inputs = {by_value(parameters)};
    const auto mapped = [](u64 bytes) { return KernelOutput{bytes, Passing::mapped, false}; };
    const std::array outputs = {mapped(sizeof(u32)), mapped(capacity_ * sizeof(u32)),
                                mapped(with_values_ ? capacity_ * row_words_ * sizeof(Cell) : 0)};
    return kernels.submit({.stages = std::span(stages).last(solution_.list_ ? 1 : 2),
                           .inputs = inputs,
                           .outputs = outputs,
                           .replay = false,
                           .ordered = true},
                          &telemetry_);
  }

  void hand_out(std::span<const u32> columns, std::span<const Cell> cells) {
    // Small enough that converted rows are still in the cache when the sink reads them.
    constexpr u64 most_at_once = 1 << 16;
    for (u64 first = 0; first < columns.size();) {
      while (rows_left_ == 0) rows_left_ = solution_.tallies_[queries_begun_++].reached;
      const u64 count = std::min({rows_left_, columns.size() - first, most_at_once});
      Rows rows = {.query = queries_begun_ - 1, .nodes = columns.subspan(first, count)};
      if (!solution_.target_nodes_.empty()) {
        rows.nodes = convert(rows.nodes, nodes_,
                             [&](u32 column) { return solution_.target_nodes_[column]; });
      }
      if (solution_.size_.plan.values == ValueKind::real) {
        rows.reals = convert(cells.subspan(first, count), reals_, real_of_key);
      } else if (with_values_) {
        rows.integers = convert(cells.subspan(first * row_words_, count * row_words_), integers_,
                                std::identity());
      }
      take_(rows);
      first += count;
      rows_left_ -= count;
    }
  }

  template <class From, class To, class Convert>
  static std::span<const To> convert(std::span<const From> from, std::vector<To>& to,
                                     Convert each) {
    if (to.size() < from.size()) to.resize(from.size());
    std::ranges::transform(from, to.begin(), each);
    return {to.data(), from.size()};
  }

  const CudaSolution& solution_;
  const std::function<void(const Rows&)>& take_;
  Telemetry& telemetry_;
  u64 columns_;
  u64 row_words_;
  bool with_values_;
  u64 rows_;
  u64 capacity_;
  /// The answer cells or the sorted list, and how many places that has.
  const void* source_;
  u64 end_;
  u64 next_cell_ = 0;
  std::size_t queries_begun_ = 0;
  u64 rows_left_ = 0;
  std::vector<NodeId> nodes_;
  std::vector<i64> integers_;
  std::vector<double> reals_;
};

void CudaSolution::drain(const std::function<void(const Rows&)>& take, Telemetry& telemetry) {
  if (rows_of(tallies_) == 0) return;
  const auto run = [&](auto&& drain) {
    size_.plan.compact_rows ? drain.compact_on_device() : drain.compact_on_host();
  };
  if (cell_bytes(size_.plan.values) == 4) {
    run(Drain<u32>(*this, take, telemetry));
  } else {
    run(Drain<i64>(*this, take, telemetry));
  }
}

/// For each column of the matrix, or nothing where they are the same.
std::vector<u32> CudaSolution::answer_columns(const DeviceMatrix& matrix) const {
  if (!size_.has_targets) return {matrix.targets.begin(), matrix.targets.end()};
  std::vector<u32> columns(matrix.column_count, no_node);
  for (u64 column = 0; column < columns.size(); ++column) {
    const auto node = matrix.targets.empty() ? static_cast<NodeId>(column) : matrix.targets[column];
    const auto found = std::ranges::lower_bound(target_nodes_, node);
    if (found != target_nodes_.end() && *found == node) {
      columns[column] = found - target_nodes_.begin();
    }
  }
  return columns;
}

bool CudaSolution::write_dense(const DeviceMatrix& matrix, std::span<const std::size_t> lines,
                               Telemetry& telemetry) {
  if (matrix.ordinal != gpu_.info().ordinal) return false;
  if (matrix.column_count == 0) return true;
  using device::DenseForm;
  DenseForm form = matrix.values == WeightKind::none ? DenseForm::flags : DenseForm::integers;
  if (matrix.values == WeightKind::real) {
    form = size_.plan.values == ValueKind::real ? DenseForm::reals : DenseForm::integers_as_reals;
  }
  const std::vector<u32> sources = answer_columns(matrix);
  const device::DenseParameters parameters = {answers_.data(),
                                              matrix.cells,
                                              size_.column_count,
                                              matrix.column_count,
                                              static_cast<u32>(lines.size()),
                                              !sources.empty(),
                                              form,
                                              maximum_};

  constexpr unsigned threads = 256;
  constexpr u64 most_blocks = 4096;
  const auto across =
      static_cast<unsigned>(std::min(matrix.column_count / threads + 1, most_blocks));
  const auto down = static_cast<unsigned>(std::min<u64>(lines.size(), most_blocks / across));
  const Pipeline& pipeline = kernels_.load(dense_source(cell_bytes(size_.plan.values)), telemetry);
  const std::array stages = {Stage{pipeline.kernel("write_dense"), {across, down}, {threads}}};
  const std::array inputs = {by_value(parameters), KernelInput{std::as_bytes(lines)},
                             KernelInput{std::as_bytes(std::span(sources))}};
  pipeline
      .submit({.stages = stages, .inputs = inputs, .replay = false, .ordered = true}, &telemetry)
      .wait(&telemetry);
  return true;
}

}  // namespace kleene::cuda
