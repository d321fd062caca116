// Where a watched run stops between the steps of a segment, and at which registers it looks there.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "backend/device/sim/code.h"
#include "backend/device/sim/watch.h"

namespace gpuc::sim {

/// One component of a SPIR-V value. A small float counts as the `f32` that its register holds.
struct Component {
  Reg low = kZero;
  Reg high = kZero;
  run::Scalar scalar;
};

/// A result and all that it is computed from.
struct Formula {
  Component result;
  std::vector<Component> operands;
};

struct LookAtComparison {
  /// In `WatchPlan::comparisons`.
  uint32_t number;
  Component left;
  /// A `switch` compares with a literal.
  std::variant<Component, uint64_t> right;
};

/// A float operation, which is undefined for some operands.
struct LookAtDomain {
  enum class Kind : uint8_t { Arithmetic, Function, Power, Angle, SmoothStep, Clamp, Order };
  Kind kind;
  Formula formula;
};

/// `isnan` and `isinf` say something definite of a float that is otherwise undefined.
struct LookAtTest {
  Formula formula;
};

struct LookAtIndex {
  Reg index;
  Reg length;
  /// Of a check that gpuc left in the module. Otherwise `kZero`.
  Reg holds = kZero;
};

struct LookAtBranch {
  /// In `WatchPlan::ways`.
  uint32_t number;
  Reg condition;
};

struct LookAtLoop {
  uint32_t number;
  /// Otherwise the segment is the loop's merge.
  bool is_header;
};

struct LookAtValue {
  Formula formula;
  LoggedValue::Kind kind;
};

struct Look {
  /// How many of the segment's steps come first.
  uint32_t after;
  InstructionId instruction;
  std::variant<LookAtComparison, LookAtDomain, LookAtTest, LookAtIndex, LookAtBranch, LookAtLoop,
               LookAtValue>
      what;
};

/// In sixteenths of a unit of `Sightings::work`.
struct Cost {
  uint64_t fixed = 0;
  uint64_t per_lane = 0;
  uint64_t per_active_lane = 0;
};

struct WatchedSegment {
  /// Sorted by `after`.
  std::vector<Look> looks;
  Cost cost;
};

struct WatchPlan {
  Store<SegmentId, WatchedSegment> segments;
  /// As they are before a run.
  std::vector<Compared> comparisons;
  std::vector<Ways> ways;
};

WatchPlan plan_watch(const Code& code, bool logs_values);

}  // namespace gpuc::sim
