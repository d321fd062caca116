#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::Block& node, TypeId hint) {
  const ScopeId outer = walk_.environment.scope;
  walk_.environment.scope = names_.declare_block(id, outer);
  const size_t locals = walk_.locals.mark();
  const ast::Name label = tree_[node.head].label;
  Join join = walk_.coercions.start_join(hint);
  if (label) breakables_.push_back({Breakable::Kind::Block, id, label, join});

  for (const ast::Stmt statement : tree_[node.statements]) check_statement(statement);
  if (node.tail) {
    if (label) {
      check_break_value(breakables_.size() - 1, node.tail);
    } else {
      walk_.coercions.check_branch(join, node.tail);
    }
  }
  const bool ends_empty = !node.tail && !walk_.diverges;
  if (label) {
    join = breakables_.back().join;
    if (breakables_.back().has_break) walk_.diverges = false;
    breakables_.pop_back();
  }
  walk_.locals.leave(locals, tree_.span(id).end);
  walk_.environment.scope = outer;
  if (!ends_empty) return join.result();
  if (!join.is_reached || inference_.unify(join.type, ty::kUnit)) return ty::kUnit;
  walk_.coercions.report_mismatch(id, ty::kUnit, join.type, join.reason);
  return poison();
}

void ControlFlow::check_statement(const ast::Stmt& statement) {
  std::visit(
      Overloaded{
          [&](const ast::Let& let) { check_let(let); },
          [&](const ast::ExprStmt& s) { check(s.expr, s.has_semicolon ? TypeId() : ty::kUnit); },
          [](const ast::ItemStmt&) {},
      },
      statement.kind);
}

void ControlFlow::check_let(const ast::Let& let) {
  TypeId type = let.type ? read_type(let.type) : TypeId();
  if (let.value) {
    const TypeId value = check(let.value, type, {let.type ? tree_.span(let.type) : Span()});
    if (!type) type = inhabited(value);
  }
  if (let.otherwise) {
    const bool diverged = walk_.diverges;
    if (const TypeId result = infer(let.otherwise); result != ty::kNever && result != ty::kError) {
      error(Code::type_mismatch, tree_.span(let.otherwise),
            "the `else` of a `let` must not reach its end")
          .help("end it with `return`, `break` or `continue`");
    }
    walk_.diverges = diverged;
  }
  if (unpacks_references(let)) set_type(let.value, {});
  const uint32_t first = body_.locals.size();
  walk_.patterns.check_pattern(let.pattern, type ? type : inference_.fresh(), let.value);
  for (uint32_t i = first; i < body_.locals.size(); ++i) {
    Local& local = body_.locals[LocalId(i)];
    local.has_value = static_cast<bool>(let.value);
    if (let.value) local.scope.begin = tree_.span(let.value).end;
  }
}

/// `let (a, b) = (&x, &y)` is two bindings. No tuple could hold them, so that node gets no type.
bool ControlFlow::unpacks_references(const ast::Let& let) {
  const auto pattern = tree_.as<ast::TuplePat>(let.pattern);
  const auto values = let.value ? tree_.as<ast::Tuple>(let.value) : std::nullopt;
  if (!pattern || !values || let.otherwise || walk_.is_const) return false;
  for (const ast::PatId element : tree_[pattern->elements]) {
    if (tree_.is<ast::RestPat>(element)) return false;
  }
  bool has_reference = false;
  for (const ast::ExprId value : tree_[values->elements]) {
    const TypeId known = inference_.known(type_of(value));
    if (known && checker_.validity.validate(known, tree_.span(value)) &&
        checker_.validity.is_unsized(known)) {
      return false;
    }
    has_reference |= inference_.shape(type_of(value)).kind == TypeKind::Reference;
  }
  return has_reference;
}

// ---- Branches ----

void ControlFlow::check_condition(ast::ExprId condition) {
  const auto both = tree_.as<ast::Binary>(condition);
  if (const auto test = tree_.as<ast::LetTest>(condition)) {
    check_test(*test);
  } else if (both && both->op == ast::BinaryOp::And) {
    check_condition(both->left);
    const bool diverged = walk_.diverges;
    check_condition(both->right);
    walk_.diverges = diverged;
  } else {
    return void(check(condition, ty::kBool));
  }
  set_type(condition, ty::kBool);
}

