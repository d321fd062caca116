// What a closure captures, as in Rust 2021: not whole variables, but the fields that it names.
//
//     || self.hits += 1        holds `&mut self.hits`
//     || data[i]               holds `data`, which is a reference, and `i`
//     move || self.hits        holds `self`, as nothing is moved from behind a reference
//
// Where a copy would do as well as a reference, it holds the copy, so the variable needs no memory.
#include <algorithm>

#include "frontend/check/body.h"

namespace gpuc::sema {

CaptureSearch::CaptureSearch(BodyChecker& walk, ast::ExprId closure)
    : BodyPart(walk),
      id_(closure),
      head_(checker_.program[tree_.get<ast::Closure>(closure).head]),
      closure_(body_.closures.at(closure)) {}

/// It gives none unless the expression is a field that is reached without `Deref`.
ast::ExprId CaptureSearch::base_of_field(ast::ExprId id) const {
  if (!std::holds_alternative<meaning::Member>(body_[id].meaning)) return {};
  const auto field = tree_.as<ast::Field>(id);
  const ast::ExprId base = field ? field->base : tree_.get<ast::TupleField>(id).base;
  return body_.deref_steps.contains(base) ? ast::ExprId() : base;
}

CaptureSearch::Path CaptureSearch::path_of(ast::ExprId id) const {
  const ast::ExprId base = base_of_field(id);
  if (!base) return {std::get<LocalId>(body_[id].meaning).index};
  Path path = path_of(base);
  path.push_back(std::get<meaning::Member>(body_[id].meaning).index);
  return path;
}

void CaptureSearch::mark(ast::ExprId place, uint32_t derefs, bool is_changed) {
  bool is_own = true;
  while (place) {
    is_own &= derefs == 0 || inference_.shape(type_of(place)).kind != TypeKind::Reference;
    if (const auto found = mentions_.find(place); found != mentions_.end()) {
      found->second.is_addressed |= is_own;
      found->second.is_changed |= is_own && is_changed;
      if (is_changed && !first_change_) first_change_ = place;
      return;
    }
    const auto unary = tree_.as<ast::Unary>(place);
    const ast::ExprId part = std::exchange(place, {});
    if (const auto field = tree_.as<ast::Field>(part)) place = field->base;
    if (const auto field = tree_.as<ast::TupleField>(part)) place = field->base;
    if (const auto index = tree_.as<ast::Index>(part)) place = index->base;
    derefs = place ? body_[place].adjustment.derefs : 1;
    if (unary && unary->op == ast::UnaryOp::Deref) place = unary->operand;
    is_own = is_own && (!place || type_of(place));
  }
}

void CaptureSearch::visit(ast::ExprId id) {
  const ExprInfo& info = body_[id];
  if (!info.type || info.type == ty::kError) return;
  if (const auto* local = std::get_if<LocalId>(&info.meaning)) {
    if (local->index < closure_.first_local) mentions_[id] = {id};
  } else if (mentions_.erase(base_of_field(id)) != 0) {
    mentions_[id] = {id};
  }
}

CaptureSearch::Mention CaptureSearch::capturable(Mention mention) const {
  for (ast::ExprId base = base_of_field(mention.place); base; base = base_of_field(base)) {
    if (head_.is_move && body_[base].adjustment.derefs != 0) mention = {base};
  }
  return mention;
}

Capture CaptureSearch::capture(const Mention& mention) {
  const TypeId type = inference_.resolve(type_of(mention.place));
  const Type shape = types_[type];
  const bool is_small =
      Types::is_scalar(type) || shape.kind == TypeKind::Vector || shape.kind == TypeKind::Reference;
  // An image is never a value, even in a `move` closure.
  if (head_.is_move && !types_.is_opaque(type)) {
    return {mention.place, type, false, mention.is_changed || !is_small};
  }
  if (!mention.is_addressed && shape.kind == TypeKind::Reference) {
    return {mention.place, types_.reference(shape.element, false)};
  }
  ast::ExprId root = mention.place;
  bool is_behind_reference = false;
  while (const ast::ExprId base = base_of_field(root)) {
    is_behind_reference |= body_[root = base].adjustment.derefs != 0;
  }
  if (!mention.is_addressed && !is_behind_reference && !types_.is_opaque(type)) {
    const bool is_fixed = !body_[std::get<LocalId>(body_[root].meaning)].is_mutable;
    const bool is_copied =
        is_small ? is_fixed
                 : !walk_.solver.may_hold({items_.instance(items_.trait(Lang::Copy), {&type, 1})});
    if (is_copied) return {mention.place, type, false, !is_small};
  }
  return {mention.place, types_.reference(type, mention.is_changed), true};
}

ast::ExprId CaptureSearch::run() {
  const auto is_inside = [&](ast::ExprId id) { return head_.first_expr <= id.index && id < id_; };
  // What a closure inside this one names, it reaches through its own captures.
  std::vector<ast::ExprId> own;
  for (ast::ExprId id = id_; id.index-- > head_.first_expr;) {
    own.push_back(id);
    if (const auto inner = tree_.as<ast::Closure>(id))
      id.index = checker_.program[inner->head].first_expr;
  }
  std::ranges::reverse(own);
  for (const ast::ExprId id : own) visit(id);
  for (const ast::ExprId id : own) {
    const Adjustment adjustment = body_[id].adjustment;
    if (const auto inner = body_.closures.find(id); inner != body_.closures.end()) {
      for (const Capture& each : inner->second.captures) {
        if (path_of(each.place).front() >= closure_.first_local) continue;
        mentions_[each.place] = {each.place};
        if (each.by_reference) mark(each.place, 0, types_[each.type].is_mutable);
      }
    } else if (const auto borrow = tree_.as<ast::Borrow>(id); borrow && type_of(id)) {
      mark(borrow->operand, 0, borrow->is_mut);
    } else if (tree_.is<ast::Index>(id) || body_.deref_steps.contains(id) ||
               (tree_.is<ast::Unary>(id) && type_of(id) &&
                tree_.get<ast::Unary>(id).op == ast::UnaryOp::Deref)) {
      mark(id, 0, false);
    }
    if (adjustment.borrow != Adjustment::Borrow::None) {
      mark(id, adjustment.derefs, adjustment.borrow == Adjustment::Borrow::Mutable);
    }
  }
  const auto is_own = [&](ast::ExprId id) {
    return is_inside(id) && std::ranges::binary_search(own, id);
  };
  for (const ast::ExprId target : walk_.writes.assigned) {
    if (is_own(target)) mark(target, 0, true);
  }
  for (const auto [place, derefs] : walk_.writes.borrowed) {
    if (is_own(place)) mark(place, derefs, true);
  }

  // A path sorts before those that extend it, and its capture serves them too.
  std::multimap<Path, Mention> sorted;
  for (const auto& [place, mention] : mentions_) {
    const Mention shortened = capturable(mention);
    sorted.emplace(path_of(shortened.place), shortened);
  }
  for (auto first = sorted.begin(), next = first; first != sorted.end(); first = next) {
    const Path& path = first->first;
    Mention whole = first->second;
    for (; next != sorted.end() && std::ranges::mismatch(path, next->first).in1 == path.end();
         ++next) {
      Mention part = next->second;
      for (size_t extra = next->first.size() - path.size(); extra > 0; --extra) {
        part.place = base_of_field(part.place);
        if (body_[part.place].adjustment.derefs != 0) part = {part.place};
      }
      whole.is_addressed |= part.is_addressed;
      whole.is_changed |= part.is_changed;
      closure_.uses[part.place] = closure_.captures.size();
    }
    closure_.captures.push_back(capture(whole));
  }
  return first_change_;
}

}  // namespace gpuc::sema
