#include "engine/answer_cache.hpp"

#include <bit>
#include <cstring>
#include <type_traits>

namespace kleene {
namespace {

using std::uint64_t;

/// Words that hold numbers, and arrays with their lengths. Past the size of the cache it gives up.
class Tape {
 public:
  bool whole() const { return whole_; }
  Bytes bytes() const { return std::as_bytes(std::span(words_)); }

  template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void put(T number) {
    if (has_room(1)) words_.push_back(static_cast<uint64_t>(number));
  }

  template <class T>
  void put(std::span<const T> items) {
    put(items.size());
    const std::size_t words = (items.size_bytes() + 7) / 8;
    if (words == 0 || !has_room(words)) return;
    words_.resize(words_.size() + words);
    std::memcpy(&words_[words_.size() - words], items.data(), items.size_bytes());
  }

  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  template <class T>
  void put(const std::vector<T>& items) {
    if constexpr (std::is_integral_v<T>) {
      put(std::span(items));
    } else {
      put(items.size());
      for (const T& item : items) put(item);
    }
  }

  void put(const std::string& text) { put(std::span(text)); }

  void put(const Number& number) {
    put(number.index());
    std::visit([&](auto value) { put(std::bit_cast<uint64_t>(value)); }, number);
  }

  // These name every member, so that a new one cannot be left out of the key unnoticed.
  void put(const Cut& cut) {
    const auto& [src, dst, label] = cut;
    put_all(src, dst, label);
  }

  void put(const Restrictions& restrictions) {
    const auto& [to, labels, avoid, cut, limit, pattern] = restrictions;
    put_all(to, labels, avoid, cut, limit, pattern);
  }

  void put(const Query& query) {
    const auto& [name, from, restrictions, params] = query;
    // Params without rules are an error, which a hit must not hide.
    put_all(from, restrictions, params.size());
  }

  void put(const Request& request) {
    const auto& [analysis, sources, queries, restrictions, direction, output, paths, forced, rules,
                 params, max_rounds] = request;
    const auto& [shape, topology, passes] = forced;
    put_all(analysis, sources, queries, restrictions, direction, output, paths, shape, topology,
            params.size());
    for (const auto& [pass, on] : passes) put_all(pass, on);
  }

  void put(const Witness& path) { put_all(path.nodes, path.edges, path.labels); }

  template <class... Items>
  void put_all(const Items&... items) {
    (put(items), ...);
  }

 private:
  bool has_room(std::size_t words) {
    if (words_.capacity() == 0 && whole_) words_.reserve(64);
    if (whole_ && (words_.size() + words) * 8 <= runtime::ResultCache::max_bytes) return true;
    whole_ = false;
    words_ = std::vector<uint64_t>();
    return false;
  }

  std::vector<uint64_t> words_;
  bool whole_ = true;
};

class Playback {
 public:
  explicit Playback(Bytes tape) : rest_(tape) {}

  bool done() const { return rest_.empty(); }
  uint64_t number() { return take<uint64_t>(1).front(); }

  template <class T>
  std::span<const T> array() {
    return take<T>(number());
  }

  template <class T>
  std::vector<T> vector() {
    const std::span<const T> items = array<T>();
    return {items.begin(), items.end()};
  }

 private:
  template <class T>
  std::span<const T> take(std::size_t count) {
    const std::span items(reinterpret_cast<const T*>(rest_.data()), count);
    rest_ = rest_.subspan((items.size_bytes() + 7) / 8 * 8);
    return items;
  }

  Bytes rest_;
};

class Recorder : public Sink {
 public:
  explicit Recorder(Sink& sink) : sink_(sink) {}
  const Tape& tape() const { return tape_; }

  void rows(const Rows& rows) override {
    tape_.put_all(rows.query, rows.nodes, rows.integers, rows.reals, rows.paths.size());
    for (const Witness& path : rows.paths) tape_.put(path);
    sink_.rows(rows);
  }

  void summaries(std::size_t first_query, std::span<const Summary> summaries) override {
    static_assert(std::is_trivially_copyable_v<Summary>);
    tape_.put_all(first_query, summaries);
    sink_.summaries(first_query, summaries);
  }

  void per_node(std::span<const uint64_t> queries) override {
    tape_.put(queries);
    sink_.per_node(queries);
  }

  void count(uint64_t rows) override {
    tape_.put(rows);
    sink_.count(rows);
  }

 private:
  Sink& sink_;
  Tape tape_;
};

void replay_rows(Playback& tape, Sink& sink) {
  Rows rows{tape.number(), tape.array<NodeId>(), tape.array<std::int64_t>(), tape.array<double>()};
  std::vector<Witness> paths(tape.number());
  for (Witness& path : paths) {
    path = {tape.vector<NodeId>(), tape.vector<EdgeIndex>(), tape.vector<LabelId>()};
  }
  rows.paths = paths;
  sink.rows(rows);
}

void replay(Playback tape, Output output, Sink& sink) {
  while (!tape.done()) {
    if (output == Output::rows) {
      replay_rows(tape, sink);
    } else if (output == Output::summary) {
      const std::size_t first_query = tape.number();
      sink.summaries(first_query, tape.array<Summary>());
    } else if (output == Output::per_node) {
      sink.per_node(tape.array<uint64_t>());
    } else {
      sink.count(tape.number());
    }
  }
}

}  // namespace

bool answer_through(runtime::ResultCache& cache, const Graph& graph, const Request& request,
                    Sink& sink, const std::function<void(Sink&)>& solve) {
  Tape question;
  question.put(request);
  if (!question.whole()) {
    solve(sink);
    return false;
  }
  const Bytes input = question.bytes();
  const Identity identity = graph.data();
  const runtime::CacheKey key{.inputs = {&input, 1}, .residents = {&identity, 1}};
  if (const auto hit = cache.find(key)) {
    replay(Playback(hit->parts().front()), request.output, sink);
    return true;
  }
  Recorder recorder(sink);
  solve(recorder);
  const Bytes output = recorder.tape().bytes();
  if (recorder.tape().whole()) cache.store(key, {&output, 1});
  return false;
}

}  // namespace kleene
