// The state of one subgroup, on which every step works.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device/sim/code.h"
#include "backend/device/sim/execute/findings.h"
#include "backend/device/sim/execute/lanes.h"
#include "backend/device/sim/lane_loops.h"
#include "backend/device/sim/simulator.h"

namespace gpuc::sim {

struct Worker;

/// Lanes that are not running, and where they will go on. The stack of these is all there is to
/// reconvergence. A header pushes an empty frame for its merge block, and a loop one more for its
/// continue target. Lanes that branch to such a block join its frame, and the top frame runs next:
///
///     loop { if c { A(); break; } } B();      while A runs, from the top:
///                                               the `if`'s merge      the lanes with !c
///                                               the continue target   none yet
///                                               the loop's merge      those that left earlier
struct Frame {
  LaneState state;
  SegmentId segment;
  /// Whether a branch to the segment joins these lanes.
  bool is_open = false;
  /// Of a loop's merge: its `OpLoopMerge`, how often the loop has begun, and at which of the
  /// subgroup's steps it first did.
  InstructionId loop;
  uint64_t iterations = 0;
  uint64_t began = 0;
  LaneMask lanes = 0;
};

/// A register is undefined in some lanes, and remembers for each the instruction that made it so.
/// Its word there is still what a plain implementation would give. Steps change only active lanes.
class Subgroup {
 public:
  explicit Subgroup(Worker& worker);
  Subgroup(const Subgroup&) = delete;

  /// Puts the present lanes at the start of the program.
  void start();
  /// Runs until every lane has ended, waits at a workgroup barrier, or yields.
  void resume();
  uint64_t steps() const { return steps_; }
  bool has_ended() const { return frames.empty(); }

  uint32_t* operator[](Reg reg) { return words_ + size_t{reg} * size; }
  std::span<const Reg> operator[](Regs regs) const { return code.lists[regs]; }
  /// One or two registers as a number.
  uint64_t bits(std::span<const Reg> scalar, uint32_t lane) {
    const uint64_t high = scalar.size() > 1 ? (*this)[scalar[1]][lane] : 0;
    return (*this)[scalar[0]][lane] | high << 32;
  }
  void set_bits(Reg first, uint32_t words, uint32_t lane, uint64_t bits) {
    for (uint32_t i = 0; i < words; ++i) (*this)[first + i][lane] = bits >> 32 * i;
  }
  /// The register's word, if all active lanes agree on it.
  std::optional<uint32_t> uniform_word(Reg reg);
  /// Gives the active lanes their words of the `Eight` that `make` has for the first lane of each.
  template <class Make>
  void fill(Reg reg, Make make);
  void broadcast(Reg reg, uint32_t word);
  /// The active lanes in which the register is not 0.
  LaneMask where(Reg reg);
  /// Takes the active lanes' words from `source`.
  void assign(Reg reg, const uint32_t* source);
  void copy(Reg to, Reg from);
  void copy_lane(Reg to, Reg from, uint32_t lane);

  LaneMask undefined(Reg reg) const { return undefined_[reg]; }
  /// The lanes in which any of them is.
  LaneMask undefined(std::span<const Reg> regs) const {
    LaneMask lanes = 0;
    for (const Reg reg : regs) lanes |= undefined_[reg];
    return lanes;
  }
  /// None if the register is defined in that lane.
  InstructionId cause(Reg reg, uint32_t lane) const {
    return has_lane(undefined_[reg], lane) ? InstructionId(causes_[size_t{reg} * size + lane])
                                           : InstructionId();
  }
  /// Of the first that is undefined.
  InstructionId cause(std::span<const Reg> regs, uint32_t lane) const;
  void define(Reg first, uint32_t count = 1) {
    for (Reg reg = first; reg < first + count; ++reg) undefined_[reg] &= ~active;
  }
  /// Does nothing if `cause` is none.
  void undefine(Reg reg, uint32_t lane, InstructionId cause) {
    if (!cause) return;
    undefined_[reg] |= lane_bit(lane);
    causes_[size_t{reg} * size + lane] = cause.index;
  }
  void undefine(Reg first, uint32_t count, uint32_t lane, InstructionId cause);
  /// Makes the active lanes 0 and undefined, because of the present instruction.
  void forget(Reg reg);
  /// Makes `to` undefined in those of `lanes` in which `from` is.
  void inherit(Reg to, Reg from, LaneMask lanes);

