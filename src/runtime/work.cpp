#include "runtime/work.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kleene/error.hpp"
#include "runtime/module.hpp"
#include "runtime/result_cache.hpp"

namespace kleene::runtime {
namespace {

constexpr std::string_view recording = "record a CUDA graph";

void check_launch(cu::Status status, const Stage& stage) {
  if (status == cu::Status::success) return;
  const std::string action =
      fmt::format("launch {} as {}x{}x{} blocks of {}x{}x{} threads with {} shared bytes",
                  stage.kernel->name, stage.grid.x, stage.grid.y, stage.grid.z, stage.block.x,
                  stage.block.y, stage.block.z, stage.shared_bytes);
  if (status == cu::Status::invalid_value || status == cu::Status::out_of_resources ||
      status == cu::Status::grid_too_large) {
    throw InputError(fmt::format("cannot {}: the GPU does not take that shape", action));
  }
  fail(status, action);
}

cu::KernelNode node_of(const Stage& stage, void** parameters) {
  return {stage.kernel->handle, stage.grid.x,  stage.grid.y,       stage.grid.z, stage.block.x,
          stage.block.y,        stage.block.z, stage.shared_bytes, parameters};
}

cu::CopyEnd host_end(const Transfer& transfer) {
  return {.type = cu::MemoryType::host, .host = transfer.host, .pitch = transfer.size};
}

cu::CopyEnd device_end(const Transfer& transfer) {
  return {.type = cu::MemoryType::device, .device = transfer.device, .pitch = transfer.size};
}

}  // namespace

void append_shape(std::span<const Stage> stages, Shape& shape) {
  shape.push_back(stages.size());
  for (const auto& [kernel, grid, block, shared_bytes, cooperative] : stages) {
    shape.insert(shape.end(), {reinterpret_cast<std::uintptr_t>(kernel), grid.x, grid.y, grid.z,
                               block.x, block.y, block.z, shared_bytes, cooperative});
  }
}

void enqueue(const Context& context, const Work& work, cu::Stream stream) {
  const cu::Driver& api = context.api();
  const Transfer& up = work.upload;
  const Transfer& down = work.download;
  if (up.size != 0)
    check(api.cuMemcpyAsync(up.device, up.host, up.size, stream), "copy the inputs");
  if (work.clear)
    check(api.cuMemsetD8Async(down.device, 0, down.size, stream), "clear the outputs");
  for (const Stage& stage : work.stages) {
    const auto& [kernel, grid, block, shared_bytes, cooperative] = stage;
    check_launch(
        cooperative
            ? api.cuLaunchCooperativeKernel(kernel->handle, grid.x, grid.y, grid.z, block.x,
                                            block.y, block.z, shared_bytes, stream, work.parameters)
            : api.cuLaunchKernel(kernel->handle, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                 shared_bytes, stream, work.parameters, nullptr),
        stage);
  }
  if (down.size != 0) {
    check(api.cuMemcpyAsync(down.host, down.device, down.size, stream), "copy the outputs");
  }
}

RecordedWork::RecordedWork(const Context& context, const Work& work)
    : context_(context),
      graph_(context),
      executable_(context),
      arguments_(work.arguments.begin(), work.arguments.end()) {
  const cu::Driver& api = context.api();
  check(api.cuGraphCreate(graph_.out(), 0), recording);
  cu::Node last = nullptr;
  const auto append = [&](auto add_node, const auto& node, auto... more) {
    const cu::Node before = last;
    return add_node(&last, graph_.get(), before ? &before : nullptr, before ? 1 : 0, &node,
                    more...);
  };

  const Transfer& up = work.upload;
  const Transfer& down = work.download;
  if (up.size != 0) {
    const cu::CopyNode copy{host_end(up), device_end(up), up.size};
    check(append(api.cuGraphAddMemcpyNode, copy, context.handle()), recording);
  }
  if (work.clear) {
    const cu::FillNode fill{.address = down.device, .width = down.size};
    check(append(api.cuGraphAddMemsetNode, fill, context.handle()), recording);
  }
  for (const Stage& stage : work.stages) {
    check_launch(append(api.cuGraphAddKernelNode_v2, node_of(stage, work.parameters)), stage);
    kernel_nodes_.push_back(last);
    if (!stage.cooperative) continue;
    const cu::NodeAttributeValue on{.value = 1};
    check_launch(api.cuGraphKernelNodeSetAttribute(last, cu::NodeAttribute::cooperative, &on),
                 stage);
  }
  if (down.size != 0) {
    const cu::CopyNode copy{device_end(down), host_end(down), down.size};
    check(append(api.cuGraphAddMemcpyNode, copy, context.handle()), recording);
  }
  check(api.cuGraphInstantiateWithFlags(executable_.out(), graph_.get(), 0), recording);
}

void RecordedWork::replay(const Work& work, cu::Stream stream) {
  const cu::Driver& api = context_.api();
  if (!same_bytes(arguments_, work.arguments)) {
    arguments_.clear();
    for (std::size_t i = 0; i < kernel_nodes_.size(); ++i) {
      const cu::KernelNode node = node_of(work.stages[i], work.parameters);
      check(api.cuGraphExecKernelNodeSetParams_v2(executable_.get(), kernel_nodes_[i], &node),
            "update a CUDA graph");
    }
    arguments_.assign(work.arguments.begin(), work.arguments.end());
  }
  check(api.cuGraphLaunch(executable_.get(), stream), "replay a CUDA graph");
}

RecordedWork* Recordings::find(const Context& context, const Work& work) {
  shape_.assign({work.clear});
  for (const auto& [host, device, size] : {work.upload, work.download}) {
    if (size == 0) {
      shape_.push_back(0);
    } else {
      shape_.insert(shape_.end(), {size, work.memory_epoch, reinterpret_cast<std::uintptr_t>(host),
                                   reinterpret_cast<std::uintptr_t>(device)});
    }
  }
  append_shape(work.stages, shape_);

  auto* const entry = std::ranges::find(entries_, shape_, &Entry::shape);
  if (entry == entries_.end()) {
    Entry& replaced = entries_[oldest_++ % entries_.size()];
    replaced.recorded.reset();
    replaced.shape = shape_;
    return nullptr;
  }
  if (!entry->recorded) entry->recorded = std::make_unique<RecordedWork>(context, work);
  return entry->recorded.get();
}

}  // namespace kleene::runtime
