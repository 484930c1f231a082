#include "support/files.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "graph/graph_data.hpp"
#include "kleene/error.hpp"

namespace kleene::test {
namespace {

std::string by_row(const GraphData& data,
                   const std::function<std::string(NodeId, EdgeIndex)>& spell) {
  std::multimap<EdgeIndex, std::string> items;
  for (NodeId node = 0; node < data.node_count; ++node) {
    for (EdgeIndex arc = data.edges.offsets[node]; arc < data.edges.offsets[node + 1]; ++arc) {
      items.emplace(data.input_row(arc), spell(node, arc));
    }
  }
  std::string text;
  for (const auto& item : items) text += item.second + " ";
  return text.substr(0, text.size() - 1);
}

std::string weight_at(std::monostate /*absent*/, EdgeIndex /*arc*/) { return ""; }
template <class T>
std::string weight_at(const Array<const T>& weights, EdgeIndex arc) {
  return fmt::format(":{}", weights[arc]);
}

std::string cell_at(const Array<const i64>& cells, EdgeIndex arc) {
  return cells[arc] == missing_integer ? "-" : std::to_string(cells[arc]);
}
std::string cell_at(const Array<const double>& cells, EdgeIndex arc) {
  return std::isnan(cells[arc]) ? "-" : fmt::format("{:#}", cells[arc]);
}
std::string cell_at(const TextValues& cells, EdgeIndex arc) {
  return "'" + cells.names[cells.codes[arc]] + "'";
}

}  // namespace

void FileTest::SetUp() {
  folder_ = testing::TempDir() + "/kleene-XXXXXX";
  ASSERT_NE(mkdtemp(folder_.data()), nullptr);
}

void FileTest::TearDown() { std::filesystem::remove_all(folder_); }

std::string FileTest::write(const std::string& name, const std::string& bytes) const {
  std::filesystem::remove(path(name));
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string FileTest::edges(const std::string& name, const std::string& bytes,
                            const ReadOptions& options) const {
  try {
    return edges_of(read_graph(write(name, bytes), options));
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string FileTest::refusal(const std::string& name, const std::string& bytes,
                              const ReadOptions& options) const {
  return error_of([&] { read_graph(write(name, bytes), options); });
}

std::string error_of(const std::function<void()>& step) {
  try {
    step();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string edges_of(const Graph& graph) {
  const Adjacency& edges = graph.data()->edges;
  return by_row(*graph.data(), [&](NodeId node, EdgeIndex arc) {
    const std::string label =
        edges.codes.empty() ? "" : "-" + graph.label_name(edges.codes[arc] / 2);
    return graph.id(node) + label + ">" + graph.id(edges.neighbours[arc]) +
           std::visit([&](const auto& weights) { return weight_at(weights, arc); }, edges.weights);
  });
}

std::string ids_of(const Graph& graph) {
  std::string text;
  for (NodeId node = 0; node < graph.node_count(); ++node)
    text += (node == 0 ? "" : " ") + graph.id(node);
  return text;
}

std::string attribute_of(const Graph& graph, const std::string& name) {
  const Attribute* const attribute = graph.data()->find_attribute(name);
  if (attribute == nullptr) return "absent";
  return by_row(*graph.data(), [&](NodeId, EdgeIndex arc) {
    return std::visit([&](const auto& cells) { return cell_at(cells, arc); }, attribute->values);
  });
}

std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string gzipped(const std::string& text) {
  constexpr int gzip_window = 15 + 16;
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY);
  std::string input = text;
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace kleene::test
