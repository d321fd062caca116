// Whatever takes a value apart: patterns, `let`, and destructuring assignment.
#include "frontend/base/error.h"
#include "frontend/patterns/parts.h"
#include "middle/thir/lowering.h"

namespace gpuc::thir {

PatternId Lowering::lower_pattern(ast::PatId id) {
  const PatInfo& info = body_[id];
  PatternId pattern = lower_pattern_behind_references(id);
  for (uint16_t derefs = info.derefs; derefs-- > 0;) {
    const TypeId reference = matched_type({info.type, derefs}, cx_.types);
    pattern = add_pattern(reference, program_[id].span, Pointee{pattern});
  }
  return pattern;
}

PatternId Lowering::lower_pattern_behind_references(ast::PatId id) {
  const PatInfo& info = body_[id];
  const TypeId type = matched_type(info, cx_.types);
  const Span span = program_[id].span;
  if (const auto* value = std::get_if<ConstId>(&info.meaning)) {
    return constant_pattern(*value, span);
  }
  const auto* variant = std::get_if<meaning::Variant>(&info.meaning);
  const auto members = [&] {
    const size_t mark = pending_patterns_.size();
    if (variant != nullptr) {
      pending_patterns_.push_back(constant_pattern(tag_of(type, variant->index, cx_), span));
    }
    pending_patterns_.resize(mark + cx_.types.member_count(type));
    for_each_subpattern(program_, body_, id, type, cx_.types,
                        [&](uint32_t position, ast::PatId member) {
                          const PatternId lowered = lower_pattern(member);
                          pending_patterns_[mark + position] = lowered;
                        });
    return take_members(mark, type, span);
  };
  if (variant != nullptr) return members();
  const auto no_meaning = []() -> PatternId {
    throw InternalError("a pattern that has no meaning reached THIR");
  };
  return std::visit(
      Overloaded{
          [&](const ast::Error&) { return no_meaning(); },
          [&](const ast::RestPat&) { return add_pattern(type, span, Wildcard{}); },
          [&](const ast::ValuePat&) { return no_meaning(); },
          [&](const ast::WildPat&) { return add_pattern(type, span, Wildcard{}); },
          [&](const ast::BindingPat& p) {
            const auto [local, by_reference] = std::get<meaning::Binding>(info.meaning);
            const PatternId inner = p.pattern ? lower_pattern(p.pattern) : PatternId();
            return add_pattern(type, span, Binding{variable_of(local), by_reference, inner});
          },
          [&](const ast::RangePat& p) { return lower_range(p, type, span); },
          [&](const ast::RefPat& p) {
            return add_pattern(type, span, Pointee{lower_pattern(p.pointee)});
          },
          [&](const ast::TuplePat&) { return members(); },
          [&](const ast::ArrayPat& p) {
            const bool binds_rest = std::ranges::any_of(program_[p.elements], [&](ast::PatId each) {
              return body_[each].type && is_rest_pattern(program_, each);
            });
            return binds_rest || cx_.types.kind(type) == TypeKind::Slice
                       ? lower_elements(p, type, span)
                       : members();
          },
          [&](const ast::TupleStructPat&) { return members(); },
          [&](const ast::StructPat&) { return members(); },
          [&](const ast::OrPat& p) {
            const size_t mark = pending_patterns_.size();
            for (const ast::PatId option : program_[p.alternatives]) {
              pending_patterns_.push_back(lower_pattern(option));
            }
            return add_pattern(
                type, span, Alternatives{take_list(pending_patterns_, mark, out_.pattern_lists)});
          },
      },
      program_[id].kind);
}

PatternId Lowering::lower_elements(const ast::ArrayPat& pattern, TypeId type, Span span) {
  const size_t mark = pending_patterns_.size();
  std::optional<uint32_t> rest;
  for (const ast::PatId element : program_[pattern.elements]) {
    if (is_rest_pattern(program_, element)) rest = pending_patterns_.size() - mark;
    pending_patterns_.push_back(lower_pattern(element));
  }
  return add_pattern(type, span,
                     Elements{take_list(pending_patterns_, mark, out_.pattern_lists), rest});
}

PatternId Lowering::lower_range(const ast::RangePat& range, TypeId type, Span span) {
  const auto [low, high, inclusive] = range_of(range, type, body_, cx_);
  if (inclusive || Types::is_float(type)) {
    return add_pattern(type, span, Range{low, high, !inclusive});
  }
  return add_pattern(type, span,
                     Range{low, cx_.constants.scalar(type, cx_.constants[high].bits - 1)});
}

PatternId Lowering::constant_pattern(ConstId value, Span span) {
  const TypeId type = cx_.constants[value].type;
  if (Types::is_scalar(type) || cx_.types.kind(type) == TypeKind::Enum) {
    return add_pattern(type, span, Range{value, value});
  }
  if (cx_.types.has_payloads(type)) {
    const Constant tag = cx_.constants[cx_.constants.member(value, 0)];
    const uint32_t variant = cx_.types.variant_of(tag.type, tag.bits);
    std::vector<PatternId> fields;
    for (const Payload::Slot& slot : cx_.types.struct_info(type).payloads[variant].slots) {
      fields.push_back(constant_pattern(cx_.constants.member(value, slot.member), span));
    }
    return variant_pattern(type, span, variant, fields);
  }
  const size_t mark = pending_patterns_.size();
  for (uint32_t i = 0; i < cx_.types.member_count(type); ++i) {
    pending_patterns_.push_back(constant_pattern(cx_.constants.member(value, i), span));
  }
  return take_members(mark, type, span);
}

PatternId Lowering::take_members(size_t mark, TypeId type, Span span) {
  PatternId wildcard;  // one serves all the elements that a `..` skips in a long array
  for (uint32_t i = 0; mark + i < pending_patterns_.size(); ++i) {
    if (pending_patterns_[mark + i]) continue;
    const TypeId member = cx_.types.member(type, i);
    if (!wildcard || out_.patterns[wildcard].type != member) {
      wildcard = add_pattern(member, span, Wildcard{});
    }
    pending_patterns_[mark + i] = wildcard;
  }
  return add_pattern(type, span, Members{take_list(pending_patterns_, mark, out_.pattern_lists)});
}

ExprId Lowering::lower_let(const ast::Let& let, Span span) {
  if (let.value && !body_[let.value].type) return unpack(let, span);
  if (!let.otherwise) {
    return add(ty::kUnit, span, Let{lower_pattern(let.pattern), lower_optional(let.value)});
  }
  const ExprId matches = lower_test(let.pattern, let.value);
  const Branch refused{add(ty::kBool, out_.exprs[matches].span, Unary{UnaryOp::Not, matches}),
                       lower(let.otherwise)};
  return add(ty::kUnit, span, If{out_.branches.add({refused}), {}});
}

// No tuple holds a reference, so `let (a, b) = (&x, y)` is `let a = &x; let b = y;`.
ExprId Lowering::unpack(const ast::Let& let, Span span) {
  const auto patterns = program_[std::get<ast::TuplePat>(program_[let.pattern].kind).elements];
  const auto values = program_[std::get<ast::Tuple>(program_[let.value].kind).elements];
  const size_t mark = pending_.size();
  for (size_t i = 0; i < values.size(); ++i) {
    const ExprId value = use(declare("part", lower(values[i])), span);
    pending_.push_back(add(ty::kUnit, span, Let{lower_pattern(patterns[i]), value}));
  }
  return add(ty::kUnit, span, Block{take_pending(mark), {}});
}

// `(a, b) = (b, a)` is `{ let whole = (b, a); a = whole.0; b = whole.1; }`.
ExprId Lowering::lower_assign(const Site& at, const ast::Assign& assign) {
  if (!destructures(program_, assign.target)) {
    return add(at, Assign{lower(assign.target), lower(assign.value)});
  }
  const ExprId value = lower(assign.value);
  const bool is_ignored = std::holds_alternative<ast::Underscore>(program_[assign.target].kind);
  if (is_ignored || type_of(value) == ty::kNever) {
    return add(at, Let{add_pattern(type_of(value), at.span, Wildcard{}), value});
  }
  const size_t mark = pending_.size();
  std::vector<uint32_t> path;
  assign_parts(assign.target, declare("whole", value), path);
  return add(at, Block{take_pending(mark), {}});
}

void Lowering::assign_parts(ast::ExprId target, VariableId whole, std::vector<uint32_t>& path) {
  if (std::holds_alternative<ast::Underscore>(program_[target].kind)) return;
  if (destructures(program_, target)) {
    const uint32_t count = cx_.types.member_count(body_[target].type);
    for_each_subtarget(program_, body_, target, count, [&](uint32_t position, ast::ExprId part) {
      path.push_back(position);
      assign_parts(part, whole, path);
      path.pop_back();
    });
    return;
  }
  const Span span = program_[target].span;
  const ExprId value = part_of(whole, path, span);
  pending_.push_back(add(ty::kUnit, span, Assign{lower(target), value}));
}

ExprId Lowering::part_of(VariableId whole, std::span<const uint32_t> path, Span span) {
  ExprId value = use(whole, span);
  for (const uint32_t position : path) {
    const TypeId base = type_of(value);
    const TypeId part = cx_.types.member(base, position);
    if (cx_.types.kind(base) == TypeKind::Array) {
      const ExprId index = literal(cx_.constants.scalar(ty::kUsize, position), span);
      value = add(part, span, Index{value, index});
    } else {
      value = add(part, span, Member{value, position});
    }
  }
  return value;
}

}  // namespace gpuc::thir
