// Expressions that do not branch.
#include "middle/build/body.h"
#include "middle/build/constants.h"
#include "middle/build/overflow.h"
#include "middle/build/overlap.h"
#include "middle/mir/addresses.h"

namespace gpuc::mir {

using thir::ExprId;

Body::Body(Build& build, FunctionId id, Inlined inlined)
    : build_(build),
      out_(build.out),
      types_(build.cx.types),
      id_(id),
      source_(build.module.functions[id]),
      facts_(build.facts[id]),
      inlined_(inlined),
      variables_(source_.variables.size(), Constants::kUnit),
      targets_(source_.scopes.size()) {}

void Body::bind_parameter(uint32_t index, Operand source) {
  bind(source_.parameters[index], source);
}

bool Body::bind_in_place(uint32_t index, Operand place) {
  const auto* plain = std::get_if<thir::Binding>(&source_.patterns[source_.parameters[index]].node);
  if (plain == nullptr || plain->inner || plain->by_reference ||
      source_.variables[plain->variable].is_mutable) {
    return false;
  }
  variables_[plain->variable] = place;
  return true;
}

Operand Body::run() {
  if (inlined_.span && facts_.has_return) {
    return breakable(exit_, source_.body, source_.result, inlined_.span);
  }
  return value(source_.body);
}

Operand Body::access(ExprId id) {
  if (!id || !out_.live()) return Constants::kUnit;
  const thir::Expr& expr = source_.exprs[id];
  const Span span = at(expr.span);
  prefetch_after(expr);
  const Operand result =
      visit_inline([&](const auto& node) { return lower(node, expr.type, span); }, expr.node);
  // Only a way that has panicked gets past such an expression.
  if (expr.type == ty::kNever) out_.drift();
  if (expr.type <= ty::kUnit || !types_.is_opaque(expr.type)) return result;
  // The place of an image is its descriptor, and not a variable that holds a reference to that.
  const bool is_descriptor =
      result.place() && types_.is_opaque(build_.function.places[result.place()].type);
  return is_descriptor ? result : out_.deref(out_.read(result, span), expr.type);
}

Operand Body::value(ExprId id) {
  const Operand source = access(id);
  return source.place() ? read(source, source_.exprs[id].type, at(id)) : source;
}

Operand Body::read(Operand source, TypeId type, Span span) {
  const TypeId held = held_as(type, types_);
  return source.place() && held != type ? out_.borrow(source, held, span) : out_.read(source, span);
}

Operand Body::locate(ExprId id) {
  const auto& node = source_.exprs[id].node;
  if (const auto* member = std::get_if<thir::Member>(&node)) {
    // A field holds a reference to an image, whose place is the descriptor.
    if (types_.is_opaque(source_.exprs[id].type)) return access(id);
    return out_.member(locate(member->base), member->index, at(id));
  }
  if (const auto* index = std::get_if<thir::Index>(&node))
    return element(locate(index->base), *index, at(id));
  const Operand source = access(id);
  return source.constant() ? out_.address(source, at(id)) : source;
}

/// A constant may be written to, as in `TABLE[0] = 1`: that changes a copy.
Operand Body::writable(ExprId id) {
  const Span span = at(id);
  const Operand place = out_.address(access(id), span);
  if (!out_.live()) return place;
  Function& function = build_.function;
  if (function.places[function.root_of(place.place())].kind != Place::Kind::Constant ||
      types_.is_opaque(function.places[place.place()].type)) {
    return place;
  }
  const PlaceId copy = function.add_local({{}, function.places[place.place()].type, span});
  out_.store(copy, out_.read(place, span), span);
  return copy;
}

Operand Body::referent(Operand argument) {
  const Type type = types_[build_.function.type_of(argument, build_.cx.constants)];
  return type.kind == TypeKind::Reference ? out_.deref(argument, type.element) : argument;
}

size_t Body::push_values(List<ExprId> list) {
  const size_t first = build_.operands.size();
  for (const ExprId id : source_.expr_lists[list]) {
    const Operand operand = value(id);
    push(build_.operands, operand);
  }
  return first;
}

Operand Body::lower(const thir::Literal& node, TypeId type, Span span) {
  if (type <= ty::kUnit && !build_.cx.constants.is_open(node.value)) return node.value;
  return write_constant(node.value, type, span, out_, build_.cx);
}

Operand Body::lower(const thir::Use& node, TypeId, Span) { return variables_[node.variable]; }

Operand Body::lower(const thir::Deref& node, TypeId type, Span) {
  return out_.deref(value(node.reference), type);
}

Operand Body::lower(const thir::Member& node, TypeId, Span span) {
  return out_.member(access(node.base), node.index, span);
}

Operand Body::lower(const thir::Index& node, TypeId, Span span) {
  return element(access(node.base), node, span);
}

Operand Body::element(Operand base, const thir::Index& node, Span span) {
  const Operand index = value(node.index);
  const auto* call = std::get_if<thir::Call>(&source_.exprs[node.index].node);
  const bool is_unchecked =
      call != nullptr && build_.module.functions[call->function].intrinsic == Intrinsic::in_range;
  if (!node.is_in_range && !is_unchecked) check_index(base, index, span);
  return out_.element(base, index, span);
}

Operand Body::lower(const thir::Borrow& node, TypeId type, Span span) {
  return out_.borrow(types_[type].is_mutable ? writable(node.place) : locate(node.place), type,
                     span);
}

Operand Body::lower(const thir::Unary& node, TypeId type, Span span) {
  const Operand operand = value(node.operand);
  if (is_judged()) check_overflow(node.op, operand, type, span, build_.cx);
  return out_.unary(node.op, operand, type, span);
}

Operand Body::lower(const thir::Binary& node, TypeId type, Span span) {
  const Operand left = value(node.left);
  const Operand right = value(node.right);
  if (is_judged() && !node.means_to_wrap)
    check_overflow(node.op, left, right, type, span, build_.cx);
  return binary(node.op, left, right, type, span);
}

Operand Body::lower(const thir::Cast& node, TypeId type, Span span) {
  return out_.cast(value(node.operand), type, span);
}

Operand Body::lower(const thir::Construct& node, TypeId type, Span span) {
  const size_t first = push_values(node.members);
  const Operand result = out_.construct(std::span(build_.operands).subspan(first), type, span);
  build_.operands.resize(first);
  return result;
}

Operand Body::lower(const thir::Repeat& node, TypeId type, Span span) {
  return out_.repeat(value(node.value), type, span);
}

Operand Body::lower(const thir::Swizzle& node, TypeId type, Span span) {
  return out_.swizzle(value(node.vector), node.components, type, span);
}

Operand Body::inline_call(FunctionId callee, size_t first_argument, Span span, Consumer* consumer) {
  Body body(build_, callee, inlined_.span ? inlined_ : Inlined{span, callee});
  body.consumer_ = consumer;
  for (size_t i = first_argument; i < build_.operands.size(); ++i) {
    body.bind_parameter(i - first_argument, build_.operands[i]);
  }
  if (!out_.live()) return Constants::kUnit;
  const Operand result = body.run();
  return out_.recover(result, held_as(body.source_.result, types_));
}

Operand Body::at_address(std::span<const Operand> indices, TypeId reference, Span span) {
  const auto& globals = build_.module.globals;
  const auto memory = std::ranges::find_if(globals, [&](const Global& each) {
    return each.storage == Storage::Address &&
           pointee_of(types_, each) == types_[reference].element;
  });
  Operand place = build_.function.places.add(
      {Place::Kind::Global, memory->type, {}, static_cast<uint32_t>(memory - globals.begin())});
  for (const Operand index : indices) place = out_.element(place, index, span);
  return out_.borrow(place, reference, span);
}

Operand Body::lower(const thir::Call& node, TypeId type, Span span) {
  const thir::Function& callee = build_.module.functions[node.function];
  if (callee.intrinsic == Intrinsic::check_overflow) return Constants::kUnit;
  std::vector<Operand>& operands = build_.operands;
  const size_t first = push_values(node.arguments);
  const auto takes_reference = [&](thir::PatternId parameter) {
    const TypeId taken = callee.patterns[parameter].type;
    return taken > ty::kUnit && types_.holds_reference(taken);
  };
  if (is_judged() && std::ranges::any_of(callee.parameters, takes_reference)) {
    std::vector<Operand> places;
    for (size_t i = first; i < operands.size(); ++i) {
      places.push_back(referent(operands[i]));
    }
    check_overlaps({source_, callee, node.arguments, places}, build_.function, build_.cx);
  }
  Operand result;
  if (callee.intrinsic == Intrinsic::check_argument && !build_.checks) {
    result = Constants::kUnit;
  } else if (callee.intrinsic == Intrinsic::lanes_can_tell) {
    result = Constants::boolean(consumer_->lanes_can_tell);
  } else if (callee.intrinsic == Intrinsic::yield_item ||
             callee.intrinsic == Intrinsic::yield_and_resume) {
    yield(operands[first], callee.intrinsic == Intrinsic::yield_and_resume, span);
    result = Constants::kUnit;
  } else if (callee.intrinsic == Intrinsic::at_address) {
    result = at_address(std::span(operands).subspan(first), type, span);
  } else if (callee.intrinsic) {
    // An instruction works on a place, but `select` takes any value.
    if (callee.intrinsic != Intrinsic::select) {
      for (size_t i = first; i < operands.size(); ++i) operands[i] = referent(operands[i]);
    }
    operands.insert(operands.end(), callee.constant_arguments.begin(),
                    callee.constant_arguments.end());
    const FunctionId written = inlined_.span ? inlined_.written : node.function;
    result = out_.intrinsic(*callee.intrinsic, written, std::span(operands).subspan(first),
                            callee.result, span);
  } else if (callee.is_inline && callee.body) {
    result = inline_call(node.function, first, span, callee.is_generator ? consumer_ : nullptr);
  } else {
    result =
        out_.call(node.function, std::span(operands).subspan(first), held_as(type, types_), span);
  }
  if (type == ty::kNever && !build_.facts[node.function].returns_by_panic) {
    out_.end(Unreachable{}, span);
  }
  operands.resize(first);
  return result;
}

Operand Body::lower(const thir::Assign& node, TypeId, Span span) {
  const Operand assigned = value(node.value);
  const auto* variable = std::get_if<thir::Use>(&source_.exprs[node.place].node);
  const bool is_image = variable != nullptr && types_.is_opaque(source_.exprs[node.place].type);
  out_.store(is_image ? variables_[variable->variable] : writable(node.place), assigned, span);
  return Constants::kUnit;
}

Operand Body::lower(const thir::CompoundAssign& node, TypeId, Span span) {
  const TypeId type = source_.exprs[node.place].type;
  const bool value_first =
      Types::is_scalar(type) && Types::is_scalar(source_.exprs[node.value].type);
  Operand right = value_first ? value(node.value) : Operand();
  const Operand place = writable(node.place);
  if (!value_first) right = value(node.value);
  const Operand left = out_.read(place, at(node.place));
  if (is_judged()) check_overflow(node.op, left, right, type, span, build_.cx);
  out_.store(place, binary(node.op, left, right, type, span), span);
  return Constants::kUnit;
}

/// Marks what a `let` computes and declares. `spread_precision` goes on from there.
Operand Body::lower_precise(const thir::Block& node) {
  Function& function = build_.function;
  const uint32_t insts = function.insts.size();
  const uint32_t locals = function.locals.size();
  const size_t names = function.names.size();
  for (const ExprId statement : source_.expr_lists[node.statements]) value(statement);
  for (uint32_t i = insts; i < function.insts.size(); ++i) {
    function.insts[ValueId(i)].is_precise = true;
  }
  for (uint32_t i = locals; i < function.locals.size(); ++i) {
    function.locals[LocalId(i)].is_precise = true;
  }
  for (const auto& bound : std::span(function.names).subspan(names)) {
    function.insts[bound.first].is_precise = true;
  }
  return Constants::kUnit;
}

Operand Body::lower_relaxed(const thir::Block& node) {
  const uint32_t first = build_.function.insts.size();
  for (const ExprId statement : source_.expr_lists[node.statements]) value(statement);
  relax_from(build_.function, first);
  return Constants::kUnit;
}

Operand Body::lower(const thir::Block& node, TypeId, Span) {
  if (node.is_precise) return lower_precise(node);
  if (node.is_relaxed) return lower_relaxed(node);
  Span previous;
  const auto reached = [&](ExprId id) {
    const Span span = source_.exprs[id].span;
    // A statement of the compiler's own has a span around its neighbour's, or none.
    if (!out_.live() && !source_.is_library && span.begin >= previous.end) {
      build_.cx.diagnostics.report(Code::unreachable_code, span, "this code never runs")
          .label(previous, "nothing gets past this");
    }
    previous = span;
    return out_.live();
  };
  for (const ExprId statement : source_.expr_lists[node.statements]) {
    if (!reached(statement)) return Constants::kUnit;
    value(statement);
  }
  return node.result && reached(node.result) ? value(node.result) : Constants::kUnit;
}

}  // namespace gpuc::mir
