// What a program means: its tree run for a set of lanes at a time. A jump moves lanes from the
// active set to the one that waits at its target, and nothing else decides who runs together.
#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "tests/random/arithmetic.h"

namespace gpuc::random {
namespace {

using Mask = uint32_t;
using Value = std::array<Scalars, kLanes>;
using Address = std::array<uint32_t, kLanes>;

constexpr Mask kAllLanes = (1U << kLanes) - 1;
/// Older lavapipe stops a shader after 65,535 iterations.
constexpr uint32_t kMostSteps = 60'000;

uint32_t offset_of(Type type, uint32_t member) {
  return type != Type::Record ? member : member * (member + 1) / 2;
}

class Model {
 public:
  explicit Model(const Program& program) : program_(program), arithmetic_(program.is_precise) {}

  std::optional<Results> run(const Results& inputs) {
    lanes_ = scalar([](uint32_t lane) { return lane; });
    const Address spare = allocate(Type::U32, {});
    call(program_.functions.back(), scalar([&](uint32_t lane) { return inputs[lane]; }), spare);
    if (steps_ > kMostSteps || !arithmetic_.is_settled) return std::nullopt;
    if (active_ != kAllLanes && !program_.may_panic) return std::nullopt;
    each([&](uint32_t lane) { results_[lane] ^= memory_[lane][spare[lane]]; });
    return results_;
  }

 private:
  /// Lanes that wait at the end of a construct, with the results that they bring.
  struct Waiting {
    Mask lanes = 0;
    Value value = {};
  };
  struct Frame {
    std::map<uint32_t, Address> variables;
    std::map<uint32_t, Waiting> broken;
    std::map<uint32_t, Waiting> continued;
    Waiting returned;
  };

  template <class Visit>
  void each(Visit visit) const {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      if ((active_ >> lane & 1) != 0) visit(lane);
    }
  }

  template <class Compute>
  Value scalar(Compute compute_lane) const {
    Value value = {};
    each([&](uint32_t lane) { value[lane][0] = compute_lane(lane); });
    return value;
  }

  template <class Test>
  Mask where(Test test) const {
    Mask mask = 0;
    each([&](uint32_t lane) { mask |= test(lane) ? 1U << lane : 0; });
    return mask;
  }

  Mask where_true(const Node& condition) {
    const Value value = run(condition);
    return where([&](uint32_t lane) { return value[lane][0] != 0; });
  }

  void wait(Waiting& at, const Value& value) {
    each([&](uint32_t lane) { at.value[lane] = value[lane]; });
    at.lanes |= std::exchange(active_, 0);
  }

  Value resume(Waiting& from) {
    active_ = std::exchange(from.lanes, 0);
    return from.value;
  }

  /// Runs `body` for some of the active lanes, and leaves the rest active.
  void run_for(Mask lanes, const Node& body, Waiting& end) {
    const Mask rest = active_ & ~lanes;
    active_ = lanes;
    wait(end, run(body));
    active_ = rest;
  }

  /// The lane waits nowhere, and so never runs again.
  void panic(uint32_t lane) { active_ &= ~(1U << lane); }

  template <class Result>
  Result unless_panicked(uint32_t lane, Result result) {
    if (std::exchange(arithmetic_.has_panicked, false)) panic(lane);
    return result;
  }

  Address allocate(Type type, const Value& value) {
    Address address;
    address.fill(memory_[0].size());
    for (auto& own : memory_) own.resize(own.size() + size_of(type));
    store(address, type, value);
    return address;
  }

  void store(const Address& address, Type type, const Value& value) {
    each([&](uint32_t lane) {
      std::copy_n(value[lane].begin(), size_of(type), memory_[lane].begin() + address[lane]);
    });
  }

  Value load(const Address& address, Type type) const {
    Value value = {};
    each([&](uint32_t lane) {
      std::copy_n(memory_[lane].begin() + address[lane], size_of(type), value[lane].begin());
    });
    return value;
  }

  void define(uint32_t id, Type type, const Value& value) {
    frame_->variables[id] = allocate(type, value);
  }

  Address place(const Node& node) {
    if (active_ == 0) return {};
    if (node.kind == Kind::Variable) return frame_->variables.at(node.id);
    if (node.kind != Kind::Member && node.kind != Kind::Index)
      return allocate(node.type, run(node));
    Address address = place(node.children[0]);
    const Value index = node.kind == Kind::Index ? run(node.children[1]) : Value();
    each([&](uint32_t lane) {
      const uint32_t element = index[lane][0] % (node.op.empty() ? 4 : std::stoi(node.op));
      if (element >= 4) panic(lane);
      address[lane] +=
          node.kind == Kind::Index ? element : offset_of(node.children[0].type, node.id);
    });
    return address;
  }

  Address borrowed(const Node& node) {
    if (node.children.size() == 2) return place(node.children[0]);
    const Mask first = where_true(node.children[2]);
    Address chosen = {};
    Mask arrived = 0;
    for (const auto& [lanes, child] : {std::pair(first, 0), std::pair(active_ & ~first, 3)}) {
      active_ = lanes;
      const Address address = place(node.children[child]);
      each([&](uint32_t lane) { chosen[lane] = address[lane]; });
      arrived |= active_;
    }
    active_ = arrived;
    return chosen;
  }

