// A call with every address settled, and the two ways to start it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kleene/pipeline.hpp"
#include "runtime/context.hpp"

namespace kleene::runtime {

struct Transfer {
  std::byte* host = nullptr;
  std::byte* device = nullptr;
  std::size_t size = 0;
};

/// In order: the upload, clearing the device side of the download, the stages, the download.
struct Work {
  Transfer upload;
  Transfer download;
  /// Changes whenever an address may have come to name another allocation.
  std::size_t memory_epoch = 0;
  bool clear = false;
  std::span<const Stage> stages;
  /// The values of the parameters, and a pointer to each.
  Bytes arguments;
  void** parameters = nullptr;
};

/// Words that are equal exactly when what they describe is.
using Shape = std::vector<std::uintptr_t>;

void append_shape(std::span<const Stage> stages, Shape& shape);

/// One driver call for each step.
void enqueue(const Context& context, const Work& work, cu::Stream stream);

/// The same steps as a CUDA graph. It is built node by node, because capturing a stream would make
/// another library's device-wide synchronisation fail meanwhile.
class RecordedWork {
 public:
  RecordedWork(const Context& context, const Work& work);

  /// `work` may differ from what was recorded in its arguments alone.
  void replay(const Work& work, cu::Stream stream);

 private:
  const Context& context_;
  Owned<cu::Graph, &cu::Driver::cuGraphDestroy> graph_;
  Owned<cu::Executable, &cu::Driver::cuGraphExecDestroy> executable_;
  std::vector<cu::Node> kernel_nodes_;
  /// What the kernel nodes hold; empty if that is unknown.
  std::vector<std::byte> arguments_;
};

/// The last few shapes of work seen, each recorded the second time. A shape includes the addresses
/// of its transfers and their epoch, so a graph is never replayed whose buffers have moved, or were
/// freed and allocated again in the same place.
class Recordings {
 public:
  /// Null for a shape that is new.
  RecordedWork* find(const Context& context, const Work& work);

 private:
  struct Entry {
    Shape shape;
    std::unique_ptr<RecordedWork> recorded;
  };

  std::array<Entry, 8> entries_;
  std::size_t oldest_ = 0;
  Shape shape_;
};

}  // namespace kleene::runtime
