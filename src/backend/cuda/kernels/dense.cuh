// Turns the answer cells of a batch into lines of a dense matrix that stays on the device.
#pragma once

#include "backend/cuda/kernels/harvest.cuh"

namespace kleene::device {

/// `lines` has the line of each query, and `sources`, if it is used, the answer column of each of
/// the matrix's columns. Blocks share out the columns in x and the queries in y.
template <class Cell>
void write_dense(const DenseParameters& p, const u64* lines, const u32* sources) {
  const auto infinity = bits_as<double>(u64{0x7ff} << 52);
  const auto* answers = static_cast<const Cell*>(p.answers);
  for (u64 column = u64{blockIdx.x} * blockDim.x + threadIdx.x; column < p.matrix_columns;
       column += u64{gridDim.x} * blockDim.x) {
    const u32 source = p.with_sources ? sources[column] : static_cast<u32>(column);
    for (u32 query = blockIdx.y; query < p.query_count; query += gridDim.y) {
      const Cell cell =
          source == no_node ? no_answer<Cell> : answers[u64{query} * p.answer_columns + source];
      const bool reached = cell != no_answer<Cell>;
      const u64 place = lines[query] * p.matrix_columns + column;
      if (p.form == DenseForm::flags) {
        static_cast<u8*>(p.matrix)[place] = reached;
      } else if (p.form == DenseForm::integers) {
        static_cast<i64*>(p.matrix)[place] =
            reached ? static_cast<i64>(cell) : (p.maximum ? lowest_key : ~lowest_key);
      } else {
        const double real =
            p.form == DenseForm::reals ? real_of_key(cell) : static_cast<double>(cell);
        static_cast<double*>(p.matrix)[place] = reached ? real : (p.maximum ? -infinity : infinity);
      }
    }
  }
}

}  // namespace kleene::device
