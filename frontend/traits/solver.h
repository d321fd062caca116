// Decides whether a type implements a trait, by which `impl`, and what its associated types are.
//
// A goal may hold variables. If only one `impl` can meet it, they are learnt from that `impl`; if
// several can, the answer is `Maybe`, and the goal is worth asking again when more is known. As in
// rustc, what the item's own bounds say is preferred to any `impl`.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "frontend/infer/inference.h"
#include "frontend/items/impls.h"

namespace gpuc::sema {

/// A worse answer is greater.
enum class Answer : uint8_t { Yes, Maybe, No, Overflow };

/// Unlike Rust, .gpu lets `==`, `clone` and `<` on an enum go without a `derive`. That serves
/// operators and the library's functions, but no bound that a shader writes.
enum class Derives : uint8_t { Written, Implied };

/// Why a type implements a trait.
struct Evidence {
  enum class Kind : uint8_t {
    Assumed,     ///< a bound says so
    Impl,        ///< `impl`, with `arguments`
    Structural,  ///< member by member: it is a tuple, or has a `derive`
    BuiltIn,     ///< `Sized`, `AnyImage`, or a type that is an error
  };
  Answer answer = Answer::No;
  Kind kind = Kind::BuiltIn;
  DefId impl;
  std::vector<TypeId> arguments;
};

/// The answers that hold no variable, for one set of assumptions.
struct Answers {
  std::unordered_set<TypeId> proven[2];  // by `Derives`
  std::unordered_map<TypeId, TypeId> projected;
};

class Solver {
 public:
  /// `owner` is the item whose bounds are assumed, if any. `shared` serves every solver that
  /// assumes nothing.
  Solver(Items& items, Impls& impls, Inference& inference, DefId owner, Answers& shared);

  /// Assumes more, as the check of an `impl` against its trait must.
  void assume(std::span<const Predicate> predicates);
  /// From now on, `normalize` puts what this gives in place of each `Hidden` type.
  void reveal_with(std::function<TypeId(TypeId)> reveal) { reveal_ = std::move(reveal); }
  bool has_assumptions() const { return !assumptions_.empty(); }
  /// Some bound of the item could not be read, so what it would have allowed is not reported.
  bool has_broken_assumption() const { return has_broken_assumption_; }

  Answer prove(const Predicate& goal, Derives derives = Derives::Written);
  /// As `prove`, but nothing is learnt.
  bool may_hold(const Predicate& goal, Derives derives = Derives::Written);
  Evidence select(TypeId bound, Derives derives);
  /// Works out the projections in a type. Each that cannot be yet becomes a variable, with a
  /// predicate for it in `pending`.
  TypeId normalize(TypeId type, std::vector<Predicate>& pending);
  /// The same for a type that holds no variable. It gives none if a projection has no `impl`.
  TypeId normalize(TypeId type);
  /// The bounds that are known to hold, of which some may be about this type.
  std::vector<Predicate> assumptions_about(TypeId type);
  /// Learns the arguments of an `impl` from the type or the trait that it should be for.
  bool match(DefId impl, TypeId wanted, std::vector<TypeId>& arguments,
             std::vector<Predicate>& nested);
  /// Whether the `impl` may be for that type or trait, with its own bounds met.
  bool may_apply(DefId impl, TypeId wanted);
  Answer prove_all(std::vector<Predicate> goals);
  Predicate substituted(const Predicate& predicate, std::span<const TypeId> arguments);

  /// After `No`: the goal that failed, and then each that needed the one before.
  const std::vector<Predicate>& failures() const { return failures_; }

 private:
  struct Projected {
    Answer answer;
    TypeId type;
  };

  Answer prove_nested(const Predicate& goal);
  Answer prove_bound(TypeId bound);
  TypeId normalize_parts(TypeId type, std::vector<Predicate>& pending);
  Projected project(TypeId projection);
  const Projected* recall(TypeId goal) const;
  void remember(TypeId goal, Projected result);
  Evidence choose(TypeId bound);
  Answer choose_assumption(TypeId bound);
  Evidence choose_impl(TypeId bound);
  Evidence confirm(DefId impl, TypeId bound);
  bool is_structural(DefId trait, TypeId self) const;
  bool has_implied_derive(DefId trait, TypeId self) const;
  Evidence confirm_structural(TypeId bound);
  /// Gives the first answer of `look` that is not false, among the tables that serve this solver.
  auto look_up(const auto& look) const {
    if (const auto found = look(own_); found || !assumptions_.empty()) return found;
    return look(shared_);
  }
  /// Ahead of its turn a solver keeps a copy, as the shared table gets it only later.
  void keep(const auto& add) {
    if (!assumptions_.empty() || is_ahead()) add(own_);
    if (assumptions_.empty()) in_turn([add, &shared = shared_] { add(shared); });
  }
  /// Starts a question from outside.
  void begin(Derives derives);

  Items& items_;
  Impls& impls_;
  Types& types_;
  Inference& inference_;
  Answers& shared_;
  Answers own_;
  /// The answers about bounds and projections that hold variables and taught nothing about them, by
  /// `Derives`. Without these, a chain of adaptors on `0..8` would take exponential time.
  std::unordered_map<TypeId, Projected> open_answers_[2];
  std::vector<Predicate> assumptions_;
  bool has_broken_assumption_ = false;
  std::function<TypeId(TypeId)> reveal_;
  /// What is worked out from then on must not be shared with the solvers of bodies.
  bool has_revealed_ = false;

  Derives derives_ = Derives::Written;
  /// The bounds that are being proved, each for the one before.
  std::vector<TypeId> stack_;
  uint32_t projection_depth_ = 0;
  uint32_t steps_ = 0;
  std::vector<Predicate> failures_;
};

}  // namespace gpuc::sema
