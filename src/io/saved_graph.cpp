// The arrays of a `.kg` file. The checksums catch accidents; since anyone can compute them, every
// number that is later used as an index is checked as well.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "core/atomic_file.hpp"
#include "graph/weights.hpp"
#include "io/array_file.hpp"
#include "io/formats.hpp"
#include "io/mapped_file.hpp"
#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene {
namespace {

class GraphWriter {
 public:
  explicit GraphWriter(const std::function<void(std::string_view)>& put) : file_(put) {}

  void write(const GraphData& graph) {
    const std::array<u64, 2> facts{graph.symmetric ? 1U : 0U, graph.attributes.size()};
    file_.write<u64>(facts);
    put(graph.ids);
    put(graph.labels);
    put(graph.edges.offsets);
    put(graph.edges.neighbours);
    put(graph.edges.codes);
    put(graph.rows);
    put(graph.edges.weights);
    file_.write<char>(graph.weight_name);
    file_.write<char>(graph.weight_fault);
    for (const Attribute& attribute : graph.attributes) {
      file_.write<char>(attribute.name);
      put(attribute.values);
    }
  }

 private:
  template <class T>
  void put(const Array<const T>& items) {
    file_.write<T>(items);
  }
  template <class... Kinds>
  void put(const std::variant<Kinds...>& value) {
    std::visit([this](const auto& held) { this->put(held); }, value);
  }
  void put(std::monostate /*absent*/) { file_.write_absent(); }
  void put(const TextValues& values) {
    put(values.codes);
    put(values.names);
  }
  void put(const Names& names) {
    if (const auto* texts = std::get_if<Names::Texts>(&names.storage())) {
      put(texts->bytes);
      put(texts->offsets);
    } else if (const auto* integers = std::get_if<Names::Integers>(&names.storage())) {
      put(*integers);
    } else {
      const auto first = static_cast<u32>(std::get<Names::Numbered>(names.storage()).first);
      file_.write<u32>(std::array{first, names.size()});
    }
  }

  ArrayWriter file_;
};

class GraphReader {
 public:
  GraphReader(Array<const char> file, unsigned threads)
      : file_(std::move(file), threads), threads_(threads) {}

  Graph read() {
    auto graph = std::make_shared<GraphData>();
    const Array<const u64> facts = read_exactly<u64>(2);
    graph->symmetric = facts[0] != 0;
    graph->ids = read_names();
    graph->node_count = graph->ids.size();
    check_node_count(graph->node_count);
    graph->labels = read_names();
    read_edges(*graph);
    graph->weight_name = read_string();
    graph->weight_fault = read_string();
    for (u64 i = 0; i < facts[1]; ++i) {
      graph->attributes.push_back({read_string(), read_values(graph->edge_count())});
    }
    file_.expect_end();
    return Graph(std::move(graph));
  }

 private:
  /// The checks that graphs from arrays share, with their errors put down to damage.
  template <class Check>
  static void verify(const Check& check) {
    try {
      check();
    } catch (const InputError& error) {
      fail_damaged(error.what());
    }
  }

  template <class T>
  Array<const T> read_exactly(std::size_t count) {
    Array<const T> items = file_.read<T>();
    if (items.size() != count) fail_damaged("an array has the wrong length");
    return items;
  }

  /// An array of any of these types, or an absent one.
  template <class Variant, class T, class... Others>
  Variant read_any(std::size_t count) {
    if (file_.next_type() == item_type<T>()) return read_exactly<T>(count);
    if constexpr (sizeof...(Others) > 0) return read_any<Variant, Others...>(count);
    file_.read_absent();
    return {};
  }

  std::string read_string() {
    const Array<const char> text = file_.read<char>();
    return {text.begin(), text.end()};
  }

  Names read_names() {
    const auto names = [](std::size_t count, Names::Storage storage) {
      if (count > max_node_count) fail_damaged("it has too many names");
      return Names(static_cast<u32>(count), std::move(storage));
    };
    if (file_.next_type() == ItemType::signed64) {
      const Array<const i64> integers = file_.read<i64>();
      return names(integers.size(), integers);
    }
    if (file_.next_type() == ItemType::text) {
      const Array<const char> bytes = file_.read<char>();
      const Array<const u64> offsets = file_.read<u64>();
      verify([&] { check_offsets(offsets, bytes.size(), "the offsets of names"); });
      return names(offsets.size() - 1, Names::Texts{offsets, bytes});
    }
    const Array<const u32> numbered = read_exactly<u32>(2);
    return names(numbered[1], Names::Numbered{numbered[0]});
  }

  void read_edges(GraphData& graph) {
    Adjacency& edges = graph.edges;
    edges.offsets = read_exactly<u64>(graph.node_count + std::size_t{1});
    edges.neighbours = file_.read<NodeId>();
    const std::size_t arcs = edges.neighbours.size();
    edges.codes = read_exactly<u32>(graph.labels.empty() ? 0 : arcs);
    graph.rows = read_any<InputRows, u32, u64>(arcs);
    edges.weights = read_any<Weights, u8, u32, i64, double>(arcs);
    verify([&] {
      check_offsets(edges.offsets, arcs, "offsets");
      check_below(edges.neighbours, graph.node_count, "targets", threads_);
      check_below(edges.codes, u64{2} * graph.labels.size(), "label codes", threads_);
    });
    u32 code_bits = 0;
    for (const u32 code : edges.codes) code_bits |= code;
    if (code_bits % 2 != 0) fail_damaged("a label code is odd");
    // Only real lists of labels are saved, whose size the file's own size bounds.
    if (!graph.labels.empty() && std::holds_alternative<Names::Numbered>(graph.labels.storage())) {
      fail_damaged("its labels have no names");
    }
    const WeightScan scan = scan_weights(edges.weights, threads_);
    if (!scan.sound) fail_damaged("a weight is out of range");
    graph.weight_range = scan.range;
  }

  AttributeValues read_values(std::size_t count) {
    if (file_.next_type() == ItemType::signed64) return read_exactly<i64>(count);
    if (file_.next_type() == ItemType::real64) return read_exactly<double>(count);
    TextValues values{read_exactly<u32>(count), read_names()};
    verify([&] { check_below(values.codes, values.names.size(), "text codes", threads_); });
    return values;
  }

  ArrayReader file_;
  unsigned threads_;
};

}  // namespace

void save_graph(const Graph& graph, const std::string& path) {
  AtomicFile file(path);
  encode_graph(graph, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

void encode_graph(const Graph& graph, const std::function<void(std::string_view)>& put) {
  GraphWriter(put).write(*graph.data());
}

Graph decode_graph(std::span<const std::string_view> pieces) {
  std::size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  const auto file = Array<char>::uninitialised(size);
  char* next = file.data();
  for (const std::string_view piece : pieces) next = std::ranges::copy(piece, next).out;
  return GraphReader(file, 0).read();
}

Graph read_saved_graph(const std::string& path, unsigned threads) {
  Array<const char> file = map_file(path);
  try {
    return GraphReader(std::move(file), threads).read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

bool is_saved_graph(const std::string& path) {
  // Reading from a pipe would take the bytes away from the reader that needs them.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(saved_graph_magic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == saved_graph_magic;
}

}  // namespace kleene
