#include "engine/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/atomic_file.hpp"
#include "plan/figures.hpp"
#include "runtime/kernel_cache.hpp"

namespace kleene {
namespace {

std::string path_for(const DeviceInfo& device) {
  const std::filesystem::path folder = runtime::cache_folder();
  if (folder.empty()) return {};
  std::string name = fmt::format("{}-{}-{}", device.name, device.architecture, device.processors);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return folder / "evidence" / (name + ".txt");
}

}  // namespace

Evidence::Evidence(const DeviceInfo& device) : path_(path_for(device)) {
  std::ranges::copy(figures_of(device.kind).speedups, speedups_.begin());
  // Like the rest of the cache it is disposable: what cannot be read keeps its default.
  std::ifstream file(path_);
  std::string name;
  for (std::uint64_t speedup = 0; file >> name >> speedup;) {
    const auto* pass = std::ranges::find(pass_names, name);
    if (pass != pass_names.end()) speedups_[pass - pass_names.begin()] = speedup;
  }
}

void Evidence::store() const {
  if (path_.empty()) return;
  // If this fails, so does the file, with a message.
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
  AtomicFile file(path_);
  for (std::size_t pass = 0; pass < pass_names.size(); ++pass) {
    file.write(fmt::format("{} {}\n", pass_names[pass], speedups_[pass].load()));
  }
  file.commit();
}

}  // namespace kleene
