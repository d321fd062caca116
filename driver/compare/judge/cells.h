// The outputs of two runs of one job, as single values that can be set side by side.
#pragma once

#include <functional>
#include <string>
#include <tuple>

#include "backend/device/sim/simulator.h"
#include "driver/compare/pair.h"

namespace gpuc::compare {

/// One scalar among a run's outputs, or whether a pixel was killed.
struct Cell {
  enum class Kind : uint8_t { Buffer, Image, Location, BuiltIn, Killed };
  /// The cells of one output are the same field or component of different elements.
  using Output = std::tuple<Kind, uint32_t, uint32_t, uint64_t>;

  Kind kind;
  /// Of a buffer or an image.
  run::Slot slot = {};
  /// The location, or the built-in.
  uint32_t number = 0;
  /// Where it begins within that part of the outputs.
  uint64_t byte = 0;
  /// Where it would begin in the first element, texel or invocation.
  uint64_t first_byte = 0;
  /// The vertex or pixel that it belongs to, if it is a stage's output.
  uint64_t invocation = 0;
  run::Scalar scalar = {};
  /// The original has an integer here, though the port may have a float.
  bool is_exact = false;
  /// What a texel is rounded to, as only one side may declare it.
  spv::ImageFormat format = spv::ImageFormatUnknown;

  bool is_stage_output() const { return kind >= Kind::Location; }
  Output output() const {
    return {kind, slot.set, is_stage_output() ? number : slot.binding, first_byte};
  }
};

struct Reading {
  Cell cell;
  Both<uint64_t> bits;
  Both<sim::Writer> writers;
};

/// Visits each cell that either side wrote.
void read_cells(const Pair& pair, const Both<const sim::Outcome*>& outcomes,
                const std::function<void(const Reading&)>& visit);

/// The cell in another run of the same job.
uint64_t value_of(const Cell& cell, const run::Outputs& outputs);
sim::Writer writer_of(const Cell& cell, const sim::Outcome& outcome);

/// "`data[3]` at binding 0:1, offset 12".
std::string name_of(const Pair& pair, const Cell& cell, const run::Job& job);
/// "`data` at binding 0:1", or "`colour.x` at location 0".
std::string name_of_output(const Pair& pair, const Cell& cell);

}  // namespace gpuc::compare
