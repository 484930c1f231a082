#include "kleene/dense.hpp"

#include <fmt/core.h>

#include "backend/backend.hpp"
#include "core/array.hpp"
#include "core/bytes_text.hpp"
#include "graph/dense_lines.hpp"
#include "kleene/error.hpp"
#include "runtime/gpu.hpp"

namespace kleene {
namespace {

/// Asking the system what is free takes longer than filling a matrix below this size.
constexpr u64 small_bytes = 16 << 20;

/// Fills the lines in order, so that each is still in the cache when its rows arrive.
class MatrixSink : public DenseSink {
 public:
  MatrixSink(const Graph& graph, const Request& request, WeightKind values)
      : targets_(shared_targets(request)),
        lines_(graph.node_count(), targets_, values,
               request.rules ? request.rules->states() : std::span<const StateInfo>()),
        matrix_{request.query_count(), lines_.columns(), lines_.cells()} {}

  void rows(const Rows& rows) final {
    begin_lines(rows.query + 1);
    lines_.put(rows, open_line_);
  }

  DenseMatrix finish() final {
    begin_lines(matrix_.lines);
    close_line();
    return std::move(matrix_);
  }

 protected:
  /// Where the line is put together; null if it is whole already.
  virtual void* open_line(std::size_t query) = 0;
  virtual void close_line() {}

  template <class FreeBytes>
  std::size_t require_room(std::string_view place, FreeBytes free_bytes) const {
    u64 bytes = 0;
    if (__builtin_mul_overflow(matrix_.lines, lines_.line_bytes(), &bytes)) bytes = ~u64{0};
    if (const u64 free = bytes < small_bytes ? bytes : free_bytes(); bytes > free) {
      throw MemoryError(
          fmt::format("a dense result of {} x {} takes {}, and the {} has {} free: "
                      "ask for fewer sources or targets, for a summary, or for rows in chunks",
                      matrix_.lines, matrix_.columns, bytes_text(bytes), place, bytes_text(free)));
    }
    // Even an empty matrix has an address.
    return std::max<u64>(bytes, 1);
  }

  std::byte* place_of(std::size_t query) const {
    return static_cast<std::byte*>(matrix_.cells.get()) + query * lines_.line_bytes();
  }

  std::optional<std::vector<NodeId>> targets_;
  DenseLines lines_;
  DenseMatrix matrix_;

 private:
  void begin_lines(std::size_t end) {
    for (; begun_ < end; ++begun_) {
      close_line();
      open_line_ = open_line(begun_);
      if (open_line_ != nullptr) lines_.clear(open_line_);
    }
  }

  std::size_t begun_ = 0;
  void* open_line_ = nullptr;
};

class HostSink final : public MatrixSink {
 public:
  HostSink(const Graph& graph, const Request& request, WeightKind values)
      : MatrixSink(graph, request, values) {
    matrix_.cells = allocate_bytes(require_room("host", free_host_bytes), 1);
  }

 private:
  void* open_line(std::size_t query) override { return place_of(query); }
};

/// A back end on the same GPU writes its lines in place. Those from anywhere else are uploaded.
class GpuSink final : public MatrixSink {
 public:
  GpuSink(const Graph& graph, const Request& request, WeightKind values, int ordinal)
      : MatrixSink(graph, request, values), gpu_(ordinal) {
    const auto buffer = std::make_shared<runtime::Buffer>(
        gpu_.device_memory().allocate(require_room("GPU", [&] { return gpu_.free_bytes(); })));
    matrix_.cells = {buffer, buffer->data()};
    on_device_ = {.ordinal = ordinal,
                  .cells = buffer->data(),
                  .values = lines_.cells(),
                  .column_count = lines_.columns(),
                  .targets = targets_ ? std::span(*targets_) : std::span<NodeId>(),
                  .written = std::vector<bool>(matrix_.lines)};
  }

  DeviceMatrix* device_matrix() override { return &on_device_; }

 private:
  void* open_line(std::size_t query) override {
    if (on_device_.written[query]) return nullptr;
    staged_.resize(lines_.line_bytes());
    destination_ = place_of(query);
    return staged_.data();
  }

  void close_line() override {
    Telemetry uncounted;
    if (destination_ != nullptr) gpu_.upload(destination_, staged_, uncounted);
    destination_ = nullptr;
  }

  runtime::Gpu gpu_;
  DeviceMatrix on_device_;
  std::vector<std::byte> staged_;
  std::byte* destination_ = nullptr;
};

}  // namespace

std::unique_ptr<DenseSink> make_dense_sink(const Graph& graph, const Request& request,
                                           const DenseOptions& options) {
  if (request.output != Output::rows || request.paths) {
    throw InputError("a dense result holds plain rows: no totals or paths");
  }
  WeightKind values = values_of(graph, request);
  if (options.as_reals) {
    if (values == WeightKind::none)
      throw InputError("only hops, distances and a min or max state can be given as floats");
    values = WeightKind::real;
  }
  if (options.gpu) return std::make_unique<GpuSink>(graph, request, values, *options.gpu);
  return std::make_unique<HostSink>(graph, request, values);
}

}  // namespace kleene
