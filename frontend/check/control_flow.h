// Blocks, branches, loops and jumps. As in rustc, a block that ends without a value has the type
// `!` if control cannot reach its end, which is judged by the shape of the code alone.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class ControlFlow : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Block& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::If& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Match& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Loop& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::While& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::For& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Range& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Break& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Continue& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Return& node, TypeId hint);

  TypeId infer_node(ast::ExprId id, const ast::LetTest& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Try& node, TypeId hint);

  /// Checks a closure's body, which no jump can leave, and in which `return` gives a `result`.
  void check_closure_body(ast::ExprId body, TypeId result, Reason reason);

 private:
  /// A loop or labelled block around the place that is being checked.
  struct Breakable {
    enum class Kind : uint8_t { Block, Loop, While, For, Condition };
    Kind kind;
    ast::ExprId expr;
    ast::Name label;
    Join join;
    bool has_break = false;
  };

  void check_statement(const ast::Stmt& statement);
  void check_let(const ast::Let& let);
  bool unpacks_references(const ast::Let& let);
  void check_break_value(size_t target, ast::ExprId value);
  /// The variables of its `let`s stay in scope.
  void check_condition(ast::ExprId condition);
  void check_test(const ast::LetTest& test);
  /// The position in `breakables_` of what the jump leaves, or nothing after an error.
  std::optional<size_t> find_target(ast::ExprId jump, ast::Name label, std::string_view keyword);

  // iteration.cpp
  /// Gives the type of the items.
  TypeId check_iterable(ast::ExprId id, const ast::For& node);
  TypeId plan_source(meaning::Iteration& plan);
  std::optional<meaning::Iteration> plan_chain(ast::ExprId head);
  std::string_view counted_as(ast::ExprId id) const;
  void report_not_iterable(ast::ExprId head);

  std::vector<Breakable> breakables_;
};

}  // namespace gpuc::sema
