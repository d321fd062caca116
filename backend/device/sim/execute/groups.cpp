// Steps in which a lane looks at others: subgroup operations and derivatives.
#include <algorithm>
#include <bit>

#include "backend/device/sim/execute/combine.h"
#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

class GroupStep {
 public:
  GroupStep(Subgroup& subgroup, const GroupOperation& step)
      : subgroup_(subgroup),
        step_(step),
        value_(subgroup[step.value]),
        active_(subgroup.active),
        cluster_(step.cluster == 0 ? subgroup.size : std::min(step.cluster, subgroup.size)),
        scalar_words_(step.is_wide ? 2 : 1) {}

  [[gnu::always_inline]] void run() {
    subgroup_.define(step_.result, step_.result_words);
    switch (step_.opcode) {
      case spv::OpGroupNonUniformAll: return vote(subgroup_.where(value_[0]) == active_ ? 1 : 0);
      case spv::OpGroupNonUniformAny: return vote(subgroup_.where(value_[0]) != 0 ? 1 : 0);
      case spv::OpGroupNonUniformAllEqual: return vote(all_equal() ? 1 : 0);
      case spv::OpGroupNonUniformBallot: return vote(subgroup_.where(value_[0]));
      case spv::OpGroupNonUniformIAdd: return reduce();
      case spv::OpGroupNonUniformElect: return elect();
      case spv::OpGroupNonUniformBroadcastFirst: return broadcast_first();
      case spv::OpGroupNonUniformBallotBitCount: return count_bits();
      case spv::OpGroupNonUniformInverseBallot:
      case spv::OpGroupNonUniformBallotBitExtract:
      case spv::OpGroupNonUniformBallotFindLSB:
      case spv::OpGroupNonUniformBallotFindMSB: return answer_each();
      default: return move();
    }
  }

 private:
  void undefine(uint32_t lane, InstructionId cause) {
    subgroup_.undefine(step_.result, step_.result_words, lane, cause);
  }

  /// The active lanes in which any word of these is undefined.
  LaneMask unknown_in(std::span<const Reg> regs) const {
    return subgroup_.undefined(regs) & active_;
  }

  /// Gives every lane one answer, which depends on the values of all.
  [[gnu::always_inline]] void vote(LaneMask answer) {
    for (uint32_t i = 0; i < step_.result_words; ++i)
      subgroup_.broadcast(step_.result + i, mask_word(answer, i));
    const LaneMask unknown = unknown_in(value_);
    if (unknown == 0) return;
    const InstructionId cause = subgroup_.cause(value_, first_lane(unknown));
    for (const uint32_t lane : EachLane{active_}) undefine(lane, cause);
  }

  [[gnu::always_inline]] void elect() {
    subgroup_.broadcast(step_.result, 0);
    subgroup_[step_.result][first_lane(active_)] = 1;
  }

  [[gnu::always_inline]] void broadcast_first() {
    const uint32_t first = first_lane(active_);
    for (uint32_t i = 0; i < value_.size(); ++i) {
      subgroup_.broadcast(step_.result + i, subgroup_[value_[i]][first]);
      const InstructionId cause = subgroup_.cause(value_[i], first);
      for (const uint32_t lane : EachLane{cause ? active_ : 0})
        subgroup_.undefine(step_.result + i, lane, cause);
    }
  }

