// A device's primary context, which other libraries in the process share, and Kleene's streams.
#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "kleene/device.hpp"
#include "runtime/driver.hpp"

namespace kleene::runtime {

/// Throws a `DeviceError` if there is no such GPU. Creates no context.
DeviceInfo probe(int ordinal);

class Context {
 public:
  /// Made at first use and kept until the process ends, since making one takes a quarter second.
  static const Context& of(int ordinal);

  const cu::Driver& api() const { return api_; }
  cu::Context handle() const { return handle_; }
  const DeviceInfo& info() const { return info_; }
  unsigned max_shared_bytes() const { return max_shared_bytes_; }

  /// The only stream for cooperative kernels, so that two never compete for the multiprocessors.
  cu::Stream ordered_stream() const { return ordered_; }
  /// Each of a few streams in turn.
  cu::Stream concurrent_stream() const { return concurrent_[turn_++ % concurrent_.size()]; }

  /// For destructors: runs `action(api)` in this context if the driver can still be called.
  template <class Action>
  void quietly(Action action) const noexcept {
    if (forked() || api_.cuCtxPushCurrent_v2(handle_) != cu::Status::success) return;
    action(api_);
    cu::Context popped = nullptr;
    api_.cuCtxPopCurrent_v2(&popped);
  }

 private:
  explicit Context(int ordinal);

  const cu::Driver& api_;
  DeviceInfo info_;
  unsigned max_shared_bytes_ = 0;
  cu::Context handle_ = nullptr;
  cu::Stream ordered_ = nullptr;
  std::array<cu::Stream, 4> concurrent_{};
  mutable std::atomic<unsigned> turn_{0};
};

/// Makes a context current, and afterwards restores the caller's.
class ContextScope {
 public:
  explicit ContextScope(const Context& context) : api_(driver()) {
    check(api_.cuCtxPushCurrent_v2(context.handle()), "enter the CUDA context");
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    cu::Context popped = nullptr;
    api_.cuCtxPopCurrent_v2(&popped);
  }

  const cu::Driver* operator->() const { return &api_; }

 private:
  const cu::Driver& api_;
};

/// Owns a driver object, which is created through `out()`.
template <class Handle, cu::Status (*cu::Driver::*destroy)(Handle)>
class Owned {
 public:
  explicit Owned(const Context& context) : context_(context) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_) context_.quietly([this](const cu::Driver& api) { (api.*destroy)(handle_); });
  }

  Handle get() const { return handle_; }
  Handle* out() { return &handle_; }

 private:
  const Context& context_;
  Handle handle_ = nullptr;
};

/// A point in a stream. Use it within a `ContextScope`.
class Event {
 public:
  explicit Event(const Context& context);

  void record(cu::Stream stream) const;
  bool reached() const;
  void wait() const;
  void wait_quietly() const noexcept;

 private:
  const Context& context_;
  Owned<cu::Event, &cu::Driver::cuEventDestroy_v2> event_;
};

}  // namespace kleene::runtime
