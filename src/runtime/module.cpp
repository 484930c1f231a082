#include "runtime/module.hpp"

#include <fmt/core.h>

#include "core/stopwatch.hpp"
#include "kleene/error.hpp"
#include "runtime/compiler.hpp"

namespace kleene::runtime {
namespace {

std::vector<std::size_t> parameter_sizes(const cu::Driver& api, cu::Function function) {
  std::vector<std::size_t> sizes;
  std::size_t offset = 0;
  std::size_t size = 0;
  while (api.cuFuncGetParamInfo(function, sizes.size(), &offset, &size) == cu::Status::success) {
    sizes.push_back(size);
  }
  return sizes;
}

// The driver reads as many parameters, and as many bytes of each, as the kernel declares.
void match_parameters(const std::string& kernel, std::span<const std::size_t> sizes,
                      const KernelCall& call) {
  if (sizes.size() != call.inputs.size() + call.outputs.size()) {
    throw InputError(fmt::format("kernel {} takes {} parameters, got {} inputs and {} outputs",
                                 kernel, sizes.size(), call.inputs.size(), call.outputs.size()));
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const bool is_value = i < call.inputs.size() && call.inputs[i].passing == Passing::value;
    const std::size_t given = is_value ? call.inputs[i].bytes.size() : sizeof(void*);
    if (given != sizes[i]) {
      throw InputError(fmt::format("parameter {} of kernel {} takes {} bytes, got {} of {}", i + 1,
                                   kernel, sizes[i], is_value ? "a value" : "a pointer", given));
    }
  }
}

}  // namespace

Module::Module(const Context& context, const KernelSource& source, bool check_parameters,
               Telemetry& telemetry)
    : context_(context), name_(source.name), check_parameters_(check_parameters), handle_(context) {
  const ContextScope api(context);
  const bool is_ptx = source.language == Language::ptx;
  const std::string image =
      is_ptx ? source.text : compile_to_cubin(source, context.info().architecture, telemetry);

  const Stopwatch stopwatch;
  std::array<char, 4096> log{};
  std::array options{cu::JitOption::error_log, cu::JitOption::error_log_size};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes the size in place of a pointer.
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  const cu::Status status = api->cuModuleLoadDataEx(handle_.out(), image.c_str(), options.size(),
                                                    options.data(), values.data());
  if (is_ptx && (status == cu::Status::invalid_ptx || status == cu::Status::invalid_image)) {
    throw InputError(fmt::format("{} is not valid PTX:\n{}", name_, log.data()));
  }
  check(status, fmt::format("load {}", name_));
  telemetry.compile_ms += stopwatch.ms();
}

const Function& Module::function(std::string_view name) {
  const ContextScope api(context_);
  const std::scoped_lock lock(mutex_);
  if (const auto known = functions_.find(name); known != functions_.end()) return known->second;

  Function function{.module = this, .name = std::string(name)};
  const cu::Status status =
      api->cuModuleGetFunction(&function.handle, handle_.get(), function.name.c_str());
  if (status == cu::Status::not_found) {
    throw InputError(
        fmt::format("{} has no kernel '{}': is it declared extern \"C\"?", name_, name));
  }
  check(status, "load a kernel");
  // A kernel gets more than 48 KiB of shared memory only after asking for it.
  int static_bytes = 0;
  check(api->cuFuncGetAttribute(&static_bytes, cu::FunctionAttribute::static_shared_bytes,
                                function.handle),
        "query a kernel");
  check(api->cuFuncSetAttribute(function.handle, cu::FunctionAttribute::max_dynamic_shared_bytes,
                                static_cast<int>(context_.max_shared_bytes()) - static_bytes),
        "raise a kernel's shared memory");
  if (check_parameters_ && api->cuFuncGetParamInfo != nullptr) {
    function.parameter_sizes = parameter_sizes(context_.api(), function.handle);
  }
  return functions_.emplace(name, std::move(function)).first->second;
}

void Module::require_own(Kernel kernel) const {
  if (kernel == nullptr || kernel->module != this) {
    throw InputError(fmt::format("expected a kernel of the pipeline for {}", name_));
  }
}

unsigned Module::resident_blocks(Kernel kernel, unsigned block_threads,
                                 unsigned shared_bytes) const {
  require_own(kernel);
  const ContextScope api(context_);
  int blocks = 0;
  check(api->cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, kernel->handle, static_cast<int>(block_threads), shared_bytes),
        "query a kernel's occupancy");
  return static_cast<unsigned>(blocks) * context_.info().processors;
}

void Module::validate(const KernelCall& call) const {
  if (call.stages.empty()) throw InputError("a call needs at least one stage");
  for (const KernelOutput& output : call.outputs) {
    if (output.passing == Passing::value) throw InputError("an output cannot be passed by value");
  }
  for (const Stage& stage : call.stages) {
    require_own(stage.kernel);
    if (const auto& sizes = stage.kernel->parameter_sizes)
      match_parameters(stage.kernel->name, *sizes, call);
  }
}

}  // namespace kleene::runtime
