// Steps in which a lane looks at others: subgroup operations and derivatives.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

template <class Bits>
using FloatOf = std::conditional_t<sizeof(Bits) == 8, double, float>;

template <class Bits>
Bits combine_bits(Combiner combiner, Bits a, Bits b) {
  using Signed = std::make_signed_t<Bits>;
  const auto x = std::bit_cast<FloatOf<Bits>>(a);
  const auto y = std::bit_cast<FloatOf<Bits>>(b);
  switch (combiner) {
    case Combiner::IAdd: return a + b;
    case Combiner::ISub: return a - b;
    case Combiner::IMul: return a * b;
    case Combiner::UMin: return std::min(a, b);
    case Combiner::UMax: return std::max(a, b);
    case Combiner::SMin: return std::min<Signed>(a, b);
    case Combiner::SMax: return std::max<Signed>(a, b);
    case Combiner::FAdd: return std::bit_cast<Bits>(x + y);
    case Combiner::FMul: return std::bit_cast<Bits>(x * y);
    case Combiner::FMin: return y < x || std::isnan(x) ? b : a;
    case Combiner::FMax: return y > x || std::isnan(x) ? b : a;
    case Combiner::And: return a & b;
    case Combiner::Or: return a | b;
    case Combiner::Xor: return a ^ b;
    case Combiner::Replace: break;
  }
  return b;
}

template <class Bits>
Bits identity(Combiner combiner) {
  using Float = FloatOf<Bits>;
  constexpr Float kInfinity = std::numeric_limits<Float>::infinity();
  constexpr Bits kOnes = ~Bits{0};
  switch (combiner) {
    case Combiner::IMul: return 1;
    case Combiner::UMin:
    case Combiner::And: return kOnes;
    case Combiner::SMin: return kOnes >> 1;
    case Combiner::SMax: return ~(kOnes >> 1);
    case Combiner::FMul: return std::bit_cast<Bits>(Float{1});
    case Combiner::FMin: return std::bit_cast<Bits>(kInfinity);
    case Combiner::FMax: return std::bit_cast<Bits>(-kInfinity);
    default: return 0;
  }
}

class GroupStep {
 public:
  GroupStep(Subgroup& subgroup, const GroupOperation& step)
      : subgroup_(subgroup),
        step_(step),
        value_(subgroup[step.value]),
        active_(subgroup.active),
        cluster_(step.cluster == 0 ? subgroup.size : std::min(step.cluster, subgroup.size)),
        scalar_words_(step.is_wide ? 2 : 1) {}

  void run() {
    subgroup_.define(step_.result, step_.result_words);
    switch (step_.opcode) {
      case spv::OpGroupNonUniformAll: return vote(subgroup_.where(value_[0]) == active_ ? 1 : 0);
      case spv::OpGroupNonUniformAny: return vote(subgroup_.where(value_[0]) != 0 ? 1 : 0);
      case spv::OpGroupNonUniformAllEqual: return vote(all_equal() ? 1 : 0);
      case spv::OpGroupNonUniformBallot: return vote(subgroup_.where(value_[0]));
      case spv::OpGroupNonUniformIAdd: return reduce();
      case spv::OpGroupNonUniformElect:
      case spv::OpGroupNonUniformInverseBallot:
      case spv::OpGroupNonUniformBallotBitExtract:
      case spv::OpGroupNonUniformBallotBitCount:
      case spv::OpGroupNonUniformBallotFindLSB:
      case spv::OpGroupNonUniformBallotFindMSB: return answer_each();
      default: return move();
    }
  }

 private:
  void undefine(uint32_t lane, InstructionId cause) {
    subgroup_.undefine(step_.result, step_.result_words, lane, cause);
  }

  /// Gives every lane one answer, which depends on the values of all.
  void vote(LaneMask answer) {
    LaneMask unknown = 0;
    for (const Reg reg : value_) unknown |= subgroup_.undefined(reg) & active_;
    const InstructionId cause =
        unknown != 0 ? subgroup_.cause(value_, first_lane(unknown)) : InstructionId();
    for (const uint32_t lane : EachLane{active_}) {
      for (uint32_t i = 0; i < step_.result_words; ++i) {
        subgroup_[step_.result + i][lane] = mask_word(answer, i);
      }
      if (cause) undefine(lane, cause);
    }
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

  void reduce() {
    for (uint32_t at = 0; at < value_.size(); at += scalar_words_) {
      for (uint32_t first = 0; first < subgroup_.size; first += cluster_) {
        reduce(active_ & lanes_below(cluster_) << first, at);
      }
    }
  }

  /// Joins from the lowest lane up, which fixes how floats round.
  void reduce(LaneMask lanes, uint32_t at) {
    const std::span<const Reg> scalar = value_.subspan(at, scalar_words_);
    uint64_t total =
        step_.is_wide ? identity<uint64_t>(step_.combiner) : identity<uint32_t>(step_.combiner);
    InstructionId cause;
    const auto give = [&](uint32_t lane) {
      subgroup_.set_bits(step_.result + at, scalar_words_, lane, total);
      if (cause) subgroup_.undefine(step_.result + at, scalar_words_, lane, cause);
    };
    const uint32_t lowest = first_lane(lanes);
    for (const uint32_t lane : EachLane{lanes}) {
      if (step_.span == spv::GroupOperationExclusiveScan) give(lane);
      const uint64_t bits = subgroup_.bits(scalar, lane);
      total = lane == lowest ? bits : combine(step_.combiner, step_.is_wide, total, bits);
      if (!cause) cause = subgroup_.cause(scalar, lane);
      if (step_.span == spv::GroupOperationInclusiveScan) give(lane);
    }
    if (step_.span == spv::GroupOperationReduce ||
        step_.span == spv::GroupOperationClusteredReduce) {
      for (const uint32_t lane : EachLane{lanes}) give(lane);
    }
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
    LaneMask ballot = ballot_of(lane);
    const uint32_t bit = subgroup_[step_.argument][lane];
    switch (step_.opcode) {
      case spv::OpGroupNonUniformElect: return lane == first_lane(active_) ? 1 : 0;
      case spv::OpGroupNonUniformInverseBallot: return has_lane(ballot, lane) ? 1 : 0;
      case spv::OpGroupNonUniformBallotBitExtract:
        if (bit >= subgroup_.size) return std::nullopt;
        return has_lane(ballot, bit) ? 1 : 0;
      case spv::OpGroupNonUniformBallotBitCount:
        if (step_.span == spv::GroupOperationInclusiveScan) ballot &= lanes_below(lane + 1);
        if (step_.span == spv::GroupOperationExclusiveScan) ballot &= lanes_below(lane);
        return count_lanes(ballot);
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
      case spv::OpGroupNonUniformBroadcastFirst: return first_lane(active_);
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

uint64_t combine(Combiner combiner, bool is_wide, uint64_t a, uint64_t b) {
  return is_wide ? combine_bits<uint64_t>(combiner, a, b) : combine_bits<uint32_t>(combiner, a, b);
}

void execute(Subgroup& subgroup, const GroupOperation& step) {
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