void ControlFlow::check_test(const ast::LetTest& test) {
  walk_.patterns.check_pattern(test.pattern, inhabited(infer(test.value)), test.value);
}

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::LetTest& node, TypeId) {
  check_test(node);
  error(Code::syntax_error, tree_.span(id), "`let` cannot stand here")
      .note("it may be the condition of an `if` or a `while`, or a part of one that `&&` joins");
  return ty::kError;
}

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::If& node, TypeId hint) {
  Join join = walk_.coercions.start_join(hint);
  bool has_way_on = false;  // some branch so far reaches its end
  bool is_cut_off = false;  // a condition so far never gives its value
  const auto take = [&](ast::ExprId body) {
    is_cut_off |= std::exchange(walk_.diverges, false);
    walk_.coercions.check_branch(join, body);
    has_way_on |= !std::exchange(walk_.diverges, false) && !is_cut_off;
  };
  for (const ast::Branch branch : tree_[node.branches]) {
    const size_t locals = walk_.locals.mark();
    check_condition(branch.condition);
    take(branch.body);
    walk_.locals.leave(locals, tree_.span(branch.body).end);
  }
  if (node.otherwise) take(node.otherwise);
  walk_.diverges = !has_way_on && (node.otherwise || is_cut_off);
  if (node.otherwise) return join.result();
  if (!join.type || inference_.unify(join.type, ty::kUnit)) return ty::kUnit;
  if (!walk_.has_gaps) {
    const Span span = tree_.span(id);
    error(
        Code::type_mismatch, span,
        fmt::format("an `if` without an `else` gives `()`, not {}", inference_.describe(join.type)))
        .label(span.contains(join.reason.span) ? Span() : join.reason.span, join.reason.text)
        .help("add an `else` that gives a value too");
  }
  return poison();
}

TypeId ControlFlow::infer_node(ast::ExprId, const ast::Match& node, TypeId hint) {
  Join join = walk_.coercions.start_join(hint);
  const TypeId scrutinee = inhabited(infer(node.scrutinee));
  const bool diverged = walk_.diverges;
  bool all_diverge = true;
  for (const ast::Arm arm : tree_[node.arms]) {
    const size_t locals = walk_.locals.mark();
    walk_.patterns.check_pattern(arm.pattern, scrutinee, node.scrutinee);
    if (arm.guard) check(arm.guard, ty::kBool);
    walk_.diverges = false;
    walk_.coercions.check_branch(join, arm.value);
    all_diverge &= walk_.diverges;
    walk_.locals.leave(locals, arm.span.end);
  }
  walk_.diverges = diverged || all_diverge;
  return join.result();
}

// ---- Loops ----

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::Loop& node, TypeId hint) {
  breakables_.push_back(
      {Breakable::Kind::Loop, id, tree_[node.head].label, walk_.coercions.start_join(hint)});
  check(node.body, ty::kUnit);
  const Breakable loop = breakables_.back();
  breakables_.pop_back();
  walk_.diverges = !loop.has_break;
  return walk_.has_gaps && !loop.has_break ? poison() : loop.join.result();
}

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::While& node, TypeId) {
  const size_t locals = walk_.locals.mark();
  breakables_.push_back({Breakable::Kind::Condition, id, tree_[node.head].label});
  check_condition(node.condition);
  breakables_.back().kind = Breakable::Kind::While;
  check(node.body, ty::kUnit);
  breakables_.pop_back();
  walk_.locals.leave(locals, tree_.span(id).end);
  walk_.diverges = false;
  return ty::kUnit;
}

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::For& node, TypeId) {
  const size_t locals = walk_.locals.mark();
  const TypeId item = check_iterable(id, node);
  const bool diverged = walk_.diverges;
  walk_.patterns.check_pattern(node.pattern, item, {});
  breakables_.push_back({Breakable::Kind::For, id, tree_[node.head].label});
  check(node.body, ty::kUnit);
  breakables_.pop_back();
  walk_.locals.leave(locals, tree_.span(id).end);
  walk_.diverges = diverged;
  return ty::kUnit;
}

// ---- Jumps ----

