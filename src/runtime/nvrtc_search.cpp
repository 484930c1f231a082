#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>

#include <mutex>
#include <optional>
#include <sstream>
#include <vector>

#include "core/host.hpp"
#include "kleene/error.hpp"
#include "runtime/driver.hpp"
#include "runtime/nvrtc.hpp"

namespace kleene {
namespace {

std::mutex added_mutex;
std::vector<std::string> added_folders;

}  // namespace

void add_nvrtc_folder(std::string path) {
  const std::scoped_lock lock(added_mutex);
  added_folders.push_back(std::move(path));
}

namespace runtime {
namespace {

std::optional<NvrtcFile> file_at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return NvrtcFile{path, fmt::format("{} {} {}", path, status.st_size, status.st_mtime)};
}

std::vector<std::string> likely_folders() {
  const std::scoped_lock lock(added_mutex);
  std::vector<std::string> folders = added_folders;
  std::istringstream loader_path(environment_variable("LD_LIBRARY_PATH"));
  for (std::string folder; std::getline(loader_path, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder);
  }
  for (const std::string& root :
       {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"),
        environment_variable("CONDA_PREFIX"), std::string("/usr/local/cuda"),
        std::string("/opt/cuda")}) {
    if (!root.empty()) folders.insert(folders.end(), {root + "/lib64", root + "/lib"});
  }
  return folders;
}

std::optional<NvrtcFile> search(const std::string& name) {
  for (const std::string& folder : likely_folders()) {
    if (auto file = file_at(fmt::format("{}/{}", folder, name))) return file;
  }
  // The loader knows more places, but tells only by loading.
  void* library = dlopen(name.c_str(), RTLD_LAZY);
  link_map* map = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return std::nullopt;
  return file_at(map->l_name);
}

/// Release 13 dropped the cards before sm_75, and its code needs a driver of its own age.
bool suits_release_13(std::string_view architecture) {
  int driver_version = 13000;
  if (const cu::Driver* api = installed_driver()) api->cuDriverGetVersion(&driver_version);
  const bool old_card = architecture.size() == 5 && architecture < "sm_75";
  return driver_version >= 13000 && !old_card;
}

}  // namespace

NvrtcFile find_nvrtc(std::string_view architecture) {
  if (const std::string name = environment_variable("KLEENE_NVRTC"); !name.empty()) {
    if (auto file = name.find('/') != std::string::npos ? file_at(name) : search(name))
      return *file;
    throw DeviceError(
        fmt::format("the NVRTC library '{}' is not a file: check KLEENE_NVRTC", name));
  }
  const bool newest = suits_release_13(architecture);
  if (auto file = newest ? search("libnvrtc.so.13") : std::nullopt) return *file;
  if (auto file = search("libnvrtc.so.12")) return *file;
  throw DeviceError(fmt::format(
      "NVRTC, which compiles the GPU kernels, was not found: install the CUDA toolkit {}, or set "
      "KLEENE_NVRTC to the path of its libnvrtc.so",
      newest ? "12 or 13" : "12 (13 is too new for this driver or card)"));
}

}  // namespace runtime
}  // namespace kleene
