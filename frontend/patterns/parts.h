// Patterns and the targets of a destructuring assignment spell "these members" in several ways:
// by name, by position, and counted from the end after a `..`. Here they all become positions.
#pragma once

#include <algorithm>

#include "frontend/typed/typed.h"
#include "frontend/values/context.h"

namespace gpuc {

/// Calls `visit(position, element)` for each element of a list that has at most one `..`.
template <class I, class IsRest, class Visit>
void for_each_positioned(const ast::Program& program, List<I> elements, uint32_t member_count,
                         IsRest is_rest, Visit visit) {
  uint32_t position = 0;
  for (uint32_t i = 0; i < elements.size; ++i) {
    const I element = program[elements][i];
    if (is_rest(element)) {
      position = member_count - (elements.size - 1 - i);
    } else {
      visit(position++, element);
    }
  }
}

/// Whether the pattern is `..` or `name @ ..`.
bool is_rest_pattern(const ast::Program& program, ast::PatId id);

/// Calls `visit(position, pattern)` for each member of `type` that a pattern names.
template <class Visit>
void for_each_subpattern(const ast::Program& program, const Body& body, ast::PatId id, TypeId type,
                         const Types& types, Visit visit_member) {
  const auto* variant = std::get_if<meaning::Variant>(&body[id].meaning);
  const auto slots = [&]() -> const std::vector<Payload::Slot>& {
    return types.struct_info(type).payloads[variant->index].slots;
  };
  const uint32_t member_count = variant != nullptr ? slots().size() : types.member_count(type);
  const auto visit = [&](uint32_t field, ast::PatId pattern) {
    visit_member(variant != nullptr ? slots()[field].member : field, pattern);
  };
  const auto is_rest = [&](ast::PatId element) { return is_rest_pattern(program, element); };
  const auto& kind = program[id].kind;
  if (const auto* tuple = std::get_if<ast::TuplePat>(&kind)) {
    for_each_positioned(program, tuple->elements, member_count, is_rest, visit);
  } else if (const auto* array = std::get_if<ast::ArrayPat>(&kind)) {
    for_each_positioned(program, array->elements, member_count, is_rest, visit);
  } else if (const auto* tuple_struct = std::get_if<ast::TupleStructPat>(&kind)) {
    for_each_positioned(program, tuple_struct->elements, member_count, is_rest, visit);
  } else if (const auto* named = std::get_if<ast::StructPat>(&kind)) {
    const List<uint32_t> positions = variant != nullptr
                                         ? variant->positions
                                         : std::get<meaning::Fields>(body[id].meaning).positions;
    for (uint32_t i = 0; i < named->fields.size; ++i) {
      visit(body.positions[positions][i], program[named->fields][i].pattern);
    }
  }
}

/// Whether the target of an assignment is `_` or takes its value apart, rather than being a place.
bool destructures(const ast::Program& program, ast::ExprId target);

/// Calls `visit(position, part)` for each member that a target which `destructures` names.
template <class Visit>
void for_each_subtarget(const ast::Program& program, const Body& body, ast::ExprId id,
                        uint32_t member_count, Visit visit) {
  const auto is_rest = [&](ast::ExprId element) {
    return std::holds_alternative<ast::Range>(program[element].kind);
  };
  const auto kind = program[id].kind;
  if (const auto* tuple = std::get_if<ast::Tuple>(&kind)) {
    for_each_positioned(program, tuple->elements, member_count, is_rest, visit);
  } else if (const auto* array = std::get_if<ast::Array>(&kind)) {
    for_each_positioned(program, array->elements, member_count, is_rest, visit);
  } else if (const auto* call = std::get_if<ast::Call>(&kind)) {
    for_each_positioned(program, call->arguments, member_count, is_rest, visit);
  } else if (const auto* named = std::get_if<ast::StructLit>(&kind)) {
    for (uint32_t i = 0; i < named->fields.size; ++i) {
      visit(body.positions[std::get<meaning::Fields>(body[id].meaning).positions][i],
            program[named->fields][i].value);
    }
  }
}

/// The tag of a variant of a valid enum with fields.
ConstId tag_of(TypeId type, uint32_t variant, Context& cx);

/// The type of what a pattern looks at, behind the references that it passes through.
TypeId matched_type(const PatInfo& info, const Types& types);
/// The type of an expression as its parent sees it.
TypeId adjusted_type(const ExprInfo& info, Types& types);

/// A range pattern with the ends that were left out filled in.
struct PatternRange {
  ConstId low;
  ConstId high;
  bool inclusive;
};
PatternRange range_of(const ast::RangePat& range, TypeId type, const Body& body, Context& cx);

}  // namespace gpuc
