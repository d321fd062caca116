// The state that the files of the lowering share: lower.cpp has functions and expressions,
// lower_patterns.cpp whatever takes a value apart, and lower_loops.cpp the three loops.
#pragma once

#include <span>
#include <vector>

#include "middle/thir/lower.h"

namespace gpuc::thir {

/// Lowers the body of one function.
class Lowering {
 public:
  Lowering(const ast::Program& program, const TypedProgram& typed, const Body& body, Template& code,
           Context& cx);

  /// These are false if they reported an error.
  bool lower_function(const TypedFunction& source);
  bool lower_body();
  bool lower_closure_body(const TypedFunction& source, ast::ExprId id);

 private:
  friend class ForLoop;

  /// The expression being lowered.
  struct Site {
    ast::ExprId id;
    TypeId type;
    Span span;
  };
  /// A loop or labelled block around it.
  struct OpenScope {
    ast::ExprId written;
    ScopeId scope;
  };

  template <class Kind>
  ExprId add(TypeId type, Span span, Kind node) {
    const ExprId id(out_.exprs.size());
    Expr& added = out_.exprs.add_blank();
    added.type = type;
    added.span = span;
    added.node.emplace<Kind>(node);
    return id;
  }
  template <class Kind>
  ExprId add(const Site& at, Kind node) {
    return add(at.type, at.span, node);
  }
  ExprId literal(ConstId value, Span span);
  ExprId use(VariableId variable, Span span);
  TypeId type_of(ExprId id) const { return out_.exprs[id].type; }
  /// Takes what has been pushed on `pending_` since it had this size.
  List<ExprId> take_pending(size_t mark);
  /// Pushes `let name = value` on `pending_`.
  VariableId declare(std::string_view name, ExprId value, bool is_mutable = false);
  /// The statements pushed since `mark`, and then the result.
  ExprId after_pending(size_t mark, ExprId result);
  /// A copy, so that a place cannot be borrowed or assigned through it.
  ExprId as_value(const Site& at, ExprId operand) { return add(at, Block{{}, operand}); }

  /// Adds a call of `item`, whose arguments are what `lower_arguments()` then gives.
  template <class LowerArguments>
  ExprId add_use(TypeId type, Span span, TypeId item, Template::Use::Kind kind,
                 LowerArguments lower_arguments) {
    const size_t use = uses_.size();
    uses_.push_back({{}, item, kind});
    const ExprId call = add(type, span, Call{{}, lower_arguments()});
    return uses_[use].expr = call;
  }
  ExprId generic_constant(TypeId type, Span span, TypeId item);
  /// `*deref(&base)` or `*index(&base, index)`, of the type `target`. `index` is optional.
  ExprId call_on_place(TypeId target, Span span, TypeId method, ExprId base, ast::ExprId index);
  void declare_locals(uint32_t first, uint32_t end);
  VariableId variable_of(LocalId local) const { return VariableId(local.index - first_local_); }

  ExprId lower(ast::ExprId id);
  ExprId lower_optional(ast::ExprId id) { return id ? lower(id) : ExprId(); }
  ExprId lower_unadjusted(ast::ExprId id);
  ExprId lower_node(const Site& at, const ExprMeaning& meaning);
  List<ExprId> lower_all(ast::ExprId receiver, List<ast::ExprId> others);
  ExprId lower_unary(const Site& at, const ast::Unary& unary);
  ExprId lower_binary(const Site& at, const ast::Binary& binary);
  ExprId lower_operator_call(const Site& at, ast::ExprId left, ast::ExprId right);
  ExprId lower_compound(const Site& at, const ast::CompoundAssign& assign);
  ExprId lower_call(const Site& at, ast::ExprId receiver, List<ast::ExprId> arguments);
  ExprId lower_range(const Site& at, const ast::Range& range);
  ExprId lower_struct(const Site& at, const ast::StructLit& written);
  ExprId lower_block(const Site& at, const ast::Block& block);
  ExprId lower_if(const Site& at, const ast::If& chain);
  ExprId lower_match(const Site& at, const ast::Match& match);
  ExprId lower_test(ast::PatId pattern, ast::ExprId value);
  ScopeId open_scope(ast::ExprId written, ast::Name label, std::optional<LoopMerge> merge);
  ScopeId target_of(const Site& jump) const;

