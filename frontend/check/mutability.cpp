// Whatever is assigned or borrowed with `&mut` must be a `mut` variable, a temporary, or behind
// `&mut` all the way. Whether a `let x;` is assigned only once is a question of flow, left to MIR.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

class Mutability : BodyPart {
 public:
  using BodyPart::BodyPart;

  void check_borrow(ast::ExprId place, uint32_t derefs) {
    check_place(place, derefs, "borrow", " mutably");
  }

  void check_assignment(ast::ExprId target) {
    const ExprInfo& info = body_[target];
    if (info.type == ty::kError) return;
    const auto* local = std::get_if<LocalId>(&info.meaning);
    const Span span = tree_.span(target);
    ast::ExprId root = target;
    while (base_of(root) && body_[base_of(root)].adjustment.derefs == 0) root = base_of(root);
    if (std::holds_alternative<ConstId>(body_[root].meaning) && tree_.is<ast::Path>(root)) {
      cx_.diagnostics.report(Code::invalid_assignment, span, "cannot assign to a constant");
    } else if (local == nullptr && !base_of(target) && !pointer_of(target)) {
      cx_.diagnostics.report(Code::invalid_assignment, span, "cannot assign to this")
          .note("only a variable, a field, an element or `*reference` can be assigned");
    } else if (local == nullptr && cx_.types.is_opaque(info.type)) {
      cx_.diagnostics.report(Code::invalid_assignment, span,
                             "cannot assign to an image or a sampler");
    } else if (checker_.validity.validate_value(info.type, span) &&
               (local == nullptr || body_[*local].has_value)) {
      check_place(target, 0, "assign to", "");
    }
  }

 private:
  /// Of a field or an element.
  ast::ExprId base_of(ast::ExprId id) const {
    if (const auto field = tree_.as<ast::Field>(id)) return field->base;
    if (const auto field = tree_.as<ast::TupleField>(id)) return field->base;
    if (const auto index = tree_.as<ast::Index>(id)) return index->base;
    return {};
  }

  /// The `p` of `*p`.
  ast::ExprId pointer_of(ast::ExprId id) const {
    const auto unary = tree_.as<ast::Unary>(id);
    return unary && unary->op == ast::UnaryOp::Deref ? unary->operand : ast::ExprId();
  }

  /// The place is `whole` after `derefs` dereferences.
  void check_place(ast::ExprId whole, uint32_t derefs, std::string_view verb,
                   std::string_view adverb) {
    const auto report = [&](std::string_view cause) -> Diagnostic& {
      constexpr size_t kLongestQuoted = 40;
      const std::string_view text = cx_.sources.text(tree_.span(whole));
      const bool is_short =
          text.size() <= kLongestQuoted && text.find('\n') == std::string_view::npos;
      return cx_.diagnostics.report(
          Code::not_mutable, tree_.span(whole),
          fmt::format("cannot {} {}{}: {}", verb, is_short ? fmt::format("`{}`", text) : "this",
                      adverb, cause));
    };
    bool is_behind_reference = false;
    for (ast::ExprId id = whole; id;) {
      const TypeId type = body_[id].type;
      if (!type || type == ty::kError) return;
      const auto* local = std::get_if<LocalId>(&body_[id].meaning);
      // The dereferences are judged from the last to the first, as the place is.
      const auto steps = body_.deref_steps.find(id);
      const bool has_steps = steps != body_.deref_steps.end() && derefs <= steps->second.size();
      for (uint32_t i = derefs; i-- > 0;) {
        if (has_steps && steps->second[i].method) {
          make_mutable(steps->second[i].method, Lang::DerefMut, whole);
          is_behind_reference = false;
          continue;
        }
        TypeId reference = has_steps && i != 0 ? steps->second[i - 1].target : type;
        for (uint32_t k = 0; !has_steps && k < i && types_[reference].element; ++k) {
          reference = types_[reference].element;
        }
        if (types_.kind(reference) == TypeKind::Reference && !types_[reference].is_mutable) {
          Diagnostic& error = report("it is behind a `&` reference");
          if (local != nullptr) offer_mutable_reference(error, body_[*local]);
          return;
        }
        is_behind_reference = true;
      }
      if (local != nullptr && !is_behind_reference && !body_[*local].is_mutable) {
        const ast::Name name = body_[*local].name;
        report(id == whole ? "it is not declared `mut`"
                           : fmt::format("`{}` is not declared `mut`", tree_[name]))
            .label(name.span, "declared here")
            .help(fmt::format("declare it as `mut {}`", tree_[name]))
            .fix("declare it `mut`", {name.span.begin, name.span.begin}, "mut ");
      }
      const ast::ExprId base = base_of(id);
      derefs = base ? body_[base].adjustment.derefs : 1;
      auto* call = std::get_if<meaning::Instance>(&body_.exprs.at(id).meaning);
      if (call != nullptr && (base || pointer_of(id))) {
        make_mutable(call->item, base ? Lang::IndexMut : Lang::DerefMut, whole);
        is_behind_reference = false;
        if (!base) derefs = 0;
      }
      id = base ? base : pointer_of(id);
    }
  }

  /// Puts the method that gives `&mut` in place of the one that gives `&`.
  void make_mutable(TypeId& method, Lang wanted, ast::ExprId place) {
    if (method == ty::kError) return;
    method = items_.instance(items_.member(wanted), types_.arguments(method));
    if (std::ranges::count(body_.mutable_methods, method) == 0)
      body_.mutable_methods.push_back(method);
    walk_.obligations.require({items_.trait_around(method)}, {tree_.span(place)});
  }

  void offer_mutable_reference(Diagnostic& error, const Local& local) {
    error.label(local.name.span, fmt::format("this is a `{}`", cx_.types.name(local.type)));
    if (local.name.symbol == sym::kSelfValue) {
      error.help("take `&mut self`");
    } else if (local.is_parameter) {
      error.help(fmt::format("make it a `&mut {}`", cx_.types.name(cx_.types[local.type].element)));
    }
  }

  Context& cx_ = checker_.cx;
};

}  // namespace

void check_mutability(BodyChecker& walk) {
  const Writes& writes = walk.writes;
  Mutability mutability(walk);
  for (const ast::ExprId target : writes.assigned) mutability.check_assignment(target);
  for (const auto [value, derefs] : writes.borrowed) mutability.check_borrow(value, derefs);
}

}  // namespace gpuc::sema
