#include "middle/references/instances.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"

namespace gpuc::mir {

/// Goes through an instance's instructions until the shapes in its variables stand still.
class Instances::Solver {
 public:
  Solver(Instances& all, Instance& instance)
      : all_(all),
        shapes_(all.shapes),
        slots_(all.slots),
        instance_(instance),
        function_(all.module_.functions[instance.source]) {}

  void run() {
    for (const Local& local : function_.locals) instance_.of_local.add(allocate(local.type));
    of_values_ = instance_.referents.size();
    for (const Inst& inst : function_.insts) instance_.of_value.add(allocate(inst.type));
    const bool has_references = !instance_.referents.empty();
    do {
      changed_ = false;
      if (has_references) {
        for (const BlockId block : function_.blocks.ids()) visit(block);
      } else {
        for (const ValueId value : function_.calls) call(value);
      }
    } while (changed_ && !all_.cx_.diagnostics.is_past_limit());
  }

 private:
  uint32_t allocate(TypeId type) {
    const uint32_t first = instance_.referents.size();
    if (const uint32_t count = slots_.count(type)) instance_.referents.resize(first + count);
    return first;
  }

  TypeId type_of(Operand operand) const { return function_.type_of(operand, all_.cx_.constants); }
  uint32_t first_of(Operand value) {
    return value.value() ? instance_.of_value[value.value()] : blanks(type_of(value));
  }
  /// The references in a constant name nothing, as that in a `None` does, and so have no shape.
  uint32_t blanks(TypeId type) {
    const auto [entry, is_new] = blanks_.try_emplace(type);
    if (is_new) entry->second = allocate(type);
    return entry->second;
  }

  void visit(BlockId block) {
    for (const ValueId value : function_.insts_of(block)) {
      const Inst& inst = function_.insts[value];
      at_ = inst.span;
      if (inst.op == Op::Call) {
        call(value);
      } else if (inst.op == Op::Store) {
        const auto operands = function_.operands_of(value);
        const uint32_t count = slots_.count(type_of(operands[1]));
        const ShapeId place = count != 0 ? referent_at(operands[0].place()).shape : ShapeId();
        if (place) join(contents(place), first_of(operands[1]), count);
      } else if (const uint32_t count = slots_.count(inst.type)) {
        make(value, count);
      }
    }
    const auto* exit = std::get_if<Return>(&function_.blocks[block].terminator);
    if (exit == nullptr || !exit->value.value()) return;
    at_ = function_.blocks[block].span;
    join(instance_.of_result, first_of(exit->value), slots_.count(function_.result));
  }

  /// An instruction whose result holds `count` references.
  void make(ValueId value, uint32_t count) {
    const Inst& inst = function_.insts[value];
    const auto operands = function_.operands_of(value);
    const uint32_t result = instance_.of_value[value];
    if (inst.op == Op::Borrow || is_subslice(inst)) {
      const Referent borrowed = referent_at(operands[0].place());
      instance_.referents[result] = borrowed;
      if (is_subslice(inst)) all_.has_parts = instance_.referents[result].is_part = true;
      if (!instance_.referents[result].borrowed) instance_.referents[result].borrowed = inst.span;
    } else if (inst.op == Op::Parameter) {
      join(result, instance_.of_parameter[inst.detail], count);
    } else if (inst.op == Op::Load) {
      if (const ShapeId place = referent_at(operands[0].place()).shape)
        join(result, contents(place), count);
    } else if (inst.op == Op::Extract) {
      join(result, first_of(operands[0]) + slots_.first(type_of(operands[0]), inst.detail), count);
    } else {
      // The others put their operands together, or choose among them.
      for (uint32_t i = 0; i < operands.size(); ++i) {
        const uint32_t inside = slots_.count(type_of(operands[i]));
        const uint32_t offset =
            inst.op == Op::Construct && inside != 0 ? slots_.first(inst.type, i) : 0;
        if (inside != 0) join(result + offset, first_of(operands[i]), inside);
      }
    }
  }

  /// What a borrow of the place would be. Only one that is borrowed anew has no span.
  Referent referent_at(PlaceId id) {
    const Place& place = function_.places[id];
    if (place.kind == Place::Kind::Deref) {
      const uint32_t slot = first_of(place.element);
      return instance_.referents[slot];
    }
    if (!place.base) return {shapes_.intern({place.kind, place.type, {}, place.index})};
    const Referent whole = referent_at(place.base);
    const ShapeId base = whole.shape;
    if (!base) return {};
    if (whole.is_part) return {shapes_.intern({Place::Kind::Element, place.type, base})};
    const ConstId known = place.element.constant();
    const uint32_t index = known ? all_.cx_.constants[known].bits : place.index;
    return {shapes_.intern({known ? Place::Kind::Member : place.kind, place.type, base, index})};
  }

