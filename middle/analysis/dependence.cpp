#include "middle/analysis/dependence.h"

#include <algorithm>

#include "middle/analysis/terms.h"
#include "middle/mir/graph.h"
#include "middle/mir/reach.h"

namespace gpuc::mir {

namespace {

bool has_uniform_index(const Place& place) { return place.is_uniform && place.element.value(); }

}  // namespace

bool is_workgroup_barrier(const IntrinsicInfo& intrinsic) {
  return intrinsic.effect == Effect::Barrier;
}

/// Has a node for each value, local and parameter, for each function's result, and two for each
/// block: whether it runs, and which way it goes. A header's way includes the exits of its
/// construct.
class Dependence::Graph {
 public:
  using Node = uint32_t;

  Graph(const Module& module, const Reach& barriers)
      : module_(module), barriers_(barriers), firsts_(module.functions.size()) {
    for (const FunctionId id : module.callees_first) {
      firsts_[id] = size_;
      size_ = result(id) + 1;
    }
    for (const FunctionId id : module.callees_first) add_function(id);
  }

  Node value(FunctionId id, ValueId value) const { return firsts_[id] + value.index; }
  Node runs(FunctionId id, BlockId block) const {
    return firsts_[id] + module_.functions[id].insts.size() + 2 * block.index;
  }
  Node way(FunctionId id, BlockId block) const { return runs(id, block) + 1; }

  std::vector<bool> steering() { return spread(must_agree_); }
  std::vector<bool> following() {
    for (auto& [from, to] : edges_) std::swap(from, to);
    return spread(shared_reads_);
  }

 private:
  Node local(FunctionId id, uint32_t index) const {
    return runs(id, BlockId(module_.functions[id].blocks.size())) + index;
  }
  Node parameter(FunctionId id, uint32_t index) const {
    return local(id, module_.functions[id].locals.size()) + index;
  }
  Node result(FunctionId id) const {
    return parameter(id, module_.functions[id].parameters.size());
  }

  void depend(Node node, Node on) { edges_.emplace_back(node, on); }
  void depend(Node node, FunctionId id, Operand on) {
    for_each_value(module_.functions[id], on, [&](ValueId each) { depend(node, value(id, each)); });
  }

  void add_function(FunctionId id) {
    const Function& function = module_.functions[id];
    const Predecessors predecessors(function);
    const Store<BlockId, BlockId> enclosing = enclosing_headers(function);
    for (const Place& place : function.places) {
      if (has_uniform_index(place)) must_agree_.push_back(value(id, place.element.value()));
    }
    Store<BlockId, BlockId> header_of(function.blocks.size());
    // Each `return` depends on the one before, so the latest stands for all.
    BlockId latest_return;
    for (const BlockId block : function.blocks.ids()) {
      if (const BlockId merge = function.merge_of(block)) header_of[merge] = block;
      if (const LoopMerge* loop = function.loop_at(block)) header_of[loop->continuing] = block;
      depend(way(id, block), runs(id, block));
      if (enclosing[block]) depend(runs(id, block), way(id, enclosing[block]));
      if (latest_return) depend(runs(id, block), way(id, latest_return));

      const Terminator& terminator = function.blocks[block].terminator;
      const Operand* operand = operand_of(terminator);
      if (std::holds_alternative<Return>(terminator)) {
        depend(result(id), runs(id, block));
        if (operand != nullptr) depend(result(id), id, *operand);
        for (BlockId header = enclosing[block]; header; header = enclosing[header]) {
          if (function.loop_at(header) != nullptr) depend(way(id, header), way(id, block));
        }
        latest_return = block;
      } else if (operand != nullptr) {
        depend(way(id, block), id, *operand);
      }
      for_each_target(function, block, [&](BlockId target) {
        const BlockId header = header_of[target];
        if (header && is_breakable(function, header)) depend(way(id, header), way(id, block));
      });
      for (const ValueId each : function.insts_of(block)) add_inst(id, block, each, predecessors);
    }
  }