  Value call(const Function& function, const Value& argument, const Address& borrowed) {
    Frame frame;
    Frame* caller = std::exchange(frame_, &frame);
    define(kLane, Type::U32, lanes_);
    define(kArgument, function.argument, argument);
    frame.variables[kBorrowed] = borrowed;
    wait(frame.returned, run(function.body));
    frame_ = caller;
    return resume(frame.returned);
  }

  /// The call observes into a result of its own, which is then observed.
  Value constant(const Node& node) {
    const Value lanes = std::exchange(lanes_, run(node.children[0]));
    Results outer = std::exchange(results_, Results(kLanes));
    const Value argument = run(node.children[1]);
    const Value value = call(program_.functions[node.id], argument, place(node.children[2]));
    const Results inner = std::exchange(results_, std::move(outer));
    lanes_ = lanes;
    observe(scalar([&](uint32_t lane) { return inner[lane]; }));
    return value;
  }

  Value operation(const Node& node) {
    std::vector<Value> operands;
    operands.reserve(node.children.size());
    for (const Node& child : node.children) operands.push_back(run(child));
    Value value = {};
    std::vector<Scalars> own(operands.size());
    each([&](uint32_t lane) {
      for (size_t i = 0; i < own.size(); ++i) own[i] = operands[i][lane];
      value[lane] = unless_panicked(lane, arithmetic_.apply(node, own));
    });
    return value;
  }

  Value subgroup(const Node& node) {
    const Value operand = run(node.children[0]);
    if (active_ == 0) return {};
    const Mask ballot = where([&](uint32_t lane) { return operand[lane][0] != 0; });
    uint32_t sum = 0;
    each([&](uint32_t lane) { sum += operand[lane][0]; });
    const uint32_t result = node.op == "subgroup_ballot"  ? ballot
                            : node.op == "subgroup_any"   ? (ballot != 0 ? 1 : 0)
                            : node.op == "subgroup_i_add" ? sum
                                                          : operand[std::countr_zero(active_)][0];
    return scalar([&](uint32_t) { return result; });
  }

  Value aggregate(const Node& node) {
    Value whole = {};
    for (size_t n = 0; n < node.children.size(); ++n) {
      const size_t i = node.type == Type::Record ? node.children.size() - 1 - n : n;
      const Value member = run(node.children[i]);
      each([&](uint32_t lane) {
        std::copy_n(member[lane].begin(), size_of(node.children[i].type),
                    whole[lane].begin() + offset_of(node.type, i));
      });
    }
    return whole;
  }

  Value branches(const Node& node) {
    Waiting end;
    for (size_t i = 0; i + 1 < node.children.size(); i += 2) {
      run_for(where_true(node.children[i]), node.children[i + 1], end);
    }
    run_for(active_, node.children.back(), end);
    return resume(end);
  }

  /// Takes the lanes that an arm accepts out of the active set. Alternatives on a pair can overlap,
  /// so as in Rust each tries the guard in turn.
  Mask accepted_by(const Node& arm, const Value& value) {
    Mask accepted = 0;
    Mask matched = 0;
    define(arm.id, Type::U32, {});
    for (const Alternative& alternative : arm.pattern) {
      const Mask candidates = active_;
      active_ = where([&](uint32_t lane) {
        for (size_t i = 0; i < alternative.scalars.size(); ++i) {
          const auto& range = alternative.scalars[i];
          if (range && (value[lane][i] < range->low || value[lane][i] > range->high)) return false;
        }
        return true;
      });
      store(frame_->variables.at(arm.id), Type::U32,
            scalar([&](uint32_t lane) { return value[lane][alternative.bound]; }));
      matched |= active_;
      if (alternative.scalars.size() == 1 && &alternative != &arm.pattern.back()) {
        active_ = candidates;
        continue;
      }
      const Mask others = candidates & ~matched;
      active_ = std::exchange(matched, 0);
      accepted |= arm.children.size() > 1 ? where_true(arm.children[1]) : active_;
      active_ = others | (active_ & ~accepted);
    }
    return accepted;
  }

  Value match(const Node& node) {
    const Value value = run(node.children[0]);
    Waiting end;
    for (size_t i = 1; i < node.children.size(); ++i) {
      run_for(accepted_by(node.children[i], value), node.children[i].children[0], end);
    }
    return resume(end);
  }

  /// The elements that a `for` gives each lane.
  std::array<std::vector<uint32_t>, kLanes> sequence(const Node& node) {
    const Value from = run(node.children[0]);
    const Value to = node.op == "array" ? Value() : run(node.children[1]);
    std::array<std::vector<uint32_t>, kLanes> elements;
    each([&](uint32_t lane) {
      if (node.op == "array")
        return elements[lane].assign(from[lane].begin(), from[lane].begin() + 4);
      const uint32_t end = to[lane][0] % 5 + (node.op == "..=" ? 1 : 0);
      for (uint32_t i = from[lane][0] % 3; i < end; i += node.op == "step_by" ? 2 : 1)
        elements[lane].push_back(i);
      if (node.op == "rev") std::ranges::reverse(elements[lane]);
    });
    return elements;
  }

