// Blocks, branches, loops and jumps. As in rustc, a block that ends without a value has the type
// `!` if control cannot reach its end, which is judged by the shape of the code alone.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Block& node, Ty hint) {
  const ScopeId outer = environment_.scope;
  environment_.scope = names_.declare_block(id, outer);
  const size_t locals = checker_.locals.size();
  const ast::Name label = tree_[node.head].label;
  Join join = start_join(hint);
  if (label) breakables_.push_back({Breakable::Kind::Block, id, label, join});

  for (const ast::Stmt statement : tree_[node.statements]) check_statement(statement);
  if (node.tail) {
    if (label) {
      check_break_value(breakables_.size() - 1, node.tail);
    } else {
      check_branch(join, node.tail);
    }
  }
  const bool ends_empty = !node.tail && !diverges_;
  if (label) {
    join = breakables_.back().join;
    if (breakables_.back().has_break) diverges_ = false;
    breakables_.pop_back();
  }
  pop_locals(locals, tree_.span(id).end);
  environment_.scope = outer;
  if (!ends_empty) return join.result();
  if (!join.is_reached || inference_.unify(join.type, ty::kUnit)) return ty::kUnit;
  report_mismatch(id, ty::kUnit, join.type, join.reason);
  return poison();
}

void BodyChecker::check_statement(const ast::Stmt& statement) {
  std::visit(
      Overloaded{
          [&](const ast::Let& let) { check_let(let); },
          [&](const ast::ExprStmt& s) { check(s.expr, s.has_semicolon ? Ty() : Ty(ty::kUnit)); },
          [](const ast::ItemStmt&) {},
      },
      statement.kind);
}

void BodyChecker::check_let(const ast::Let& let) {
  Ty type = let.type ? read_type(let.type) : Ty();
  if (let.value) {
    const Ty value = check(let.value, type, {let.type ? tree_.span(let.type) : Span()});
    if (!type) type = inhabited(value);
  }
  if (let.otherwise) {
    const bool diverged = diverges_;
    if (const Ty result = infer(let.otherwise); result != ty::kNever && result != ty::kError) {
      error(Code::type_mismatch, tree_.span(let.otherwise),
            "the `else` of a `let` must not reach its end")
          .help("end it with `return`, `break` or `continue`");
    }
    diverges_ = diverged;
  }
  if (unpacks_references(let)) set_type(let.value, {});
  const uint32_t first = body_.locals.size();
  check_pattern(let.pattern, type ? type : inference_.fresh(), let.value);
  for (uint32_t i = first; i < body_.locals.size(); ++i) {
    Local& local = body_.locals[LocalId(i)];
    local.has_value = static_cast<bool>(let.value);
    if (let.value) local.scope.begin = tree_.span(let.value).end;
  }
}

/// `let (a, b) = (&x, &y)` is two bindings. No tuple could hold them, so that node gets no type.
bool BodyChecker::unpacks_references(const ast::Let& let) {
  const auto pattern = tree_.as<ast::TuplePat>(let.pattern);
  const auto values = let.value ? tree_.as<ast::Tuple>(let.value) : std::nullopt;
  if (!pattern || !values || let.otherwise || is_const_) return false;
  for (const ast::PatId element : tree_[pattern->elements]) {
    if (tree_.is<ast::RestPat>(element)) return false;
  }
  bool has_reference = false;
  for (const ast::ExprId value : tree_[values->elements]) {
    const TypeId known = inference_.known(type_of(value));
    if (known && checker_.validate(known, tree_.span(value)) && checker_.is_unsized(known)) {
      return false;
    }
    has_reference |= inference_.shape(type_of(value)).kind == TypeKind::Reference;
  }
  return has_reference;
}

// ---- Branches ----

