#include <fmt/core.h>

#include <filesystem>

#include "io/formats.hpp"
#include "io/mapped_file.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

class Folder {
 public:
  explicit Folder(const std::string& path) : path_(path) {}

  /// Sets `array` to the file's numbers, if there is such a file.
  template <class T, class Target>
  bool load(std::string_view name, Target& array) {
    std::error_code ignored;
    if (!std::filesystem::exists(path_ / name, ignored)) return false;
    const Array<const T> items = map_array<T>(path_ / name);
    mappings_.push_back(items.owner());
    array = std::span<const T>(items);
    return true;
  }

 private:
  std::filesystem::path path_;
  std::vector<std::shared_ptr<const void>> mappings_;
};

}  // namespace

// The arrays are copied out of their mappings: traversals run faster on huge pages, and these files
// may be written again in place while the graph lives.
Graph read_raw_arrays(const std::string& folder, unsigned threads) {
  Folder files(folder);
  CsrArrays arrays;
  if (!(files.load<u32>("offsets.u32", arrays.offsets) ||
        files.load<u64>("offsets.u64", arrays.offsets)) ||
      !files.load<u32>("targets.u32", arrays.targets)) {
    throw InputError(
        fmt::format("{}: a folder must hold offsets.u32 (or offsets.u64) and targets.u32", folder));
  }
  if (!files.load<u32>("weights.u32", arrays.weights) &&
      !files.load<i64>("weights.i64", arrays.weights)) {
    files.load<double>("weights.f64", arrays.weights);
  }
  try {
    return finish_graph(adopt_csr(arrays, threads), threads);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", folder, error.what()));
  }
}

}  // namespace kleene
