// SPIR-V lets a call pass a pointer only to a whole variable of the caller's. So for
//
//     fn bump(x: &mut u32)       bump(&mut data[i]);       bump(&mut pair.1);
//
// the first call gets a copy of `bump` that takes `i` and names `data` itself, and the second a
// copy that takes `pair`. Inlining would serve too, but can grow a shader exponentially.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontend/base/limits.h"
#include "middle/mir/graph.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// One link of a place, from its root outwards. What only the caller knows, a local or an index, is
/// replaced by the number of the parameter that carries it.
struct Step {
  Place::Kind kind;
  TypeId type;
  uint32_t index;
  TypeId index_type = {};
  /// The index of a descriptor stays in the copy if it is known, as a variable one needs a feature.
  ConstId constant = {};
  auto operator<=>(const Step&) const = default;

  bool is_root() const { return kind != Place::Kind::Member && kind != Place::Kind::Element; }
};

struct Signature {
  FunctionId callee;
  /// The places of all the place parameters, one after another.
  std::vector<Step> steps;
  auto operator<=>(const Signature&) const = default;
};

class Specializer {
 public:
  Specializer(Module& module, Context& cx)
      : module_(module), cx_(cx), reached_(module.functions.size(), false) {}

  void run() {
    for (const EntryPoint& entry : module_.entry_points) reach(entry.function);
    while (!pending_.empty() && !cx_.diagnostics.has_errors()) {
      const FunctionId id = pending_.back();
      pending_.pop_back();
      rewrite_calls(id);
    }
    for (const FunctionId id : reached_.ids()) {
      Function& function = module_.functions[id];
      if (!reached_[id]) function = {std::move(function.name), function.span};
    }
    order_functions(module_);
  }

 private:
  void reach(FunctionId id) {
    if (!reached_[id]) pending_.push_back(id);
    reached_[id] = true;
  }

  void rewrite_calls(FunctionId caller) {
    // By index throughout, as each new copy may move the functions.
    for (size_t i = 0; i < module_.functions[caller].calls.size(); ++i) {
      const ValueId value = module_.functions[caller].calls[i];
      const Inst call = module_.functions[caller].insts[value];
      if (std::ranges::none_of(module_.functions[call.callee()].parameters, &Parameter::is_place)) {
        reach(call.callee());
        continue;
      }
      const Signature signature = split_arguments(module_.functions[caller], value);
      const auto [instance, is_new] = instances_.try_emplace(signature);
      if (is_new) instance->second = instantiate(signature, call.span);
      module_.functions[caller].insts[value].detail = instance->second.index;
    }
  }

  /// Gives the call its new arguments: its values, then the locals and indices of its places.
  Signature split_arguments(Function& caller, ValueId call) {
    Signature signature{caller.insts[call].callee()};
    std::vector<Operand> arguments;
    for (const Operand argument : caller.operands_of(call)) {
      if (!argument.place()) arguments.push_back(argument);
    }
    for (const Operand argument : caller.operands_of(call)) {
      if (argument.place()) describe(caller, argument.place(), signature.steps, arguments);
    }
    caller.insts[call].operands = caller.operand_lists.add(arguments);
    return signature;
  }

