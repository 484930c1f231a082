// Runs a CUDA C++ kernel and a PTX kernel of one's own through pipelines.
#include <array>
#include <iostream>
#include <numeric>
#include <vector>

#include "kleene/error.hpp"
#include "kleene/pipeline.hpp"

namespace {

constexpr const char* histogram_source = R"(
extern "C" __global__ void histogram(unsigned count, const unsigned* values, unsigned* bins) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) atomicAdd(&bins[__popc(values[i])], 1);
})";

constexpr const char* squares_source = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry squares(.param .u64 output) {
  .reg .u32 %thread, %square;
  .reg .u64 %base, %address;
  ld.param.u64 %base, [output];
  mov.u32 %thread, %tid.x;
  mul.lo.u32 %square, %thread, %thread;
  mad.wide.u32 %address, %thread, 4, %base;
  st.u32 [%address], %square;
  ret;
})";

void print(const char* title, kleene::Bytes output) {
  std::cout << title << ':';
  for (const unsigned value : kleene::view_as<unsigned>(output)) std::cout << ' ' << value;
  std::cout << '\n';
}

void count_bits() {
  const kleene::Pipeline pipeline({.text = histogram_source}, {.pure = true});
  const unsigned count = 1024;
  std::vector<unsigned> values(count);
  std::iota(values.begin(), values.end(), 0U);

  const std::array stages{kleene::Stage{pipeline.kernel("histogram"), {count / 256}, {256}}};
  const std::array inputs{kleene::by_value(count),
                          kleene::KernelInput{std::as_bytes(std::span(values))}};
  const std::array outputs{kleene::KernelOutput{11 * sizeof(unsigned)}};

  kleene::Telemetry telemetry;
  std::vector<std::vector<std::byte>> results;
  for (int call = 0; call < 3; ++call) pipeline.run({stages, inputs, outputs}, results, &telemetry);
  print("numbers below 1024, by bits set", results[0]);
  std::cout << "3 calls: " << telemetry.launches << " launch, " << telemetry.result_cache_hits
            << " cache hits\n";
}

void square() {
  const kleene::Pipeline pipeline({.text = squares_source, .language = kleene::Language::ptx});
  const std::array stages{kleene::Stage{pipeline.kernel("squares"), {1}, {8}}};
  const std::array outputs{kleene::KernelOutput{8 * sizeof(unsigned), kleene::Passing::mapped}};

  kleene::Ticket ticket = pipeline.submit({.stages = stages, .outputs = outputs});
  print("squares", ticket.wait()[0]);
}

}  // namespace

int main() {
  try {
    count_bits();
    square();
  } catch (const kleene::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
