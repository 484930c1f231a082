// An input's first byte picks a reader, and the rest is its file. The reader may refuse the file,
// but a graph that it accepts must be safe to walk. Start from the files in readers_seeds/.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "graph/builder.hpp"
#include "graph/weights.hpp"
#include "io/array_file.hpp"
#include "io/escape.hpp"
#include "io/numbers.hpp"
#include "kleene/components.hpp"
#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene {
namespace {

class Scratch {
 public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "kleene-fuzz-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) std::abort();
  }
  ~Scratch() { std::filesystem::remove_all(folder_); }

  const std::string& folder() const { return folder_; }
  std::string write(const std::string& name, std::string_view bytes) const {
    std::string path = folder_ + "/" + name;
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

 private:
  std::string folder_;
};

/// Takes from `bytes` what comes before the next '|'.
std::string_view take_part(std::string_view& bytes) {
  const std::string_view part = bytes.substr(0, bytes.find('|'));
  bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
  return part;
}

/// Millions of nodes are within the limit, and only slow the fuzzer down.
bool may_claim_many_nodes(std::string_view bytes) {
  std::size_t digits = 0;
  for (const char c : std::string(bytes) + " ") {
    if (!is_digit(c) && digits >= 5 && digits <= 10) return true;
    digits = is_digit(c) ? digits + (digits > 0 || c != '0' ? 1 : 0) : 0;
  }
  return false;
}

/// A saved graph may lie about its symmetry or its rows, so the answers may be wrong or refused.
void search(const Graph& graph) {
  static Engine engine({.device = "cpu", .threads = 1, .result_cache = false});
  if (graph.node_count() == 0 || graph.node_count() > 100) return;
  components(engine, graph, {.connectivity = Connectivity::strong});
  try {
    engine.run(graph, {.analysis = Analysis::distances,
                       .sources = {0},
                       .direction = static_cast<Direction>(graph.edge_count() % 3),
                       .paths = true});
  } catch (const std::exception&) {
    return;
  }
}

/// No format lets a control character through, but for the tabs and line ends of quoted CSV.
void write_field(std::string_view text) {
  using enum OutputFormat;
  for (const OutputFormat format : {tsv, csv, jsonl, dot}) {
    std::string field;
    append_field(format, text, field);
    if (format == csv && field.find_first_of("=+@") == 0) std::abort();
    if (format == csv && is_plain_field(text) && field != text) std::abort();
    for (const unsigned char byte : field) {
      if (byte < ' ' && (format != csv || (byte != '\t' && byte != '\n'))) std::abort();
    }
  }
}

void walk(const Graph& graph) {
  const GraphData& data = *graph.data();
  try {
    check_offsets(data.edges.offsets, data.edge_count(), "offsets");
    check_below(data.edges.neighbours, data.node_count, "targets", 1);
    for (NodeId node = 0; node < data.node_count; ++node) graph.node(graph.id(node));
    graph.info();
  } catch (const InputError&) {
    std::abort();
  }
  if (data.edges.offsets.size() != data.node_count + 1 ||
      !scan_weights(data.edges.weights, 1).sound)
    std::abort();
  search(graph);
}

/// Random bytes never pass a checksum, so this writes them as arrays with the right ones: each is
/// a type, a count, and a byte for each item.
std::string write_arrays(std::string_view bytes) {
  std::string saved;
  ArrayWriter file([&](std::string_view part) { saved += part; });
  while (bytes.size() >= 2) {
    const std::string_view items = bytes.substr(2, bytes[1] % 16U);
    const auto put = [&]<class T>(T /*type*/) {
      std::vector<T> values;
      for (const char item : items) values.push_back(static_cast<T>(item - '0'));
      file.write<T>(values);
    };
    if (bytes[0] == 't') put(char{});
    if (bytes[0] == 'b') put(u8{});
    if (bytes[0] == 'w') put(u32{});
    if (bytes[0] == 'q') put(u64{});
    if (bytes[0] == 'i') put(i64{});
    if (bytes[0] == 'r') put(double{});
    if (bytes[0] == '-') file.write_absent();
    bytes.remove_prefix(2 + items.size());
  }
  return saved;
}

void read(char reader, std::string_view bytes) {
  static const Scratch scratch;
  static const Graph known =
      read_graph(scratch.write("known.csv", "src,dst,label\na,b,x\n1,a,y\n"));
  const auto graph = [&](const std::string& name, const ReadOptions& options = {}) {
    if (!may_claim_many_nodes(bytes)) walk(read_graph(scratch.write(name, bytes), options));
  };
  switch (reader) {
    case 'e':
      return walk(read_graph(scratch.write("g.txt", bytes), {.format = InputFormat::edges}));
    case 'c':
      return graph("g.csv");
    case 'h':
      return graph("g.csv", {.header = true});
    case 'o':
      return graph("g.txt", {.columns = {"_", "dst", "weight", "src", "note"}});
    case 'm':
      return graph("g.mtx");
    case 'd':
      return graph("g.gr");
    case 'p':
      return graph("g.graph");
    case 'k':
      return graph("g.kg");
    case 's':
      return walk(read_graph(scratch.write("g.kg", write_arrays(bytes)), {.threads = 1}));
    case 'l':
      scratch.write("g.v", take_part(bytes));
      scratch.write("g.properties", take_part(bytes));
      return graph("g.e");
    case 'r':
      scratch.write("offsets.u32", take_part(bytes));
      scratch.write("targets.u32", take_part(bytes));
      scratch.write("weights.f64", bytes);
      return walk(read_graph(scratch.folder()));
    case 'n':
      read_nodes(scratch.write("list", bytes), known);
      return;
    case 'q':
      read_queries(scratch.write("list", bytes), known);
      return;
    case 'f':
      read_facts(scratch.write("list", bytes), known);
      return;
    case 'a':
      read_node_columns(scratch.write("list", bytes), known);
      return;
    case 'v':
      parse_memory_size(bytes);
      parse_param(bytes);
      return;
    case 'w':
      return write_field(bytes);
    default:
      return;
  }
}

}  // namespace
}  // namespace kleene

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    if (!bytes.empty()) kleene::read(bytes[0], bytes.substr(1));
  } catch (const kleene::InputError&) {
    // Refusing is a right answer.
  }
  return 0;
}