  Value loop(const Node& node) {
    const bool is_for = node.kind == Kind::For;
    const auto elements = is_for ? sequence(node) : std::array<std::vector<uint32_t>, kLanes>();
    const Value rounds = node.kind == Kind::Loop ? run(node.children[0]) : Value();
    const Value last = node.kind == Kind::Loop ? run(node.children[1]) : Value();
    Waiting& end = frame_->broken[node.id];
    Waiting& next = frame_->continued[node.id];
    for (uint32_t round = 0; active_ != 0; ++round) {
      const auto keep_only = [&](Mask staying) {
        active_ &= ~staying;
        if (node.op == "ballot") observe(scalar([&](uint32_t) { return active_; }));
        wait(end, last);
        active_ = staying;
      };
      keep_only(where([&](uint32_t lane) {
        return round < (is_for                    ? elements[lane].size()
                        : node.kind == Kind::Loop ? rounds[lane][0] % 4 + 1
                                                  : 3);
      }));
      if (node.kind == Kind::While) keep_only(where_true(node.children[0]));
      define(node.id, Type::U32,
             scalar([&](uint32_t lane) { return is_for ? elements[lane][round] : round + 1; }));
      wait(next, run(node.children.back()));
      resume(next);
    }
    return resume(end);
  }

  void observe(const Value& value) {
    each([&](uint32_t lane) { results_[lane] = value[lane][0] + results_[lane] * 31 + 1; });
  }

  void assign(const Node& node) {
    const Type type = node.children[0].type;
    const Value value = run(node.children[1]);
    const Address address = place(node.children[0]);
    const Value before = load(address, type);
    store(address, type, node.op.empty() ? value : scalar([&](uint32_t lane) {
            return unless_panicked(
                lane, arithmetic_.binary(node.op, type, before[lane][0], value[lane][0]));
          }));
  }

  Value run(const Node& node) {
    if (++steps_ > kMostSteps) active_ = 0;
    if (active_ == 0) return {};
    const auto child = [&](size_t i) { return run(node.children[i]); };
    switch (node.kind) {
      case Kind::Literal: {
        Value value;
        for (Scalars& scalars : value)
          scalars.fill(node.type == Type::Bool ? node.id % 2 : node.id);
        return value;
      }
      case Kind::Variable:
      case Kind::Member:
      case Kind::Index: return load(place(node), node.type);
      case Kind::Unary:
      case Kind::Binary:
      case Kind::Cast:
      case Kind::Method:
      case Kind::Reverse:
      case Kind::Compare:
      case Kind::Select:
      case Kind::Hidden:
      case Kind::Digest: return operation(node);
      case Kind::Logical: {
        const Value left = child(0);
        Waiting end;
        run_for(where([&](uint32_t lane) { return (left[lane][0] != 0) == (node.op == "&&"); }),
                node.children[1], end);
        wait(end, left);
        return resume(end);
      }
      case Kind::Aggregate: return aggregate(node);
      case Kind::Subgroup: return subgroup(node);
      case Kind::Call: {
        const Value argument = child(0);
        return call(program_.functions[node.id], argument, place(node.children[1]));
      }
      case Kind::Constant: return constant(node);
      case Kind::Block:
        for (size_t i = 0; i + 1 < node.children.size(); ++i) child(i);
        return run(node.children.back());
      case Kind::Labelled:
        wait(frame_->broken[node.id], child(0));
        return resume(frame_->broken[node.id]);
      case Kind::If: return branches(node);
      case Kind::Match: return match(node);
      case Kind::Loop:
      case Kind::While:
      case Kind::For: return loop(node);
      case Kind::Break: wait(frame_->broken[node.id], child(0)); break;
      case Kind::Continue: wait(frame_->continued[node.id], {}); break;
      case Kind::Return: wait(frame_->returned, child(0)); break;
      case Kind::Let:
        define(node.id, node.children.back().type,
               node.children.size() == 1 ? child(0) : branches(node));
        break;
      case Kind::Borrow:
        frame_->variables[node.id] = borrowed(node);
        child(1);
        break;
      case Kind::Assign: assign(node); break;
      case Kind::Assert: active_ = where_true(node.children[0]); break;
      case Kind::Observe: observe(child(0)); break;
      case Kind::Arm: break;
    }
    return {};
  }

  const Program& program_;
  Arithmetic arithmetic_;
  /// What each lane's functions are given as `kLane`.
  Value lanes_ = {};
  Mask active_ = kAllLanes;
  Frame* frame_ = nullptr;
  std::array<std::vector<uint64_t>, kLanes> memory_;
  Results results_ = Results(kLanes);
  uint32_t steps_ = 0;
};

}  // namespace

std::optional<Results> evaluate(const Program& program, const Results& inputs) {
  return Model(program).run(inputs);
}

}  // namespace gpuc::random
