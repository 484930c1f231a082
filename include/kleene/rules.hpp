// A user's own fixed-point analysis, in the language of docs/rules.md. Put it in `Request::rules`:
//
//     const Rules widest("state width: f64 = max\n"
//                        "seed width = inf\n"
//                        "rule dst.width <- min(src.width, edge.weight)");
//     const Answer answer = engine.run(graph, {.sources = {0, 7}, .rules = widest});
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kleene/graph.hpp"
#include "kleene/types.hpp"

namespace kleene {

struct Request;
struct RulesData;

/// Only columns and quoted words are `text`; no state is.
enum class ValueType { boolean, integer, real, bits, text };
/// `any` and `all` are written `or` and `and`.
enum class Join { min, max, any, all, flat };

struct StateInfo {
  std::string name{};
  ValueType type = ValueType::integer;
  Join join = Join::min;
};

/// Values for `param`s, by name. A `bool` is 0 or 1, and `bits` are those of the integer.
using Params = std::map<std::string, Number>;

/// Immutable. Copies share their data. A graph keeps what it has lately compiled for equal rules.
class Rules {
 public:
  /// Throws an `InputError` for bad syntax, with `name`, the line and a caret. Types and
  /// monotonicity depend on the graph's columns, so each run checks them before it starts.
  explicit Rules(std::string text, std::string name = "rules");
  static Rules read(const std::string& path);

  /// The same rules, with columns that hold a value for each node, as `read_node_columns` gives.
  Rules with_nodes(std::vector<Column> columns) const;

  std::span<const StateInfo> states() const;
  /// There is one state, joined by `min` or `max`. Only then do limits apply, and summaries have a
  /// sum and a maximum.
  bool is_scalar() const;

  /// Opaque outside the library.
  const std::shared_ptr<const RulesData>& data() const { return data_; }

 private:
  std::shared_ptr<const RulesData> data_;
};

/// A value as rules spell it: `-3`, `2.5e3`, `inf`, `true`, `0xff`. Throws an `InputError`.
Number parse_param(std::string_view text);

enum class KernelForm { cuda, ptx };

/// The kernel that a GPU would run for a request with rules. It needs no GPU, but PTX needs NVRTC.
std::string emit_kernel(const Graph& graph, const Request& request, KernelForm form);

}  // namespace kleene
