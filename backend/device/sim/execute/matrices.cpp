// The steps of cooperative matrices, for which a whole subgroup works as one.
#include <fmt/format.h>

#include <bit>
#include <vector>

#include "backend/device/sim/execute/subgroup.h"

namespace gpuc::sim {
namespace {

/// Gives the elements row by row. `undefined` gets the cause of each that is undefined.
template <class T>
std::vector<T> gather_elements(Subgroup& subgroup, Regs matrix, auto undefined) {
  std::vector<T> elements;
  elements.reserve(size_t{matrix.size} * subgroup.size);
  for (const Reg reg : subgroup[matrix]) {
    for (const uint32_t lane : EachLane{subgroup.undefined(reg) & subgroup.active}) {
      undefined(elements.size() + lane, subgroup.cause(reg, lane));
    }
    const uint32_t* words = subgroup[reg];
    for (uint32_t lane = 0; lane < subgroup.size; ++lane) {
      elements.push_back(std::bit_cast<T>(words[lane]));
    }
  }
  return elements;
}

/// An undefined element spoils only its row or column of the product, as kernels leave the edge of
/// a tile unset and then do not store what comes of it.
template <class T>
void multiply(Subgroup& subgroup, const MatrixProduct& step) {
  std::vector<InstructionId> row_causes(step.rows);
  std::vector<InstructionId> column_causes(step.columns);
  const auto left = gather_elements<T>(subgroup, step.left, [&](size_t at, InstructionId cause) {
    row_causes[at / step.depth % step.rows] = cause;
  });
  const auto right = gather_elements<T>(subgroup, step.right, [&](size_t at, InstructionId cause) {
    column_causes[at % step.columns] = cause;
  });
  std::vector<T> product(size_t{step.rows} * step.columns);
  for (size_t row = 0; row < step.rows; ++row) {
    for (size_t k = 0; k < step.depth; ++k) {
      for (size_t column = 0; column < step.columns; ++column) {
        product[row * step.columns + column] +=
            left[row * step.depth + k] * right[k * step.columns + column];
      }
    }
  }
  for (uint32_t first = 0, reg = step.result; first < product.size();
       first += subgroup.size, ++reg) {
    subgroup.define(reg);
    for (uint32_t lane = 0; lane < subgroup.size; ++lane) {
      const size_t at = (first + lane) % product.size();
      subgroup[reg][lane] = std::bit_cast<uint32_t>(product[at]);
      subgroup.undefine(reg, lane, row_causes[at / step.columns]);
      subgroup.undefine(reg, lane, column_causes[at % step.columns]);
    }
  }
}

}  // namespace

void execute(Subgroup& subgroup, const WholeSubgroup& step) {
  const uint32_t first = first_lane(subgroup.active);
  if (subgroup.present != lanes_below(subgroup.size)) {
    subgroup.fault(FaultCode::divergent_matrix, first,
                   fmt::format("a cooperative matrix needs a whole subgroup of {} lanes, and this "
                               "one has {} invocations (see --subgroup-size)",
                               subgroup.size, count_lanes(subgroup.present)));
  }
  if (subgroup.active != subgroup.present) {
    subgroup.fault(FaultCode::divergent_matrix, first,
                   fmt::format("a cooperative matrix needs every lane, and lane {} is not active",
                               first_lane(subgroup.present & ~subgroup.active)));
  }
  for (uint32_t lane = 0; lane < subgroup.size; ++lane) subgroup[step.lane][lane] = lane;
  for (const Reg reg : subgroup[step.shared]) {
    subgroup.use(reg, "places a cooperative matrix");
    for (uint32_t lane = 1; lane < subgroup.size; ++lane) {
      if (subgroup[reg][lane] == subgroup[reg][0]) continue;
      subgroup.fault(FaultCode::divergent_matrix, lane,
                     "this lane gives a cooperative matrix another place or stride than lane 0");
    }
  }
}

void execute(Subgroup& subgroup, const MatrixProduct& step) {
  (step.is_float ? multiply<float> : multiply<uint32_t>)(subgroup, step);
}

}  // namespace gpuc::sim
