// Vulkan wants some operands to be the same for all invocations, and neither the validator nor a
// driver says when they are not. Where that cannot be proved, the code takes a form that allows it:
//
//     an index into descriptors         keeps `is_uniform` false, and is emitted as `NonUniform`
//     an index into push constants      goes into a local copy of the array
//     the lane of a broadcast           makes it a shuffle
#include "middle/checks/prove_uniformity.h"

#include <algorithm>
#include <map>

#include "middle/checks/variation.h"

namespace gpuc::mir {
namespace {

/// Plain reads of these can race with a write, or follow it for only some invocations.
Store<GlobalId, bool> changing_globals(const Module& module) {
  Store<GlobalId, bool> changing;
  for (const Global& global : module.globals) {
    changing.add(global.storage == Storage::Workgroup || global.storage == Storage::Address ||
                 global.coherent || global.has_writable_alias);
  }
  for (const FunctionId id : module.callees_first) {
    const Function& function = module.functions[id];
    for (const Block& block : function.blocks) {
      for (const ValueId value : function.inst_lists[block.insts]) {
        const Inst& inst = function.insts[value];
        const bool writes =
            inst.op == Op::Store || (inst.op == Op::Intrinsic && may_write(inst.intrinsic));
        const auto operands = function.operands_of(value);
        if (!writes || operands.empty() || !operands[0].place()) continue;
        const Place& root = function.places[function.root_of(operands[0].place())];
        if (root.kind == Place::Kind::Global) changing[GlobalId(root.index)] = true;
      }
    }
  }
  return changing;
}

class UniformityPass {
 public:
  UniformityPass(Module& module, const Context& cx)
      : module_(module), cx_(cx), nothing_(module, [](const IntrinsicInfo&) { return false; }) {}

  void run() {
    find_questions();
    if (indices_.empty() && lanes_.empty()) return;
    const Store<GlobalId, bool> changing = changing_globals(module_);
    for (const EntryPoint& entry : module_.entry_points) {
      const Group all = entry.stage == Stage::Compute ? Group::Workgroup : Group::Draw;
      answer(indices_, entry, {all, Purpose::Proof, &changing});
      answer(lanes_, entry, {Group::Subgroup, Purpose::Proof, &changing});
    }
    for (const auto& [function, value, place, varies] : indices_) {
      module_.functions[function].places[place].is_uniform = !varies;
      if (varies && is_in_push_constants(module_, module_.functions[function], place)) {
        copy_array(function, place);
      }
    }
    for (const auto& [function, value, broadcast, varies] : lanes_) {
      if (varies) make_shuffle(module_.functions[function].insts[broadcast]);
    }
  }

 private:
  /// A value that should be the same, and the place or instruction that it is in.
  template <class User>
  struct Use {
    FunctionId function;
    ValueId value;
    User user;
    bool varies = false;
  };

  static bool is_broadcast(Intrinsic which) {
    return which == Intrinsic::subgroup_broadcast || which == Intrinsic::subgroup_quad_broadcast;
  }

  void find_questions() {
    const bool has_broadcast = std::ranges::any_of(module_.intrinsics, is_broadcast);
    for (const FunctionId id : module_.callees_first) {
      const Function& function = module_.functions[id];
      for (const PlaceId place : function.places.ids()) {
        if (wants_uniform_index(module_, cx_.types, function, place)) {
          indices_.push_back({id, function.places[place].element.value(), place});
        }
      }
      if (!has_broadcast) continue;
      for (const ValueId value : function.insts.ids()) {
        const Inst& inst = function.insts[value];
        if (inst.op != Op::Intrinsic || !is_broadcast(inst.intrinsic)) continue;
        if (const ValueId lane = function.operands_of(value).back().value()) {
          lanes_.push_back({id, lane, value});
        }
      }
    }
  }

  template <class User>
  void answer(std::vector<Use<User>>& uses, const EntryPoint& entry,
              const Question& question) const {
    if (uses.empty()) return;
    VariationAnalysis analysis(module_, cx_, entry, question, nothing_);
    analysis.run();
    for (Use<User>& use : uses) use.varies |= analysis.may_vary(use.function, use.value);
  }

  /// Moves the place into a copy, which is made as the function starts. So the copy is of the array
  /// around the first index that is computed.
  void copy_array(FunctionId id, PlaceId place) {
    Function& function = module_.functions[id];
    PlaceId first = place;
    std::vector<uint32_t> path;
    for (; place; place = function.places[place].base) {
      path.push_back(function.places[place].index);
      if (!function.places[place].element) continue;
      first = place;
      path.clear();
    }
    const PlaceId array = function.places[first].base;
    PlaceId& copy = copies_[{id, std::move(path)}];
    if (!copy) {
      const TypeId type = function.places[array].type;
      copy = function.add_local({{}, type, function.span});
      const ValueId load = function.add(Op::Load, type, function.span, {array});
      const ValueId both[] = {load,
                              function.add(Op::Store, ty::kUnit, function.span, {copy, load})};
      function.prepend(BlockId(0), both);
    }
    function.places[first].base = copy;
  }

  void make_shuffle(Inst& broadcast) {
    broadcast.intrinsic = broadcast.intrinsic == Intrinsic::subgroup_broadcast
                              ? Intrinsic::subgroup_shuffle
                              : Intrinsic::subgroup_quad_shuffle;
    module_.intrinsics.push_back(broadcast.intrinsic);
  }

  Module& module_;
  const Context& cx_;
  const Reach nothing_;
  std::vector<Use<PlaceId>> indices_;
  std::vector<Use<ValueId>> lanes_;
  /// By function, and the members that lead from the array out to its global.
  std::map<std::pair<FunctionId, std::vector<uint32_t>>, PlaceId> copies_;
};

}  // namespace

void prove_uniformity(Module& module, const Context& cx) { UniformityPass(module, cx).run(); }

}  // namespace gpuc::mir
