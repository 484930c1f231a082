#include <fmt/core.h>

#include <filesystem>

#include "core/lower_case.hpp"
#include "io/formats.hpp"
#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene {
namespace {

namespace fs = std::filesystem;

fs::path without_gz(fs::path path) {
  return lower_case(path.extension().native()) == ".gz" ? path.replace_extension() : path;
}

InputFormat detect_format(TextInput& input, std::string_view extension) {
  if (extension == ".graph" || extension == ".metis") return InputFormat::metis;
  if (extension == ".gr") return InputFormat::gr;
  if (extension == ".mtx") return InputFormat::mtx;
  const std::string_view start = input.peek().text;
  if (starts_as_matrix_market(start)) return InputFormat::mtx;
  return starts_as_dimacs(start) ? InputFormat::gr : InputFormat::edges;
}

void refuse_column_options(const std::string& path, const ReadOptions& options) {
  if (options.columns.empty() && !options.header) return;
  throw InputError(
      fmt::format("{}: --columns, --header and --no-header apply to edge lists only", path));
}

}  // namespace

Graph read_graph(const std::string& path, const ReadOptions& options) {
  const std::string extension = lower_case(without_gz(path).extension().native());
  const unsigned threads = options.threads;
  if (options.format == InputFormat::by_extension && path != "-") {
    std::error_code ignored;
    const bool is_folder = fs::is_directory(path, ignored);
    if (is_folder || lower_case(fs::path(path).extension().native()) == ".kg" ||
        is_saved_graph(path)) {
      refuse_column_options(path, options);
      return is_folder ? read_raw_arrays(path, threads) : read_saved_graph(path, threads);
    }
    if (extension == ".e" || extension == ".v" || extension == ".properties") {
      return read_graphalytics(without_gz(path).replace_extension(), options);
    }
  }

  TextInput input(path);
  const InputFormat format = options.format == InputFormat::by_extension
                                 ? detect_format(input, extension)
                                 : options.format;
  if (format != InputFormat::edges) refuse_column_options(input.name(), options);
  if (format == InputFormat::mtx) return read_matrix_market(input, threads);
  if (format == InputFormat::gr) return read_dimacs(input, threads);
  if (format == InputFormat::metis) return read_metis(input, threads);
  const EdgeLayout layout = read_edge_layout(input, options, extension == ".csv");
  NameTable ids;
  return build_graph(read_edge_rows(input, layout, threads, ids), threads);
}

}  // namespace kleene
