// Writing answers. The path "-" is standard output; any other file is replaced only once its new
// content is whole. A failed write throws an `InputError` that names the path and the cause.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "kleene/components.hpp"
#include "kleene/dataflow.hpp"
#include "kleene/graph.hpp"
#include "kleene/query.hpp"
#include "kleene/result.hpp"

namespace kleene {

enum class OutputFormat {
  tsv,
  csv,
  jsonl,
  npy,  ///< rows as a dense matrix, with a line for each query
  dot,  ///< the witnesses as a Graphviz picture
};

struct WriteOptions {
  std::string path = "-";
  OutputFormat format = OutputFormat::tsv;
  /// 0 uses every core.
  unsigned threads = 0;
};

/// Writes an answer as it is produced, in bounded memory.
class Writer : public Sink {
 public:
  /// Call it once the run has succeeded. Without it, an earlier file stays as it was.
  virtual void finish() = 0;
};

/// A writer for the answer to `request`. Throws an `InputError` if the format cannot hold it.
std::unique_ptr<Writer> make_writer(const Graph& graph, const Request& request,
                                    const WriteOptions& options = {});
std::unique_ptr<Writer> make_writer(const Graph& graph, const DataflowRequest& request,
                                    const WriteOptions& options = {});

/// Rows of `node component`, or the bare count if that is all that was asked for.
void write_components(const Graph& graph, const ComponentsRequest& request,
                      const Components& components, const WriteOptions& options = {});

/// Whether a path takes edge number `step` from its target to its source.
bool walks_backwards(const Graph& graph, const Witness& path, std::size_t step);

void write_text(const std::string& path, std::string_view text);

/// `text` with each control character but tab and line feed spelled out, so that a terminal shows
/// it and does not obey it.
std::string printable(std::string_view text);

}  // namespace kleene