  /// Reports it if an active lane's word is undefined. `how` is such as "decides a branch".
  void use(Reg reg, std::string_view how) {
    if ((undefined_[reg] & real_lanes() & ~panicked) != 0) report_use(reg, how);
  }
  void report_undefined(InstructionId cause, uint32_t lane, std::string_view how);
  /// If the run goes on, the word's `Writer` is all that tells of it.
  void report_output(InstructionId cause, uint32_t lane, std::string_view how);
  /// Notes a read that is out of range, which is a fault only if its value is used.
  void note_miss(uint32_t lane, std::function<std::string()> describe);
  /// Reports the index that sent these lanes' addresses astray, as they are about to be followed.
  void report_lost(Reg address, LaneMask lanes);
  /// The active lanes in which an address is undefined because an index was out of range.
  LaneMask lost_lanes(Reg address) const {
    return (undefined_[address] & active) != 0 ? find_lost(address) : 0;
  }

  /// A fault of this lane at the present instruction.
  Fault fault_here(FaultCode code, uint32_t lane, std::string message) const;
  /// Ends the workgroup at a fault that nothing can go on from.
  [[noreturn]] void fault(FaultCode code, uint32_t lane, std::string message) const;
  /// The calls that are under way below this many frames, from the innermost out.
  std::vector<InstructionId> calls(size_t depth = SIZE_MAX) const;
  spv::Op opcode_of(InstructionId id) const {
    return id ? code.module->instructions[id.index].opcode : spv::OpNop;
  }
  /// The active lanes whose effects count. A helper's stores and faults do not.
  LaneMask real_lanes() const { return active & ~helpers; }
  Invocation invocation(uint32_t lane) const;
  uint32_t index_in_workgroup(uint32_t lane) const { return number * size + lane; }
  uint32_t index_in_unit(uint32_t lane) const { return place_in_unit * size + lane; }

  Worker& worker;
  const Code& code;
  /// In lanes.
  const uint32_t size;
  /// As in `Invocation::subgroup`.
  uint32_t number = 0;
  /// It is the same in a workgroup, and 0 in the other stages.
  uint32_t place_in_unit = 0;
  /// As in `Invocation::id`.
  std::array<run::Extent, kMaxLanes> ids{};

  LaneMask present = 0;
  LaneMask active = 0;
  LaneMask helpers = 0;
  LaneMask returned = 0;
  LaneMask killed = 0;
  /// These go on with values that mean nothing, so what is undefined in them is no fault.
  LaneMask panicked = 0;
  std::vector<Frame> frames;
  /// It counts the reads of flags since the subgroup last changed one. After many the subgroup
  /// yields, as it may be waiting for another.
  uint32_t idle_reads = 0;
  bool is_yielding = false;
  /// The one being run, or the barrier at which the subgroup waits.
  InstructionId instruction;
  /// For each word of the stage's outputs, then each lane, the last store.
  std::vector<InstructionId> output_writers;
  /// Room for the results of one kernel.
  alignas(64) std::array<uint32_t, 2 * size_t{kMaxLanes}> scratch{};

  void activate(LaneMask lanes);
  /// All ones in the active lanes, and 0 in the others.
  const uint32_t* active_words() const { return active_words_.data(); }

 private:
  friend class Control;
  friend void execute(Subgroup& subgroup, const Compute& step);
  void report_use(Reg reg, std::string_view how);
  LaneMask find_lost(Reg address) const;
  /// A load of a variable that is not set takes the blame from the variable's declaration.
  void blame_read(Reg reg, LaneMask lanes);
  /// These two are the rare parts of a `Compute` and of `copy`.
  void inherit_inputs(const Compute& step);
  void copy_causes(Reg to, Reg from);
  /// Lets the worker look up from a long run, and says whether to yield.
  bool pause();
  /// `frame` is the place of the loop's own.
  [[noreturn]] void stop_in_loop(size_t frame, std::string message);

