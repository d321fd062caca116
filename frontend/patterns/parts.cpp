#include "frontend/patterns/parts.h"

#include <limits>

#include "frontend/values/fold.h"

namespace gpuc {
namespace {

TypeId behind_references(TypeId type, uint32_t count, const Types& types) {
  for (uint32_t i = 0; i < count; ++i) type = types[type].element;
  return type;
}

}  // namespace

bool is_rest_pattern(const ast::Program& program, ast::PatId id) {
  const auto* binding = std::get_if<ast::BindingPat>(&program[id].kind);
  if (binding != nullptr && binding->pattern) id = binding->pattern;
  return std::holds_alternative<ast::RestPat>(program[id].kind);
}

bool destructures(const ast::Program& program, ast::ExprId target) {
  const auto& kind = program[target].kind;
  return std::holds_alternative<ast::Underscore>(kind) ||
         std::holds_alternative<ast::Tuple>(kind) || std::holds_alternative<ast::Array>(kind) ||
         std::holds_alternative<ast::Call>(kind) || std::holds_alternative<ast::StructLit>(kind);
}

ConstId tag_of(TypeId type, uint32_t variant, Context& cx) {
  const TypeId tag = cx.types.member(type, 0);
  return cx.constants.scalar(tag, cx.types.enum_info(tag).variants[variant].value);
}

TypeId matched_type(const PatInfo& info, const Types& types) {
  return behind_references(info.type, info.derefs, types);
}

TypeId adjusted_type(const ExprInfo& info, Types& types) {
  const TypeId place = behind_references(info.type, info.adjustment.derefs, types);
  if (info.adjustment.borrow == Adjustment::Borrow::None) return place;
  return types.reference(place, info.adjustment.borrow == Adjustment::Borrow::Mutable);
}

PatternRange range_of(const ast::RangePat& range, TypeId type, const Body& body, Context& cx) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto end = [&](ast::ExprId written, bool is_high) {
    if (written) return std::get<ConstId>(body[written].meaning);
    if (Types::is_float(type)) return cx.constants.real(type, is_high ? kInfinity : -kInfinity);
    return cx.constants.scalar(type, is_high ? scalar::max_of(type) : scalar::min_of(type));
  };
  return {end(range.low, false), end(range.high, true), range.inclusive || !range.high};
}

}  // namespace gpuc
