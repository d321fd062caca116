// What becomes of a fault that a device would go on from: it stops the run, is noted for
// `--keep-going`, or is passed over for `--allow`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backend/device/sim/simulator.h"

namespace gpuc::sim {

/// Thrown to end a run.
struct Stop {
  Fault fault;
};

/// A read that gave an undefined value. Few such values are used, so the words wait until one is.
struct Origin {
  /// Whether it was out of range. Otherwise it read workgroup memory that was not set.
  bool is_miss;
  Invocation invocation;
  std::vector<spirv::InstructionId> calls;
  /// What was wrong with a miss, or else the name of what was read.
  std::function<std::string()> describe;
};

/// The findings of one thread.
class Findings {
 public:
  using Noted = std::vector<std::pair<uint64_t, Fault>>;

  explicit Findings(const Options& options) : options_(options) {}

  void begin_unit(uint64_t unit);

  /// Whether nothing has yet been found between these two instructions. If something has, there is
  /// no need to put it into words again.
  bool is_first(spirv::InstructionId at, spirv::InstructionId other = {}) {
    return seen_.emplace(at.index, other.index).second;
  }
  /// Throws a `Stop` unless the run is to go on.
  void report(Fault fault);

  /// Workgroup memory that seems unset may only be waiting for a subgroup that has not had its
  /// turn. So the use of such a value is held back until all have come to the next barrier, and if
  /// one of them writes there, the race is reported in its place.
  void hold(Fault fault, spirv::InstructionId use, spirv::InstructionId read);
  /// Says whether anything was held.
  bool drop_held();
  void report_held();

  void note_origin(spirv::InstructionId read, uint32_t index, Origin origin);
  /// The last by the invocation with this index in the unit, or else one by another. It is null if
  /// the instruction has made none in this unit.
  const Origin* origin_of(spirv::InstructionId read, uint32_t index) const;

  /// Each fault that the run went on from, with its unit.
  Noted noted;

 private:
  using Pair = std::pair<uint32_t, uint32_t>;

  const Options& options_;
  uint64_t unit_ = 0;
  std::set<Pair> seen_;
  std::vector<Fault> held_;
  std::vector<Pair> held_pairs_;
  std::map<Pair, Origin> origins_;
};

/// The faults that one thread would have met, in its order, with one of each code for each line.
std::vector<Fault> one_for_each_place(const spirv::Module& module, Findings::Noted noted);

}  // namespace gpuc::sim