  /// The registers start at a cache line, so that no vector of lanes lies across two.
  std::vector<uint32_t> room_;
  uint32_t* words_;
  std::vector<LaneMask> undefined_;
  std::vector<uint8_t> is_constant_;
  /// Left unset, so that its pages cost nothing until a value is undefined.
  std::unique_ptr<uint32_t[]> causes_;
  alignas(64) std::array<uint32_t, kMaxLanes> active_words_{};
  uint64_t steps_ = 0;
  uint64_t next_pause_ = 0;
};

// What nearly every step does is inline, so that it becomes vector code where it is used.

[[gnu::always_inline]] inline void Subgroup::activate(LaneMask lanes) {
  if (lanes == active) return;
  active = lanes;
  uint32_t* words = active_words_.data();
  for_each_eight(size, [=](size_t at) GPUC_INLINE {
    put_eight(words + at, (lane_bits(at) & mask_word(lanes, at / 32)) != 0);
  });
}

[[gnu::always_inline]] inline LaneMask Subgroup::where(Reg reg) {
  const auto word_from = [this](const uint32_t* words) GPUC_INLINE {
    Eight bits = {};
    for_each_eight(std::min(size, 32U), [&](size_t at) GPUC_INLINE {
      bits |= lane_bits(at) & (eight_at(words + at) != 0);
    });
    return any_bits(bits);
  };
  LaneMask lanes = word_from((*this)[reg]);
  for (uint32_t first = 32; first < size; first += 32)
    lanes |= LaneMask{word_from((*this)[reg] + first)} << first;
  return lanes & active;
}

[[gnu::always_inline]] inline std::optional<uint32_t> Subgroup::uniform_word(Reg reg) {
  const uint32_t* words = (*this)[reg];
  if (is_constant_[reg] != 0) return words[0];
  const uint32_t* mask = active_words();
  const uint32_t first = words[first_lane(active)];
  Eight differences = {};
  for_each_eight(size, [&](size_t at) GPUC_INLINE {
    differences |= (eight_at(words + at) ^ first) & eight_at(mask + at);
  });
  return any_bits(differences) == 0 ? std::optional(first) : std::nullopt;
}

template <class Make>
[[gnu::always_inline]] inline void Subgroup::fill(Reg reg, Make make) {
  uint32_t* to = (*this)[reg];
  const uint32_t* mask = active_words();
  for_each_eight(size, [&](size_t at) GPUC_INLINE {
    const Eight is_active = eight_at(mask + at);
    put_eight(to + at, (make(at) & is_active) | (eight_at(to + at) & ~is_active));
  });
}

[[gnu::always_inline]] inline void Subgroup::assign(Reg reg, const uint32_t* source) {
  fill(reg, [source](size_t at) GPUC_INLINE { return eight_at(source + at); });
}

[[gnu::always_inline]] inline void Subgroup::broadcast(Reg reg, uint32_t word) {
  fill(reg, [word](size_t) GPUC_INLINE { return Eight{} + word; });
}

[[gnu::always_inline]] inline void Subgroup::copy(Reg to, Reg from) {
  assign(to, (*this)[from]);
  define(to);
  if (undefined_[from] != 0) copy_causes(to, from);
}

[[gnu::always_inline]] inline void execute(Subgroup& subgroup, const Compute& step) {
  const uint32_t size = subgroup.size;
  const bool is_whole = subgroup.active == subgroup.present;
  uint32_t* results = is_whole ? subgroup[step.result] : subgroup.scratch.data();
  step.kernel(results, subgroup[kZero], step.inputs.data(), size);
  for (uint32_t word = 0; word < step.result_words; ++word) {
    if (!is_whole) subgroup.assign(step.result + word, results + size_t{word} * size);
    subgroup.define(step.result + word);
  }
  // An input that is left out is `kZero`, which is defined.
  const auto& in = step.inputs;
  const LaneMask undefined =
      subgroup.undefined(in[0]) | subgroup.undefined(in[1]) | subgroup.undefined(in[2]);
  if (undefined != 0 || step.input_words > 3) subgroup.inherit_inputs(step);
}

[[gnu::always_inline]] inline void execute(Subgroup& subgroup, const Copy& step) {
  const std::span<const Reg> to = subgroup[step.to];
  const std::span<const Reg> from = subgroup[step.from];
  for (size_t i = 0; i < to.size(); ++i) subgroup.copy(to[i], from[i]);
}

void execute(Subgroup& subgroup, const Truncating& step);
void execute(Subgroup& subgroup, const Select& step);
void execute(Subgroup& subgroup, const Forget& step);
void execute(Subgroup& subgroup, const UndefineIf& step);
void execute(Subgroup& subgroup, const FaultIf& step);
void execute(Subgroup& subgroup, const Check& step);
void execute(Subgroup& subgroup, const Index& step);
void execute(Subgroup& subgroup, const IsHelper& step);
void execute(Subgroup& subgroup, const ArrayLength& step);
void execute(Subgroup& subgroup, const LoadValue& step);
void execute(Subgroup& subgroup, const StoreValue& step);
void execute(Subgroup& subgroup, const Atomic& step);
void execute(Subgroup& subgroup, const Fence& step);
void execute(Subgroup& subgroup, const GroupOperation& step);
void execute(Subgroup& subgroup, const Derivative& step);
void execute(Subgroup& subgroup, const WholeSubgroup& step);
void execute(Subgroup& subgroup, const MatrixProduct& step);
void execute(Subgroup& subgroup, const Print& step);
void execute(Subgroup& subgroup, const ImageOperation& step);

void run_step(Subgroup& subgroup, const Step& step);

/// These add to the run's trace. A null segment is the subgroup's end.
void trace_segment(Subgroup& subgroup, const Segment* segment);
void trace_operation(Subgroup& subgroup, const GroupOperation& step);
void trace_end_of_segment(Subgroup& subgroup);

}  // namespace gpuc::sim