void BodyChecker::check_condition(ast::PatId pattern, ast::ExprId condition) {
  if (pattern) {
    check_pattern(pattern, inhabited(infer(condition)), condition);
  } else {
    check(condition, ty::kBool);
  }
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::If& node, Ty hint) {
  Join join = start_join(hint);
  bool has_way_on = false;  // some branch so far reaches its end
  bool is_cut_off = false;  // a condition so far never gives its value
  const auto take = [&](ast::ExprId body) {
    is_cut_off |= std::exchange(diverges_, false);
    check_branch(join, body);
    has_way_on |= !std::exchange(diverges_, false) && !is_cut_off;
  };
  for (const ast::Branch branch : tree_[node.branches]) {
    const size_t locals = checker_.locals.size();
    check_condition(branch.pattern, branch.condition);
    take(branch.body);
    pop_locals(locals, tree_.span(branch.body).end);
  }
  if (node.otherwise) take(node.otherwise);
  diverges_ = !has_way_on && (node.otherwise || is_cut_off);
  if (node.otherwise) return join.result();
  if (!join.type || inference_.unify(join.type, ty::kUnit)) return ty::kUnit;
  if (!has_gaps_) {
    const Span span = tree_.span(id);
    error(
        Code::type_mismatch, span,
        fmt::format("an `if` without an `else` gives `()`, not {}", inference_.describe(join.type)))
        .label(span.contains(join.reason.span) ? Span() : join.reason.span, join.reason.text)
        .help("add an `else` that gives a value too");
  }
  return poison();
}

Ty BodyChecker::infer_node(ast::ExprId, const ast::Match& node, Ty hint) {
  Join join = start_join(hint);
  const Ty scrutinee = inhabited(infer(node.scrutinee));
  const bool diverged = diverges_;
  bool all_diverge = true;
  for (const ast::Arm arm : tree_[node.arms]) {
    const size_t locals = checker_.locals.size();
    check_pattern(arm.pattern, scrutinee, node.scrutinee);
    if (arm.guard) check(arm.guard, ty::kBool);
    diverges_ = false;
    check_branch(join, arm.value);
    all_diverge &= diverges_;
    pop_locals(locals, arm.span.end);
  }
  diverges_ = diverged || all_diverge;
  return join.result();
}

// ---- Loops ----

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Loop& node, Ty hint) {
  breakables_.push_back({Breakable::Kind::Loop, id, tree_[node.head].label, start_join(hint)});
  check(node.body, ty::kUnit);
  const Breakable loop = breakables_.back();
  breakables_.pop_back();
  diverges_ = !loop.has_break;
  return has_gaps_ && !loop.has_break ? poison() : loop.join.result();
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::While& node, Ty) {
  const size_t locals = checker_.locals.size();
  breakables_.push_back({Breakable::Kind::Condition, id, tree_[node.head].label});
  check_condition(node.pattern, node.condition);
  breakables_.back().kind = Breakable::Kind::While;
  check(node.body, ty::kUnit);
  breakables_.pop_back();
  pop_locals(locals, tree_.span(id).end);
  diverges_ = false;
  return ty::kUnit;
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::For& node, Ty) {
  const size_t locals = checker_.locals.size();
  const Ty item = check_iterable(id, node);
  const bool diverged = diverges_;
  check_pattern(node.pattern, item, {});
  breakables_.push_back({Breakable::Kind::For, id, tree_[node.head].label});
  check(node.body, ty::kUnit);
  breakables_.pop_back();
  pop_locals(locals, tree_.span(id).end);
  diverges_ = diverged;
  return ty::kUnit;
}

// ---- Jumps ----

std::optional<size_t> BodyChecker::find_target(ast::ExprId jump, ast::Name label,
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
void BodyChecker::check_break_value(size_t target, ast::ExprId value) {
  const Join before = breakables_[target].join;
  const Ty type = check(value, before.type, before.reason);
  if (type == ty::kNever) return;
  Join& join = breakables_[target].join;
  join.is_reached = true;
  if (!join.type) {
    join.type = type;
    join.reason = {tree_.span(value_of(value))};
  } else if (!before.type) {
    coerce(value, type, join.type, join.reason);
  }
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Break& node, Ty) {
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
      report_mismatch(id, ty::kUnit, join.type, join.reason);
  }
  return ty::kNever;
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Continue& node, Ty) {
  find_target(id, node.label, "continue");
  return ty::kNever;
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Return& node, Ty) {
  if (!result_) error(Code::invalid_jump, tree_.span(id), "`return` is not inside a function");
  if (node.value) {
    check(node.value, result_, result_reason_);
  } else if (result_ && !inference_.unify(result_, ty::kUnit)) {
    report_mismatch(id, ty::kUnit, result_, result_reason_);
  }
  return ty::kNever;
}

}  // namespace gpuc::sema
