#include "runtime/nvrtc.hpp"

#include <fmt/core.h>

#include <memory>
#include <vector>

#include "kleene/error.hpp"
#include "runtime/embedded_headers.hpp"
#include "runtime/profiler_range.hpp"
#include "runtime/shared_library.hpp"

namespace kleene::runtime {
namespace {

using Program = struct OpaqueProgram*;
using Strings = const char* const*;

enum class Status : int { success = 0, invalid_option = 5, compilation = 6 };

#define KLEENE_NVRTC_SYMBOLS(X)                                                            \
  X(Status, nvrtcVersion, int*, int*)                                                      \
  X(const char*, nvrtcGetErrorString, Status)                                              \
  X(Status, nvrtcCreateProgram, Program*, const char*, const char*, int, Strings, Strings) \
  X(Status, nvrtcDestroyProgram, Program*)                                                 \
  X(Status, nvrtcCompileProgram, Program, int, Strings)                                    \
  X(Status, nvrtcGetProgramLogSize, Program, std::size_t*)                                 \
  X(Status, nvrtcGetProgramLog, Program, char*)                                            \
  X(Status, nvrtcGetCUBINSize, Program, std::size_t*)                                      \
  X(Status, nvrtcGetCUBIN, Program, char*)                                                 \
  X(Status, nvrtcGetPTXSize, Program, std::size_t*)                                        \
  X(Status, nvrtcGetPTX, Program, char*)

struct Nvrtc {
  KLEENE_NVRTC_SYMBOLS(KLEENE_DECLARE_SYMBOL)
};

/// The library is never closed, so opening it again is quick.
Nvrtc open(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (library == nullptr) throw DeviceError(fmt::format("cannot load NVRTC: {}", dlerror()));
  Nvrtc table;
  const char* missing = nullptr;
  KLEENE_NVRTC_SYMBOLS(KLEENE_BIND_SYMBOL)
  int major = 0;
  int minor = 0;
  if (missing == nullptr) table.nvrtcVersion(&major, &minor);
  if (major < 12) throw DeviceError(fmt::format("{} is not NVRTC 12 or later", path));
  // NVRTC opens its companion by name, which fails off the loader's path unless it is loaded.
  const std::string folder = path.substr(0, path.rfind('/'));
  dlopen(fmt::format("{}/libnvrtc-builtins.so.{}.{}", folder, major, minor).c_str(), RTLD_LAZY);
  return table;
}

}  // namespace

std::string run_nvrtc(const NvrtcFile& file, const KernelSource& source,
                      std::span<const std::string> options, Emit emit) {
  const ProfilerRange range("kleene: compile");
  const Nvrtc api = open(file.path);
  const auto check = [&](Status status, std::string_view log = {}) {
    if (status == Status::success) return;
    throw DeviceError(fmt::format("{} failed on {}: {} {}", file.path, source.name,
                                  api.nvrtcGetErrorString(status), log));
  };

  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  Program program = nullptr;
  check(api.nvrtcCreateProgram(&program, source.text.c_str(), source.name.c_str(),
                               static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<Program, Status (*)(Program*)> owner(&program, api.nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };
  const auto fetch_text = [&](auto get_size, auto get) {
    std::string text = fetch(get_size, get);
    text.resize(std::char_traits<char>::length(text.c_str()));
    return text;
  };

  std::vector<const char*> arguments;
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const Status status =
      api.nvrtcCompileProgram(program, static_cast<int>(arguments.size()), arguments.data());
  const std::string log = fetch_text(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  // With no options of the caller's, the bad one is the architecture: the compiler is too old.
  if (status == Status::compilation ||
      (status == Status::invalid_option && !source.options.empty())) {
    throw InputError(fmt::format("{} does not compile:\n{}", source.name, log));
  }
  check(status, log);
  return emit == Emit::cubin ? fetch(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                             : fetch_text(api.nvrtcGetPTXSize, api.nvrtcGetPTX);
}

}  // namespace kleene::runtime
