// kleene._core: conversion only. kleene/_core.pyi describes what it offers.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <array>

#include "convert.hpp"
#include "kleene/engine.hpp"
#include "kleene/error.hpp"
#include "kleene/gpu_memory.hpp"
#include "kleene/pipeline.hpp"
#include "kleene/write.hpp"

namespace kleene::python {
namespace {

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  const auto raise = [](const char* type, const char* message) {
    PyErr_SetObject(error_type(type).ptr(), str_of(printable(message)).ptr());
  };
  try {
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    raise("InputError", error.what());
  } catch (const DeviceError& error) {
    raise("DeviceError", error.what());
  } catch (const MemoryError& error) {
    raise("MemoryError", error.what());
  } catch (const ConvergenceError& error) {
    raise("ConvergenceError", error.what());
  } catch (const Interrupted& error) {
    raise("Interrupted", error.what());
  } catch (const Error& error) {
    raise("Error", error.what());
  } catch (const std::bad_alloc&) {
    raise("MemoryError", "out of host memory");
  }
}

nb::list list_devices() {
  nb::list listed;
  for (const DeviceInfo& device : without_gil(devices)) {
    const bool cpu = device.kind == DeviceKind::cpu;
    listed.append(nb::make_tuple(cpu ? "cpu" : "cuda:" + std::to_string(device.ordinal),
                                 device.name, device.architecture, device.processors,
                                 device.memory_bytes));
  }
  return listed;
}

/// Copies all that lies between the first item and the last, and keeps the strides.
nb::object download(const nb::ndarray<nb::ro>& array) {
  std::vector<std::size_t> shape(array.ndim());
  std::vector<std::int64_t> strides(array.ndim());
  const auto item = static_cast<std::int64_t>(array.itemsize());
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = array.shape(axis);
    // CuPy divides a negative stride as unsigned. Counted in bytes again, it wraps back.
    const auto bytes = static_cast<std::uint64_t>(array.stride(axis)) * array.itemsize();
    strides[axis] = static_cast<std::int64_t>(bytes) / item;
    if (array.size() == 0) continue;
    const std::int64_t reach = (array.shape_ptr()[axis] - 1) * strides[axis];
    (reach < 0 ? lowest : highest) += reach;
  }
  const auto size = static_cast<std::size_t>((highest - lowest + 1) * item);
  const std::shared_ptr<std::byte[]> host(new std::byte[size]);
  without_gil([&] {
    copy_from_gpu(array.device_id(), static_cast<const std::byte*>(array.data()) + lowest * item,
                  {host.get(), array.size() == 0 ? 0 : size});
  });
  return numpy_of(host.get() - lowest * item, shape, array.dtype(), keep(host), strides.data());
}

}  // namespace
}  // namespace kleene::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace kleene;
  using namespace kleene::python;
  // A forked child leaves its parent's engines alone, on purpose.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);

  module.def("devices", list_devices);
  module.def("add_nvrtc_folder", add_nvrtc_folder);
  module.def("parse_memory_size", [](const std::string& text) { return parse_memory_size(text); });
  module.def("gpu_stream", gpu_stream, nb::call_guard<GilReleased>());
  module.def("download", download);
  bind_graph(module);
  bind_questions(module);
  bind_building(module);
  bind_programs(module);
  bind_solving(module);
  bind_chunks(module);
}