  // lower_closures.cpp
  /// The place that an expression inside the closure names, if that is a capture; or none.
  ExprId captured(const Site& at);
  ExprId lower_closure(const Site& at);
  ExprId lower_value_call(const Site& at, const ast::Call& call);

  PatternId add_pattern(TypeId type, Span span, decltype(Pattern::node) node) {
    return out_.patterns.add({type, span, node});
  }
  PatternId lower_pattern(ast::PatId id);
  PatternId lower_pattern_behind_references(ast::PatId id);
  PatternId lower_elements(const ast::ArrayPat& pattern, TypeId type, Span span);
  PatternId lower_range(const ast::RangePat& range, TypeId type, Span span);
  PatternId constant_pattern(ConstId value, Span span);
  /// Takes one pattern for each member from `pending_patterns_`, where none stands for `_`.
  PatternId take_members(size_t mark, TypeId type, Span span);
  ExprId lower_let(const ast::Let& let, Span span);
  ExprId lower_assign(const Site& at, const ast::Assign& assign);
  ExprId unpack(const ast::Let& let, Span span);
  /// The member of a member, and so on, by position.
  ExprId part_of(VariableId whole, std::span<const uint32_t> path, Span span);
  void assign_parts(ast::ExprId target, VariableId whole, std::vector<uint32_t>& path);

  // lower_variants.cpp
  /// A variant of an enum with fields, from the value or the pattern of each of its own fields.
  ExprId construct_variant(TypeId type, Span span, uint32_t variant,
                           std::span<const ExprId> fields);
  PatternId variant_pattern(TypeId type, Span span, uint32_t variant,
                            std::span<const PatternId> fields);
  ExprId lower_variant(const Site& at, const meaning::Variant& variant);
  ExprId lower_try(const Site& at, const ast::Try& written);
  ExprId lower_print(const Site& at, const ast::Print& print);

  /// What stands between a loop's opening and its end.
  struct OpenLoop {
    ScopeId scope;
    bool outer_reconvergence;
  };
  OpenLoop open_loop(const Site& at, ast::HeadId head, LoopKind kind);
  void close_loop(const OpenLoop& loop);
  ExprId lower_loop(const Site& at, const ast::Loop& loop);
  ExprId lower_while(const Site& at, const ast::While& loop);
  ExprId lower_for(const Site& at, const ast::For& loop);

  const ast::Program& program_;
  const TypedProgram& typed_;
  const Body& body_;
  std::vector<Template::Use>& uses_;
  Function& out_;
  Context& cx_;

  /// The unfinished lists of the nodes on the way down to the current one, innermost last.
  std::vector<ExprId> pending_;
  std::vector<PatternId> pending_patterns_;
  std::vector<Branch> pending_branches_;
  std::vector<Arm> pending_arms_;

  /// The closure whose body this is, or null. Its captures are the variables after its locals.
  const TypedClosure* closure_ = nullptr;
  uint32_t first_local_ = 0;

  std::vector<OpenScope> scopes_;
  uint32_t loop_depth_ = 0;
  bool maximal_reconvergence_ = false;
  bool failed_ = false;
};

/// Moves what a stack has gained since it had the size `mark` into a pool.
template <class T>
List<T> take_list(std::vector<T>& stack, size_t mark, ListPool<T>& pool) {
  const List<T> list = pool.add(std::span(stack).subspan(mark));
  stack.resize(mark);
  return list;
}

}  // namespace gpuc::thir
