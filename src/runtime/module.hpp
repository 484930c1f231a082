// Machine code loaded on a device, and its kernels.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "kleene/pipeline.hpp"
#include "runtime/context.hpp"

namespace kleene::runtime {

class Module;

struct Function {
  const Module* module = nullptr;
  std::string name;
  cu::Function handle = nullptr;
  /// Absent if calls are not checked.
  std::optional<std::vector<std::size_t>> parameter_sizes{};
};

/// Thread-safe.
class Module {
 public:
  Module(const Context& context, const KernelSource& source, bool check_parameters,
         Telemetry& telemetry);

  /// Throws `InputError` if there is no such kernel.
  const Function& function(std::string_view name);
  unsigned resident_blocks(Kernel kernel, unsigned block_threads, unsigned shared_bytes) const;
  /// Throws `InputError` unless the call fits this module's kernels.
  void validate(const KernelCall& call) const;

 private:
  void require_own(Kernel kernel) const;

  const Context& context_;
  std::string name_;
  bool check_parameters_;
  Owned<cu::Module, &cu::Driver::cuModuleUnload> handle_;
  std::mutex mutex_;
  std::map<std::string, Function, std::less<>> functions_;
};

}  // namespace kleene::runtime