  /// The first of the references that are stored at a shape. Only variables hold any.
  uint32_t contents(ShapeId id) {
    const Shape shape = shapes_[id];
    if (shape.base)
      return contents(shape.base) + slots_.first(shapes_[shape.base].type, shape.index);
    if (shape.kind == Place::Kind::Constant) return blanks(shape.type);
    return shape.kind == Place::Kind::Local ? instance_.of_local[LocalId(shape.index)]
                                            : instance_.of_lent[shape.index];
  }

  void join(uint32_t to, uint32_t from, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) join(to + i, instance_.referents[from + i]);
  }

  void join(uint32_t slot, Referent added) {
    Referent& known = instance_.referents[slot];
    if (!added.shape) return;
    added.is_part |= known.is_part;
    changed_ |= std::exchange(known.is_part, added.is_part) != added.is_part && slot < of_values_;
    if (added.shape == known.shape) return;
    const Shape root = shapes_[shapes_.root_of(added.shape)];
    if (root.kind == Place::Kind::Local &&
        slot < instance_.of_result + slots_.count(function_.result)) {
      return report_escape(added, function_.locals[LocalId(root.index)]);
    }
    const ShapeId both = known.shape ? shapes_.join(known.shape, added.shape) : added.shape;
    if (!both) return report_mismatch(known, added);
    changed_ |= both != known.shape && slot < of_values_;
    if (!known.shape) known = added;
    known.shape = both;
  }

  /// The callee sees each variable of ours that it can reach as one that is lent to it.
  void call(ValueId value) {
    const Inst& inst = function_.insts[value];
    const Function& callee = all_.module_.functions[inst.callee()];
    std::vector<ShapeId> lent;
    std::vector<Referent> ours;
    std::vector<Referent> given;
    const auto give = [&](uint32_t first, uint32_t count, bool loosens) {
      for (uint32_t i = 0; i < count; ++i) {
        Referent each = ours.emplace_back(instance_.referents[first + i]);
        if (each.shape) each.shape = lend(loosens ? shapes_.loosen(each.shape) : each.shape, lent);
        each.given = given.size();
        given.push_back(each);
      }
    };
    for (size_t i = 0; const Operand argument : function_.operands_of(value)) {
      const TypeId type = callee.parameters[i++].type;
      if (const uint32_t count = slots_.count(type)) {
        give(first_of(argument), count, all_.cx_.types.kind(type) == TypeKind::Reference);
      }
    }
    std::vector<TypeId> types;
    const size_t in_arguments = given.size();
    // What the lent variables hold may lend more.
    while (types.size() < lent.size()) {
      const ShapeId variable = lent[types.size()];
      types.push_back(shapes_[variable].type);
      give(contents(variable), slots_.count(types.back()), false);
    }
    const bool answers = given.size() != in_arguments || slots_.count(callee.result) != 0;
    const InstanceId id =
        all_.instance_of(inst.callee(), std::move(types), std::move(given), inst.span);
    if (answers) {
      all_.solve(id, inst.span);
      const Instance& solved = all_[id];
      const auto take = [&](uint32_t to, uint32_t from, uint32_t count) {
        for (uint32_t i = 0; i < count; ++i)
          join(to + i, returned(solved.referents[from + i], lent, ours));
      };
      take(instance_.of_value[value], solved.of_result, slots_.count(callee.result));
      for (size_t i = 0; i < lent.size(); ++i) {
        take(contents(lent[i]), solved.of_lent[i], slots_.count(solved.lent[i]));
      }
    }
    instance_.calls[value] = {id, std::move(lent)};
  }

  /// One variable is lent once, as SPIR-V takes two pointers never to alias.
  ShapeId lend(ShapeId shape, std::vector<ShapeId>& lent) {
    const ShapeId id = shapes_.root_of(shape);
    const Shape root = shapes_[id];
    if (root.kind != Place::Kind::Local && root.kind != Place::Kind::Parameter) return shape;
    const uint32_t index = std::ranges::find(lent, id) - lent.begin();
    if (index == lent.size()) lent.push_back(id);
    return shapes_.rebase(shape, shapes_.intern({Place::Kind::Parameter, root.type, {}, index}));
  }