  void add_inst(FunctionId id, BlockId block, ValueId each, const Predecessors& predecessors) {
    const Function& function = module_.functions[id];
    const Inst& inst = function.insts[each];
    const Node node = value(id, each);
    if (barriers_.at(inst)) must_agree_.push_back(runs(id, block));
    if (inst.op == Op::Parameter) depend(node, parameter(id, inst.detail));
    if (inst.op == Op::Call) depend(node, result(inst.callee()));
    if (inst.op == Op::Phi) {
      for (const BlockId from : predecessors[block]) depend(node, way(id, from));
    }
    for (uint32_t index = 0; const Operand operand : function.operands_of(each)) {
      const Node user = inst.op == Op::Call ? parameter(inst.callee(), index++) : node;
      depend(user, id, operand);
      if (!operand.place() || inst.op == Op::Length) continue;
      const Place& root = function.places[function.root_of(operand.place())];
      if (root.kind == Place::Kind::Global) {
        const Global& global = module_.globals[GlobalId(root.index)];
        if (inst.op != Op::Store && !is_read_only(global)) shared_reads_.push_back(node);
      } else if (root.kind != Place::Kind::Constant) {
        const Node memory =
            root.kind == Place::Kind::Local ? local(id, root.index) : parameter(id, root.index);
        if (inst.op != Op::Store) depend(user, memory);
        if (inst.op == Op::Load) continue;
        depend(memory, user);
        depend(memory, runs(id, block));
      }
    }
  }

  /// The nodes that the seeds lead to.
  std::vector<bool> spread(std::vector<Node> pending) {
    std::ranges::sort(edges_);
    std::vector<bool> reached(size_);
    while (!pending.empty()) {
      const Node node = pending.back();
      pending.pop_back();
      if (reached[node]) continue;
      reached[node] = true;
      for (const auto& edge : std::ranges::equal_range(edges_, node, {}, &Edge::first)) {
        pending.push_back(edge.second);
      }
    }
    return reached;
  }

  using Edge = std::pair<Node, Node>;
  const Module& module_;
  const Reach& barriers_;
  Store<FunctionId, Node> firsts_;
  Node size_ = 0;
  std::vector<Edge> edges_;
  std::vector<Node> must_agree_;
  std::vector<Node> shared_reads_;
};

Dependence::Dependence(const Module& module) : answers_(module.functions.size()) {
  const Reach barriers(module, is_workgroup_barrier);
  const auto waits = [&](const EntryPoint& entry) { return bool(barriers.in(entry.function)); };
  const auto indexes_alike = [](const Function& function) {
    return std::ranges::any_of(function.places, has_uniform_index);
  };
  const bool has_barrier = std::ranges::any_of(module.entry_points, waits);
  if (!has_barrier && std::ranges::none_of(module.functions, indexes_alike)) return;
  Graph graph(module, barriers);
  const std::vector<bool> steering = graph.steering();
  const std::vector<bool> following = graph.following();
  for (const FunctionId id : module.callees_first) {
    const Function& function = module.functions[id];
    Answers& answers = answers_[id];
    for (const ValueId value : function.insts.ids()) {
      answers.value_steers.add(steering[graph.value(id, value)]);
    }
    answers.loop_steers.resize(function.loops.size());
    answers.loop_follows.resize(function.loops.size());
    for (const BlockId block : function.blocks.ids()) {
      const auto* loop = std::get_if<LoopId>(&function.blocks[block].construct);
      if (loop == nullptr) continue;
      answers.loop_steers[*loop] = steering[graph.way(id, block)];
      answers.loop_follows[*loop] = has_barrier && following[graph.way(id, block)];
    }
  }
}

bool Dependence::steers(FunctionId function, Operand operand) const {
  const auto& known = answers_[function].value_steers;
  return operand.value().index < known.size() && known[operand.value()];
}

bool Dependence::steers(FunctionId function, LoopId loop) const {
  return !answers_[function].loop_steers.empty() && answers_[function].loop_steers[loop];
}

bool Dependence::follows_others(FunctionId function, LoopId loop) const {
  return !answers_[function].loop_follows.empty() && answers_[function].loop_follows[loop];
}

}  // namespace gpuc::mir
