// The outputs of two runs of one job, as single values that can be set side by side.
#pragma once

#include <string>
#include <vector>

#include "backend/device/sim/simulator.h"
#include "driver/compare/comparison.h"

namespace gpuc::compare {

/// One scalar among a run's outputs, or whether a pixel was killed.
struct Cell {
  enum class Kind : uint8_t { Buffer, Image, Location, BuiltIn, Killed };
  Kind kind;
  /// Of a buffer or an image.
  run::Slot slot = {};
  /// The location, or the built-in.
  uint32_t number = 0;
  /// Its first word within that output, or the pixel.
  size_t word = 0;
  run::Scalar scalar = {};
  /// What a texel is rounded to, as only one side may declare it.
  spv::ImageFormat format = spv::ImageFormatUnknown;
  /// For people.
  std::string name = {};
};

uint64_t value_of(const Cell& cell, const sim::Outcome& outcome);
sim::Writer writer_of(const Cell& cell, const sim::Outcome& outcome);

struct CellComparison {
  /// Words that either side wrote and both declare.
  uint64_t compared = 0;
  std::vector<Cell> unequal;
};

CellComparison compare_cells(const Both<Side>& sides, const Both<sim::Outcome>& outcomes);

}  // namespace gpuc::compare