void ControlFlow::check_closure_body(ast::ExprId body, TypeId result, Reason reason) {
  const std::vector<Breakable> breakables = std::exchange(breakables_, {});
  const TypeId outer_result = std::exchange(walk_.result, result);
  const Reason outer_reason = std::exchange(walk_.result_reason, reason);
  check(body, result, reason);
  walk_.diverges = false;
  walk_.result_reason = outer_reason;
  walk_.result = outer_result;
  breakables_ = breakables;
}

std::optional<size_t> ControlFlow::find_target(ast::ExprId jump, ast::Name label,
                                               std::string_view keyword) {
  const Span span = tree_.span(jump);
  Suggester suggester(label ? tree_[label] : "");
  for (size_t i = breakables_.size(); i-- > 0;) {
    const Breakable& around = breakables_[i];
    if (label && around.label.symbol != label.symbol) {
      if (around.label) suggester.consider(tree_[around.label]);
      continue;
    }
    const bool is_block = around.kind == Breakable::Kind::Block;
    if (label && is_block && keyword == "continue") {
      error(Code::invalid_jump, span, "`continue` needs a loop, but this label is on a block")
          .label(around.label.span, "the label");
    } else if (!label && (is_block || around.kind == Breakable::Kind::Condition)) {
      error(Code::invalid_jump, span,
            fmt::format("a `{}` in {} needs a label", keyword,
                        is_block ? "a labelled block" : "the condition of a `while`"));
    } else {
      if (label) names_.record({label.span, around.label.span});
      set_meaning(jump, meaning::Jump{around.expr});
      return i;
    }
    return std::nullopt;
  }
  if (label) {
    suggest(error(Code::unknown_label, label.span,
                  fmt::format("no loop or block around this has the label `{}`", tree_[label])),
            suggester, label.span);
  } else {
    error(Code::invalid_jump, span, fmt::format("`{}` is not inside a loop", keyword));
  }
  return std::nullopt;
}

/// The value may hold other `break`s to the same target, so the join is read again after it.
void ControlFlow::check_break_value(size_t target, ast::ExprId value) {
  const Join before = breakables_[target].join;
  const TypeId type = check(value, before.type, before.reason);
  if (type == ty::kNever) return;
  Join& join = breakables_[target].join;
  join.is_reached = true;
  if (!join.type) {
    join.type = type;
    join.reason = {tree_.span(walk_.coercions.value_of(value))};
  } else if (!before.type) {
    walk_.coercions.coerce(value, type, join.type, join.reason);
  }
}

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::Break& node, TypeId) {
  const std::optional<size_t> target = find_target(id, node.label, "break");
  const Breakable::Kind kind = target ? breakables_[*target].kind : Breakable::Kind::While;
  if (target) breakables_[*target].has_break = true;
  if (kind != Breakable::Kind::Loop && kind != Breakable::Kind::Block) {
    if (node.value) infer(node.value);
    if (node.value && target) {
      error(Code::invalid_jump, tree_.span(id),
            fmt::format("a `break` from a `{}` loop cannot have a value",
                        kind == Breakable::Kind::For ? "for" : "while"))
          .help("only `loop` and labelled blocks give a value");
    }
  } else if (node.value) {
    check_break_value(*target, node.value);
  } else {
    Join& join = breakables_[*target].join;
    join.is_reached = true;
    if (!join.type) join = {ty::kUnit, {tree_.span(id)}, true};
    if (!inference_.unify(join.type, ty::kUnit))
      walk_.coercions.report_mismatch(id, ty::kUnit, join.type, join.reason);
  }
  return ty::kNever;
}

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::Continue& node, TypeId) {
  find_target(id, node.label, "continue");
  return ty::kNever;
}

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::Return& node, TypeId) {
  if (!walk_.result) error(Code::invalid_jump, tree_.span(id), "`return` is not inside a function");
  if (node.value) {
    check(node.value, walk_.result, walk_.result_reason);
  } else if (walk_.result && !inference_.unify(walk_.result, ty::kUnit)) {
    walk_.coercions.report_mismatch(id, ty::kUnit, walk_.result, walk_.result_reason);
  }
  return ty::kNever;
}

}  // namespace gpuc::sema