  /// A word of the ballot at a time, so that all lanes count at once.
  [[gnu::always_inline]] void count_bits() {
    const uint32_t size = subgroup_.size;
    const spv::GroupOperation span = step_.span;
    subgroup_.fill(step_.result, [&](size_t at) GPUC_INLINE {
      const Eight own = lane_bits(at);
      const Eight in_own_word =
          span == spv::GroupOperationExclusiveScan ? own - 1 : (own - 1) | own;
      Eight count = {};
      for (uint32_t word = 0; word < (is_scan() ? at / 32 + 1 : (size + 31) / 32); ++word) {
        Eight bits = eight_at(subgroup_[value_[word]] + at) & mask_word(lanes_below(size), word);
        if (is_scan() && word == at / 32) bits &= in_own_word;
        bits -= bits >> 1 & 0x5555'5555;
        bits = (bits & 0x3333'3333) + (bits >> 2 & 0x3333'3333);
        count += ((bits + (bits >> 4)) & 0x0F0F'0F0F) * 0x0101'0101 >> 24;
      }
      return count;
    });
    if (step_.result_words == 2) subgroup_.broadcast(step_.result + 1, 0);
    for (const uint32_t lane : EachLane{unknown_in(value_)})
      undefine(lane, subgroup_.cause(value_, lane));
  }

  bool equal(uint64_t a, uint64_t b) const {
    if (!step_.is_float) return a == b;
    if (step_.is_wide) return std::bit_cast<double>(a) == std::bit_cast<double>(b);
    return std::bit_cast<float>(static_cast<uint32_t>(a)) ==
           std::bit_cast<float>(static_cast<uint32_t>(b));
  }

  bool all_equal() {
    for (size_t at = 0; at < value_.size(); at += scalar_words_) {
      const std::span<const Reg> scalar = value_.subspan(at, scalar_words_);
      const uint64_t first = subgroup_.bits(scalar, first_lane(active_));
      for (const uint32_t lane : EachLane{active_}) {
        if (!equal(first, subgroup_.bits(scalar, lane))) return false;
      }
    }
    return true;
  }

  [[gnu::always_inline]] void reduce() {
    for (uint32_t at = 0; at < value_.size(); at += scalar_words_) {
      for (uint32_t first = 0; first < subgroup_.size; first += cluster_) {
        const LaneMask lanes = active_ & lanes_below(cluster_) << first;
        if (lanes == 0) continue;
        if (step_.is_wide) {
          reduce<uint64_t>(lanes, at);
        } else {
          reduce<uint32_t>(lanes, at);
        }
        if (unknown_in(value_) != 0) spread_causes(lanes, at);
      }
    }
  }

  bool is_scan() const {
    return step_.span == spv::GroupOperationExclusiveScan ||
           step_.span == spv::GroupOperationInclusiveScan;
  }

  /// Joins from the lowest lane up, which fixes how floats round.
  template <class Bits>
  [[gnu::always_inline]] void reduce(LaneMask lanes, uint32_t at) {
    const size_t size = subgroup_.size;
    const uint32_t* low = subgroup_[value_[at]];
    const uint32_t* high = subgroup_[value_[at + scalar_words_ - 1]];
    uint32_t* results = subgroup_[step_.result + at];
    const auto read = [=](uint32_t lane) {
      return static_cast<Bits>(uint64_t{high[lane]} << 32 | low[lane]);
    };
    const auto give = [=](uint32_t lane, uint64_t bits) {
      results[lane] = static_cast<uint32_t>(bits);
      if constexpr (sizeof(Bits) == 8) results[size + lane] = bits >> 32;
    };
    const Combiner combiner = step_.combiner;
    const bool is_exclusive = step_.span == spv::GroupOperationExclusiveScan;
    Bits total = read(first_lane(lanes));
    give(first_lane(lanes), is_exclusive ? identity_of<Bits>(combiner) : total);
    for (const uint32_t lane : EachLane{lanes & (lanes - 1)}) {
      const Bits before = total;
      total =
          combiner == Combiner::IAdd ? total + read(lane) : combine(combiner, total, read(lane));
      give(lane, is_exclusive ? before : total);
    }
    if (is_scan()) return;
    if (sizeof(Bits) == 4 && lanes == active_) return subgroup_.broadcast(step_.result + at, total);
    for (const uint32_t lane : EachLane{lanes}) give(lane, total);
  }

  /// A lane's result is undefined if any value that went into it is.
  void spread_causes(LaneMask lanes, uint32_t at) {
    const std::span<const Reg> scalar = value_.subspan(at, scalar_words_);
    const LaneMask unknown = unknown_in(scalar) & lanes;
    if (unknown == 0) return;
    const uint32_t first = first_lane(unknown);
    if (is_scan())
      lanes &= ~lanes_below(step_.span == spv::GroupOperationExclusiveScan ? first + 1 : first);
    for (const uint32_t lane : EachLane{lanes})
      subgroup_.undefine(step_.result + at, scalar_words_, lane, subgroup_.cause(scalar, first));
  }

  LaneMask ballot_of(uint32_t lane) {
    LaneMask ballot = 0;
    for (uint32_t i = 0; i < value_.size(); ++i) {
      ballot |= LaneMask{subgroup_[value_[i]][lane]} << 32 * i;
    }
    return ballot & lanes_below(subgroup_.size);
  }

  /// Nothing if the answer is undefined.
  std::optional<uint32_t> answer(uint32_t lane) {
    const LaneMask ballot = ballot_of(lane);
    const uint32_t bit = subgroup_[step_.argument][lane];
    switch (step_.opcode) {
      case spv::OpGroupNonUniformInverseBallot: return has_lane(ballot, lane) ? 1 : 0;
      case spv::OpGroupNonUniformBallotBitExtract:
        if (bit >= subgroup_.size) return std::nullopt;
        return has_lane(ballot, bit) ? 1 : 0;
      default:
        if (ballot == 0) return std::nullopt;
        return step_.opcode == spv::OpGroupNonUniformBallotFindLSB ? first_lane(ballot)
                                                                   : last_lane(ballot);
    }
  }

  void answer_each() {
    const uint32_t fallback = step_.opcode == spv::OpGroupNonUniformBallotBitExtract ? 0 : ~0U;
    for (const uint32_t lane : EachLane{active_}) {
      const std::optional<uint32_t> word = answer(lane);
      subgroup_.set_bits(step_.result, step_.result_words, lane, word.value_or(fallback));
      if (!word) undefine(lane, subgroup_.instruction);
      undefine(lane, subgroup_.cause(value_, lane));
      undefine(lane, subgroup_.cause(step_.argument, lane));
    }
  }

  /// It need not be a lane at all.
  uint64_t source_of(uint64_t lane) {
    const uint64_t argument = subgroup_[step_.argument][lane];
    switch (step_.opcode) {
      case spv::OpGroupNonUniformShuffleXor: return lane ^ argument;
      case spv::OpGroupNonUniformShuffleUp: return lane - argument;
      case spv::OpGroupNonUniformShuffleDown: return lane + argument;
      case spv::OpGroupNonUniformQuadBroadcast:
        return argument < 4 ? lane / 4 * 4 + argument : kMaxLanes;
      case spv::OpGroupNonUniformQuadSwap: return lane ^ (argument + 1);
      case spv::OpGroupNonUniformRotateKHR:
        return lane / cluster_ * cluster_ + (lane + argument) % cluster_;
      case spv::OpGroupNonUniformBroadcast:
        return argument == subgroup_[step_.argument][first_lane(active_)] ? argument : kMaxLanes;
      default: return argument;
    }
  }

  void move() {
    for (const uint32_t lane : EachLane{active_}) {
      const uint64_t source = source_of(lane);
      const bool is_there = has_lane(active_, source);
      for (uint32_t i = 0; i < value_.size(); ++i) {
        subgroup_[step_.result + i][lane] = is_there ? subgroup_[value_[i]][source] : 0;
        subgroup_.undefine(step_.result + i, lane,
                           is_there ? subgroup_.cause(value_[i], source) : subgroup_.instruction);
      }
      undefine(lane, subgroup_.cause(step_.argument, lane));
    }
  }

  Subgroup& subgroup_;
  const GroupOperation& step_;
  std::span<const Reg> value_;
  LaneMask active_;
  uint32_t cluster_;
  uint32_t scalar_words_;
};

}  // namespace

GPUC_VECTOR_CLONES void execute(Subgroup& subgroup, const GroupOperation& step) {
  GroupStep(subgroup, step).run();
  if (subgroup.worker.traced != nullptr) trace_operation(subgroup, step);
}

void execute(Subgroup& subgroup, const Derivative& step) {
  const uint32_t* words = subgroup[step.value];
  subgroup.define(step.result);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    const uint32_t from = lane & ~(step.is_coarse ? kAlongX | kAlongY : step.axis_bit);
    const uint32_t to = from | step.axis_bit;
    float slope = 0;
    if (has_lane(subgroup.active, from) && has_lane(subgroup.active, to)) {
      slope = std::bit_cast<float>(words[to]) - std::bit_cast<float>(words[from]);
      subgroup.undefine(step.result, lane, subgroup.cause(step.value, from));
      subgroup.undefine(step.result, lane, subgroup.cause(step.value, to));
    } else {
      subgroup.undefine(step.result, lane, subgroup.instruction);
    }
    subgroup[step.result][lane] = std::bit_cast<uint32_t>(slope);
  }
}

}  // namespace gpuc::sim
