// Each call returns its result and the report of the run.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "columns.hpp"
#include "interrupt.hpp"
#include "kleene/components.hpp"
#include "kleene/dense.hpp"
#include "kleene/write.hpp"

namespace kleene::python {
namespace {

using namespace nb::literals;

nb::tuple collect(Engine& engine, const Job& job, Control& control) {
  std::optional<Columns> columns;
  Report report;
  interruptibly(control, [&] { report = job.run(engine, columns.emplace(job), control); });
  return nb::make_tuple(columns.value().release(), std::move(report));
}

/// A NumPy array, or on a GPU an object that exports DLPack.
nb::object matrix_of(const DenseMatrix& matrix, std::optional<int> gpu) {
  const std::array shape{matrix.lines, matrix.columns};
  const nb::dlpack::dtype type = dtype_of(matrix.values);
  if (!gpu) return numpy_of(matrix.cells.get(), shape, type, keep(matrix.cells));
  return nb::ndarray<nb::array_api>(matrix.cells.get(), shape.size(), shape.data(),
                                    keep(matrix.cells), nullptr, type, nb::device::cuda::value,
                                    *gpu)
      .cast();
}

nb::tuple fill_matrix(Engine& engine, const Job& job, Control& control, bool as_reals,
                      std::optional<int> gpu) {
  DenseMatrix matrix;
  Report report;
  interruptibly(control, [&] {
    const auto sink = make_dense_sink(job.graph(), job.request(), {as_reals, gpu});
    report = job.run(engine, *sink, control);
    matrix = sink->finish();
  });
  return nb::make_tuple(matrix_of(matrix, gpu), std::move(report));
}

nb::object empty_matrix(const Job& job, bool as_reals) {
  const auto make = [&] {
    return make_dense_sink(job.graph(), job.request(), {as_reals})->finish();
  };
  return matrix_of(without_gil(make), std::nullopt);
}

void fill_predecessors(const Job& job, const nb::ndarray<const double, nb::c_contig>& values,
                       const nb::ndarray<std::int32_t, nb::c_contig>& cells, std::int32_t none) {
  Control control;
  interruptibly(control, [&] {
    find_predecessors(job.graph(), job.request(), {values.data(), values.size()},
                      {cells.data(), cells.size()}, none, &control);
  });
}

WriteOptions destination(nb::handle path, nb::handle format) {
  return {text_of(path, "a path"),
          choose<OutputFormat>(format, {"tsv", "csv", "jsonl", "npy", "dot"}, "output_format")};
}

Report write(Engine& engine, const Job& job, Control& control, nb::handle path, nb::handle format) {
  const WriteOptions options = destination(path, format);
  Report report;
  interruptibly(control, [&] {
    const auto writer = make_writer(job.graph(), job.request(), options);
    report = job.run(engine, *writer, control);
    if (control.cancelled) throw Interrupted("cancelled");
    writer->finish();
  });
  return report;
}

nb::tuple find_components(Engine& engine, const Graph& graph, Control& control, bool strong,
                          bool count_only) {
  const ComponentsRequest request{strong ? Connectivity::strong : Connectivity::weak, count_only};
  Components found;
  interruptibly(control, [&] { found = components(engine, graph, request, &control); });
  return nb::make_tuple(found.count, array_of(std::move(found.first_nodes)),
                        std::move(found.report));
}

/// Numbers components from 0, in the order of their first nodes.
nb::object number_components(nb::handle first_nodes) {
  const auto firsts = span_of<NodeId>(first_nodes);
  std::vector<std::int32_t> numbers(firsts.size());
  std::int32_t count = 0;
  for (NodeId node = 0; node < firsts.size(); ++node) {
    numbers[node] = firsts[node] == node ? count++ : numbers.at(firsts[node]);
  }
  return array_of(std::move(numbers));
}

nb::list tune(Engine& engine, Control& control) {
  std::vector<PassMeasurement> passes;
  interruptibly(control, [&] { passes = engine.tune(&control); });
  nb::list listed;
  for (const auto& [pass, workload, off_ms, on_ms] : passes) {
    listed.append(nb::make_tuple(pass, workload, off_ms, on_ms));
  }
  return listed;
}

}  // namespace

void bind_solving(nb::module_& module) {
  nb::class_<Control>(module, "Control")
      .def(nb::init<>())
      .def("cancel", [](Control& control) { control.cancelled = true; })
      .def_prop_ro("queries_done",
                   [](const Control& control) { return control.queries_done.load(); });
  nb::class_<Report>(module, "Report")
      .def("json", &Report::json)
      .def("explain", [](const Report& report) { return str_of(printable(report.explain())); });
  nb::class_<Job>(module, "Job")
      .def(nb::init<Graph, nb::handle, nb::handle>(), "graph"_a, "batch"_a, "program"_a.none())
      .def("empty_matrix", empty_matrix)
      .def("fill_predecessors", fill_predecessors);
  nb::class_<Engine>(module, "Engine")
      .def("__init__",
           [](Engine* engine, std::string device, unsigned threads, std::uint64_t memory,
              bool cache) {
             without_gil([&] { new (engine) Engine({std::move(device), threads, memory, cache}); });
           })
      .def("collect", collect)
      .def("fill_matrix", fill_matrix, "job"_a, "control"_a, "as_reals"_a, "gpu"_a.none())
      .def("write", write)
      .def("components", find_components)
      .def("tune", tune);
  module.def("number_components", number_components);
  module.def("forget_running", [] { return Running::count.exchange(0) != 0; });
  module.def("abandon", [](nb::handle object) { object.inc_ref(); });
}

}  // namespace kleene::python
