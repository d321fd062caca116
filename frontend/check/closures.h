// A closure's type is the library's struct `Closure`, so its traits are ordinary `impl`s:
//
//     |x: u32| x * gain        Closure<{closure@7:19}, (u32,), u32, (u32,), false>
//
// The last two arguments say what it captures and whether it changes any of that. They stay
// variables until all other types are known, since only then is every borrow in the body plain.
#pragma once

#include <map>

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class Closures : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Closure& node, TypeId hint);

  /// Notes a bound that waits for its type. A closure that turns up there learns from it.
  void expect(const Predicate& goal);
  /// A call of a closure goes through `Fn` or `FnMut`, which `settle_captures` then chooses.
  void note_call(ast::ExprId call, TypeId closure) { calls_.emplace(call, closure); }
  void settle_captures();
  /// It is false unless the bound is `Fn` or its kin, and a closure has failed it. `result` is the
  /// one that was asked for, if that is what failed.
  bool report_signature(TypeId bound, TypeId result, Span span);
  /// Adds a help if the type is a function's, where a call may have been meant.
  void advise_call(Diagnostic& diagnostic, TypeId type);

 private:
  /// Either may be none.
  struct Expected {
    TypeId parameters;
    TypeId result;
  };

  Expected expected_of(TypeId hint);
  std::vector<TypeId> parameter_types(ast::ExprId id, List<ast::Param> written, TypeId expected);
  /// Chooses the trait for each call that stands before `end`.
  void settle_calls(ast::ExprId end);

  std::vector<Predicate> waiting_;
  /// The closure that each call is of.
  std::multimap<ast::ExprId, TypeId> calls_;
};

/// Finds what a closure captures, and gives the first place that it changes, if any
/// (captures.cpp). Those inside it must have had their turn.
class CaptureSearch : BodyPart {
 public:
  CaptureSearch(BodyChecker& walk, ast::ExprId closure);

  ast::ExprId run();

 private:
  /// A variable, and then the position of each field.
  using Path = std::vector<uint32_t>;
  struct Mention {
    ast::ExprId place;
    /// The body needs the place itself, and not only its value.
    bool is_addressed = false;
    bool is_changed = false;
  };

  void visit(ast::ExprId id);
  ast::ExprId base_of_field(ast::ExprId id) const;
  Path path_of(ast::ExprId id) const;
  /// Marks the mention that a place is a part of. A reference on the way hides it.
  void mark(ast::ExprId place, uint32_t derefs, bool is_changed);
  /// Shortens a mention to the part of it that can be captured.
  Mention capturable(Mention mention) const;
  Capture capture(const Mention& mention);

  ast::ExprId id_;
  ast::ClosureHead head_;
  TypedClosure& closure_;
  /// The longest chains of fields that start at a variable around the closure.
  std::map<ast::ExprId, Mention> mentions_;
  ast::ExprId first_change_;
};

}  // namespace gpuc::sema
