// The bounds that a body must meet. Each is proved at once if it can be, and otherwise waits on the
// agenda until more of its types are known.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

/// Why a bound must hold, for the message if it does not.
struct Cause {
  Span span;
  /// The item whose bound it is, if any.
  DefId required_by;
  Derives derives = Derives::Written;
  /// The operator that needs it, if any.
  std::string_view op = {};
};

class Obligations : BodyPart {
 public:
  using BodyPart::BodyPart;

  void require(Predicate goal, const Cause& cause);
  /// Requires all the bounds of an item, for these arguments.
  void require_bounds(DefId id, std::span<const TypeId> arguments, Span span);
  /// Works out the projections in a type, or puts variables in their place.
  TypeId normalize(TypeId type, Span span) {
    return types_.holds(type, kProjections) ? normalize_projections(type, span) : type;
  }
  /// A type of an item's declaration, for these arguments.
  TypeId instantiate(TypeId type, std::span<const TypeId> arguments, Span span);

  /// A library function's parameter takes its default if nothing else decides it.
  void add_default(TypeId variable, TypeId usual) { defaults_.emplace_back(variable, usual); }
  void apply_defaults();
  /// Applies the default of just this variable, if it has one, for code that must know it now.
  void apply_default_of(TypeId type);

 private:
  TypeId normalize_projections(TypeId type, Span span);
  /// Gives true when the goal is done with, for good or ill.
  bool attempt(const Predicate& goal, const Cause& cause);
  void report(const Predicate& goal, Answer answer, const Cause& cause);
  bool report_conversion(TypeId bound, const Cause& cause);
  void report_operator(TypeId bound, const Cause& cause);

  std::vector<std::pair<TypeId, TypeId>> defaults_;
  /// The traits that have been reported as lacking, whose associated types are then passed over.
  std::vector<TypeId> unmet_;
  std::vector<Span> reported_;
};

}  // namespace gpuc::sema
