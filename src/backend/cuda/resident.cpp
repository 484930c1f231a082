#include "backend/cuda/resident.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace kleene::cuda {
namespace {

/// Rows are read in aligned fours, so the last load may pass the end of an array.
constexpr u64 padding_bytes = 32;
constexpr u64 nodes_per_task = 1 << 15;

u64 array_bytes(u64 bytes) { return runtime::rounded_size(bytes + padding_bytes); }

Array<const u32> narrowed(std::span<const EdgeIndex> offsets) {
  auto narrow = Array<u32>::uninitialised(offsets.size());
  parallel_for(offsets.size(), nodes_per_task, 0, [&](u64 begin, u64 end) {
    std::copy(offsets.data() + begin, offsets.data() + end, narrow.data() + begin);
  });
  return narrow;
}

/// The first items of each row; `unused` fills a short row, and `more` is added to a long one's
/// last.
template <class T>
Array<const T> heads_of(std::span<const EdgeIndex> offsets, std::span<const T> items, T unused,
                        T more) {
  const u64 node_count = offsets.size() - 1;
  auto heads = Array<T>::uninitialised(node_count * device::head_arcs);
  parallel_for(node_count, nodes_per_task, 0, [&](u64 begin, u64 end) {
    for (u64 node = begin; node < end; ++node) {
      const EdgeIndex degree = offsets[node + 1] - offsets[node];
      T* head = &heads[node * device::head_arcs];
      for (u32 k = 0; k < device::head_arcs; ++k) {
        head[k] = k < degree ? items[offsets[node] + k] : unused;
      }
      if (degree > device::head_arcs) head[device::head_arcs - 1] += more;
    }
  });
  return heads;
}

}  // namespace

class Uploader::Upload {
 public:
  Upload(Uploader& uploader, ResidentLayout& resident, Telemetry& telemetry)
      : uploader_(uploader), resident_(resident), telemetry_(telemetry) {}

  template <class T>
  const T* whole(const Array<const T>& array) {
    if (array.empty()) return nullptr;
    return share(Form::whole, array, {}, [&] { return array; });
  }

  device::ArcArrays side(const Adjacency& arcs) {
    if (arcs.offsets.empty()) return {};
    device::ArcArrays arrays{};
    if (needs_wide_offsets(arcs.neighbours.size())) {
      arrays.offsets = whole(arcs.offsets);
    } else {
      arrays.offsets =
          share(Form::narrowed, arcs.offsets, {}, [&] { return narrowed(arcs.offsets); });
    }
    arrays.neighbours = whole(arcs.neighbours);
    if (!arcs.codes.empty()) {
      arrays.codes = whole(arcs.codes);
      arrays.head_codes = share(Form::heads, arcs.codes, arcs.offsets,
                                [&] { return heads_of<u32>(arcs.offsets, arcs.codes, 0, 0); });
    }
    arrays.heads = share(Form::heads, arcs.neighbours, arcs.offsets, [&] {
      return heads_of<u32>(arcs.offsets, arcs.neighbours, no_node, device::more_arcs);
    });
    std::visit([&](const auto& weights) { add_weights(arrays, arcs, weights); }, arcs.weights);
    return arrays;
  }

 private:
  void add_weights(device::ArcArrays& /*arrays*/, const Adjacency& /*arcs*/, std::monostate) {}

  template <class T>
  void add_weights(device::ArcArrays& arrays, const Adjacency& arcs,
                   const Array<const T>& weights) {
    arrays.weights = whole(weights);
    arrays.head_weights = share(weights.empty() ? Form::whole : Form::heads, weights, arcs.offsets,
                                [&] { return heads_of<T>(arcs.offsets, weights, 0, 0); });
  }

  /// What `make` derives from `source`, and from `offsets` if given, on the device.
  template <class T, class Make>
  auto share(Form form, const Array<const T>& source, const Array<const EdgeIndex>& offsets,
             Make make) -> decltype(make().data()) {
    auto& known = uploader_.uploaded_[{form, source.data(), offsets.data()}];
    std::shared_ptr<const DeviceArray> array = known.lock();
    if (!array) {
      const auto host = make();
      auto buffer = uploader_.gpu_.device_memory().allocate(host.size_bytes() + padding_bytes);
      uploader_.gpu_.upload(buffer.data(), std::as_bytes(std::span(host.data(), host.size())),
                            telemetry_);
      uploader_.gpu_.fill(buffer.data() + host.size_bytes(), 0, padding_bytes);
      known = array = std::make_shared<DeviceArray>(
          DeviceArray{std::move(buffer), source.owner(), offsets.owner()});
    }
    resident_.arrays.push_back(array);
    return array->buffer.data<std::remove_pointer_t<decltype(make().data())>>();
  }

  Uploader& uploader_;
  ResidentLayout& resident_;
  Telemetry& telemetry_;
};

std::unique_ptr<ResidentLayout> Uploader::upload(std::shared_ptr<const Layout> layout,
                                                 Telemetry& telemetry) {
  std::erase_if(uploaded_, [](const auto& entry) { return entry.second.expired(); });
  auto resident = std::make_unique<ResidentLayout>();
  Upload upload(*this, *resident, telemetry);
  resident->push = upload.side(layout->push);
  resident->pull = upload.side(layout->pull);
  resident->to_user = upload.whole(layout->to_user);
  resident->from_user = upload.whole(layout->from_user);
  resident->layout = std::move(layout);
  return resident;
}

void Uploader::add_rule_table(ResidentLayout& resident, const Array<const i64>& table,
                              Telemetry& telemetry) {
  if (resident.rule_table == nullptr)
    resident.rule_table = Upload(*this, resident, telemetry).whole(table);
}

u64 Uploader::bytes_needed(const JobSize& size) {
  const u64 nodes = size.node_count;
  const u64 arcs = size.arc_count;
  const auto with_heads = [&](u64 item_bytes) {
    return array_bytes(arcs * item_bytes) + array_bytes(nodes * device::head_arcs * item_bytes);
  };
  u64 side =
      array_bytes((nodes + 1) * (needs_wide_offsets(arcs) ? 8 : 4)) + with_heads(sizeof(u32));
  if (size.weight_bytes != 0) side += with_heads(size.weight_bytes);
  if (size.layout.codes) side += with_heads(sizeof(u32));
  const u64 maps = size.layout.order == NodeOrder::user ? 0 : 2 * array_bytes(nodes * sizeof(u32));
  const u64 table = size.rules ? array_bytes(size.rules->table_bytes) : 0;
  return side * (size.layout.pull && !size.symmetric ? 2 : 1) + maps + table;
}

}  // namespace kleene::cuda