  void describe(const Function& caller, PlaceId id, std::vector<Step>& steps,
                std::vector<Operand>& arguments) {
    const Place& place = caller.places[id];
    if (place.base) describe(caller, place.base, steps, arguments);
    const auto pass = [&](Place::Kind kind, Operand argument) {
      steps.push_back({kind, place.type, static_cast<uint32_t>(arguments.size()),
                       caller.type_of(argument, cx_.constants)});
      arguments.push_back(argument);
    };
    if (place.kind == Place::Kind::Local || place.kind == Place::Kind::Parameter) {
      // One variable is one parameter, as SPIR-V takes two pointers never to alias.
      const auto same = std::ranges::find_if(arguments, [&](Operand other) {
        return other.place() && caller.places[other.place()].kind == place.kind &&
               caller.places[other.place()].index == place.index;
      });
      if (same == arguments.end()) return pass(Place::Kind::Parameter, id);
      steps.push_back(
          {Place::Kind::Parameter, place.type, static_cast<uint32_t>(same - arguments.begin())});
    } else if (!place.base) {
      steps.push_back({place.kind, place.type, place.index});
    } else if (place.element.constant() && cx_.types.is_opaque(place.type)) {
      steps.push_back({place.kind, place.type, 0, {}, place.element.constant()});
    } else if (place.element) {
      pass(Place::Kind::Element, place.element);
    } else if (cx_.types.kind(caller.places[place.base].type) == TypeKind::Array &&
               !cx_.types.is_opaque(place.type)) {
      // One copy serves every element.
      pass(Place::Kind::Element, cx_.constants.scalar(ty::kUsize, place.index));
    } else {
      steps.push_back({place.kind, place.type, place.index});
    }
  }

  FunctionId instantiate(const Signature& signature, Span call) {
    Function copy = module_.functions[signature.callee];
    copied_ += copy.insts.size() + copy.blocks.size() + signature.steps.size();
    if (copied_ > limits::kSpecializedInstructions) {
      cx_.diagnostics
          .report(Code::limit_exceeded, call,
                  fmt::format("the copies of functions for their references pass {} instructions",
                              limits::kSpecializedInstructions))
          .note("a function is copied once for each kind of place that its references name");
    }
    rebind_parameters(copy, signature.steps);
    pending_.push_back(module_.functions.add(std::move(copy)));
    return pending_.back();
  }

  static void rebind_parameters(Function& function, std::span<const Step> steps) {
    const std::vector<Parameter> before = std::exchange(function.parameters, {});
    std::vector<uint32_t> renumbered;
    for (const Parameter& parameter : before) {
      renumbered.push_back(function.parameters.size());
      if (!parameter.is_place) function.parameters.push_back(parameter);
    }
    for (Inst& inst : function.insts) {
      if (inst.op == Op::Parameter) inst.detail = renumbered[inst.detail];
    }

    const auto old_places = function.places.ids();
    std::vector<ValueId> indices;
    std::vector<PlaceId> named(before.size());
    for (size_t i = 0; i < before.size(); ++i) {
      if (!before[i].is_place) continue;
      do {
        named[i] = extend(function, named[i], steps.front(), before[i].name, indices);
        steps = steps.subspan(1);
      } while (!steps.empty() && !steps.front().is_root());
    }
    for (const PlaceId id : old_places) {
      Place& place = function.places[id];
      if (place.kind == Place::Kind::Parameter) place = function.places[named[place.index]];
    }
    function.prepend(BlockId(0), indices);
  }

  static PlaceId extend(Function& function, PlaceId base, Step step, std::string_view name,
                        std::vector<ValueId>& indices) {
    Place place{step.kind, step.type, base, step.index};
    if (step.kind == Place::Kind::Element && step.constant) {
      place.element = step.constant;
    } else if (step.kind == Place::Kind::Element) {
      function.parameters.push_back({"index", step.index_type});
      indices.push_back(
          function.add(Op::Parameter, step.index_type, function.span, {}, step.index));
      place.element = indices.back();
    } else if (step.kind == Place::Kind::Parameter && step.index == function.parameters.size()) {
      function.parameters.push_back({name, step.type, true});
    }
    if (place.element) place.index = 0;
    return function.places.add(place);
  }

  Module& module_;
  Context& cx_;
  /// Of the functions that were there at the start.
  Store<FunctionId, bool> reached_;
  std::vector<FunctionId> pending_;
  std::map<Signature, FunctionId> instances_;
  size_t copied_ = 0;
};

}  // namespace

void specialize_references(Module& module, Context& cx) { Specializer(module, cx).run(); }

}  // namespace gpuc::mir