  /// A reference of the callee's, as we see it.
  Referent returned(Referent theirs, std::span<const ShapeId> lent,
                    std::span<const Referent> ours) {
    if (!theirs.shape) return {};
    const Shape root = shapes_[shapes_.root_of(theirs.shape)];
    Referent result = theirs.given != Referent::kNotGiven ? ours[theirs.given] : theirs;
    result.is_part = theirs.is_part;
    result.shape = root.kind == Place::Kind::Parameter
                       ? shapes_.rebase(theirs.shape, lent[root.index])
                       : theirs.shape;
    return result;
  }

  void report_mismatch(const Referent& first, const Referent& second) {
    all_.cx_.diagnostics
        .report(Code::reference_not_static, at_, "what this refers to is not known at compile time")
        .here("it may be either of two places")
        .label(first.borrowed, "this is one")
        .label(second.borrowed, "this is another, which differs in more than its indices")
        .note("a shader has no pointers at run time, so only a reference's indices can be chosen")
        .help("choose a value instead, or move the use into each branch");
  }

  void report_escape(const Referent& reference, const Local& variable) {
    all_.cx_.diagnostics
        .report(Code::reference_not_static, reference.borrowed,
                "this reference outlives what it refers to")
        .label(at_, fmt::format("it leaves `{}` here", function_.name))
        .label(variable.span, "this is gone when the function returns")
        .help("give the value instead");
  }

  Instances& all_;
  Shapes& shapes_;
  ReferenceSlots& slots_;
  Instance& instance_;
  const Function& function_;
  /// Where the referents of variables end, and those of values begin.
  uint32_t of_values_ = 0;
  std::map<TypeId, uint32_t> blanks_;
  bool changed_ = false;
  Span at_;
};

Instances::Instances(const Module& module, Context& cx)
    : shapes(cx.types), slots(cx.types), module_(module), cx_(cx) {
  std::vector<bool> is_reached;
  const auto reach = [&](InstanceId id) {
    is_reached.resize(instances_.size());
    if (!is_reached[id.index]) reached_.push_back(id);
    is_reached[id.index] = true;
  };
  for (const EntryPoint& entry : module.entry_points)
    reach(instance_of(entry.function, {}, {}, entry.span));
  for (size_t next = 0; next < reached_.size() && !cx.diagnostics.is_past_limit(); ++next) {
    solve(reached_[next], {});
    for (const auto& [value, call] : (*this)[reached_[next]].calls) reach(call.callee);
  }
}

InstanceId Instances::instance_of(FunctionId id, std::vector<TypeId> lent,
                                  std::vector<Referent> given, Span call) {
  Signature signature{id, lent};
  for (const Referent& each : given) signature.shapes.emplace_back(each.shape, each.is_part);
  const auto [known, is_new] = ids_.try_emplace(std::move(signature), instances_.size());
  if (!is_new) return known->second;

  const Function& function = module_.functions[id];
  if (!given.empty()) copied_ += function.insts.size() + function.blocks.size() + given.size();
  if (copied_ > limits::kSpecializedInstructions && !cx_.diagnostics.is_past_limit()) {
    cx_.diagnostics
        .report(Code::limit_exceeded, call,
                fmt::format("the copies of functions for their references pass {} instructions",
                            limits::kSpecializedInstructions))
        .note("a function is copied once for each kind of place that its references name");
  }
  Instance& instance = instances_.emplace_back(Instance{id, std::move(lent), std::move(given)});
  uint32_t next = 0;
  for (const Parameter& parameter : function.parameters) {
    instance.of_parameter.push_back(std::exchange(next, next + slots.count(parameter.type)));
  }
  for (const TypeId type : instance.lent)
    instance.of_lent.push_back(std::exchange(next, next + slots.count(type)));
  instance.of_result = next;
  instance.referents.resize(next + slots.count(function.result));
  return known->second;
}

void Instances::solve(InstanceId id, Span call) {
  Instance& instance = instances_[id.index];
  if (cx_.diagnostics.is_past_limit() || std::exchange(instance.is_solved, true)) return;
  if (depth_ == limits::kReferenceCallDepth) {
    cx_.diagnostics.report(Code::limit_exceeded, call,
                           fmt::format("references are handed back through more than {} calls here",
                                       limits::kReferenceCallDepth));
    return;
  }
  ++depth_;
  Solver(*this, instance).run();
  --depth_;
}

}  // namespace gpuc::mir
