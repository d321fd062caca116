// Adds up what the runs of a search have shown, and says whether that is enough for a pass. Runs
// that found no difference are worth little if they left an output out, or never reached a store.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "driver/compare/search/behaviour.h"

namespace gpuc::compare {

class Evidence {
 public:
  explicit Evidence(const Setup& setup);

  void add(const Trial& trial, const Ruling& ruling);
  /// Counts a run that the simulator refused.
  void add_refusal() {
    ++totals_.runs;
    ++totals_.cut_short;
  }
  /// The port ran far longer than the original on mild inputs, and was stopped.
  void add_endless_port(const sim::Fault& fault) { endless_port_ = fault; }
  bool has_endless_port() const { return endless_port_.has_value(); }

  uint32_t runs() const { return totals_.runs; }
  /// The judged runs that compared a value, or all of them if there is none to compare.
  uint32_t telling_runs() const { return has_outputs_ ? telling_runs_ : totals_.judged; }
  bool has_unreached_store() const { return unreached_store(0) || unreached_store(1); }

  /// Whether the original came to a block that no judged run has.
  bool breaks_new_ground(const Trial& trial) const;

  /// The counts and the coverage.
  Behaviour totals() const;
  /// Fills in `undecided` and `needs` if the runs say too little.
  void weigh(Behaviour& behaviour) const;

 private:
  struct Faults {
    sim::Fault first;
    uint32_t count = 0;
  };
  struct Output {
    OutputCounts counts;
    uint32_t runs = 0;
    /// Those in which the original defined most of its values.
    uint32_t defined_runs = 0;
  };
  struct Record {
    /// By the label of a block.
    std::unordered_set<uint32_t> live;
    std::vector<bool> reached;
    /// The fault of the first unjudged run that came to a block.
    std::map<uint32_t, std::pair<size_t, sim::Fault>> spoiled;
    std::vector<uint32_t> labels;
    /// The stores that must be reached, each with its block's label.
    std::vector<std::pair<const spirv::Instruction*, uint32_t>> stores;
    std::map<std::pair<Code, spirv::InstructionId>, Faults> faults;
  };

  const Faults* commonest_fault(size_t side) const;
  const std::pair<const spirv::Instruction*, uint32_t>* unreached_store(size_t side) const;
  const spirv::Instruction* guard_of(size_t side, uint32_t label) const;
  BlockCoverage coverage(size_t side) const;
  std::string place(size_t side, spirv::InstructionId instruction) const;
  std::vector<std::string> inputs_behind(size_t side, const sim::Fault& fault) const;
  bool weigh_faults(Behaviour& behaviour) const;
  bool weigh_stores(Behaviour& behaviour) const;
  bool weigh_outputs(Behaviour& behaviour) const;

  const Setup& setup_;
  bool has_outputs_;
  Behaviour totals_;
  uint32_t telling_runs_ = 0;
  std::set<uint32_t> subgroup_sizes_;
  Both<Record> records_;
  std::map<Cell::Output, Output> outputs_;
  std::optional<sim::Fault> endless_port_;
};

}  // namespace gpuc::compare
