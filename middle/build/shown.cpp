// `explain` shows each variable's value in each lane. But most variables are only names for values,
// and of the locals that there are, many are the library's or the compiler's. So for that build
// each variable that the user wrote gets a local, and only those locals have names.
#include <algorithm>

#include "middle/build/body.h"

namespace gpuc::mir {
namespace {

/// A larger referent is a table or a buffer, which is not worth a copy in each lane.
constexpr uint64_t kLargestShownReferent = 64;
constexpr uint64_t kLargestShownVariable = 4096;

/// The scalars in a type, or more than any variable may have if it is not plain data.
uint64_t scalars_in(TypeId type, const Types& types) {
  constexpr uint64_t kTooMany = kLargestShownVariable + 1;
  const TypeKind kind = types.kind(type);
  if (Types::is_scalar(type) || kind == TypeKind::Enum) return 1;
  if (kind == TypeKind::Vector || kind == TypeKind::Matrix || kind == TypeKind::Array) {
    return std::min(types[type].count * scalars_in(types[type].element, types), kTooMany);
  }
  if (kind != TypeKind::Tuple &&
      (!types.has_role(type, StructRole::None) || types.is_closure(type)))
    return kTooMany;
  uint64_t count = 0;
  for (uint32_t i = 0; i < types.member_count(type) && count < kTooMany; ++i) {
    count += scalars_in(types.member(type, i), types);
  }
  return count;
}

bool can_show(TypeId type, uint64_t most_scalars, const Types& types) {
  const uint64_t scalars = scalars_in(type, types);
  return scalars != 0 && scalars <= most_scalars;
}

}  // namespace

/// A variable of the compiler's has the span of a pattern or an expression of the user's. That may
/// spell its name by chance, as in `for i in counter..n`.
bool Body::is_written(thir::VariableId id) const {
  const thir::Variable& variable = source_.variables[id];
  if (source_.is_library || !variable.span) return false;
  if (build_.cx.sources.text(variable.span) != variable.name) return false;
  const auto is_here = [&](Span span) { return span.begin == variable.span.begin; };
  for (thir::VariableId other(0); other != id; ++other.index) {
    if (source_.variables[other].name != variable.name) continue;
    const auto uses_it_here = [&](const thir::Expr& expr) {
      const auto* use = std::get_if<thir::Use>(&expr.node);
      return use != nullptr && use->variable == other && is_here(expr.span);
    };
    if (is_here(source_.variables[other].span) || std::ranges::any_of(source_.exprs, uses_it_here))
      return false;
  }
  return true;
}

std::string_view Body::local_name(thir::VariableId id) const {
  const thir::Variable& variable = source_.variables[id];
  const bool has_name = !build_.shows_variables ||
                        (is_written(id) && can_show(variable.type, kLargestShownVariable, types_));
  return has_name ? variable.name : "";
}

/// What a shared reference names cannot change while it lives, so a copy stands for it.
void Body::show(thir::VariableId id, Operand value) {
  if (!is_written(id)) return;
  const thir::Variable& variable = source_.variables[id];
  const Type declared = types_[variable.type];
  const bool is_shared = declared.kind == TypeKind::Reference && !declared.is_mutable;
  const TypeId type = is_shared ? declared.element : variable.type;
  if (!can_show(type, is_shared ? kLargestShownReferent : kLargestShownVariable, types_)) return;
  const PlaceId copy = build_.function.add_local({variable.name, type, variable.span});
  out_.store(copy, is_shared ? out_.read(out_.deref(value, type), variable.span) : value,
             variable.span);
}

}  // namespace gpuc::mir
